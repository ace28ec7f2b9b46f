//! The structural rules that a known divergence may cover.
//!
//! A rule describes the shapes that one fault reaches, and no others: whatever else it matched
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
pub enum ShapeRule {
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

impl ShapeRule {
    fn holds(self, TypeViews { declared, compiled, in_c }: &TypeViews) -> bool {
        match self {
            ShapeRule::UnionOfOneScalar => rustc::overlays_one_scalar(in_c) && !rustc::wraps_enum(compiled),
            ShapeRule::EnumOfEmptyFields => rustc::overlays_one_scalar(in_c) && rustc::wraps_enum(compiled),
            ShapeRule::WideVector => rustc::is_wide_vector(in_c),
            ShapeRule::OneWideLane => rustc::has_one_wide_lane(in_c),
            ShapeRule::ShortVector => format::is_short_vector(in_c),
            ShapeRule::LookedThroughWrapper => format::misses_lone_scalar(compiled, in_c),
            ShapeRule::OneByteEmptyStruct => in_c.size == 0 && declared.size > 0,
            ShapeRule::PackedWrapper => format::is_packed_wrapper(declared),
            ShapeRule::TenSlots => format::has_ten_slots(in_c),
            ShapeRule::VariadicInt128 => variadic::is_int128(in_c),
            ShapeRule::VariadicWideBitInt => variadic::is_wide_bit_int(in_c),
            ShapeRule::VariadicOddVector => variadic::is_odd_vector(in_c),
            ShapeRule::VariadicAlignedEmpty => variadic::is_aligned_empty(in_c),
            ShapeRule::VariadicPackedScalar => variadic::is_packed_scalar(in_c),
            ShapeRule::VariadicRealignedFloat => variadic::is_realigned_float(in_c),
            ShapeRule::VariadicAggregate => variadic::is_aggregate(in_c),
            ShapeRule::UnionWithGaps => multi_value::spreads_union_with_gaps(in_c),
            ShapeRule::PaddedLoneScalar => zig::has_overlooked_padding(in_c),
            ShapeRule::HiddenLoneScalar => zig::hides_its_scalar(in_c),
            ShapeRule::BareVector => anatomy::is_vector(in_c),
            ShapeRule::VectorField => zig::has_vector_field(in_c),
        }
    }

    /// The positions in a call where the shape matters, among the parameters and then the result.
    fn positions(self, signature: &Signature) -> Range<usize> {
        let count = signature.params.len();
        let fixed = signature.fixed.unwrap_or(count);
        match self {
            // It harms only the arguments after it.
            ShapeRule::VariadicAlignedEmpty => fixed..count.saturating_sub(1),
            _ if self.is_variadic() => fixed..count,
            _ => 0..signature.types().count(),
        }
    }

    fn is_variadic(self) -> bool {
        matches!(
            self,
            ShapeRule::VariadicInt128
                | ShapeRule::VariadicWideBitInt
                | ShapeRule::VariadicOddVector
                | ShapeRule::VariadicAlignedEmpty
                | ShapeRule::VariadicPackedScalar
                | ShapeRule::VariadicRealignedFloat
                | ShapeRule::VariadicAggregate
        )
    }
}

impl fmt::Display for ShapeRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Applies rules, each to a declaration once.
pub struct Rules {
    compiled: Layouts,
    declared: Layouts,
    c_forms: CForms,
    /// Keyed by the address of a named type's layout, which `Layouts` keeps alive.
    done: HashMap<(ShapeRule, usize), bool>,
}

impl Rules {
    pub fn new(target: Target) -> Rules {
        Rules {
            compiled: Layouts::new(target, View::Compiled),
            declared: Layouts::new(target, View::Declared),
            c_forms: CForms::default(),
            done: HashMap::new(),
        }
    }

    /// Whether a parameter or the result has the rule's shape.
    pub fn covers(&mut self, rule: ShapeRule, signature: &Signature) -> bool {
        !self.reach(rule, signature).is_empty()
    }

    /// Whether the faults that these rules describe account for all of a finding's blame.
    pub fn explain(
        &mut self,
        rules: &[ShapeRule],
        signature: &Signature,
        kind: Kind,
        blame: &[Blame],
    ) -> bool {
        // `TenSlots` explains an encoder's refusal to give a string, but not a wrong string.
        let is_about_values = |rule: &&ShapeRule| kind != Kind::Encoder || **rule != ShapeRule::TenSlots;
        let mut suspects = vec![false; signature.types().count()];
        for &rule in rules.iter().filter(is_about_values) {
            self.reach(rule, signature).into_iter().for_each(|index| suspects[index] = true);
        }
        let is_explained = |blame: &Blame| match blame {
            Blame::OneOf(values) => values.iter().any(|&index| suspects.get(index) == Some(&true)),
            Blame::NoString => rules.iter().any(|&rule| self.covers(rule, signature)),
            Blame::Difference(types) => {
                let layouts: Result<Vec<_>, _> = signature.types().map(|ty| self.compiled.of(ty)).collect();
                layouts.is_ok_and(|layouts| slots::differ_only_in(types, signature, &layouts, &suspects))
            }
        };
        if blame.is_empty() { suspects.contains(&true) } else { blame.iter().all(is_explained) }
    }

    /// The positions of the values that the rule's fault can harm.
    fn reach(&mut self, rule: ShapeRule, signature: &Signature) -> Vec<usize> {
        let positions = rule.positions(signature);
        let candidates = signature.types().enumerate().filter(|(index, _)| positions.contains(index));
        let mut reached: Vec<_> =
            candidates.filter(|(_, ty)| self.covers_type(rule, ty)).map(|(index, _)| index).collect();
        // After the `...`, a value of the wrong size or alignment displaces those that follow.
        let count = signature.params.len();
        if let Some(&first) = reached.iter().find(|&&index| index >= signature.fixed.unwrap_or(count)) {
            reached.extend(first + 1..count);
        }
        reached
    }

    fn covers_type(&mut self, rule: ShapeRule, ty: &Type) -> bool {
        let Some(views) = self.read(ty) else { return false };
        if !matches!(ty, Type::Named(_)) {
            return rule.holds(&views);
        }
        let key = (rule, Arc::as_ptr(&views.declared).addr());
        *self.done.entry(key).or_insert_with(|| rule.holds(&views))
    }

    fn read(&mut self, ty: &Type) -> Option<TypeViews> {
        let (declared, compiled) = (self.declared.of(ty).ok()?, self.compiled.of(ty).ok()?);
        let in_c = self.compiled.of(&self.c_forms.of(&compiled)).ok()?;
        Some(TypeViews { declared, compiled, in_c })
    }
}
