//! The rules by which a C declaration and its binding agree. They know no language but C.
//!
//! | Result  | When |
//! |---------|------|
//! | Error   | A call traps, memory is overrun or under-aligned, or a value arrives as another. |
//! | Warning | The bytes arrive, and their meaning probably differs. |
//! | Nothing | An idiom that works, such as an opaque pointer or a struct viewed as an array. |
//!
//! Each file has the rules for one kind of type. `c` is the reference's type, and `bound` the bindings'.
//!
//! A pair of records, enums or function types is compared once, however many declarations use it, and is the
//! [`Owner`] of the differences in it. `reach` then finds the declarations that lead to each difference.

mod alternatives;
mod arrays;
mod calls;
mod constants;
mod enums;
mod extents;
mod guesses;
mod names;
mod opaque;
mod order;
mod overlay;
mod pointers;
mod reach;
mod records;
mod stand_ins;
mod unreached;
mod values;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use calls::{Caller, RunnableCall};
pub use names::{base_name, loosely};
pub use reach::{CausesByOwner, ReachedCause};

use super::front_end::{ConstantValue, Idioms, Param, Quantity};
use super::graph::{Member, Ty, TypeId, Types};
use crate::finding::{Difference, Fact, Obstacle, Path, Rule, Side, Sides, Step};
use crate::probe::Role;

/// Walks two graphs of types side by side.
pub struct Comparer<'a> {
    graphs: Sides<&'a Types>,
    /// Those of the bindings.
    idioms: Idioms,
    owners: Vec<Owner>,
    known: HashMap<SharedPair, OwnerId>,
    pending: Vec<(Shared, Sides<TypeId>, At)>,
    /// The names of each side's records, to tell a wrong type from a wrong layout.
    record_names: Sides<HashSet<String>>,
    /// C's types that hold a type of a libc that stands in.
    holders: HashSet<TypeId>,
    /// The bindings' fields by their loose names, for each record in which a name was looked up.
    field_names: HashMap<TypeId, HashMap<String, Vec<Member>>>,
    extents: extents::Extents<'a>,
    handles: opaque::Handles<'a>,
    /// The pairs of types that functions and variables lead to, without their wrappers.
    reached: HashSet<Sides<TypeId>>,
    /// Whether all functions and variables have been compared.
    is_past_uses: bool,
    /// Whether it only answers [`Comparer::would_fit`].
    is_trial: bool,
    /// C's constants in which a difference was found.
    faulty_constants: HashSet<&'a str>,
    /// The enumerators of C's enums in which a difference was found.
    pub faulty_enumerators: HashSet<&'a str>,
    /// The classes of C++'s that were compared in part, by name, each with what was left out.
    pub partly_compared: BTreeMap<&'a str, &'static str>,
    pub differences: Vec<Found>,
    pub obstacles: Vec<(Obstacle, Link)>,
    /// Where the bindings have fewer valid values than C. That is no fault, but a call must keep to them.
    pub narrower: Vec<Link>,
    /// The functions and callbacks that can be run.
    pub calls: Vec<RunnableCall>,
    pub bitfields: Vec<Bitfield>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OwnerId(usize);

/// A declaration, or a pair of types that declarations share.
struct Owner {
    users: Vec<Link>,
    /// The way in from the first declaration that reached it. A declaration has none.
    entrance: Option<Link>,
}

/// A place within an owner, such as one of a function's arguments.
#[derive(Clone, Debug)]
pub struct Link {
    pub owner: OwnerId,
    pub path: Path,
    pub role: Option<Role>,
    /// If not, it is part of the owner's own bytes.
    pub is_behind_pointer: bool,
}

pub struct Found {
    pub difference: Difference,
    pub link: Link,
    /// A number on each side that shows it, for a reproducer.
    pub evidence: Option<Sides<Quantity>>,
}

/// A bitfield of C's, in a record whose layout both sides agree on.
pub struct Bitfield {
    pub records: Sides<TypeId>,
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

/// What a pair of types that declarations share is compared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Shared {
    Values,
    Records,
    /// One is the start of the other.
    Heads,
    Enums,
    Callbacks,
}

/// What tells owners apart. The rule is the guess on the way there, and the path is the field of a callback
/// without a name: each field spells out its own, and so has its own faults.
type SharedPair = (Shared, Sides<TypeId>, Flow, Option<Rule>, Path);

/// Where the walk is.
#[derive(Clone, Debug)]
struct At {
    link: Link,
    flow: Flow,
    /// Steps since the owner began.
    depth: usize,
    /// The warning to which errors here are lowered.
    guess: Option<Rule>,
}

