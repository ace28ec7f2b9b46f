//! Types as one compiler measured them. Unlike the model's, nothing here is predicted, and pointers
//! lead somewhere, so the graph may have circles. Typedefs and qualifiers are already looked through.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::model::Scalar;

/// Valid in the [`Types`] that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(usize);

#[derive(Debug, Default)]
pub struct Types(Vec<Node>);

#[derive(Clone, Debug)]
pub struct Node {
    /// For messages, such as `unsigned int` or `struct Point`. Empty if it has none.
    pub name: String,
    /// The typedefs through which C reaches it.
    pub aliases: BTreeSet<String>,
    /// How a probe writes it, if it can.
    pub spelling: Option<String>,
    pub size: u64,
    pub align: Option<u64>,
    pub kind: Kind,
    /// Whether it comes from a libc that only stands in for the target's.
    pub is_stand_in: bool,
    /// Whether C++ forbids a copy of its bytes, as it does where there is a destructor.
    pub is_passed_by_address: bool,
    /// The parts of a class of C++'s that are found through its vtable, and so were not measured.
    pub unmeasured: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    /// Declared and never defined.
    Incomplete,
    Scalar(Scalar),
    Enum(Enum),
    Pointer(Pointer),
    Function(Prototype),
    /// A flexible array has a length of 0.
    Array {
        element: TypeId,
        len: u64,
        is_vector: bool,
    },
    Record(Record),
    /// Bytes that may hold anything, such as the unit in which bindings keep bitfields.
    Storage,
    /// A growable string or list of the language's own, whose fields are private.
    Collection,
    /// Another type of the language's own that has no C layout, such as `RefCell<T>`.
    Private,
    /// The target of a pointer, which could not be measured for this reason.
    Unknown(String),
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub tag: Scalar,
    pub variants: Vec<(String, i128)>,
    /// Whether any other value is invalid, as in Rust.
    pub is_closed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub target: TypeId,
    /// Where a typedef gives the target an alignment of its own.
    pub target_align: Option<u64>,
    /// Whether it borrows its target, as `&T` does.
    pub is_reference: bool,
    pub count: Count,
    /// Whether C declares the target `const`.
    pub is_const: bool,
    /// Whether it is known to point to the code units of a string.
    pub is_text: bool,
}

/// How many values lie behind a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Several,
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub is_union: bool,
    /// In the order of their offsets.
    pub members: Vec<Member>,
    /// For a Rust enum: each variant that has fields, as a struct of the tag and those fields.
    pub variants: Vec<Member>,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub ty: TypeId,
    pub bit_offset: u64,
    /// For a bitfield.
    pub width: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Prototype {
    pub params: Vec<TypeId>,
    pub result: Option<TypeId>,
    pub arity: Arity,
    pub convention: Convention,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arity {
    #[default]
    Fixed,
    Variadic,
    /// As in `int f();`, which says nothing of its parameters.
    Unspecified,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    #[default]
    C,
    /// One that only its own compiler knows, such as `extern "Rust"`.
    Other(&'static str),
    /// That of C#'s `delegate*` without `unmanaged`.
    Managed,
}

/// A type with its graph.
#[derive(Clone, Copy)]
pub struct Ty<'a> {
    pub types: &'a Types,
    pub id: TypeId,
}

impl TypeId {
    /// Its position in the order of [`Types::ids`].
    pub fn index(self) -> usize {
        self.0
    }
}

impl Node {
    pub fn new(kind: Kind, size: u64) -> Node {
        Node {
            name: String::new(),
            aliases: BTreeSet::new(),
            spelling: None,
            size,
            align: None,
            kind,
            is_stand_in: false,
            is_passed_by_address: false,
            unmeasured: None,
        }
    }
}

impl Types {
    pub fn add(&mut self, node: Node) -> TypeId {
        self.0.push(node);
        TypeId(self.0.len() - 1)
    }

    pub fn get(&self, id: TypeId) -> Ty<'_> {
        Ty { types: self, id }
    }

    pub fn node_mut(&mut self, id: TypeId) -> &mut Node {
        &mut self.0[id.0]
    }

    pub fn ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.0.len()).map(TypeId)
    }
}

