//! `explain`, for people.

use std::io::{self, Write};

use super::string::TokenRow;
use super::{CompilerResult, Explanation, LayoutOutline, ParsedString};
use crate::encoding::{AREA_ALIGN, Frame, Token};

pub fn write_explanation(explanation: &Explanation, out: &mut dyn Write) -> io::Result<()> {
    let Explanation { subject, function, layout, compilers, native_string, managed_string } = explanation;
    if let Some(layout) = layout {
        writeln!(out, "{subject}: size {}, alignment {}", layout.size, layout.align)?;
        write_fields(layout, out)?;
        writeln!(out)?;
    }
    writeln!(out, "{function}")?;
    let lowered = |CompilerResult { toolchain, wasm_type, rejected }: &CompilerResult| {
        let rejection = || format!("rejected: {}", rejected.as_deref().unwrap_or_default());
        (toolchain.clone(), wasm_type.clone().unwrap_or_else(rejection))
    };
    let strings = [("string, native", native_string), ("string, managed", managed_string)];
    let strings = strings.map(|(label, string)| (label.to_owned(), string.clone()));
    let rows: Vec<_> = compilers.iter().map(lowered).chain(strings).collect();
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    rows.iter().try_for_each(|(label, value)| writeln!(out, "  {label:width$}  {value}"))
}

fn write_fields(layout: &LayoutOutline, out: &mut dyn Write) -> io::Result<()> {
    let Some(mut end) = layout.fields.first().map(|_| 0) else { return Ok(()) };
    let digits = layout.size.to_string().len();
    let mut row =
        |start: u64, end: u64, what: &str| writeln!(out, "  {start:>digits$}..{end:<digits$}  {what}");
    for field in &layout.fields {
        if field.offset > end {
            row(end, field.offset, "padding")?;
        }
        row(field.offset, field.offset + field.size, &format!("{}: {}", field.name, field.ty))?;
        end = end.max(field.offset + field.size);
    }
    if layout.size > end { row(end, layout.size, "padding") } else { Ok(()) }
}

pub fn write_parsed_string(parsed: &ParsedString, out: &mut dyn Write) -> io::Result<()> {
    let ParsedString { key, tokens, wasm_type, frame, .. } = parsed;
    let width = tokens.iter().map(|row| row.token.len()).max().unwrap_or(0);
    let role_width = tokens.iter().map(|row| row.role.len()).max().unwrap_or(0);
    writeln!(out, "{key}")?;
    for TokenRow { token, role, meaning, .. } in tokens {
        writeln!(out, "  {token:width$}  {role:role_width$}  {meaning}")?;
    }
    writeln!(out, "\nwasm type: {wasm_type}")?;
    frame.iter().try_for_each(|frame| writeln!(out).and_then(|()| write_area(frame, out)))
}

/// A box for each entry and each gap, with its offset on its upper edge.
fn write_area(frame: &Frame, out: &mut dyn Write) -> io::Result<()> {
    let (mut boxes, mut end) = (Vec::new(), 0);
    for entry in frame.entries.iter().filter(|entry| entry.size > 0) {
        if entry.offset > end {
            boxes.push((end, "padding".to_owned()));
        }
        let inline = if matches!(entry.token, Some(Token::Struct { .. })) { ", inline" } else { "" };
        boxes.push((entry.offset, format!("{}{inline}", entry.role)));
        end = entry.offset + entry.size;
    }
    let Some(width) = boxes.iter().map(|(_, label)| label.len()).max() else {
        return writeln!(out, "argument area: empty");
    };
    writeln!(out, "argument area: {end} bytes, {AREA_ALIGN}-aligned")?;
    let (digits, edge) = (end.to_string().len(), "-".repeat(width));
    for (offset, label) in boxes {
        writeln!(out, "  {offset:>digits$} +-{edge}-+\n  {:digits$} | {label:width$} |", "")?;
    }
    writeln!(out, "  {end} +-{edge}-+")
}
