//! From something that was found in an owner back to the declarations that lead to it.

use std::collections::{HashSet, VecDeque};

use super::{Comparer, Link, OwnerId};
use crate::declared::graph::TypeId;
use crate::finding::Difference;

/// How many causes are carried to one owner. Without a limit, a graph in which everything reaches everything
/// would take quadratic time. Every cause still comes to at least one declaration.
const MAX_CAUSES: usize = 8;

/// The index of a difference, an obstacle or a run, with a place that has it or leads to it.
pub type ReachedCause<'c> = (usize, &'c Link);

/// For each owner, the causes that it reaches, each with the place through which it does.
pub struct CausesByOwner<'c>(Vec<Vec<ReachedCause<'c>>>);

impl<'c> CausesByOwner<'c> {
    pub fn from(&self, owner: OwnerId) -> &[ReachedCause<'c>] {
        &self.0[owner.0]
    }
}

impl<'c> Comparer<'_> {
    pub fn causes(&self, is_wanted: fn(&Difference) -> bool) -> impl Iterator<Item = ReachedCause<'_>> {
        let wanted =
            self.differences.iter().enumerate().filter(move |(_, found)| is_wanted(&found.difference));
        wanted.map(|(index, found)| (index, &found.link))
    }

    /// Carries causes to every owner that holds them in its own bytes.
    pub fn by_value(&'c self, causes: impl Iterator<Item = ReachedCause<'c>>) -> CausesByOwner<'c> {
        self.spread(causes.filter(|(_, link)| !link.is_behind_pointer).collect(), |link| {
            !link.is_behind_pointer
        })
    }

    /// Carries causes to every owner that reaches them, through pointers too.
    pub fn everywhere(&'c self, causes: impl Iterator<Item = ReachedCause<'c>>) -> CausesByOwner<'c> {
        let causes = Vec::from_iter(causes);
        self.with_rest(self.spread(causes.iter().copied().collect(), |_| true), causes, HashSet::new())
    }

    /// The errors, except where they lie in the values of a call that has failed on them.
    pub fn errors_beside(
        &'c self,
        by_value: &CausesByOwner<'c>,
        failed: &HashSet<OwnerId>,
    ) -> CausesByOwner<'c> {
        let errors = Vec::from_iter(self.causes(Difference::is_error));
        let mut causes =
            VecDeque::from_iter(errors.iter().copied().filter(|(_, link)| link.is_behind_pointer));
        let mut shown = HashSet::new();
        for (index, owner) in self.owners.iter().enumerate() {
            for &(cause, link) in by_value.from(OwnerId(index)) {
                if failed.contains(&OwnerId(index)) {
                    shown.insert(cause);
                } else if owner.entrance.is_none() {
                    causes.push_back((cause, link));
                } else {
                    causes.extend(
                        owner.users.iter().filter(|user| user.is_behind_pointer).map(|user| (cause, user)),
                    );
                }
            }
        }
        self.with_rest(self.spread(causes, |_| true), errors, shown)
    }

    /// The pairs of types that reach none of these causes, as C's type and the name of the bindings'.
    pub fn agreeing(&self, reached: &CausesByOwner) -> HashSet<(TypeId, &str)> {
        let sound = self.known.iter().filter(|(_, owner)| reached.from(**owner).is_empty());
        let name = |id: TypeId| self.graphs.bindings.get(id).node().name.as_str();
        sound.map(|((_, ids, ..), _)| (ids.reference, name(ids.bindings))).collect()
    }

    /// Gives each cause that is not `shown`, and came to no declaration, to the first that reaches it.
    fn with_rest(
        &'c self,
        mut reached: CausesByOwner<'c>,
        causes: Vec<ReachedCause<'c>>,
        mut shown: HashSet<usize>,
    ) -> CausesByOwner<'c> {
        let declarations = reached.0.iter().zip(&self.owners).filter(|(_, owner)| owner.entrance.is_none());
        shown.extend(declarations.flat_map(|(causes, _)| causes.iter().map(|(cause, _)| *cause)));
        for (cause, link) in causes.into_iter().filter(|(cause, _)| shown.insert(*cause)) {
            let entrance = self.owners[link.owner.0].entrance.as_ref().unwrap_or(link);
            reached.0[entrance.owner.0].push((cause, entrance));
        }
        reached
    }

    fn spread(
        &'c self,
        mut pending: VecDeque<ReachedCause<'c>>,
        passes: fn(&Link) -> bool,
    ) -> CausesByOwner<'c> {
        let mut reached = vec![Vec::<ReachedCause>::new(); self.owners.len()];
        while let Some((cause, link)) = pending.pop_front() {
            let known = &mut reached[link.owner.0];
            if known.len() < MAX_CAUSES
                && !known.iter().any(|(other, way)| *other == cause && way.role == link.role)
            {
                known.push((cause, link));
                let users = self.owners[link.owner.0].users.iter().filter(|user| passes(user));
                pending.extend(users.map(|user| (cause, user)));
            }
        }
        CausesByOwner(reached)
    }
}
