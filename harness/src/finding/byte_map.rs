//! The bytes behind a finding, cut to what a page can draw.

use std::ops::Range;

use crate::model::{Layout, Measures, Parts};

/// Bytes kept of a value, around the first that is wrong.
const MAX_BYTES: usize = 64;
/// Fields kept of a layout, around the first that moved.
const MAX_FIELDS: usize = 16;

#[derive(Clone, Debug)]
pub enum ByteMap {
    Value(Transfer),
    /// One type, as the caller and then the callee lay it out.
    Layouts {
        ty: String,
        sides: [LayoutMap; 2],
    },
}

/// A value that arrived wrong.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// Such as "argument 0".
    pub role: String,
    pub ty: String,
    pub size: u64,
    pub bytes: Vec<Byte>,
    /// The leaves among `bytes`. A union or an enum is one leaf.
    pub fields: Vec<Span>,
}

#[derive(Clone, Copy, Debug)]
pub struct Byte {
    pub offset: u64,
    pub sent: u8,
    pub received: u8,
    /// The bits that are compared: none for padding.
    pub mask: u8,
}

#[derive(Clone, Debug)]
pub struct LayoutMap {
    pub size: u64,
    pub align: u64,
    pub fields: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub name: String,
    pub bytes: Range<u64>,
}

impl Byte {
    pub fn is_wrong(&self) -> bool {
        (self.sent ^ self.received) & self.mask != 0
    }
}

impl ByteMap {
    pub fn of_value(role: String, layout: &Layout, sent: &[u8], mask: &[u8], received: &[u8]) -> ByteMap {
        let bytes = (0..).zip(sent.iter().zip(mask).zip(received));
        let bytes = bytes.map(|(offset, ((&sent, &mask), &received))| Byte { offset, sent, received, mask });
        let first_wrong = bytes.clone().position(|byte| byte.is_wrong()).unwrap_or(0);
        let start = first_wrong - first_wrong % MAX_BYTES;
        let mut fields = Vec::new();
        leaves(layout, String::new(), 0, &(start as u64..(start + MAX_BYTES) as u64), &mut fields);
        let bytes = bytes.skip(start).take(MAX_BYTES).collect();
        ByteMap::Value(Transfer { role, ty: layout.ty.to_string(), size: layout.size, bytes, fields })
    }

    pub fn of_layouts(layout: &Layout, measures: &[Measures; 2]) -> ByteMap {
        let [first, second] = measures;
        let moved = first.offsets.iter().zip(&second.offsets).position(|(first, second)| first != second);
        let start = moved.unwrap_or(first.offsets.len()).saturating_sub(MAX_FIELDS / 2);
        let extent = |measures: &Measures| {
            let placed = Measures::fields(layout).zip(&measures.offsets).skip(start).take(MAX_FIELDS);
            let fields = placed.map(|(field, &offset)| Span {
                name: field.name.clone(),
                bytes: offset..offset.saturating_add(field.layout.size),
            });
            LayoutMap { size: measures.size, align: measures.align, fields: fields.collect() }
        };
        ByteMap::Layouts { ty: layout.ty.to_string(), sides: measures.each_ref().map(extent) }
    }
}

fn leaves(layout: &Layout, path: String, offset: u64, window: &Range<u64>, found: &mut Vec<Span>) {
    let bytes = offset..offset.saturating_add(layout.size);
    if bytes.is_empty() || bytes.end <= window.start || bytes.start >= window.end {
        return;
    }
    match &layout.parts {
        Parts::Struct(fields) => {
            for field in fields {
                leaves(&field.layout, format!("{path}.{}", field.name), offset + field.offset, window, found);
            }
        }
        Parts::Array { element, len } => {
            let first = window.start.saturating_sub(offset) / element.size.max(1);
            for index in (first..*len).take(MAX_BYTES) {
                leaves(element, format!("{path}[{index}]"), offset + index * element.size, window, found);
            }
        }
        _ if path.is_empty() => found.push(Span { name: layout.ty.to_string(), bytes }),
        _ => found.push(Span { name: path.trim_start_matches('.').to_owned(), bytes }),
    }
}
