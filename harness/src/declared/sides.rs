//! The two sets of declarations that are compared. C's comes first.

use std::sync::Arc;

use super::front_end::{FrontEnd, Item, Measured};
use super::graph::{Ty, TypeId};
use super::matching::Match;
use crate::finding::Tool;

#[derive(Clone, Copy)]
pub struct Sides<'a>(pub [Side<'a>; 2]);

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub front_end: &'a dyn FrontEnd,
    pub measured: &'a Measured,
}

impl<'a> Sides<'a> {
    pub fn items(self, matched: &Match) -> [&'a Item; 2] {
        [0, 1].map(|side| &self.0[side].front_end.items()[matched.items[side]])
    }

    pub fn types(self, ids: [TypeId; 2]) -> [Ty<'a>; 2] {
        [0, 1].map(|side| self.0[side].measured.types.get(ids[side]))
    }

    pub fn tools(self) -> [&'a Arc<Tool>; 2] {
        self.0.map(|side| &side.front_end.toolchain().tool)
    }

    /// What messages call them: their languages, or their compilers if they have one language.
    pub fn labels(self) -> [String; 2] {
        match self.0.map(|side| side.front_end.language()) {
            [first, second] if first == second => self.tools().map(ToString::to_string),
            languages => languages.map(str::to_owned),
        }
    }

    /// The side that this tool builds.
    pub fn position(self, tool: &Arc<Tool>) -> usize {
        usize::from(self.tools()[0] != tool)
    }
}
