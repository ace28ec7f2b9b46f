//! Types and signatures as they are declared. Nothing here knows a size.

use std::sync::Arc;

use super::{LibraryType, MethodTraits};

/// A type of the case language. Aliases are already resolved, and no type contains itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    Pointer(Pointer),
    /// `Simd<lane, lanes>`. The lanes are integers or floats, and their count is a power of two.
    Vector {
        lane: Scalar,
        lanes: u32,
    },
    Array {
        element: Arc<Type>,
        len: u64,
    },
    /// Every use of one declaration shares its `Arc`, so the pointer serves as an identity.
    Named(Arc<Decl>),
}

/// The C types whose width or sign depends on the target keep their own names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    I128,
    U128,
    Isize,
    Usize,
    CChar,
    CLong,
    CUlong,
    F32,
    F64,
    F128,
    /// C's `_BitInt`, of up to 128 bits. It has no counterpart in Rust or .NET.
    BitInt {
        bits: u8,
        signed: bool,
    },
}

/// A thin pointer. What it points to has no bearing on how it is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pointer {
    Raw,
    Reference,
    OptionalReference,
    Function,
    OptionalFunction,
}

/// A struct, union or enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decl {
    pub name: String,
    pub body: Body,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    Struct(Vec<Field>),
    /// Has at least one member.
    Union(Vec<Field>),
    Enum(Enum),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// `repr(packed(N))`: no field is aligned above N. Never set beside `align`, or on an enum.
    pub packed: Option<u64>,
    /// `repr(align(N))`: the whole is aligned to at least N.
    pub align: Option<u64>,
    /// `repr(transparent)`, on structs alone.
    pub transparent: bool,
    /// `layout(size = N)`, on structs and unions: at least the natural size, and a multiple of the alignment.
    pub size: Option<u64>,
    /// `intrinsic`, on structs alone.
    pub intrinsic: bool,
    /// `intrinsic(c = T)`: what the compilers see in place of the fields. The encoders ignore it.
    pub counterpart: Option<Type>,
    /// `intrinsic(lane = T)`: it is one of .NET's generic vectors, such as `Vector128<T>`.
    pub lane: Option<Lane>,
    /// On structs alone, and never beside `align`, `transparent` or `intrinsic`. Without it, C's rules hold.
    pub dotnet_layout: Option<DotnetLayout>,
    /// The .NET type that it stands for, such as `System.Numerics.Vector2`. Only outside encoders are told.
    pub dotnet_name: Option<String>,
    /// What Rust has in the place of this struct, which is empty or `transparent`.
    pub library: Option<LibraryType>,
}

/// The type argument of a generic vector, which may be any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Scalar(Scalar),
    /// Such as `char`, an enum or a class
    Other,
}

/// .NET's `LayoutKind`. Under each, a struct takes at least one byte, and a declared size is a lower bound
/// that is not rounded up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DotnetLayout {
    /// The fields follow each other, as in C.
    Sequential,
    /// Each field lies at its offset, or else at 0. Fields may overlap, and need not be aligned.
    Explicit { is_blittable: bool },
    /// The runtime orders the fields. It has no `packed` and no declared size.
    Auto,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The index, for a field of a tuple struct.
    pub name: String,
    pub ty: Type,
    /// `layout(offset = N)`, in structs alone. Under C's rules it is aligned for the field, and past the field
    /// before it.
    pub offset: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    pub repr: EnumRepr,
    /// At least one.
    pub variants: Vec<Variant>,
}

/// The layouts of Rust's RFC 2195. Without fields, each is its tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EnumRepr {
    /// `repr(C)`: a struct of an `i32` tag and a union of one struct per variant.
    C,
    /// `repr(C, u8)`: the same, with this tag.
    CWithTag(Scalar),
    /// `repr(u8)`: a union of one struct per variant, each of which starts with the tag.
    Primitive(Scalar),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub name: String,
    /// A `u128` tag above `i128::MAX` is held as its bits.
    pub discriminant: i128,
    pub fields: Vec<Field>,
}

/// A function's type. No parameter or result is a bare array, since C has no such thing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Type>,
    pub result: Option<Type>,
    /// `extern "managed"` rather than `extern "C"`.
    pub managed: bool,
    pub hidden: Hidden,
    pub method: MethodTraits,
    /// For a variadic function, how many of the parameters stand before the `...`: at least one.
    pub fixed: Option<usize>,
    /// Whether it is called through a function pointer. Such a function has no hidden parameters.
    pub is_callback: bool,
}

/// The parameters that `#[hidden(...)]` adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hidden {
    pub this: bool,
    pub context: bool,
    pub continuation: bool,
}

impl Type {
    pub fn array(element: Type, len: u64) -> Type {
        let element = Arc::new(element);
        Type::Array { element, len }
    }

    pub fn named(name: impl Into<String>, body: Body, attributes: Attributes) -> Type {
        let name = name.into();
        Type::Named(Arc::new(Decl { name, body, attributes }))
    }

    /// Whether it, or anything that it holds by value, is a `BitInt`.
    pub fn holds_bit_int(&self) -> bool {
        self.holds(|scalar| matches!(scalar, Scalar::BitInt { .. }))
    }

    /// The same for any kind of scalar. The lanes of a vector do not count.
    pub fn holds(&self, is_wanted: fn(Scalar) -> bool) -> bool {
        match self {
            Type::Scalar(scalar) => is_wanted(*scalar),
            Type::Array { element, .. } => element.holds(is_wanted),
            Type::Named(decl) => decl.fields().any(|field| field.ty.holds(is_wanted)),
            Type::Pointer(_) | Type::Vector { .. } => false,
        }
    }

