//! What an outside encoder is asked: a call as it was declared, with no size, alignment or offset worked out.
//!
//! A closure gets a [`Request`], and a command gets the same as one line of JSON.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::encoding::Dialect;
use crate::model::{self, Decl, EnumRepr, Hidden, Signature, Target};

/// One call to encode.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Request {
    /// The declared function's name, or the name of the type that the call arranges.
    pub subject: String,
    /// The dialect to answer in.
    pub dialect: Dialect,
    /// Bytes in a pointer, a `usize` and a C `long`.
    pub pointer_size: u64,
    /// Whether the string ends in `p`.
    pub managed: bool,
    /// Whether the call has a hidden `this`.
    pub this: bool,
    /// Whether the call has a hidden generic context.
    pub context: bool,
    /// Whether the call has a hidden async continuation.
    pub continuation: bool,
    /// The declared parameters.
    pub params: Vec<Type>,
    /// `None` if it returns nothing.
    pub result: Option<Type>,
    /// What [`Type::Named`] refers to. Each comes after those that it uses.
    pub declarations: Vec<Declaration>,
}

/// The type of a parameter, result, field or element.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Type {
    /// An integer, a float or `bool`.
    #[non_exhaustive]
    Scalar {
        /// As it is written in a case file, such as `i64`, `usize` or `c_long`.
        name: String,
    },
    /// Any thin pointer or reference.
    Pointer,
    /// `Simd<lane, lanes>`.
    #[non_exhaustive]
    Vector {
        /// A scalar's name.
        lane: String,
        /// A power of two.
        lanes: u32,
    },
    /// `[element; len]`.
    #[non_exhaustive]
    Array {
        /// The type of each element.
        element: Box<Type>,
        /// The number of elements, which may be 0.
        len: u64,
    },
    /// A struct, union or enum.
    #[non_exhaustive]
    Named {
        /// Into [`Request::declarations`].
        index: usize,
    },
}

/// A struct, union or enum, with its attributes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Declaration {
    /// For messages alone: two declarations may share it.
    pub name: String,
    /// What it holds.
    #[serde(flatten)]
    pub body: Body,
    /// `repr(packed(N))`.
    pub packed: Option<u64>,
    /// `repr(align(N))`.
    pub align: Option<u64>,
    /// `layout(size = N)`.
    pub declared_size: Option<u64>,
    /// `repr(transparent)`.
    pub transparent: bool,
    /// `intrinsic`.
    pub intrinsic: bool,
}

/// The contents of a declaration.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Body {
    /// Fields in sequence.
    #[non_exhaustive]
    Struct {
        /// In order.
        fields: Vec<Field>,
    },
    /// Fields that all start at 0.
    #[non_exhaustive]
    Union {
        /// At least one.
        fields: Vec<Field>,
    },
    /// A tag, and the fields of one variant.
    #[non_exhaustive]
    Enum {
        /// A scalar's name.
        tag: String,
        /// With `repr(C)` the tag is followed by a union of the variants. Without, each variant is a
        /// struct that starts with the tag.
        repr_c: bool,
        /// The fields of each variant.
        variants: Vec<Vec<Field>>,
    },
}

/// A field of a struct or variant, or a member of a union.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Field {
    /// The index, in a tuple struct.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: Type,
    /// `layout(offset = N)`.
    pub declared_offset: Option<u64>,
}

impl Request {
    pub(crate) fn new(subject: &str, signature: &Signature, target: Target, dialect: Dialect) -> Request {
        let mut table = Table::default();
        let Hidden { this, context, continuation } = signature.hidden;
        Request {
            subject: subject.to_owned(),
            dialect,
            pointer_size: target.pointer_size,
            managed: signature.managed,
            this,
            context,
            continuation,
            params: signature.params.iter().map(|ty| table.ty(ty)).collect(),
            result: signature.result.as_ref().map(|ty| table.ty(ty)),
            declarations: table.declarations,
        }
    }
}

/// Lists each declaration once, however often it is used.
#[derive(Default)]
struct Table {
    declarations: Vec<Declaration>,
    by_address: HashMap<usize, usize>,
}

impl Table {
    fn ty(&mut self, ty: &model::Type) -> Type {
        match ty {
            model::Type::Scalar(scalar) => Type::Scalar { name: scalar.name().to_owned() },
            model::Type::Pointer(_) => Type::Pointer,
            model::Type::Vector { lane, lanes } => {
                Type::Vector { lane: lane.name().to_owned(), lanes: *lanes }
            }
            model::Type::Array { element, len } => {
                Type::Array { element: Box::new(self.ty(element)), len: *len }
            }
            model::Type::Named(decl) => Type::Named { index: self.index(decl) },
        }
    }

    fn index(&mut self, decl: &Arc<Decl>) -> usize {
        let address = Arc::as_ptr(decl).addr();
        if let Some(&index) = self.by_address.get(&address) {
            return index;
        }
        let body = match &decl.body {
            model::Body::Struct(fields) => Body::Struct { fields: self.fields(fields) },
            model::Body::Union(fields) => Body::Union { fields: self.fields(fields) },
            model::Body::Enum(body) => Body::Enum {
                tag: body.tag().name().to_owned(),
                repr_c: !matches!(body.repr, EnumRepr::Primitive(_)),
                variants: body.variants.iter().map(|variant| self.fields(&variant.fields)).collect(),
            },
        };
        let model::Attributes { packed, align, size: declared_size, transparent, intrinsic, .. } =
            decl.attributes;
        let (name, index) = (decl.name.clone(), self.declarations.len());
        self.declarations.push(Declaration {
            name,
            body,
            packed,
            align,
            declared_size,
            transparent,
            intrinsic,
        });
        self.by_address.insert(address, index);
        index
    }

    fn fields(&mut self, fields: &[model::Field]) -> Vec<Field> {
        let field = |it: &model::Field| Field {
            name: it.name.clone(),
            ty: self.ty(&it.ty),
            declared_offset: it.offset,
        };
        fields.iter().map(field).collect()
    }
}
