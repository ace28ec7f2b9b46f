//! Enums of one size: one name has one value, and an enum that allows no other values has all of C's.

use std::collections::{HashMap, HashSet};

use super::names::{loosely, without_common_prefix};
use super::{At, Comparer, Flow};
use crate::declared::graph::{Enum, Kind, Ty};
use crate::finding::{Fact, Rule, Sides, Step};

impl<'a> Comparer<'a> {
    pub(super) fn enums(&mut self, at: &At, types: Sides<Ty<'a>>) {
        let (Kind::Enum(c), Kind::Enum(bound)) = types.map(Ty::kind).split() else { return };
        let bits = |value: i128| value.cast_unsigned() << (128 - 8 * types.reference.size().clamp(1, 16));
        let report = |this: &mut Self, name: &String, rule, value: i128, other| {
            this.report(
                &at.part(Step::Enumerator(name.clone())),
                rule,
                Sides::new(Fact::Number(value), other),
            );
            this.faulty_enumerators.extend(c.variants.iter().map(|(name, _)| name.as_str()));
        };

        // Case and underscores are ignored, unless they tell two variants apart.
        let c_names: HashSet<&String> = c.variants.iter().map(|(name, _)| name).collect();
        let mut by_name = HashMap::<Spelling, Vec<i128>>::new();
        for ((name, value), short) in bound.variants.iter().zip(short_names(bound)) {
            let usable = if c_names.contains(name) { 1 } else { 3 };
            for spelling in spellings(name, short).into_iter().take(usable) {
                by_name.entry(spelling).or_default().push(*value);
            }
        }
        for ((name, value), short) in c.variants.iter().zip(short_names(c)) {
            let namesakes =
                spellings(name, short).iter().find_map(|it| by_name.get(it)).map_or(&[][..], Vec::as_slice);
            if let Some(other) =
                namesakes.first().filter(|_| namesakes.iter().all(|it| bits(*it) != bits(*value)))
            {
                return report(self, name, Rule::EnumeratorValue, *value, Fact::Number(*other));
            }
        }

        let allowed: HashSet<u128> = bound.variants.iter().map(|(_, value)| bits(*value)).collect();
        let mut missing = c.variants.iter().filter(|(_, value)| !allowed.contains(&bits(*value))).peekable();
        if !bound.is_closed || missing.peek().is_none() {
            return;
        }
        self.narrow(at);
        if let Some((name, value)) =
            missing.find(|(name, value)| at.flow != Flow::ToC && !is_sentinel(name, *value))
        {
            report(self, name, Rule::MissingVariant, *value, types.bindings.fact());
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Spelling<'a> {
    Exact(&'a str),
    Loose(String),
}

/// In order of preference: exact, case-insensitive, without the common prefix.
fn spellings(name: &str, short: String) -> [Spelling<'_>; 3] {
    [Spelling::Exact(name), Spelling::Loose(loosely(name)), Spelling::Loose(short)]
}

fn short_names(body: &Enum) -> Vec<String> {
    without_common_prefix(&Vec::from_iter(body.variants.iter().map(|(name, _)| name.as_str())))
}

/// An enumerator that only counts the others or widens the type, and is never passed.
fn is_sentinel(name: &str, value: i128) -> bool {
    let name = name.to_lowercase();
    let says_so = |word: &str| ["count", "last", "max", "num", "force", "sentinel"].contains(&word);
    value >= i32::MAX.into() || name.split('_').next_back().is_some_and(says_so) || name.starts_with("num_")
}
