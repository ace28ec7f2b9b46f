//! The rules by which a C declaration and its binding agree. They know no language but C.
//!
//! | Result  | When |
//! |---------|------|
//! | Error   | A call traps, memory is overrun or under-aligned, or a value arrives as another. |
//! | Warning | The bytes arrive, and their meaning probably differs. |
//! | Nothing | An idiom that works, such as an opaque pointer or a struct viewed as an array. |
//!
//! Each file has the rules for one kind of type. In every pair, C's comes first.
//!
//! Records, enums and function types are compared once, as [`Node`]s of a graph, however many
//! declarations use them. `reach` then finds the declarations that lead to each difference.

mod calls;
mod constants;
mod enums;
mod names;
mod overlay;
mod pointers;
mod reach;
mod records;
mod stand_ins;
mod values;
mod variables;

use std::collections::HashMap;

pub use calls::{Call, Caller};
pub use constants::constants;
pub use names::base_name;
pub use reach::Reached;

use super::front_end::{Idioms, Param, Quantity};
use super::graph::{Member, Ty, TypeId, Types};
use crate::probe::Role;

/// The comparison of two graphs of types.
pub struct Comparison<'a> {
    graphs: [&'a Types; 2],
    /// What messages call the two sides.
    labels: [&'a str; 2],
    /// Those of the second side.
    pub idioms: Idioms,
    nodes: Vec<Node>,
    known: HashMap<(Rule, [TypeId; 2], Flow), NodeId>,
    pending: Vec<(Rule, [TypeId; 2], At)>,
    /// The names of each side's records, to tell a wrong type from a wrong layout.
    record_names: [std::collections::HashSet<String>; 2],
    /// C's types that hold a type of a libc that stands in.
    holders: std::collections::HashSet<TypeId>,
    pub differences: Vec<(Difference, Link)>,
    /// The functions and callbacks that can be run.
    pub calls: Vec<Call>,
    pub bitfields: Vec<Bitfield>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

/// A declaration, or a pair of types that declarations share.
struct Node {
    users: Vec<Link>,
    /// The way in from the first declaration that reached it. A declaration has none.
    entrance: Option<Link>,
}

/// A place within a node, such as one of a function's arguments.
#[derive(Clone, Debug)]
pub struct Link {
    pub node: NodeId,
    /// Such as "the target of argument 0", or "`next` of `struct List`".
    pub what: String,
    pub role: Option<Role>,
    /// If not, it is part of the node's own bytes.
    pub is_behind_pointer: bool,
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub severity: Severity,
    /// One sentence, without a full stop.
    pub text: String,
    /// A number on each side that shows it.
    pub evidence: Option<[Quantity; 2]>,
    /// C's enum, if it is about the values of one.
    pub enumeration: Option<TypeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    /// It would be an error, but lies in a type of a libc that stands in. It is reported as a warning.
    StandIn,
    /// The two could not be compared in full.
    Unchecked,
    /// No fault, but one side has fewer valid values, and a run must keep to those.
    Narrower,
}

/// A bitfield of C's, in a record whose layout both sides agree on.
pub struct Bitfield {
    pub records: [TypeId; 2],
    pub member: Member,
    pub link: Link,
}

/// Who gives a value to whom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Flow {
    ToC,
    FromC,
    Both,
}

/// The rule by which a node's types are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rule {
    Values,
    Records,
    Enums,
    Callbacks,
}

