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

/// The most that .NET aligns a struct whose layout it does not owe to native code.
const MANAGED_ALIGN: u64 = 8;

impl Layout {
    /// `layouts` are those of the fields.
    pub(super) fn by_dotnet_rules(
        decl: &Arc<Decl>,
        kind: DotnetLayout,
        layouts: Vec<Arc<Layout>>,
        target: Target,
    ) -> Layout {
        let placed = |(field, layout): (&Field, _)| Placed {
            name: field.name.clone(),
            offset: field.offset.unwrap_or(0),
            layout,
        };
        let mut fields: Vec<_> = decl.fields().zip(layouts).map(placed).collect();
        match kind {
            DotnetLayout::Sequential => place_in_turn(decl, fields.iter_mut()),
            DotnetLayout::Explicit { .. } => {}
            DotnetLayout::Auto => {
                // Primitives come first, the largest first. Structs keep their order.
                let mut order: Vec<_> = fields.iter_mut().collect();
                order.sort_by_key(|field| Reverse(field.layout.is_primitive().then_some(field.layout.size)));
                place_in_turn(decl, order);
            }
        }
        let end = fields.iter().map(|field| field.offset + field.layout.size).fold(1, u64::max);
        let strictest = fields.iter().map(|field| field.layout.align_within(decl)).fold(1, u64::max);
        let align = match kind {
            DotnetLayout::Auto if end <= target.pointer_size => end.next_power_of_two(),
            DotnetLayout::Auto if fields.iter().any(|field| field.layout.is_primitive()) => {
                strictest.clamp(target.pointer_size, MANAGED_ALIGN)
            }
            DotnetLayout::Auto => strictest.min(MANAGED_ALIGN),
            _ => strictest,
        };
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

    /// Whether .NET has it as a built-in number, a pointer or an enum, and not as a struct.
    fn is_primitive(&self) -> bool {
        match (&self.ty, &self.parts) {
            (Type::Scalar(_) | Type::Pointer(_), _) => self.size <= size_of::<u64>() as u64,
            (_, Parts::Enum { tag, .. }) => self.integer().is_some() && tag.is_primitive(),
            _ => false,
        }
    }
}

fn place_in_turn<'a>(owner: &Decl, fields: impl IntoIterator<Item = &'a mut Placed>) {
    let mut end = 0u64;
    for field in fields {
        field.offset = end.next_multiple_of(field.layout.align_within(owner));
        end = field.offset + field.layout.size;
    }
}

/// The largest power of two that divides it.
fn largest_alignment_of(number: u64) -> u64 {
    1u64.checked_shl(number.trailing_zeros()).unwrap_or(u64::MAX)
}
