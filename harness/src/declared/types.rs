//! Types as one compiler sees them. Unlike a `shape`, nothing here is predicted, and pointers lead somewhere.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::Scalar;

pub type TypeId = usize;

/// A graph, with circles through pointers only. Typedefs and qualifiers are already looked through.
#[derive(Debug, Default)]
pub struct Types(pub HashMap<TypeId, Node>);

#[derive(Debug)]
pub struct Node {
    /// Such as `unsigned int` or `struct Point`. A Rust type of the bindings has its path.
    pub name: String,
    pub size: u64,
    /// Known for records that can be named.
    pub align: Option<u64>,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    /// `void`, or a record that is declared and never defined.
    Incomplete,
    Scalar(Scalar),
    Enum {
        tag: Scalar,
        variants: Vec<(String, i128)>,
        is_closed: bool,
    },
    Pointer(TypeId),
    Function(Prototype),
    /// All `dimensions` as one. A vector or a complex number has none.
    Array {
        element: TypeId,
        len: u64,
        dimensions: usize,
    },
    Record {
        is_union: bool,
        members: Vec<Member>,
    },
    /// Bytes of which no more is known, such as a Rust enum with fields.
    Opaque,
}

#[derive(Clone, Debug, Default)]
pub struct Prototype {
    pub params: Vec<TypeId>,
    pub result: Option<TypeId>,
    pub is_variadic: bool,
    /// As in `int f();`, which says nothing of its parameters.
    pub is_unspecified: bool,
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

/// A type with its graph.
#[derive(Clone, Copy)]
pub struct Ty<'a> {
    pub types: &'a Types,
    pub id: TypeId,
}

/// No compiler numbers a type so.
pub const VOID: TypeId = TypeId::MAX;

impl Types {
    pub fn get(&self, id: TypeId) -> Ty<'_> {
        Ty { types: self, id }
    }
}

impl<'a> Ty<'a> {
    pub fn node(self) -> &'a Node {
        static NOTHING: Node = Node { name: String::new(), size: 0, align: None, kind: Kind::Incomplete };
        self.types.0.get(&self.id).unwrap_or(&NOTHING)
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
            Kind::Record { members, .. } => members,
            _ => &[],
        }
    }

    pub fn is_record(self) -> bool {
        matches!(self.kind(), Kind::Record { .. })
    }

    /// Its name in a message.
    pub fn label(self) -> String {
        match (self.kind(), self.node().name.trim_start_matches("crate::")) {
            (Kind::Pointer(_), _) => "a pointer".to_owned(),
            (Kind::Array { element, len, .. }, "") => format!("{len} of {}", self.to(*element).label()),
            (Kind::Incomplete, "") => "nothing".to_owned(),
            (_, "") => "an unnamed type".to_owned(),
            (_, name) => format!("`{name}`"),
        }
    }
}

impl Member {
    pub fn offset(&self) -> u64 {
        self.bit_offset / 8
    }

    /// The bytes of `owner` that it reaches into.
    pub fn bytes(&self, owner: Ty) -> Range<u64> {
        let end = self.bit_offset + self.width.unwrap_or_else(|| 8 * owner.to(self.ty).size());
        self.offset()..end.div_ceil(8)
    }

    pub fn is_anonymous(&self) -> bool {
        self.name.is_empty() || self.name.starts_with("__bindgen_anon_")
    }

    /// Whether bindgen keeps bitfields in it.
    pub fn holds_bitfields(&self) -> bool {
        self.name.strip_prefix("_bitfield_").is_some_and(|number| number.parse::<u32>().is_ok())
    }
}

/// What bindgen may call a C name: it appends `_` to a Rust keyword, and replaces `$`.
pub fn rust_names(name: &str) -> [String; 2] {
    [name.to_owned(), format!("{}_", name.replace('$', "_"))]
}