/// Where the walk is.
#[derive(Clone, Debug)]
struct At {
    link: Link,
    flow: Flow,
    /// Steps since the node began.
    depth: usize,
    is_in_stand_in: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(graphs: [&'a Types; 2], labels: [&'a str; 2]) -> Comparison<'a> {
        let names = |types: &Types| types.ids().filter_map(|id| names::record_name(types.get(id))).collect();
        Comparison {
            graphs,
            labels,
            idioms: Idioms::default(),
            nodes: Vec::new(),
            known: HashMap::new(),
            pending: Vec::new(),
            record_names: graphs.map(names),
            holders: stand_ins::holders(graphs[0]),
            differences: Vec::new(),
            calls: Vec::new(),
            bitfields: Vec::new(),
        }
    }

    pub fn function(&mut self, types: [TypeId; 2], params: [&[Param]; 2], caller: Caller) -> NodeId {
        self.declaration("the function", |this, at| this.functions(at, this.types(types), params, caller))
    }

    pub fn variable(&mut self, types: [TypeId; 2]) -> NodeId {
        self.declaration("the variable", |this, at| this.variables(at, this.types(types)))
    }

    /// A declaration that reaches the node, or is it.
    pub fn entrance(&self, node: NodeId) -> NodeId {
        self.nodes[node.0].entrance.as_ref().map_or(node, |link| link.node)
    }

    fn declaration(&mut self, what: &str, compare: impl FnOnce(&mut Self, &At)) -> NodeId {
        let start = self.start(what.to_owned(), Flow::Both, None);
        compare(self, &start);
        while let Some((rule, ids, at)) = self.pending.pop() {
            let types = self.types(ids);
            match rule {
                Rule::Values => self.values(&at, types),
                Rule::Records => self.records(&at, types),
                Rule::Enums => self.enums(&at, types),
                Rule::Callbacks => self.callbacks(&at, types),
            }
        }
        start.link.node
    }

    /// Has the types compared by this rule, unless they have been. `what` names them if they have no name.
    fn follow(&mut self, rule: Rule, at: &At, types: [Ty; 2], what: String) {
        let key = (rule, types.map(|ty| ty.id), at.flow);
        let node = self.known.get(&key).copied().unwrap_or_else(|| {
            let entrance = self.nodes[at.link.node.0].entrance.as_ref().unwrap_or(&at.link).clone();
            let start = At { is_in_stand_in: at.is_in_stand_in, ..self.start(what, at.flow, Some(entrance)) };
            let node = start.link.node;
            self.known.insert(key, node);
            self.pending.push((rule, key.1, start));
            node
        });
        self.nodes[node.0].users.push(at.link.clone());
    }

    fn start(&mut self, what: String, flow: Flow, entrance: Option<Link>) -> At {
        let link = Link { node: NodeId(self.nodes.len()), what, role: None, is_behind_pointer: false };
        self.nodes.push(Node { users: Vec::new(), entrance });
        At { link, flow, depth: 0, is_in_stand_in: false }
    }

    fn types(&self, [first, second]: [TypeId; 2]) -> [Ty<'a>; 2] {
        [self.graphs[0].get(first), self.graphs[1].get(second)]
    }

    fn report(&mut self, at: &At, difference: Difference) {
        self.differences.push((difference.in_stand_in_if(at.is_in_stand_in), at.link.clone()));
    }

    /// "WHAT is FIRST in C and SECOND in Rust"
    fn contrast(&self, what: &str, [first, second]: [impl std::fmt::Display; 2]) -> String {
        format!("{what} is {first} in {} and {second} in {}", self.labels[0], self.labels[1])
    }

    /// The types by name, with their sizes if those differ.
    fn contrast_types(&self, at: &At, types: [Ty; 2]) -> String {
        let describe = |ty: Ty| match ty.size() {
            size if size == 0 || types[0].size() == types[1].size() => ty.label(),
            1 => format!("{} (1 byte)", ty.label()),
            size => format!("{} ({size} bytes)", ty.label()),
        };
        self.contrast(&at.link.what, types.map(describe))
    }

    /// The error for types that do not fit each other.
    fn mismatch(&mut self, at: &At, types: [Ty; 2]) {
        let sizes = (types[0].size() != types[1].size()).then(|| types.map(|ty| Quantity::Size(ty.id)));
        let mut text = self.contrast_types(at, types);
        let is_plain_record = |ty: &Ty| names::record_name(*ty).is_some() && !ty.node().name.contains('<');
        if !self.idioms.has_own_names && types.iter().all(is_plain_record) && !names::are_related(types) {
            text = format!("{} names the wrong type: {text}", self.labels[1]);
        }
        self.report(at, Difference { evidence: sizes, ..Difference::error(text) });
    }
}

impl Difference {
    fn new(severity: Severity, text: impl Into<String>) -> Difference {
        Difference { severity, text: text.into(), evidence: None, enumeration: None }
    }

    fn error(text: String) -> Difference {
        Difference::new(Severity::Error, text)
    }

    pub fn warning(text: String) -> Difference {
        Difference::new(Severity::Warning, text)
    }

    fn narrower() -> Difference {
        Difference::new(Severity::Narrower, "")
    }
}

impl At {
    fn part(&self, what: String) -> At {
        At { link: Link { what, ..self.link.clone() }, depth: self.depth + 1, ..*self }
    }

    fn element(&self) -> At {
        self.part(format!("an element of {}", self.link.what))
    }

    fn behind_pointer(mut self) -> At {
        self.link.is_behind_pointer = true;
        self
    }
}
