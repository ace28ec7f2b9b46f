//! What two pointers point to.
//!
//! Only `void`, an incomplete or empty type, and a byte stand for anything.

use std::collections::HashSet;

use super::names::are_related;
use super::overlay::first_part;
use super::values::{is_byte, is_integer};
use super::{At, Comparison, Difference, Flow, Rule, Severity};
use crate::declared::front_end::Quantity;
use crate::declared::graph::{Kind, Ty};
use crate::model::Scalar;

/// Levels of pointers that are counted. A wrapped pointer may point to itself.
const MAX_LEVELS: usize = 8;

impl<'a> Comparison<'a> {
    /// `len` is the length with which C declares an array parameter.
    pub(super) fn pointers(&mut self, at: &At, pointers: [Ty<'a>; 2], len: Option<u64>) {
        let [Kind::Pointer(ours), Kind::Pointer(theirs)] = pointers.map(Ty::kind) else { return };
        let targets = [pointers[0].to(ours.target), pointers[1].to(theirs.target)];
        let [first, second] = targets.map(Ty::unwrapped);
        let whole = at.clone().behind_pointer();
        let mut inner = at.part(format!("the target of {}", at.link.what)).behind_pointer();
        inner.is_in_stand_in |= targets[0].is_stand_in();
        if !(ours.is_const && at.flow == Flow::ToC) {
            inner.flow = Flow::Both;
        }
        let contrast = || self.contrast_types(at, pointers);

        match (first.kind(), second.kind()) {
            (Kind::Void | Kind::Incomplete, Kind::Unknown(_)) => {}
            (_, Kind::Unknown(reason)) => {
                let text = format!("{} was not compared: {reason}", inner.link.what);
                self.report(&whole, Difference::new(Severity::Unchecked, text));
            }
            (Kind::Function(_), Kind::Function(_)) => {
                let name = match pointers[0].node().name.as_str() {
                    "" if at.link.role.is_some() => "the callback".to_owned(),
                    "" => format!("the callback {}", at.link.what),
                    name => format!("the callback `{name}`"),
                };
                self.follow(Rule::Callbacks, &At { flow: Flow::Both, ..whole }, [first, second], name);
            }
            (Kind::Function(_), Kind::Void) | (Kind::Void, Kind::Function(_)) => {}
            (Kind::Function(_), _) | (_, Kind::Function(_)) => {
                let text = format!("{}: one points to a function, and the other to data", contrast());
                self.report(&whole, Difference::error(text));
            }
            (kind, Kind::Collection)
                if theirs.is_reference || !matches!(kind, Kind::Void | Kind::Incomplete) =>
            {
                let text = format!("{}, which points to the collection and not to its contents", contrast());
                self.report(&whole, Difference::warning(text));
            }
            (Kind::Scalar(_), _) if theirs.is_text && is_integer(first) && first.size() != second.size() => {
                let what = format!("a character of {}", at.link.what);
                let text = self.contrast(&what, targets.map(|ty| format!("{} bits wide", 8 * ty.size())));
                // C may read UTF-16 as bytes, but would look past the end of a narrower string.
                let overruns = first.size() > second.size();
                self.report(
                    &whole,
                    if overruns { Difference::error(text) } else { Difference::warning(text) },
                );
            }
            _ if differ_in_levels(targets) => {
                let text = format!("{}: one has a level of pointer more than the other", contrast());
                let overruns = first.size() > second.size() && !stands_for_anything(second);
                self.report(
                    &whole,
                    if overruns { Difference::error(text) } else { Difference::warning(text) },
                );
            }
            _ if stands_for_anything(second) => {}
            _ if let Some(len) = len.filter(|len| is_too_short(targets, *len)) => {
                let declared = format!("an array of {len} {}", targets[0].label());
                let text = self.contrast(&inner.link.what, [declared, targets[1].label()]);
                self.report(&inner, Difference::error(text));
            }
            _ if stands_for_anything(first) => {}
            _ => {
                // Where the language provides no memory, its alignment is up to the program.
                if self.targets(&inner, targets)
                    && (theirs.is_reference || self.idioms.provided_align.is_none())
                {
                    self.alignments(&inner, targets, ours.target_align, at.flow);
                }
            }
        }
    }

    /// Either pointer may be to the first of several values. Returns whether there is room for C's.
    pub(super) fn targets(&mut self, at: &At, targets: [Ty<'a>; 2]) -> bool {
        let [first, second] = targets.map(Ty::unwrapped);
        let is_open = |ty: Ty| matches!(ty.kind(), Kind::Array { len: 0, .. });
        let (at, pair) = match [first, second].map(Ty::element) {
            [Some(one), Some(other)] if is_open(first) || is_open(second) => {
                if is_byte(one) || is_byte(other) {
                    return true;
                }
                (at.element(), [one, other])
            }
            [_, Some(other)] if is_byte(other) && second.size() >= first.size() => return true,
            [Some(one), Some(other)] if one.size() == other.size() && second.size() > first.size() => {
                (at.element(), [one, other])
            }
            [Some(_), None] if second.size() != first.size() || !second.is_record() => {
                let innermost = std::iter::successors(Some(first), |ty| ty.element()).last().unwrap_or(first);
                if is_byte(innermost) && !second.is_record() {
                    return true;
                }
                (
                    at.clone(),
                    if second.is_record() && !innermost.is_record() {
                        targets
                    } else {
                        [innermost, targets[1]]
                    },
                )
            }
            [None, Some(other)] if is_open(second) && first.is_record() && is_made_of(first, other) => {
                return true;
            }
            [None, Some(other)] if is_open(second) || (second.size() > first.size() && !is_byte(other)) => {
                let part = first_part(second, first.size()).unwrap_or(other);
                (
                    at.clone(),
                    [targets[0], if first.is_record() && !part.is_record() { targets[1] } else { part }],
                )
            }
            // As `float *` is bound to a pointer to a struct of three, or a base struct to one that starts with it.
            [None, None] if second.is_record() && second.size() > first.size() => {
                let part = first_part(second, first.size());
                let part = part.filter(|part| {
                    !first.is_record() || (are_related([first, *part]) && !are_related([first, second]))
                });
                (at.clone(), [targets[0], part.unwrap_or(targets[1])])
            }
            _ => (at.clone(), targets),
        };
        self.values(&at, pair);
        pair[0].size() == pair[1].size()
    }

    /// The side that provides the memory must align it at least as the other side expects.
    pub(super) fn alignments(
        &mut self,
        at: &At,
        types: [Ty<'a>; 2],
        of_typedef: Option<u64>,
        provider: Flow,
    ) {
        let (Some(ours), Some(theirs)) = (of_typedef.or(alignment(types[0])), alignment(types[1])) else {
            return;
        };
        let at = &*at.in_stand_in_if(self.holders.contains(&types[0].id));
        let is_short = match provider {
            _ if let Some(least) = self.idioms.provided_align => {
                provider != Flow::FromC && theirs.max(least) < ours
            }
            Flow::ToC => theirs < ours,
            Flow::FromC => ours < theirs,
            Flow::Both => ours != theirs,
        };
        if is_short && !types.iter().any(|ty| ty.element().is_some_and(is_byte)) {
            let [c, other] = [0, 1].map(|side| format!("{} ({})", [ours, theirs][side], types[side].label()));
            let text = self.contrast(&format!("the alignment of {}", at.link.what), [c, other]);
            let evidence =
                (alignment(types[0]) == Some(ours)).then(|| types.map(|ty| Quantity::Align(ty.id)));
            self.report(at, Difference { evidence, ..Difference::error(text) });
        }
    }
}

pub fn is_opaque(ty: Ty) -> bool {
    matches!(ty.kind(), Kind::Void | Kind::Incomplete) || ty.is_empty()
}

fn stands_for_anything(ty: Ty) -> bool {
    is_opaque(ty) || is_byte(ty)
}

/// Whether a struct holds only numbers like `number`, so that an array of those may stand for it.
fn is_made_of(record: Ty, number: Ty) -> bool {
    let (mut pending, mut seen) = (vec![record], HashSet::new());
    while let Some(ty) = pending.pop() {
        let parts = ty.members().iter().map(|member| ty.to(member.ty)).chain(ty.element());
        pending.extend(parts.filter(|part| seen.insert(part.id)));
        let is_alike = ty.size() == number.size() && is_integer(ty) == is_integer(number);
        if !(ty.is_record() || ty.element().is_some() || (number.scalar().is_some() && is_alike)) {
            return false;
        }
    }
    true
}

fn alignment(ty: Ty) -> Option<u64> {
    std::iter::successors(Some(ty), |ty| ty.element()).find_map(|ty| ty.node().align)
}

/// Whether the bindings give an array or a struct that is smaller than C's array of `len`.
fn is_too_short([first, second]: [Ty; 2], len: u64) -> bool {
    let is_several = second.unwrapped().is_record() || second.unwrapped().element().is_some();
    is_several
        && second.size() != first.size()
        && (1..first.size().saturating_mul(len)).contains(&second.size())
}

/// Whether the two lead to the same thing, through different numbers of pointers.
pub fn differ_in_levels(types: [Ty; 2]) -> bool {
    let [(levels, first), (other_levels, second)] = types.map(|ty| {
        let chain = std::iter::successors(Some(ty), |ty| ty.unwrapped().pointee());
        chain.take(MAX_LEVELS).enumerate().last().unwrap_or((0, ty))
    });
    let is_void = |ty: Ty| matches!(ty.kind(), Kind::Void);
    match (is_void(first), is_void(second)) {
        _ if levels == other_levels => false,
        // An integer that is declared as pointer-sized may hold any pointer.
        _ if levels > other_levels
            && matches!(second.unwrapped().scalar(), Some(Scalar::Isize | Scalar::Usize)) =>
        {
            false
        }
        // C's `void *` is meant to take anything, pointers included.
        (true, true) => levels > other_levels,
        (true, false) | (false, true) => false,
        _ if is_opaque(first) && is_opaque(second) => are_related([first, second]) || levels > other_levels,
        _ if is_integer(first) && is_integer(second) => first.size() == second.size(),
        _ => are_related([first, second]) || (first.scalar().is_some() && first.scalar() == second.scalar()),
    }
}
