//! What an outside encoder is asked: a call as it was declared, with no size, alignment or offset worked out.
//!
//! A closure gets a [`Request`], and a command gets the same as one line of JSON.
//!
//! A struct with one of .NET's layouts is restated under C's rules, so that an encoder that knows only those
//! still gives the right string, and [`Declaration::dotnet`] has the original. Likewise a generic vector is sent
//! as a [`Type::Vector`] or as an ordinary struct, and a method with the result and hidden parameters of its call.

mod build;

use serde::Serialize;

use crate::encoding::Dialect;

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
    /// For a method of an assembly, the absolute path of that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assembly: Option<String>,
    /// The method's metadata token in that file, such as `0x0600_0001`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<u32>,
    /// In place of `assembly` and `token`, for an entry point that a token alone does not name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<Variant>,
    /// For a method of a struct, which has an unboxing stub.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unboxing: Option<Unboxing>,
}

/// A generic method with its type arguments, or the async variant of a method.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Variant {
    /// The absolute path of the file that declares or names the method.
    pub assembly: String,
    /// Its `MethodDef` token. A method of another assembly has a `MemberRef` to any of its instantiations.
    pub token: u32,
    /// Those of its type, as `Type.GetType` takes them. Every class is `System.__Canon`.
    pub type_arguments: Vec<String>,
    /// Its own.
    pub method_arguments: Vec<String>,
    /// Whether it is the second entry of a method that returns a task.
    #[serde(rename = "async")]
    pub is_async: bool,
}

/// The context that an unboxing stub supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Unboxing {
    /// None, since the method takes none.
    Plain,
    /// That of a generic type.
    Type,
    /// That of a generic method.
    Method,
}

/// An encoder's answer to a [`Request`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// The call's signature string.
    String(String),
    /// The string, and more to compare.
    Detailed {
        /// The call's signature string.
        string: String,
        /// The offset of each declared parameter in the argument area.
        offsets: Option<Vec<u64>>,
        /// For a request with [`Request::unboxing`], the key of the stub.
        unboxing_key: Option<String>,
    },
    /// Why the call has no string.
    Refused(String),
    /// Why the encoder cannot express the request. The call is counted as skipped.
    Skipped(String),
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
        /// `System.Int128` or `System.UInt128`, for those two.
        #[serde(skip_serializing_if = "Option::is_none")]
        dotnet_name: Option<String>,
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
        /// Such as `System.Runtime.Intrinsics.Vector128<System.Single>`, if .NET has this vector.
        #[serde(skip_serializing_if = "Option::is_none")]
        dotnet_name: Option<String>,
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
    /// The .NET type that it stands for, such as `System.Numerics.Vector2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dotnet_name: Option<String>,
    /// The struct as .NET declares it, if the other fields restate it under C's rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dotnet: Option<DotnetStruct>,
}

/// A struct with its `[StructLayout]`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DotnetStruct {
    /// `sequential`, `explicit` or `auto`.
    pub layout: String,
    /// `Pack`.
    pub pack: Option<u64>,
    /// `Size`.
    pub size: Option<u64>,
    /// In the order of their declaration. In an explicit layout, one that has no offset lies at 0.
    pub fields: Vec<Field>,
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
