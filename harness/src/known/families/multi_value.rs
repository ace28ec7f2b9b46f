//! clang's `experimental-mv` ABI, which spreads an aggregate over wasm values.

use super::anatomy::occupants;
use crate::model::{Layout, Parts};

/// A union is spread as its first largest member, so what another member keeps in that one's padding is lost.
pub fn spreads_union_with_gaps(layout: &Layout) -> bool {
    let is_overlay = matches!(layout.parts, Parts::Union(_)) && occupants(layout).count() > 1;
    let has_gap = || largest(layout).is_some_and(has_padding);
    is_overlay && has_gap() || occupants(layout).any(spreads_union_with_gaps)
}

fn largest(union: &Layout) -> Option<&Layout> {
    occupants(union).min_by_key(|member| std::cmp::Reverse(member.size))
}

fn has_padding(layout: &Layout) -> bool {
    match layout.parts {
        Parts::Struct(_) if occupants(layout).map(|field| field.size).sum::<u64>() < layout.size => true,
        Parts::Union(_) => {
            largest(layout).is_some_and(|member| member.size < layout.size || has_padding(member))
        }
        _ => occupants(layout).any(has_padding),
    }
}
