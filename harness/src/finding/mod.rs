//! Results as plain data. Every suite returns an [`Outcome`], which holds its [`Finding`]s.

mod arrangement;
mod blame;
mod byte_map;
mod difference;
mod outcome;
mod reproducer;
mod rule;
mod sides;
mod tool;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Location, Signature, WasmType};
pub use arrangement::Arrangement;
pub use blame::Blame;
pub use byte_map::{Byte, ByteMap, LayoutMap, Span, Transfer};
pub use difference::{Difference, Fact, Obstacle, Path, Step};
pub use outcome::{CheckKind, Coverage, Outcome, PackageRow, SignatureRow, Trial};
pub use reproducer::{File, Reproducer};
pub use rule::{Definition, Group, Level, Levels, Rule};
pub use sides::{Side, Sides};
pub use tool::Tool;

/// One call may go wrong in several values, each of which has a path.
pub const PATH_SEPARATOR: &str = "; ";

/// How a note starts if its other lines are declarations to paste. Reports never shorten such a note.
pub const SUGGESTION_START: &str = "this would";

/// One mismatch, or one warning.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The declared function's name, or the type's name for standard arrangements.
    pub subject: String,
    pub rule: Rule,
    /// Where in the subject the fault lies, such as "argument 1, target, struct S, field x". It may be empty,
    /// or hold several paths with [`PATH_SEPARATOR`] between them.
    pub path: String,
    /// The name of the Cargo package that it is in.
    pub package: Option<String>,
    pub kind: Kind,
    /// One line, such as "`Word` is corrupted in a call from rustc 1.96.0 to clang 22.1.8".
    pub message: String,
    /// The likely cause in words that fit any subject. Findings that share it are shown together.
    pub cause: String,
    /// The evidence, a line each.
    pub notes: Vec<String>,
    pub location: Option<Location>,
    /// A second place to show, with its label, such as the Rust declaration of a C function.
    pub related: Option<(Location, String)>,
    /// The function that was checked, where there is one.
    pub call: Option<Call>,
    /// All that is known of where in that call the fault lies. With nothing, it may lie in any value.
    pub blame: Vec<Blame>,
    /// The tools that took part. For a pair, the caller comes first.
    pub tools: Vec<Arc<Tool>>,
    pub opt: Option<u8>,
    /// The text of a case that has no file, such as a shrunk shape. It is shown even if the finding is known.
    pub listing: Option<String>,
    /// How many of the shapes of a search have this cause.
    pub shapes: Option<u64>,
    /// The wasm signatures that were compared.
    pub wasm_types: Vec<(SeenIn, WasmType)>,
    pub byte_map: Option<Arc<ByteMap>>,
    /// Shared by the findings of one subject, kind and cause.
    pub reproducer: Option<Arc<Reproducer>>,
}

/// A function as it was checked.
#[derive(Clone, Debug)]
pub struct Call {
    /// A function that is checked as it was declared has none.
    pub arrangement: Option<Arrangement>,
    pub signature: Arc<Signature>,
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The caller's import and the callee's export have different wasm signatures.
    Signature,
    /// A size, alignment or offset differs.
    Layout,
    /// A byte that is not padding was corrupted.
    Value,
    /// The values arrived, but a rule about extension, copies, buffers or the stack was broken.
    Effect,
    /// The call trapped or ran out of time.
    Trap,
    /// A compiler rejected the function, crashed on it or hung.
    Rejected,
    /// A signature string differs between encoders, or from what the compiler emitted.
    Encoder,
    /// One signature string describes two different argument layouts.
    Collision,
    /// An engine corrupted a value.
    Engine,
    /// A program touched an object that the collector had freed.
    Root,
    /// The bytes arrive but their meaning probably differs, or a declaration has nothing to be compared
    /// with. It fails a run only under `--deny-warnings`.
    Warning,
}

/// Where a wasm type in a finding was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeenIn {
    /// The caller's import.
    Import,
    /// The callee's export.
    Export,
    /// What a signature string implies.
    SignatureString,
    /// What the reference compiler emits.
    Reference,
}

impl Finding {
    /// A finding with no evidence yet, which is its own cause.
    pub fn new(subject: impl Into<String>, rule: Rule, message: impl Into<String>) -> Finding {
        Finding {
            subject: subject.into(),
            rule,
            path: String::new(),
            package: None,
            kind: rule.definition().kind,
            message: message.into(),
            cause: String::new(),
            notes: Vec::new(),
            location: None,
            related: None,
            call: None,
            blame: Vec::new(),
            tools: Vec::new(),
            opt: None,
            listing: None,
            shapes: None,
            wasm_types: Vec::new(),
            byte_map: None,
            reproducer: None,
        }
    }

    /// At least one, which may be empty.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.path.split(PATH_SEPARATOR)
    }

    /// Takes in the same fault at other places. Without their paths, an entry for one place would excuse them all.
    pub fn absorb(&mut self, other: Finding) {
        let own = HashSet::<&str>::from_iter(self.paths());
        let new = Vec::from_iter(other.paths().filter(|path| !own.contains(path)));
        if !new.is_empty() {
            self.path = [&self.path, &new.join(PATH_SEPARATOR)].map(String::as_str).join(PATH_SEPARATOR);
            let notes = Vec::from_iter(other.notes.into_iter().filter(|note| !self.notes.contains(note)));
            self.notes.extend(notes);
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
