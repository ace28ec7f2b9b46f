//! Parameters and fields that fit where they are, but seem to have changed places.

use std::collections::HashMap;

use super::names::{loosely, may_be_padding, without_common_prefix};
use super::values::is_integer;
use super::{At, Comparer};
use crate::declared::dwarf::BASE;
use crate::declared::front_end::Param;
use crate::declared::graph::{Kind, Member, Ty};
use crate::finding::{Fact, Rule, Side, Sides, Step};

impl<'a> Comparer<'a> {
    pub(super) fn parameter_order(&mut self, at: &At, arguments: &[Sides<Ty>], params: Sides<&[Param]>) {
        let mut names = params.map(|params| Vec::from_iter(params.iter().map(|it| loosely(&it.name))));
        // Generators number their parameters, and not all of them start at the same number.
        if names.as_ref().all(|names| names.iter().filter_map(|name| number(name)).is_sorted()) {
            names.reference.iter_mut().filter(|name| number(name).is_some()).for_each(String::clear);
        }
        for positions in swaps_by_names(&names).unwrap_or_else(|| Vec::from_iter(swap_by_types(arguments))) {
            let index = positions.reference;
            let name = params.reference.get(index).map(|it| it.name.clone()).unwrap_or_default();
            let argument = at.part(Step::Argument { index, name });
            self.report(&argument, Rule::SwappedParameters, positions.map(Fact::Argument));
        }
    }

    /// For two structs of one layout. A name may have lost the prefix that all of its side share, as `st_size` may.
    pub(super) fn field_order(&mut self, at: &At, records: Sides<Ty<'a>>) {
        let is_compared = |it: &&Member| it.width.is_none() && !may_be_padding(&it.name);
        let bytes = |side: Side| move |it: &Member| it.bytes(records[side]);
        let bound = records.bindings.members().iter().filter(is_compared);
        let by_bytes: HashMap<_, _> = bound.map(|it| (bytes(Side::Bindings)(it), it)).collect();
        // Bindings may list the fields of a base class among their own.
        let c = records.reference.hoisting(|member| member.name.starts_with(BASE));
        let twin = |c| Some(Sides::new(c, *by_bytes.get(&bytes(Side::Reference)(c))?));
        let twins = Vec::from_iter(c.iter().filter(is_compared).filter_map(twin));

        let own = Sides::from_fn(|side| Vec::from_iter(twins.iter().map(|it| it[side].name.as_str())));
        let loose = own.as_ref().map(|names| Vec::from_iter(names.iter().map(|name| loosely(name))));
        let renamed = twins.iter().filter(|it| it.map(|member| loosely(&member.name)).differ());
        let types = |it: &Sides<&Member>| Sides::from_fn(|side| records[side].to(it[side].ty));
        let renamed = Vec::from_iter(renamed.copied());
        let by_names =
            swaps_by_names(&loose).or_else(|| swaps_by_names(&own.map(|it| without_common_prefix(&it))));
        let (swaps, all) = match by_names {
            Some(swaps) => (swaps, &twins),
            None => (Vec::from_iter(swap_by_types(&Vec::from_iter(renamed.iter().map(types)))), &renamed),
        };
        for positions in swaps {
            let members = Sides::from_fn(|side| all[positions[side]][side]);
            let facts = members.map(|it| Fact::Number(it.offset().into()));
            self.report(&at.field(members.reference), Rule::SwappedFields, facts);
        }
    }
}

/// The two positions of each name in whose place another of C's names stands. Names that have moved among each
/// other are one fault, so only the first of them is given.
fn swaps_by_names(names: &Sides<Vec<String>>) -> Option<Vec<Sides<usize>>> {
    let positions = names.as_ref().map(|names| {
        let named = names.iter().enumerate().rev().filter(|(_, name)| !name.is_empty());
        named.map(|(position, name)| (name, position)).collect::<HashMap<_, _>>()
    });
    let (mut swaps, mut end) = (Vec::new(), 0);
    for (from, (name, in_its_place)) in names.reference.iter().zip(&names.bindings).enumerate() {
        let is_displaced = name != in_its_place && positions.reference.contains_key(in_its_place);
        let Some(&to) = positions.bindings.get(name).filter(|_| is_displaced) else { continue };
        if from >= end {
            swaps.push(Sides::new(from, to));
        }
        end = end.max(from.max(to) + 1);
    }
    (!swaps.is_empty()).then_some(swaps)
}

/// The two positions of a pointer, if each side has an integer where the other has it. Likewise those of a
/// callback, if each side has a `void *` there.
fn swap_by_types(types: &[Sides<Ty>]) -> Option<Sides<usize>> {
    let pointer_for_integer = |side: Side| {
        types.iter().position(|it| it[side].unwrapped().pointee().is_some() && is_integer(it[side.other()]))
    };
    let callback_for_data = |side: Side| {
        let mut targets = types.iter().map(|it| it.map(|ty| ty.unwrapped().pointee().map(Ty::kind)));
        targets.position(|it| {
            matches!((it[side], it[side.other()]), (Some(Kind::Function(_)), Some(Kind::Void)))
        })
    };
    Sides::from_fn(pointer_for_integer).both().or_else(|| Sides::from_fn(callback_for_data).both())
}

/// That of a parameter such as `arg2`.
fn number(name: &str) -> Option<u32> {
    name.strip_prefix("arg")?.parse().ok()
}
