//! Enums of one size: one name has one value, and an enum that allows no other values has all of C's.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::names::{loosely, without_common_prefix, words};
use super::{At, Comparer, Flow};
use crate::declared::graph::{Enum, Kind, Ty};
use crate::finding::{Fact, Rule, Sides, Step};

/// Words at the end of C's enumerators that bindings may drop, as in `_BIT_KHR`.
const MAX_SUFFIX_WORDS: usize = 2;

impl<'a> Comparer<'a> {
    pub(super) fn enums(&mut self, at: &At, types: Sides<Ty<'a>>) {
        let (Kind::Enum(c), Kind::Enum(bound)) = types.map(Ty::kind).split() else { return };
        let size = types.reference.size().min(types.bindings.size());
        let bits = |value: i128| value.cast_unsigned() << (128 - 8 * size.clamp(1, 16));
        // One finding has them all, since there may be hundreds.
        let report = |this: &mut Self, at: &At, rule, faults: &[(&String, Sides<Fact>)]| {
            let [(name, facts), others @ ..] = faults else { return };
            let place = |name: &String| at.part(Step::Enumerator(name.clone()));
            this.report(&place(name), rule, facts.clone()).difference.also_at =
                others.iter().map(|(name, _)| place(name).link.path).collect();
            if at.guess != Some(Rule::SentinelName) {
                this.faulty_enumerators.extend(c.variants.iter().map(|(name, _)| name.as_str()));
            }
        };

        // The constants of a newtype are compared on their own if they have C's names.
        let are_constants = !bound.is_closed && !self.idioms.has_own_names;
        let own_names: HashSet<&String> = bound.variants.iter().map(|(name, _)| name).collect();
        let (mut wrong, mut last_shift) = (Vec::new(), 0);
        for ((name, value), namesakes) in c.variants.iter().zip(namesakes(c, bound)) {
            let is_reported =
                self.faulty_constants.contains(name.as_str()) || (are_constants && own_names.contains(name));
            let nearest = namesakes.iter().find(|it| bits(**it) == bits(*value)).or(namesakes.first());
            let Some(&other) = nearest.filter(|_| !is_reported) else { continue };
            // Those that are off by as much as the one before follow from it.
            let shift = bits(other).wrapping_sub(bits(*value));
            if shift != 0 && shift != last_shift {
                wrong.push((name, Sides::new(*value, other).map(Fact::Number)));
            }
            last_shift = shift;
        }
        if !wrong.is_empty() {
            return report(self, at, Rule::EnumeratorValue, &wrong);
        }

        let allowed: HashSet<u128> = bound.variants.iter().map(|(_, value)| bits(*value)).collect();
        let missing = c.variants.iter().filter(|(_, value)| !allowed.contains(&bits(*value)));
        let Some(are_sentinels) = missing.clone().map(may_be_sentinel).min().filter(|_| bound.is_closed)
        else {
            return;
        };
        self.narrow(at);
        if at.flow != Flow::ToC {
            let faults = missing
                .filter(|it| may_be_sentinel(it) == are_sentinels)
                .map(|(name, value)| (name, Sides::new(Fact::Number(*value), types.bindings.fact())));
            let at = at.guessing_if(are_sentinels, Rule::SentinelName);
            report(self, &at, Rule::MissingVariant, &Vec::from_iter(faults));
        }
    }
}

/// For each of C's enumerators, the values of the bindings' variants of that name.
///
/// In order of preference: exact, without case and underscores, without the prefix that all names of a side share,
/// and without the prefix and suffix whose removal pairs the most names.
fn namesakes(c: &Enum, bound: &Enum) -> Vec<Vec<i128>> {
    let [c_exact, c_loose, c_short] = spellings(c);
    let [exact, loose, short] = spellings(bound);
    let (stems, short_stems) = (stems(c, bound, &loose), stems(c, bound, &short));
    let tiers = [
        (&c_exact, &exact),
        (&c_loose, &loose),
        (&c_short, &loose),
        (&c_loose, &short),
        (&stems, &loose),
        (&c_short, &short),
        (&short_stems, &short),
    ];
    let (mut found, mut is_taken) = (vec![Vec::new(); c.variants.len()], vec![false; bound.variants.len()]);
    for (c_names, names) in tiers {
        let mut free = HashMap::<&String, Vec<usize>>::new();
        for (position, name) in names.iter().enumerate().filter(|(n, name)| !is_taken[*n] && !name.is_empty())
        {
            free.entry(name).or_default().push(position);
        }
        for (values, name) in found.iter_mut().zip(c_names).filter(|(values, _)| values.is_empty()) {
            for &position in free.get(name).into_iter().flatten() {
                values.push(bound.variants[position].1);
                is_taken[position] = true;
            }
        }
    }
    found
}

fn spellings(body: &Enum) -> [Vec<String>; 3] {
    let names = Vec::from_iter(body.variants.iter().map(|(name, _)| name.as_str()));
    let spelled = |spell: fn(&str) -> String| names.iter().map(|name| spell(name)).collect();
    [spelled(str::to_owned), spelled(loosely), without_common_prefix(&names)]
}

/// C's names without the prefix and suffix that make the most of them into `names`. The others are empty.
fn stems(c: &Enum, bound: &Enum, names: &[String]) -> Vec<String> {
    let values: HashMap<&String, i128> = names.iter().zip(bound.variants.iter().map(|it| it.1)).collect();
    let mut by_affixes = BTreeMap::<_, Vec<_>>::new();
    for (position, (name, value)) in c.variants.iter().enumerate() {
        let words = words(name);
        for end in words.len().saturating_sub(MAX_SUFFIX_WORDS).max(1)..=words.len() {
            for start in 0..end {
                let stem = words[start..end].concat();
                if let Some(other) = values.get(&stem) {
                    let affixes = (words[..start].concat(), words[end..].concat());
                    by_affixes.entry(affixes).or_default().push((position, stem, other == value));
                }
            }
        }
    }
    // One pair alone may be chance, as with `NOT_READY` and `Ready`.
    let candidates = by_affixes.into_values().filter(|pairs| pairs.len() > 1);
    let best =
        candidates.max_by_key(|pairs| (pairs.len(), pairs.iter().filter(|(.., agrees)| *agrees).count()));
    let mut stems = vec![String::new(); c.variants.len()];
    for (position, stem, _) in best.into_iter().flatten() {
        stems[position] = stem;
    }
    stems
}

/// Whether an enumerator may only count the others or widen the type, and never be passed.
fn may_be_sentinel((name, value): &(String, i128)) -> bool {
    let words = words(name);
    let says_so =
        |word: &String| ["count", "last", "max", "num", "force", "sentinel"].contains(&word.as_str());
    *value >= i32::MAX.into() || words.last().is_some_and(says_so) || words.iter().any(|word| word == "num")
}