    /// Whether .NET hands it to native code unconverted: it holds no `bool`, and no struct of auto layout.
    pub fn is_blittable(&self) -> bool {
        match self {
            Type::Scalar(scalar) => *scalar != Scalar::Bool,
            Type::Array { element, .. } => element.is_blittable(),
            Type::Named(decl) => match decl.attributes.dotnet_layout {
                Some(DotnetLayout::Auto) => false,
                Some(DotnetLayout::Explicit { is_blittable }) => is_blittable,
                _ => decl.fields().all(|field| field.ty.is_blittable()),
            },
            Type::Pointer(_) | Type::Vector { .. } => true,
        }
    }

    /// A plain `repr(C)` tuple struct.
    pub fn tuple(name: impl Into<String>, fields: impl IntoIterator<Item = Type>) -> Type {
        Type::named(name, Body::Struct(Field::numbered(fields)), Attributes::default())
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::Scalar(scalar)
    }
}

impl Scalar {
    /// All but `BitInt`.
    pub const ALL: [Scalar; 19] = [
        Scalar::Bool,
        Scalar::I8,
        Scalar::U8,
        Scalar::I16,
        Scalar::U16,
        Scalar::I32,
        Scalar::U32,
        Scalar::I64,
        Scalar::U64,
        Scalar::I128,
        Scalar::U128,
        Scalar::Isize,
        Scalar::Usize,
        Scalar::CChar,
        Scalar::CLong,
        Scalar::CUlong,
        Scalar::F32,
        Scalar::F64,
        Scalar::F128,
    ];

    /// Its name in a case file, without the width of a `BitInt`.
    pub fn name(self) -> &'static str {
        match self {
            Scalar::Bool => "bool",
            Scalar::I8 => "i8",
            Scalar::U8 => "u8",
            Scalar::I16 => "i16",
            Scalar::U16 => "u16",
            Scalar::I32 => "i32",
            Scalar::U32 => "u32",
            Scalar::I64 => "i64",
            Scalar::U64 => "u64",
            Scalar::I128 => "i128",
            Scalar::U128 => "u128",
            Scalar::Isize => "isize",
            Scalar::Usize => "usize",
            Scalar::CChar => "c_char",
            Scalar::CLong => "c_long",
            Scalar::CUlong => "c_ulong",
            Scalar::F32 => "f32",
            Scalar::F64 => "f64",
            Scalar::F128 => "f128",
            Scalar::BitInt { signed: true, .. } => "BitInt",
            Scalar::BitInt { signed: false, .. } => "UBitInt",
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64 | Scalar::F128)
    }

    /// Whether it is a signed integer. C's `char` is signed on wasm.
    pub fn is_signed(self) -> bool {
        matches!(
            self,
            Scalar::I8
                | Scalar::I16
                | Scalar::I32
                | Scalar::I64
                | Scalar::I128
                | Scalar::Isize
                | Scalar::CChar
                | Scalar::CLong
                | Scalar::BitInt { signed: true, .. }
        )
    }
}

impl Decl {
    /// The fields of a struct, the members of a union, or the fields of every variant.
    pub fn fields(&self) -> Box<dyn Iterator<Item = &Field> + '_> {
        match &self.body {
            Body::Struct(fields) | Body::Union(fields) => Box::new(fields.iter()),
            Body::Enum(body) => Box::new(body.variants.iter().flat_map(|variant| &variant.fields)),
        }
    }
}

impl DotnetLayout {
    pub fn explicit(fields: &[Field]) -> DotnetLayout {
        DotnetLayout::Explicit { is_blittable: fields.iter().all(|field| field.ty.is_blittable()) }
    }

    /// Its word in `#[layout(...)]`.
    pub fn name(self) -> &'static str {
        match self {
            DotnetLayout::Sequential => "sequential",
            DotnetLayout::Explicit { .. } => "explicit",
            DotnetLayout::Auto => "auto",
        }
    }
}

impl Lane {
    /// Its name in a case file.
    pub fn name(self) -> &'static str {
        if let Lane::Scalar(scalar) = self { scalar.name() } else { "char" }
    }
}

impl Field {
    /// Fields named by their position.
    pub fn numbered(types: impl IntoIterator<Item = Type>) -> Vec<Field> {
        let field = |(index, ty): (usize, Type)| Field { name: index.to_string(), ty, offset: None };
        types.into_iter().enumerate().map(field).collect()
    }
}

impl Enum {
    pub fn tag(&self) -> Scalar {
        match self.repr {
            EnumRepr::C => Scalar::I32,
            EnumRepr::CWithTag(tag) | EnumRepr::Primitive(tag) => tag,
        }
    }

    pub fn has_fields(&self) -> bool {
        self.variants.iter().any(|variant| !variant.fields.is_empty())
    }
}

impl Signature {
    /// What a variadic function is given when nothing else is listed: each type that C promotes to.
    pub const PROMOTED: [Type; 5] = [
        Type::Scalar(Scalar::I32),
        Type::Scalar(Scalar::I64),
        Type::Pointer(Pointer::Raw),
        Type::Scalar(Scalar::F64),
        Type::Scalar(Scalar::U32),
    ];

    /// A native call with no hidden parameters.
    pub fn native(params: impl IntoIterator<Item = Type>, result: Option<Type>) -> Signature {
        let params = params.into_iter().collect();
        Signature { params, result, ..Signature::default() }
    }

    /// The parameters, then the result.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.params.iter().chain(&self.result)
    }
}
