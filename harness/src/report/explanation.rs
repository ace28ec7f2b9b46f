//! `explain`, for people.

use std::io::{self, Write};

use crate::explain::{Explanation, Lowered, Outline};

pub fn write_explanation(explanation: &Explanation, out: &mut dyn Write) -> io::Result<()> {
    let Explanation { subject, function, layout, compilers, native_string, managed_string } = explanation;
    if let Some(layout) = layout {
        writeln!(out, "{subject}: size {}, alignment {}", layout.size, layout.align)?;
        write_fields(layout, out)?;
        writeln!(out)?;
    }
    writeln!(out, "{function}")?;
    let lowered = |Lowered { toolchain, wasm_type, rejected }: &Lowered| {
        let refusal = || format!("refused: {}", rejected.as_deref().unwrap_or_default());
        (toolchain.clone(), wasm_type.clone().unwrap_or_else(refusal))
    };
    let strings = [("string, native", native_string), ("string, managed", managed_string)];
    let strings = strings.map(|(label, string)| (label.to_owned(), string.clone()));
    let rows: Vec<_> = compilers.iter().map(lowered).chain(strings).collect();
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    rows.iter().try_for_each(|(label, value)| writeln!(out, "  {label:width$}  {value}"))
}

fn write_fields(layout: &Outline, out: &mut dyn Write) -> io::Result<()> {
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
