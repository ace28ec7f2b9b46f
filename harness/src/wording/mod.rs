//! The one stage that turns facts into findings: failed calls, and differences between declarations in any language.

mod calls;
mod differences;
mod paths;

pub use calls::of_failure;
pub use differences::Context;
pub use paths::{of_blame, place, wasm_positions};

use crate::finding::{Finding, Kind, Path, Rule, Step};
use crate::model::Location;

/// The function, type, variable or constant that a finding is reported on.
#[derive(Clone, Debug, Default)]
pub struct Topic<'a> {
    pub name: &'a str,
    /// What its author calls it, such as the C# method of an entry point.
    pub alias: Option<String>,
    pub location: Option<&'a Location>,
    /// A second place to show, with its label.
    pub related: Option<(&'a Location, String)>,
    /// What was run, where that is not the topic itself but something that it reaches.
    pub reaches: Option<Reached<'a>>,
    /// The place through which it reaches the fault, where that lies in something else.
    pub way: Option<&'a Path>,
}

#[derive(Clone, Copy, Debug)]
pub enum Reached<'a> {
    Callback(&'a Path),
    Bitfield(&'a Path),
}

/// How to mend a declaration, in its own language.
pub struct Advice {
    pub text: String,
    /// The declaration's name, if it has to change itself, and not only a type that others may share.
    pub changed: Option<String>,
}

impl Advice {
    pub fn add_to(&self, finding: &mut Finding) {
        // Findings that share a cause are shown as one, which would hide all but one piece of advice.
        if let Some(name) = &self.changed {
            finding.cause = format!("in `{name}`, {}", finding.cause);
        }
        finding.notes.push(self.text.clone());
    }
}

impl Topic<'_> {
    fn quoted(&self) -> String {
        match &self.alias {
            Some(alias) => format!("`{}` (`{alias}`)", self.name),
            None => format!("`{}`", self.name),
        }
    }

    /// As the subject of a sentence.
    fn as_subject(&self) -> String {
        let name = self.quoted();
        self.reaches.map_or(name.clone(), |it| format!("{name} reaches a {} that", it.noun()))
    }

    fn as_object(&self) -> String {
        let name = self.quoted();
        self.reaches.map_or(name.clone(), |it| format!("a {} that {name} reaches", it.noun()))
    }

    /// `within` says where the fault lies, from the outside in.
    fn path(&self, within: impl IntoIterator<Item = String>) -> String {
        let outer = self.way.into_iter().chain(self.reaches.map(Reached::path)).flat_map(paths::keys);
        Vec::from_iter(outer.chain(within)).join(", ")
    }

    fn finding(&self, rule: Rule, message: String, within: impl IntoIterator<Item = String>) -> Finding {
        // A type that no function reaches is its own way in.
        let way = self
            .way
            .filter(|way| !matches!(&way.0[..], [Step::Type(label)] if label.trim_matches('`') == self.name));
        Finding {
            path: self.path(within),
            notes: Vec::from_iter(way.map(|way| format!("it is reached through {}", place(way)))),
            location: self.location.cloned(),
            related: self.related.as_ref().map(|(location, label)| ((*location).clone(), label.clone())),
            ..Finding::new(self.name, rule, message)
        }
    }

    pub fn with_rust_abi(&self) -> Finding {
        let message = format!("{} has Rust's ABI", self.as_subject());
        Finding {
            kind: Kind::Signature,
            cause: "a function pointer without `extern \"C\"` has Rust's own ABI, which C does not follow"
                .into(),
            ..self.finding(Rule::CallingConvention, message, [])
        }
    }
}

impl<'a> Reached<'a> {
    fn noun(self) -> &'static str {
        match self {
            Reached::Callback(_) => "callback",
            Reached::Bitfield(_) => "bitfield",
        }
    }

    fn path(self) -> &'a Path {
        match self {
            Reached::Callback(path) | Reached::Bitfield(path) => path,
        }
    }
}
