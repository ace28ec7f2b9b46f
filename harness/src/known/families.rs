//! The families of shapes that a known divergence may cover.
//!
//! A family describes the shapes that one fault reaches, and no others: whatever else it matched
//! would have its own faults excused. docs/known-divergences.md has the table.

mod anatomy;
mod c_form;
mod format;
mod multi_value;
mod rustc;
mod slots;
#[cfg(test)]
mod tests;
mod variadic;
mod zig;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::finding::{Blame, Kind};
use crate::model::{Layout, Layouts, Signature, Target, Type, View};
use c_form::CForms;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    /// A union of several members that are all one wasm scalar, bare or wrapped.
    UnionOfOneScalar,
    /// A vector of 256 bits or more, bare, wrapped, or overlaid with others of its size.
    WideVector,
    /// A `repr(u8)` enum or the like whose variants have fields, all of them empty, bare or wrapped.
    EnumOfEmptyFields,
    /// A vector of one 128-bit lane, bare or wrapped.
    OneWideLane,
    /// A vector under 128 bits, bare or wrapped.
    ShortVector,
    /// A scalar or vector in a wrapper that has an empty field.
    LookedThroughWrapper,
    /// A type that is empty in C, and takes room in .NET.
    OneByteEmptyStruct,
    /// A 16-aligned type that the format passes by value, in a wrapper that lowers its alignment.
    PackedWrapper,
    /// A vector of ten or more slots, bare or wrapped.
    TenSlots,
    /// A 128-bit integer among the variadic arguments, bare or wrapped.
    VariadicInt128,
    /// A `_BitInt` of more than 64 bits among the variadic arguments, bare or wrapped.
    VariadicWideBitInt,
    /// A vector of any size but 128 bits among the variadic arguments, bare or wrapped.
    VariadicOddVector,
    /// An empty type aligned to 8 or more among the variadic arguments, and not the last of them.
    VariadicAlignedEmpty,
    /// A scalar of 8 bytes or more among the variadic arguments, in a wrapper that lowers its alignment.
    VariadicPackedScalar,
    /// An `f128` among the variadic arguments, in a wrapper that raises its alignment. Only Emscripten's has room to rise.
    VariadicRealignedFloat,
    /// An aggregate that C passes by pointer, after the `...`.
    VariadicAggregate,
    /// At any depth, a union of several members whose first largest one has padding.
    UnionWithGaps,
    /// A lone scalar that is padded by the alignment of an empty field or of a union.
    PaddedLoneScalar,
    /// A scalar wrapped in a union with an empty member, an array of arrays, or a realigned struct.
    HiddenLoneScalar,
    /// A vector of any size, outside any aggregate.
    BareVector,
    /// An aggregate that holds a vector at any depth.
    VectorField,
}

/// The three layouts of one type.
struct TypeViews {
    /// As the encoders see it, with the fields of an intrinsic.
    declared: Arc<Layout>,
    /// With each intrinsic replaced by its counterpart.
    compiled: Arc<Layout>,
    /// As C declares it, with enums and declared padding written as plain fields.
    in_c: Arc<Layout>,
}

impl Family {
    fn holds(self, TypeViews { declared, compiled, in_c }: &TypeViews) -> bool {
        match self {
            Family::UnionOfOneScalar => rustc::overlays_one_scalar(in_c) && !rustc::wraps_enum(compiled),
            Family::EnumOfEmptyFields => rustc::overlays_one_scalar(in_c) && rustc::wraps_enum(compiled),
            Family::WideVector => rustc::is_wide_vector(in_c),
            Family::OneWideLane => rustc::has_one_wide_lane(in_c),
            Family::ShortVector => format::is_short_vector(in_c),
            Family::LookedThroughWrapper => format::misses_lone_scalar(compiled, in_c),
            Family::OneByteEmptyStruct => in_c.size == 0 && declared.size > 0,
            Family::PackedWrapper => format::is_packed_wrapper(declared),
            Family::TenSlots => format::has_ten_slots(in_c),
            Family::VariadicInt128 => variadic::is_int128(in_c),
            Family::VariadicWideBitInt => variadic::is_wide_bit_int(in_c),
            Family::VariadicOddVector => variadic::is_odd_vector(in_c),
            Family::VariadicAlignedEmpty => variadic::is_aligned_empty(in_c),
            Family::VariadicPackedScalar => variadic::is_packed_scalar(in_c),
            Family::VariadicRealignedFloat => variadic::is_realigned_float(in_c),
            Family::VariadicAggregate => variadic::is_aggregate(in_c),
            Family::UnionWithGaps => multi_value::spreads_union_with_gaps(in_c),
            Family::PaddedLoneScalar => zig::has_overlooked_padding(in_c),
            Family::HiddenLoneScalar => zig::hides_its_scalar(in_c),
            Family::BareVector => anatomy::is_vector(in_c),
            Family::VectorField => zig::has_vector_field(in_c),
        }
    }

