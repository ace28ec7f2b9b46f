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

        let mut by_name = HashMap::new();
        for ((name, value), short) in theirs.variants.iter().zip(short_names(theirs)) {
            by_name.entry(short).or_insert(*value);
            by_name.insert(loosely(name), *value);
        }
        for ((name, value), short) in ours.variants.iter().zip(short_names(ours)) {
            let namesake = by_name.get(&loosely(name)).or(by_name.get(&short));
            if let Some(other) = namesake.filter(|other| bits(**other) != bits(*value)) {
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

fn short_names(body: &Enum) -> Vec<String> {
    without_common_prefix(&Vec::from_iter(body.variants.iter().map(|(name, _)| name.as_str())))
}

/// An enumerator that only counts the others or widens the type, and is never passed.
fn is_sentinel(name: &str, value: i128) -> bool {
    let name = name.to_lowercase();
    let says_so = |word: &str| ["count", "last", "max", "num", "force", "sentinel"].contains(&word);
    value >= i32::MAX.into() || name.split('_').next_back().is_some_and(says_so) || name.starts_with("num_")
}
