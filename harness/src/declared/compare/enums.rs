//! Enums of one size: one name has one value, and an enum that allows no other values has all of C's.

use std::collections::{HashMap, HashSet};

use super::names::{loosely, without_common_prefix};
use super::{At, Comparison, Difference, Flow};
use crate::declared::graph::{Enum, Kind, Ty};

impl<'a> Comparison<'a> {
    pub(super) fn enums(&mut self, at: &At, types: [Ty<'a>; 2]) {
        let [Kind::Enum(ours), Kind::Enum(theirs)] = types.map(Ty::kind) else { return };
        let bits = |value: i128| value.cast_unsigned() << (128 - 8 * types[0].size().clamp(1, 16));
        let error = |text| Difference { enumeration: Some(types[0].id), ..Difference::error(text) };

        // Case and underscores are ignored, unless they tell two variants apart.
        let our_names: HashSet<&String> = ours.variants.iter().map(|(name, _)| name).collect();
        let mut by_name = HashMap::<Spelling, Vec<i128>>::new();
        for ((name, value), short) in theirs.variants.iter().zip(short_names(theirs)) {
            let usable = if our_names.contains(name) { 1 } else { 3 };
            for spelling in spellings(name, short).into_iter().take(usable) {
                by_name.entry(spelling).or_default().push(*value);
            }
        }
        for ((name, value), short) in ours.variants.iter().zip(short_names(ours)) {
            let namesakes =
                spellings(name, short).iter().find_map(|it| by_name.get(it)).map_or(&[][..], Vec::as_slice);
            if let Some(other) =
                namesakes.first().filter(|_| namesakes.iter().all(|it| bits(*it) != bits(*value)))
            {
                let what = format!("`{name}` of {}", at.link.what);
                return self.report(at, error(self.contrast(&what, [value, other])));
            }
        }

        let allowed: HashSet<u128> = theirs.variants.iter().map(|(_, value)| bits(*value)).collect();
        let mut missing =
            ours.variants.iter().filter(|(_, value)| !allowed.contains(&bits(*value))).peekable();
        if !theirs.is_closed || missing.peek().is_none() {
            return;
        }
        self.report(at, Difference::narrower());
        if let Some((name, value)) =
            missing.find(|(name, value)| at.flow != Flow::ToC && !is_sentinel(name, *value))
        {
            let [c, other] = self.labels;
            let text = format!(
                "{c} may give `{name}` ({value}), for which {} in {other} has no variant",
                types[1].label()
            );
            self.report(at, error(text));
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Spelling<'a> {
    Exact(&'a str),
    Loose(String),
}

/// The best comes first.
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
