//! .NET's layouts of a struct, as CoreCLR has them, and C declarations with the same bytes.
//!
//! ```text
//!                      { a: u8, b: i64, c: u8 }
//! sequential           | a . . . . . . . | b b b b b b b b | c . . . . . . . |
//! auto                 | b b b b b b b b | a c . . . . . . |
//! explicit, 0, 1, 1    | a b b b b b b b | b . . . . . . . |    and c over the first byte of b
//! ```

use std::cmp::Reverse;
use std::sync::Arc;

use super::{Attributes, Body, Decl, DotnetLayout, Field, Layout, Parts, Placed, Target, Type};

/// The largest alignment that .NET gives a struct whose layout need not match native code.
const MANAGED_ALIGN: u64 = 8;

/// What auto layout orders fields by, beside their size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FieldKind {
    Reference,
    /// A number, a pointer or an enum
    Primitive,
    Struct,
}

/// CoreCLR's auto layout: references and primitives by falling size, and then structs as they were declared.
/// Takes each field's kind, size and alignment. Returns their offsets, and the alignment of the whole.
pub fn auto_layout(fields: &[(FieldKind, u64, u64)], pointer_size: u64, max_align: u64) -> (Vec<u64>, u64) {
    let mut order = Vec::from_iter(fields.iter().enumerate());
    order.sort_by_key(|&(_, &(kind, size, _))| (Reverse((kind != FieldKind::Struct).then_some(size)), kind));
    let (mut offsets, mut end, mut strictest) = (vec![0; fields.len()], 0_u64, 1);
    for (index, &(kind, size, align)) in order {
        offsets[index] = end.next_multiple_of(align);
        end = offsets[index] + size;
        strictest = strictest.max(if kind == FieldKind::Struct { align } else { pointer_size.max(align) });
    }
    (offsets, if end <= pointer_size { end.next_power_of_two() } else { strictest.min(max_align) })
}

impl Layout {
    /// `layouts` are those of the fields.
    pub(super) fn by_dotnet_rules(
        decl: &Arc<Decl>,
        kind: DotnetLayout,
        layouts: Vec<Arc<Layout>>,
        target: Target,
    ) -> Layout {
        let (mut offsets, mut align) = (Vec::new(), 1);
        if kind == DotnetLayout::Auto {
            let fields = Vec::from_iter(layouts.iter().map(|it| (it.field_kind(), it.size, it.align)));
            (offsets, align) = auto_layout(&fields, target.pointer_size, MANAGED_ALIGN);
        } else {
            let mut end = 0_u64;
            for (field, layout) in decl.fields().zip(&layouts) {
                let next = end.next_multiple_of(layout.align_within(decl));
                let offset = if kind == DotnetLayout::Sequential { next } else { field.offset.unwrap_or(0) };
                offsets.push(offset);
                (end, align) = (offset + layout.size, align.max(layout.align_within(decl)));
            }
        }
        let placed =
            |((field, offset), layout): ((&Field, _), _)| Placed { name: field.name.clone(), offset, layout };
        let fields = Vec::from_iter(decl.fields().zip(offsets).zip(layouts).map(placed));
        let end = fields.iter().map(|field| field.offset + field.layout.size).fold(1, u64::max);
        let size = decl.attributes.size.map_or(end.next_multiple_of(align), |size| size.max(end));
        Layout { ty: Type::Named(decl.clone()), size, align, parts: Parts::Struct(fields) }
    }

    /// The alignment that .NET gives it as an argument, which may be less than as a field.
    pub fn argument_align(&self) -> u64 {
        match self.dotnet_layout() {
            Some(DotnetLayout::Explicit { is_blittable: false }) => self.align.min(MANAGED_ALIGN),
            _ => self.align,
        }
    }

    pub fn dotnet_layout(&self) -> Option<DotnetLayout> {
        self.decl()?.attributes.dotnet_layout
    }

    /// A declaration under C's rules that has this struct's size and offsets, and is aligned to `align` if a C
    /// type of that size can be. Fields that overlap become the members of a union.
    pub fn as_c_declaration(&self, align: u64) -> Decl {
        let align = align.min(largest_alignment_of(self.size));
        let mut fields: Vec<_> = self.fields().collect();
        fields.sort_by_key(|field| (field.offset, field.layout.size));
        let natural = fields.iter().map(|field| field.layout.align_in_c()).fold(1, u64::max);
        let misaligned =
            fields.iter().filter(|field| !field.offset.is_multiple_of(field.layout.align_in_c()));
        let packing = misaligned.map(|it| largest_alignment_of(it.offset)).fold(natural.min(align), u64::min);
        let packed = Attributes { packed: (packing < natural).then_some(packing), ..Attributes::default() };

        let at_offset = |it: &&Placed| Field {
            name: it.name.clone(),
            ty: it.layout.ty.clone(),
            offset: (it.offset > 0).then_some(it.offset),
        };
        let member = |it: &&Placed| match at_offset(it) {
            field @ Field { offset: None, .. } => field,
            field => {
                let ty = Type::named(&it.name, Body::Struct(vec![field]), packed.clone());
                Field { name: it.name.clone(), ty, offset: None }
            }
        };
        let end_of = |field: &Placed| field.offset + field.layout.size;
        let body = match fields.windows(2).any(|pair| end_of(pair[0]) > pair[1].offset) {
            true => Body::Union(fields.iter().map(member).collect()),
            false => Body::Struct(fields.iter().map(at_offset).collect()),
        };

        let name = self.ty.to_string();
        let end = self.fields().map(end_of).fold(0, u64::max);
        let size = (self.size != end.next_multiple_of(align)).then_some(self.size);
        if align == packing {
            return Decl { name, body, attributes: Attributes { size, ..packed } };
        }
        // One declaration cannot both lower and raise alignment.
        let body = match packed.packed {
            Some(_) => Body::Struct(Field::numbered([Type::named(&name, body, packed)])),
            None => body,
        };
        Decl { name, body, attributes: Attributes { size, align: Some(align), ..Attributes::default() } }
    }

    fn align_in_c(&self) -> u64 {
        match &self.parts {
            Parts::Array { element, .. } => element.align_in_c(),
            _ => self.align.min(largest_alignment_of(self.size)),
        }
    }

    fn field_kind(&self) -> FieldKind {
        match (&self.ty, &self.parts) {
            (Type::Scalar(_) | Type::Pointer(_), _) if self.size <= size_of::<u64>() as u64 => {
                FieldKind::Primitive
            }
            (_, Parts::Enum { tag, .. }) if self.integer().is_some() => tag.field_kind(),
            _ => FieldKind::Struct,
        }
    }
}

/// The largest power of two that divides it.
fn largest_alignment_of(number: u64) -> u64 {
    1u64.checked_shl(number.trailing_zeros()).unwrap_or(u64::MAX)
}