    /// The positions in a call where the shape matters, among the parameters and then the result.
    fn positions(self, signature: &Signature) -> Range<usize> {
        let count = signature.params.len();
        let fixed = signature.fixed.unwrap_or(count);
        match self {
            // It harms only the arguments after it.
            Family::VariadicAlignedEmpty => fixed..count.saturating_sub(1),
            _ if self.is_variadic() => fixed..count,
            _ => 0..signature.types().count(),
        }
    }

    fn is_variadic(self) -> bool {
        matches!(
            self,
            Family::VariadicInt128
                | Family::VariadicWideBitInt
                | Family::VariadicOddVector
                | Family::VariadicAlignedEmpty
                | Family::VariadicPackedScalar
                | Family::VariadicRealignedFloat
                | Family::VariadicAggregate
        )
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Finds the families of a type, once for each declaration.
pub struct Families {
    compiled: Layouts,
    declared: Layouts,
    c_forms: CForms,
    /// Keyed by the address of a named type's layout, which `Layouts` keeps alive.
    done: HashMap<(Family, usize), bool>,
}

impl Families {
    pub fn new(target: Target) -> Families {
        Families {
            compiled: Layouts::new(target, View::Compiled),
            declared: Layouts::new(target, View::Declared),
            c_forms: CForms::default(),
            done: HashMap::new(),
        }
    }

    /// Whether a parameter or the result has the family's shape.
    pub fn covers(&mut self, family: Family, signature: &Signature) -> bool {
        !self.reach(family, signature).is_empty()
    }

    /// Whether the faults that these families describe account for all of a finding's blame.
    pub fn explain(
        &mut self,
        families: &[Family],
        signature: &Signature,
        kind: Kind,
        blame: &[Blame],
    ) -> bool {
        // `TenSlots` explains an encoder's refusal to give a string, but not a wrong string.
        let is_about_values = |family: &&Family| kind != Kind::Encoder || **family != Family::TenSlots;
        let mut suspects = vec![false; signature.types().count()];
        for &family in families.iter().filter(is_about_values) {
            self.reach(family, signature).into_iter().for_each(|index| suspects[index] = true);
        }
        let is_explained = |blame: &Blame| match blame {
            Blame::OneOf(values) => values.iter().any(|&index| suspects.get(index) == Some(&true)),
            Blame::NoString => families.iter().any(|&family| self.covers(family, signature)),
            Blame::Difference(types) => {
                let layouts: Result<Vec<_>, _> = signature.types().map(|ty| self.compiled.of(ty)).collect();
                layouts.is_ok_and(|layouts| slots::differ_only_in(types, signature, &layouts, &suspects))
            }
        };
        if blame.is_empty() { suspects.contains(&true) } else { blame.iter().all(is_explained) }
    }

    /// The positions of the values that the family's fault can harm.
    fn reach(&mut self, family: Family, signature: &Signature) -> Vec<usize> {
        let positions = family.positions(signature);
        let candidates = signature.types().enumerate().filter(|(index, _)| positions.contains(index));
        let mut reached: Vec<_> =
            candidates.filter(|(_, ty)| self.covers_type(family, ty)).map(|(index, _)| index).collect();
        // After the `...`, a value of the wrong size or alignment displaces those that follow.
        let count = signature.params.len();
        if let Some(&first) = reached.iter().find(|&&index| index >= signature.fixed.unwrap_or(count)) {
            reached.extend(first + 1..count);
        }
        reached
    }

    fn covers_type(&mut self, family: Family, ty: &Type) -> bool {
        let Some(views) = self.read(ty) else { return false };
        if !matches!(ty, Type::Named(_)) {
            return family.holds(&views);
        }
        let key = (family, Arc::as_ptr(&views.declared).addr());
        *self.done.entry(key).or_insert_with(|| family.holds(&views))
    }

    fn read(&mut self, ty: &Type) -> Option<TypeViews> {
        let (declared, compiled) = (self.declared.of(ty).ok()?, self.compiled.of(ty).ok()?);
        let in_c = self.compiled.of(&self.c_forms.of(&compiled)).ok()?;
        Some(TypeViews { declared, compiled, in_c })
    }
}
