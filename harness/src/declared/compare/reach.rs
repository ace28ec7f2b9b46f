//! From a difference back to the declarations that lead to it.

use std::collections::{HashSet, VecDeque};

use super::{Comparison, Link, NodeId, Severity};
use crate::declared::graph::TypeId;

/// How many causes of one severity a declaration is told of. Without a limit, a graph in which everything
/// reaches everything would take quadratic time. Every cause is still told to at least one.
const MAX_CAUSES: usize = 8;

/// For each node, the causes that it reaches, each with the place through which it does.
pub struct Reached<'c>(Vec<Vec<(usize, &'c Link)>>);

impl<'c> Reached<'c> {
    pub fn from(&self, node: NodeId) -> &[(usize, &'c Link)] {
        &self.0[node.0]
    }
}

impl Comparison<'_> {
    /// The differences that lie in each node's own bytes, by their index.
    pub fn by_value(&self, severity: Severity) -> Reached<'_> {
        let causes = self.causes(severity).filter(|(_, link)| !link.is_behind_pointer);
        self.spread(causes.collect(), |link| !link.is_behind_pointer)
    }

    /// The errors that running a call would not show: all but those in the values of the nodes that `is_run`.
    pub fn unrun_errors<'c>(
        &'c self,
        by_value: &Reached<'c>,
        is_run: impl Fn(NodeId) -> bool,
    ) -> Reached<'c> {
        let mut causes: Vec<_> =
            self.causes(Severity::Error).filter(|(_, link)| link.is_behind_pointer).collect();
        for (index, node) in self.nodes.iter().enumerate().filter(|(index, _)| !is_run(NodeId(*index))) {
            for &(cause, link) in by_value.from(NodeId(index)) {
                causes.extend(
                    node.users.iter().filter(|user| user.is_behind_pointer).map(|user| (cause, user)),
                );
                causes.extend(node.entrance.is_none().then_some((cause, link)));
            }
        }
        self.everywhere(causes)
    }

    /// The pairs of types that reach none of these causes, as C's type and the other's name.
    pub fn agreeing(&self, reached: &Reached) -> HashSet<(TypeId, &str)> {
        let sound = self.known.iter().filter(|(_, node)| reached.from(**node).is_empty());
        sound.map(|((_, ids, _), _)| (ids[0], self.types(*ids)[1].node().name.as_str())).collect()
    }

    /// The differences of a severity, by their index.
    pub fn causes(&self, severity: Severity) -> impl Iterator<Item = (usize, &Link)> {
        let all = self.differences.iter().enumerate();
        all.filter(move |(_, (difference, _))| difference.severity == severity)
            .map(|(index, (_, link))| (index, link))
    }

    /// Carries causes to every node that reaches them, through pointers too.
    pub fn everywhere<'c>(&'c self, causes: Vec<(usize, &'c Link)>) -> Reached<'c> {
        let mut reached = self.spread(causes.clone(), |_| true);
        let declarations = reached.0.iter().zip(&self.nodes).filter(|(_, node)| node.entrance.is_none());
        let mut told: HashSet<usize> =
            declarations.flat_map(|(causes, _)| causes.iter().map(|(cause, _)| *cause)).collect();
        for (cause, link) in causes.into_iter().filter(|(cause, _)| told.insert(*cause)) {
            let entrance = self.nodes[link.node.0].entrance.as_ref().unwrap_or(link);
            reached.0[entrance.node.0].push((cause, entrance));
        }
        reached
    }

    fn spread<'c>(&'c self, causes: Vec<(usize, &'c Link)>, passes: fn(&Link) -> bool) -> Reached<'c> {
        let (mut reached, mut pending) = (vec![Vec::new(); self.nodes.len()], VecDeque::from(causes));
        while let Some((cause, link)) = pending.pop_front() {
            let known: &mut Vec<(usize, &Link)> = &mut reached[link.node.0];
            if known.len() < MAX_CAUSES
                && !known.iter().any(|(other, way)| *other == cause && way.role == link.role)
            {
                known.push((cause, link));
                let users = self.nodes[link.node.0].users.iter().filter(|user| passes(user));
                pending.extend(users.map(|user| (cause, user)));
            }
        }
        Reached(reached)
    }
}
