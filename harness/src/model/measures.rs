//! The numbers that describe a layout, and the members that declare it in source.

use super::{Layout, Parts, Placed};

/// What a compiler is asked about a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measures {
    pub size: u64,
    pub align: u64,
    /// In the order of [`Measures::fields`].
    pub offsets: Vec<u64>,
}

/// A member of a struct or union as it is written out.
pub enum Member<'a> {
    /// With its index, which names it.
    Field(usize, &'a Placed),
    /// Bytes that a declared size or offset adds.
    Padding(u64),
}

impl Measures {
    pub fn predicted(layout: &Layout) -> Measures {
        let offsets = Measures::fields(layout).map(|field| field.offset).collect();
        Measures { size: layout.size, align: layout.align, offsets }
    }

    /// The fields whose offsets are asked for. C has none in a transparent wrapper.
    pub fn fields(layout: &Layout) -> impl Iterator<Item = &Placed> {
        let transparent = layout.decl().is_some_and(|decl| decl.attributes.transparent);
        let has_offsets = !transparent && !matches!(layout.parts, Parts::Union(_));
        layout.fields().filter(move |_| has_offsets)
    }

    /// How generated source reaches those fields, such as `f0`, or `v1.f0` in a variant.
    pub fn paths(layout: &Layout) -> Vec<String> {
        match &layout.parts {
            Parts::Enum { variants, .. } => (variants.iter().enumerate())
                .flat_map(|(n, variant)| (0..variant.fields.len()).map(move |index| format!("v{n}.f{index}")))
                .collect(),
            _ => (0..Measures::fields(layout).count()).map(|index| format!("f{index}")).collect(),
        }
    }
}

/// The members of a struct or union, with padding only where the language would not add it unasked.
pub fn members(layout: &Layout) -> Vec<Member<'_>> {
    let Some(decl) = layout.decl() else { return Vec::new() };
    let (mut members, mut end) = (Vec::new(), 0u64);
    for (index, field) in layout.fields().enumerate() {
        if field.offset > end.next_multiple_of(field.layout.align_within(decl)) {
            members.push(Member::Padding(field.offset - end));
        }
        members.push(Member::Field(index, field));
        end = end.max(field.offset + field.layout.size);
    }
    if layout.size > end.next_multiple_of(layout.align) {
        let start = if matches!(layout.parts, Parts::Union(_)) { 0 } else { end };
        members.push(Member::Padding(layout.size - start));
    }
    members
}
