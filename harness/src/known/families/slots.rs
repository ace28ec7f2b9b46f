//! Whether some values of a call account for all the difference between two wasm types.
//!
//! The two lists of parameters are read side by side, value after value. A suspect may take other slots on
//! each side. Any other value must take the same ones.

use std::collections::BTreeSet;
use std::iter;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::anatomy::{is_vector, occupants};
use crate::model::{Layout, Signature, WasmType};

/// The possible counts of wasm parameters consumed so far from each of the two lists.
type ReadCounts = BTreeSet<[usize; 2]>;

/// `layouts` and `suspects` have an entry for each of the signature's types.
pub fn differ_only_in(
    types: &[WasmType; 2],
    signature: &Signature,
    layouts: &[Arc<Layout>],
    suspects: &[bool],
) -> bool {
    let Signature { params, managed, hidden, fixed, .. } = signature;
    let alike = |positions: ReadCounts, most: u64| -> ReadCounts {
        let further = |[first, second]: [usize; 2]| {
            let pairs = iter::zip(types[0].params.iter().skip(first), types[1].params.iter().skip(second));
            let equal = pairs.take(most as usize).take_while(|(first, second)| first == second).count();
            (usize::from(most > 0)..=equal).map(move |count| [first + count, second + count])
        };
        positions.into_iter().flat_map(further).collect()
    };

    // The result buffer and the hidden parameters are all pointers, so their order does not matter.
    let mut positions = match suspects.get(params.len()) {
        Some(true) => ReadCounts::from([types.each_ref().map(|it| usize::from(it.results.is_empty()))]),
        _ if types[0].results != types[1].results => return false,
        _ => ReadCounts::from([[0, 0]]),
    };
    // A result that is empty in C may have a buffer on one side, and nothing at all on the other.
    if suspects.get(params.len()) == Some(&true) && layouts[params.len()].size == 0 {
        positions.extend([[0, 1], [1, 0]]);
    }
    if signature.result.is_some() && types.iter().all(|it| it.results.is_empty()) {
        positions.extend(alike(ReadCounts::from([[0, 0]]), 1));
    }
    for _ in [*managed, hidden.this, hidden.context, hidden.continuation].into_iter().filter(|&it| it) {
        positions = alike(positions, 1);
    }
    for (layout, &is_suspect) in iter::zip(layouts, suspects).take(fixed.unwrap_or(params.len())) {
        positions = if is_suspect {
            any(&positions, types, usize::from(layout.size > 0)..=most_slots(layout))
        } else {
            alike(positions, layout.size)
        };
    }
    // The entry point of a managed call, or the address of the variadic arguments.
    if *managed || fixed.is_some() {
        positions = alike(positions, 1);
    }
    positions.contains(&types.each_ref().map(|it| it.params.len()))
}

fn any(positions: &ReadCounts, types: &[WasmType; 2], slots: RangeInclusive<usize>) -> ReadCounts {
    let advance = |positions: &ReadCounts, side: usize| -> ReadCounts {
        let further = |&at: &[usize; 2]| {
            let ends = at[side] + slots.start()..=types[side].params.len().min(at[side] + slots.end());
            ends.map(move |end| if side == 0 { [end, at[1]] } else { [at[0], end] })
        };
        positions.iter().flat_map(further).collect()
    };
    advance(&advance(positions, 0), 1)
}

/// The most wasm parameters that a suspect can take: it is passed as a pointer or as its scalar, and a vector
/// perhaps lane by lane.
fn most_slots(layout: &Layout) -> usize {
    let leaf = iter::successors(Some(layout), |outer| occupants(outer).next()).last().unwrap_or(layout);
    (if is_vector(leaf) { leaf.size } else { leaf.size.div_ceil(8) }).max(1) as usize
}
