//! Which values of a call a finding about its string points to.

use crate::encoding::{Frame, Raised, Role};
use crate::finding::Blame;
use crate::model::Signature;

fn of_role(role: Role, signature: &Signature) -> Blame {
    match role {
        Role::Argument(index) => Blame::value(index),
        Role::Result => Blame::value(signature.params.len()),
        _ => Blame::ELSEWHERE,
    }
}

/// A string's context is read as its first argument, unless a continuation follows.
pub fn of_token(role: Role, raised: &Raised, signature: &Signature) -> Blame {
    let extra = raised.arguments().count().saturating_sub(signature.params.len());
    match role {
        Role::Argument(index) => index.checked_sub(extra).map_or(Blame::ELSEWHERE, Blame::value),
        role => of_role(role, signature),
    }
}

/// The values whose tokens differ between two strings for one call.
pub fn of_tokens(ours: &Raised, theirs: &Raised, signature: &Signature) -> Vec<Blame> {
    if !ours.tokens.iter().map(|it| it.role).eq(theirs.tokens.iter().map(|it| it.role)) {
        return vec![Blame::ELSEWHERE];
    }
    let blame = |role| of_token(role, ours, signature);
    let pairs = ours.tokens.iter().zip(&theirs.tokens);
    pairs.filter(|(ours, theirs)| ours.token != theirs.token).map(|(ours, _)| blame(ours.role)).collect()
}

/// The values that are misplaced for a reason of their own, and not because an earlier value is.
pub fn of_frames(real: &Frame, raised: &Frame, signature: &Signature) -> Vec<Blame> {
    let pairs = real.entries.iter().zip(&raised.entries);
    let mut blame = Vec::from_iter((real.entries.len() != raised.entries.len()).then_some(Blame::ELSEWHERE));
    let mut is_in_step = true;
    for (real, raised) in pairs {
        if real.size != raised.size || (is_in_step && real.offset != raised.offset) {
            blame.push(of_role(real.role, signature));
        }
        is_in_step = real.offset + real.size == raised.offset + raised.size;
    }
    blame
}