impl<'a> Ty<'a> {
    pub fn node(self) -> &'a Node {
        &self.types.0[self.id.0]
    }

    pub fn kind(self) -> &'a Kind {
        &self.node().kind
    }

    pub fn size(self) -> u64 {
        self.node().size
    }

    pub fn to(self, id: TypeId) -> Ty<'a> {
        self.types.get(id)
    }

    pub fn members(self) -> &'a [Member] {
        match self.kind() {
            Kind::Record(record) => &record.members,
            _ => &[],
        }
    }

    pub fn is_record(self) -> bool {
        matches!(self.kind(), Kind::Record(_))
    }

    pub fn is_union(self) -> bool {
        matches!(self.kind(), Kind::Record(Record { is_union: true, .. }))
    }

    pub fn lacks_c_layout(self) -> bool {
        matches!(self.kind(), Kind::Collection | Kind::Private)
    }

    pub fn pointee(self) -> Option<Ty<'a>> {
        if let Kind::Pointer(pointer) = self.kind() { Some(self.to(pointer.target)) } else { None }
    }

    pub fn element(self) -> Option<Ty<'a>> {
        if let Kind::Array { element, .. } = self.kind() { Some(self.to(*element)) } else { None }
    }

    pub fn prototype(self) -> Option<&'a Prototype> {
        if let Kind::Function(prototype) = self.kind() { Some(prototype) } else { None }
    }

    /// The scalar that it is, or that an enum is stored as.
    pub fn scalar(self) -> Option<Scalar> {
        match self.kind() {
            Kind::Scalar(scalar) | Kind::Enum(Enum { tag: scalar, .. }) => Some(*scalar),
            _ => None,
        }
    }

    /// Itself, and then each type that it wraps.
    pub fn wrappers(self) -> impl Iterator<Item = Ty<'a>> {
        std::iter::successors(Some(self), |ty| ty.wrapped())
    }

    /// What is left without the wrappers around it, such as a newtype or `MaybeUninit`.
    pub fn unwrapped(self) -> Ty<'a> {
        self.wrappers().last().unwrap_or(self)
    }

    /// Whether it comes from a libc that stands in, or wraps a type that does.
    pub fn is_stand_in(self) -> bool {
        self.wrappers().any(|ty| ty.node().is_stand_in)
    }

    /// The one member or element that takes all the room.
    pub fn wrapped(self) -> Option<Ty<'a>> {
        if let Kind::Array { element, len: 1, is_vector: false } = self.kind() {
            return Some(self.to(*element));
        }
        let mut members = self.members().iter().filter(|member| !self.to(member.ty).is_empty());
        let only = members.next().filter(|it| it.width.is_none() && members.next().is_none())?;
        Some(self.to(only.ty)).filter(|inner| inner.size() == self.size())
    }

    /// Whether it holds nothing. A flexible array takes no room but holds something, unless that is bytes.
    pub fn is_empty(self) -> bool {
        let is_flexible = |ty: Ty| ty.element().is_some_and(|element| element.size() > 1);
        self.size() == 0 && !is_flexible(self)
    }

    /// Whether it is a class of C++'s that has a byte only so that it has an address. A call passes nothing for it.
    pub fn is_empty_class(self) -> bool {
        self.is_record() && self.size() > 0 && self.members().is_empty() && !self.node().is_passed_by_address
    }

    /// Its members, with those of its anonymous members in their place.
    pub fn fields(self) -> Vec<Member> {
        self.hoisting(|member| member.name.is_empty())
    }

    /// Its members, with the members of each record that `is_hoisted` in the place of that record.
    pub fn hoisting(self, is_hoisted: fn(&Member) -> bool) -> Vec<Member> {
        let (mut fields, mut pending) = (Vec::new(), Vec::from_iter(self.members().iter().rev().cloned()));
        while let Some(member) = pending.pop() {
            match self.to(member.ty) {
                inner if is_hoisted(&member) && inner.is_record() => {
                    let hoist =
                        |it: &Member| Member { bit_offset: member.bit_offset + it.bit_offset, ..it.clone() };
                    pending.extend(inner.members().iter().rev().map(hoist));
                }
                _ => fields.push(member),
            }
        }
        fields
    }

    /// Its name in a message.
    pub fn label(self) -> String {
        match (self.kind(), self.node().name.as_str()) {
            (Kind::Void, "") => "nothing".to_owned(),
            (Kind::Function(_), "") => "a function".to_owned(),
            (Kind::Pointer(_), "") => "a pointer".to_owned(),
            (Kind::Array { .. }, "") => "an array".to_owned(),
            (Kind::Record(Record { is_union: true, .. }), "") => "an unnamed union".to_owned(),
            (_, "") => "an unnamed type".to_owned(),
            (_, name) => format!("`{name}`"),
        }
    }
}

impl Member {
    pub fn offset(&self) -> u64 {
        self.bit_offset / 8
    }

    pub fn bits(&self, owner: Ty) -> Range<u64> {
        self.bit_offset..self.bit_offset + self.width.unwrap_or_else(|| 8 * owner.to(self.ty).size())
    }

    /// The bytes of `owner` that it reaches into.
    pub fn bytes(&self, owner: Ty) -> Range<u64> {
        self.offset()..self.bits(owner).end.div_ceil(8)
    }
}
