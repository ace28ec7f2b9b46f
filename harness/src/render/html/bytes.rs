//! Byte maps, as tables with a column for each byte.

use std::ops::Range;
use std::sync::Arc;

use maud::{Markup, html};

use super::line;
use crate::finding::{Byte, ByteMap, LayoutMap, Span, Tool, Transfer};

const BYTES_PER_LINE: usize = 16;
/// Bytes drawn of two layouts, from just before their first difference.
const LAYOUT_BYTES: u64 = 32;

pub fn draw(map: &ByteMap, tools: &[Arc<Tool>]) -> Markup {
    match map {
        ByteMap::Value(transfer) => value(transfer),
        ByteMap::Layouts { ty, sides } => layouts(ty, sides, tools),
    }
}

fn value(Transfer { role, ty, size, bytes, fields }: &Transfer) -> Markup {
    let hex =
        |byte: &Byte, value: u8| if byte.mask == 0 { "··".to_owned() } else { format!("{value:02x}") };
    html! {
        h3 { "Bytes " small { (role) ": " code { (line(ty)) } ", size " (size) "; wrong bytes are boxed" } }
        @for bytes in bytes.chunks(BYTES_PER_LINE) {
            @let start = bytes.first().map_or(0, |byte| byte.offset);
            @let window = start..start + bytes.len() as u64;
            div.scroll { table.bytes {
                (offsets(&window))
                tr { th { "field" } (strip(fields, &window, |_| false)) }
                tr { th { "sent" } @for byte in bytes { td.padding[byte.mask == 0] { (hex(byte, byte.sent)) } } }
                tr { th { "received" } @for byte in bytes {
                    @if byte.is_wrong() { td.wrong { mark { (hex(byte, byte.received)) } } }
                    @else { td.padding[byte.mask == 0] { (hex(byte, byte.received)) } }
                } }
            } }
        }
    }
}

fn layouts(ty: &str, sides: &[LayoutMap; 2], tools: &[Arc<Tool>]) -> Markup {
    let [first, second] = sides;
    let has_moved = |span: &Span| !first.fields.contains(span) || !second.fields.contains(span);
    let moved = sides.iter().flat_map(|side| &side.fields).filter(|span| has_moved(span));
    let first_difference = moved.map(|span| span.bytes.start).min().unwrap_or(first.size.min(second.size));
    let start = first_difference.saturating_sub(LAYOUT_BYTES / 2) / 8 * 8;
    let end = first.size.max(second.size).min(start + LAYOUT_BYTES);
    html! {
        h3 { "Layouts " small { code { (line(ty)) } "; fields that moved are boxed" } }
        div.scroll { table.bytes {
            (offsets(&(start..end)))
            @for (side, tool) in sides.iter().zip(tools) {
                tr {
                    th { (line(&tool.to_string())) br; "size " (side.size) ", alignment " (side.align) }
                    (strip(&side.fields, &(start..end.min(side.size)), has_moved))
                }
            }
        } }
    }
}

fn offsets(window: &Range<u64>) -> Markup {
    html! { tr.offsets { th { "offset" } @for offset in window.clone() { td { (offset) } } } }
}

/// A cell for each field in the window, and for each gap. Of fields that overlap, the first is drawn.
fn strip(fields: &[Span], window: &Range<u64>, is_wrong: impl Fn(&Span) -> bool) -> Markup {
    let owners: Vec<_> =
        window.clone().map(|at| fields.iter().find(|span| span.bytes.contains(&at))).collect();
    html! {
        @for run in owners.chunk_by(|a, b| a == b) {
            @if let Some(Some(span)) = run.first() {
                td.field.wrong[is_wrong(span)] colspan=(run.len()) title=(line(&span.name)) { (line(&span.name)) }
            } @else {
                td.field.padding colspan=(run.len()) title="padding" { "pad" }
            }
        }
    }
}
