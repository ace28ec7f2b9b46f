//! Types from a libc that only stands in for the target's. The bindings may be right about the real one, so an
//! error within such a type is a warning.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::At;
use crate::declared::graph::{TypeId, Types};
use crate::finding::Rule;

/// The types that are stand-ins, or have one among their own bytes.
pub fn holders(types: &Types) -> HashSet<TypeId> {
    let mut owners = HashMap::<_, Vec<_>>::new();
    for ty in types.ids().map(|id| types.get(id)) {
        let parts = ty.members().iter().map(|member| member.ty).chain(ty.element().map(|it| it.id));
        parts.for_each(|part| owners.entry(part).or_default().push(ty.id));
    }
    let mut pending = Vec::from_iter(types.ids().filter(|&id| types.get(id).node().is_stand_in));
    let mut holders = HashSet::new();
    while let Some(id) = pending.pop() {
        holders.insert(id);
        pending.extend(owners.remove(&id).into_iter().flatten());
    }
    holders
}

impl At {
    pub(super) fn in_stand_in_if(&self, condition: bool) -> Cow<'_, At> {
        self.guessing_if(condition, Rule::StandInLibc)
    }
}