impl<'a> Comparer<'a> {
    pub fn new(graphs: Sides<&'a Types>, idioms: Idioms) -> Comparer<'a> {
        let names = |types: &Types| types.ids().filter_map(|id| names::record_name(types.get(id))).collect();
        Comparer {
            record_names: graphs.map(names),
            holders: stand_ins::holders(graphs.reference),
            ..Comparer::blank(graphs, idioms)
        }
    }

    fn blank(graphs: Sides<&'a Types>, idioms: Idioms) -> Comparer<'a> {
        Comparer {
            graphs,
            idioms,
            owners: Vec::new(),
            known: HashMap::new(),
            pending: Vec::new(),
            record_names: Sides::default(),
            holders: HashSet::new(),
            field_names: HashMap::new(),
            extents: extents::Extents::default(),
            handles: opaque::Handles::default(),
            reached: HashSet::new(),
            is_past_uses: false,
            is_trial: false,
            faulty_constants: HashSet::new(),
            faulty_enumerators: HashSet::new(),
            partly_compared: BTreeMap::new(),
            differences: Vec::new(),
            obstacles: Vec::new(),
            narrower: Vec::new(),
            calls: Vec::new(),
            bitfields: Vec::new(),
        }
    }

    pub fn function(&mut self, types: Sides<Ty<'a>>, params: Sides<&[Param]>, caller: Caller) -> OwnerId {
        self.declaration(Step::Function, |this, at| this.functions(at, types, params, caller))
    }

    pub fn variable(&mut self, types: Sides<Ty<'a>>) -> OwnerId {
        self.declaration(Step::Variable, |this, at| this.variables(at, types))
    }

    /// With `is_doubtful`, the two may only share their name.
    pub fn constant(
        &mut self,
        name: &'a str,
        types: Sides<Ty<'a>>,
        values: Sides<Option<&ConstantValue>>,
        is_doubtful: bool,
    ) -> OwnerId {
        let before = self.differences.len();
        let owner = self.declaration(Step::Constant, |this, at| {
            this.constants(&at.guessing_if(is_doubtful, Rule::SharedName), types, values)
        });
        if self.differences.len() > before {
            self.faulty_constants.insert(name);
        }
        owner
    }

    /// Makes the judgements that depend on all the declarations so far.
    pub fn settle(&mut self) {
        while self.settle_extents() {
            self.compare_pending();
        }
        self.settle_handles();
    }

    /// A declaration that reaches the owner, or is it.
    pub fn entrance(&self, owner: OwnerId) -> OwnerId {
        self.owners[owner.0].entrance.as_ref().map_or(owner, |link| link.owner)
    }

    fn declaration(&mut self, step: Step, compare: impl FnOnce(&mut Self, &At)) -> OwnerId {
        let start = self.start(step, Flow::Both, None);
        compare(self, &start);
        self.compare_pending();
        start.link.owner
    }

    fn compare_pending(&mut self) {
        while let Some((shared, ids, at)) = self.pending.pop() {
            let types = Sides::from_fn(|side| self.graphs[side].get(ids[side]));
            match shared {
                Shared::Values => self.values(&at, types),
                Shared::Records => self.records(&at, types, false),
                Shared::Heads => self.heads(&at, types),
                Shared::Enums => self.enums(&at, types),
                Shared::Callbacks => self.callbacks(&at, types),
            }
        }
    }

    /// Has the types compared, unless they have been. Paths within them start with `step`.
    fn follow(&mut self, shared: Shared, at: &At, types: Sides<Ty>, step: Step) {
        let ids = types.map(|ty| ty.id);
        let met_at = if let Step::Callback { met_at, .. } = &step { met_at.clone() } else { Path::default() };
        let key = (shared, ids, at.flow, at.guess, met_at);
        let owner = self.known.get(&key).copied().unwrap_or_else(|| {
            let entrance = self.owners[at.link.owner.0].entrance.as_ref().unwrap_or(&at.link).clone();
            let start = At { guess: at.guess, ..self.start(step, at.flow, Some(entrance)) };
            let owner = start.link.owner;
            self.known.insert(key, owner);
            self.pending.push((shared, ids, start));
            owner
        });
        self.owners[owner.0].users.push(at.link.clone());
    }

    fn start(&mut self, step: Step, flow: Flow, entrance: Option<Link>) -> At {
        let link = Link {
            owner: OwnerId(self.owners.len()),
            path: step.into(),
            role: None,
            is_behind_pointer: false,
        };
        self.owners.push(Owner { users: Vec::new(), entrance });
        At { link, flow, depth: 0, guess: None }
    }

    fn report(&mut self, at: &At, rule: Rule, facts: Sides<Fact>) -> &mut Found {
        let mut difference = Difference::new(rule, at.link.path.clone(), facts);
        if difference.is_error() {
            difference.lowered_to = at.guess;
        }
        self.differences.push_mut(Found { difference, link: at.link.clone(), evidence: None })
    }

    fn report_types(&mut self, at: &At, rule: Rule, types: Sides<Ty>) {
        let sizes = types.map(Ty::size).differ().then(|| types.map(|ty| Quantity::Size(ty.id)));
        self.report(at, rule, types.map(Ty::fact)).evidence = sizes;
    }

    /// The error for types that do not fit each other.
    fn mismatch(&mut self, at: &At, types: Sides<Ty>) {
        let is_plain_record = |ty: Ty| names::record_name(ty).is_some() && !ty.node().name.contains('<');
        let rule = match types.map(Ty::size).differ() {
            _ if types.bindings.unwrapped().lacks_c_layout() => Rule::NoCLayout,
            _ if !self.idioms.has_own_names && types.all(is_plain_record) && !names::are_related(types) => {
                Rule::WrongType
            }
            true => Rule::TypeSize,
            false => Rule::TypeKind,
        };
        self.report_types(at, rule, types);
    }

    fn give_up(&mut self, at: &At, obstacle: Obstacle) {
        self.obstacles.push((obstacle, at.link.clone()));
    }

    fn narrow(&mut self, at: &At) {
        self.narrower.push(at.link.clone());
    }
}

impl Flow {
    fn from_side(giver: Side) -> Flow {
        if giver == Side::Reference { Flow::FromC } else { Flow::ToC }
    }
}

impl Ty<'_> {
    fn fact(self) -> Fact {
        Fact::Type { label: self.label(), size: self.size() }
    }
}

impl At {
    fn part(&self, step: Step) -> At {
        At { link: Link { path: self.link.path.join(step), ..self.link }, depth: self.depth + 1, ..*self }
    }

    fn field(&self, member: &Member) -> At {
        self.part(Step::Field(member.name.clone()))
    }

    fn element(&self) -> At {
        self.part(Step::Element)
    }

    fn behind_pointer(mut self) -> At {
        self.link.is_behind_pointer = true;
        self
    }
}
