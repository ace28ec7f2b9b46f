//! How two declarations differ, as data. `wording` turns it into sentences.

use super::{Kind, Rule, Side, Sides};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    pub rule: Rule,
    pub path: Path,
    /// Later places with such a fault, as in the other enumerators of an enum. Only their paths are reported.
    pub also_at: Vec<Path>,
    /// What each side has at `path`.
    pub facts: Sides<Fact>,
    /// A warning that is reported in place of the rule's error, because a guess stands in the way.
    pub lowered_to: Option<Rule>,
}

/// A place in a declaration, or in a type that it reaches. The first step says which.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Function,
    Variable,
    Constant,
    /// As messages show it, such as "`struct List`".
    Type(String),
    /// A type without a name, with the place where it was first met.
    Unnamed(Path),
    /// A function type behind a pointer. Either part may be empty.
    Callback {
        name: String,
        met_at: Path,
    },
    Argument {
        index: usize,
        name: String,
    },
    Result,
    Target,
    Element,
    Field(String),
    Enumerator(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Nothing,
    Missing,
    Type {
        label: String,
        size: u64,
    },
    Array {
        len: u64,
        element: String,
    },
    Alignment {
        bytes: u64,
        label: String,
    },
    /// A size, an offset, a count or a value.
    Number(i128),
    /// The position of a bitfield.
    Bit(u64),
    Argument(usize),
    /// A symbol, or another piece of the user's code.
    Code(String),
    /// What has no finer form, such as a compiler's message.
    Text(String),
}

/// Why two declarations could not be compared in full.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Obstacle {
    /// The reference has this calling convention.
    Convention(&'static str),
    NoPrototype,
    /// A call passes this type of C++'s, of which no probe can make a value.
    NotCopyable(String),
    /// A type of the bindings could not be measured, for this reason.
    Unmeasured(String),
    TooManyParts,
    /// A constant that this side gives neither a number nor a string.
    NoValue(Side),
}

impl Difference {
    pub fn new(rule: Rule, path: Path, facts: Sides<Fact>) -> Difference {
        Difference { rule, path, also_at: Vec::new(), facts, lowered_to: None }
    }

    /// For a fault that one side has whatever the other says.
    pub fn of_side(side: Side, rule: Rule, path: Path, fact: Fact) -> Difference {
        let mut facts = Sides::new(Fact::Nothing, Fact::Nothing);
        facts[side] = fact;
        Difference::new(rule, path, facts)
    }

    /// The side that was given to [`Difference::of_side`].
    pub fn side(&self) -> Side {
        if self.facts.bindings == Fact::Nothing { Side::Reference } else { Side::Bindings }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.path].into_iter().chain(&self.also_at)
    }

    pub fn is_error(&self) -> bool {
        self.reported_rule().definition().kind != Kind::Warning
    }

    pub fn reported_rule(&self) -> Rule {
        self.lowered_to.unwrap_or(self.rule)
    }
}

impl Path {
    pub fn join(&self, step: Step) -> Path {
        Path(self.0.iter().cloned().chain([step]).collect())
    }
}

impl From<Step> for Path {
    fn from(step: Step) -> Path {
        Path(vec![step])
    }
}

impl Fact {
    pub fn text(text: impl Into<String>) -> Fact {
        Fact::Text(text.into())
    }
}
