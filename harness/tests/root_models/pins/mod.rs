//! Mono's pin area: an assignment to a reference variable also stores to that variable's slot in the frame.
//!
//! A move that skips the store leans on its source's slot, which holds only until the source changes.

mod lower;
mod program;
mod tests;

use std::slice;

use super::judge;
use crate::suites::roots::{Judgement, Options};
use lower::Lowered;
use program::Block;

/// Programs in one module, which spares compiling the collector for each.
const BATCH: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Policy {
    SkipMoves,
    /// Pins a move whose source is address-taken, or has more than one definition in the text.
    NeededMoves,
    /// The same, where a definition in a loop is more than one.
    NeededMovesCountingPasses,
    /// Counts in the text, but also pins at a loop's head what the loop carries from pass to pass.
    NeededMovesWithPhis,
    AllMoves,
    /// Pins all moves, and nothing in the prologue.
    UnpinnedArguments,
}

impl Policy {
    fn name(self) -> &'static str {
        match self {
            Policy::SkipMoves => "skip-moves",
            Policy::NeededMoves => "needed-moves",
            Policy::NeededMovesCountingPasses => "needed-moves, counting passes",
            Policy::NeededMovesWithPhis => "needed-moves, with phis",
            Policy::AllMoves => "all-moves",
            Policy::UnpinnedArguments => "unpinned arguments",
        }
    }

    /// Whether the checker finds a lost root. If not, each result must be the interpreter's.
    fn loses_in_any(self, programs: &[Block]) -> bool {
        let options = Options { compare: false, find_holders: false, ..Options::invoking("main") };
        match judge(&Lowered::new(programs, self).module(), &options) {
            Judgement::Lost(_) => true,
            judgement => {
                let results = programs.iter().map(|program| program.interpret().unwrap().to_string());
                assert_eq!(judgement, Judgement::Sound(results.collect()), "{self:?} on {programs:?}");
                false
            }
        }
    }

    fn loses_in(self, program: &Block) -> bool {
        self.loses_in_any(slice::from_ref(program))
    }

    fn failures(self, programs: &[Block]) -> Vec<Block> {
        let suspects = programs.chunks(BATCH).filter(|batch| self.loses_in_any(batch)).flatten();
        suspects.filter(|program| self.loses_in(program)).cloned().collect()
    }
}
