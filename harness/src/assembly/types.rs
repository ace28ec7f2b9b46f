//! Types as signatures write them. A [`Named`] type is only a name: `loader` finds its definition.

use std::fmt;
use std::sync::Arc;

use super::LayoutError;
use crate::model::Scalar;
use crate::model::limits::MAX_NESTING;

/// Parts of one type, such as its type arguments and theirs. Each instantiation may double them.
const MAX_PARTS: usize = 1024;

/// Displayed as C# writes it, without namespaces. `{:#}` has them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::enum_variant_names, reason = "\"type parameter\" is the usual term")]
pub enum Type {
    Void,
    Primitive(Primitive),
    String,
    Object,
    /// `T*`
    Pointer(Arc<Type>),
    /// `ref T`, `in T` or `out T`
    ByRef(Arc<Type>),
    /// `T[]`, or an array of more dimensions
    Array(Arc<Type>),
    FunctionPointer(Arc<Signature>),
    Named(Arc<Named>),
    /// A type parameter of the enclosing type, by its position
    TypeParameter(u32),
    /// A type parameter of the method
    MethodParameter(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Bool,
    Char,
    SByte,
    Byte,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Float,
    Double,
    NInt,
    NUInt,
}

/// A struct, enum, class, interface or delegate, with its type arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    pub name: Arc<TypeName>,
    pub is_value_type: bool,
    pub arguments: Vec<Type>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeName {
    /// The simple name of the assembly that defines it or forwards it.
    pub assembly: Arc<str>,
    /// As `Type.FullName` gives it, such as ``System.Collections.Generic.List`1+Enumerator``.
    pub full: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub convention: Convention,
    /// Whether it is an instance method's. `this` is not among the parameters.
    pub has_this: bool,
    pub params: Vec<Type>,
    pub result: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convention {
    /// That of every method, P/Invokes included, and of `delegate*`
    Managed,
    /// With `__arglist`
    Variadic,
    /// That of `delegate* unmanaged`
    Unmanaged,
}

impl Primitive {
    /// In the order of their element types, which are 2 to 13, 24 and 25.
    pub const ALL: [Primitive; 14] = [
        Primitive::Bool,
        Primitive::Char,
        Primitive::SByte,
        Primitive::Byte,
        Primitive::Short,
        Primitive::UShort,
        Primitive::Int,
        Primitive::UInt,
        Primitive::Long,
        Primitive::ULong,
        Primitive::Float,
        Primitive::Double,
        Primitive::NInt,
        Primitive::NUInt,
    ];

    /// The `bool` or the number that is held as this scalar.
    pub fn of(scalar: Scalar) -> Option<Primitive> {
        Primitive::ALL.into_iter().find(|&it| it != Primitive::Char && it.scalar() == scalar)
    }

    pub fn keyword(self) -> &'static str {
        match self {
            Primitive::Bool => "bool",
            Primitive::Char => "char",
            Primitive::SByte => "sbyte",
            Primitive::Byte => "byte",
            Primitive::Short => "short",
            Primitive::UShort => "ushort",
            Primitive::Int => "int",
            Primitive::UInt => "uint",
            Primitive::Long => "long",
            Primitive::ULong => "ulong",
            Primitive::Float => "float",
            Primitive::Double => "double",
            Primitive::NInt => "nint",
            Primitive::NUInt => "nuint",
        }
    }

    /// Its name in the namespace `System`.
    pub fn type_name(self) -> &'static str {
        const NAMES: [&str; 14] = [
            "Boolean", "Char", "SByte", "Byte", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64",
            "Single", "Double", "IntPtr", "UIntPtr",
        ];
        NAMES[self as usize]
    }

    /// How managed code holds it.
    pub fn scalar(self) -> Scalar {
        match self {
            Primitive::Bool => Scalar::Bool,
            Primitive::SByte => Scalar::I8,
            Primitive::Byte => Scalar::U8,
            Primitive::Short => Scalar::I16,
            Primitive::Char | Primitive::UShort => Scalar::U16,
            Primitive::Int => Scalar::I32,
            Primitive::UInt => Scalar::U32,
            Primitive::Long => Scalar::I64,
            Primitive::ULong => Scalar::U64,
            Primitive::Float => Scalar::F32,
            Primitive::Double => Scalar::F64,
            Primitive::NInt => Scalar::Isize,
            Primitive::NUInt => Scalar::Usize,
        }
    }
}

impl TypeName {
    /// Without its namespace, its enclosing types and its count of type parameters.
    pub fn short(&self) -> &str {
        let last = self.full.rsplit(['.', '+']).next().unwrap_or_default();
        last.split('`').next().unwrap_or_default()
    }
}

impl Type {
    pub fn named(name: Arc<TypeName>, is_value_type: bool, arguments: Vec<Type>) -> Type {
        Type::Named(Arc::new(Named { name, is_value_type, arguments }))
    }

    /// That of a named type, without its type arguments, such as ``System.Runtime.Intrinsics.Vector128`1``.
    pub fn full_name(&self) -> Option<&str> {
        if let Type::Named(named) = self { Some(&named.name.full) } else { None }
    }

    /// That of an array or a span.
    pub fn element(&self) -> Option<&Type> {
        match (self, self.full_name()) {
            (Type::Array(element), _) => Some(element),
            (Type::Named(named), Some("System.Span`1" | "System.ReadOnlySpan`1")) => named.arguments.first(),
            _ => None,
        }
    }

    /// With these types in place of the enclosing type's parameters.
    pub(super) fn instantiate(&self, arguments: &[Type]) -> Result<Type, LayoutError> {
        self.instantiate_in_method([arguments, &[]])
    }

    /// Takes the arguments of the enclosing type, and those of the method.
    pub(super) fn instantiate_in_method(&self, arguments: [&[Type]; 2]) -> Result<Type, LayoutError> {
        self.substitute(arguments, 0, &mut { MAX_PARTS }).ok_or(LayoutError::Expansion)
    }

    fn substitute(&self, arguments: [&[Type]; 2], depth: usize, parts: &mut usize) -> Option<Type> {
        *parts = parts.checked_sub(1).filter(|_| depth <= MAX_NESTING)?;
        let mut inner = |ty: &Type| ty.substitute(arguments, depth + 1, parts);
        Some(match self {
            // The argument is walked too, so that its parts are counted.
            Type::TypeParameter(index) if let Some(argument) = arguments[0].get(*index as usize) => {
                argument.substitute([&[]; 2], depth, parts)?
            }
            Type::MethodParameter(index) if let Some(argument) = arguments[1].get(*index as usize) => {
                argument.substitute([&[]; 2], depth, parts)?
            }
            Type::Pointer(target) => Type::Pointer(Arc::new(inner(target)?)),
            Type::ByRef(target) => Type::ByRef(Arc::new(inner(target)?)),
            Type::Array(element) => Type::Array(Arc::new(inner(element)?)),
            Type::FunctionPointer(signature) => Type::FunctionPointer(Arc::new(Signature {
                params: signature.params.iter().map(&mut inner).collect::<Option<_>>()?,
                result: inner(&signature.result)?,
                ..**signature
            })),
            Type::Named(named) if !named.arguments.is_empty() => {
                let arguments = named.arguments.iter().map(inner).collect::<Option<_>>()?;
                Type::named(named.name.clone(), named.is_value_type, arguments)
            }
            _ => self.clone(),
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut around = |before: &str, inner: &Type, after: &str| {
            f.write_str(before).and_then(|()| inner.fmt(f)).and_then(|()| f.write_str(after))
        };
        match self {
            Type::Void => f.write_str("void"),
            Type::Primitive(primitive) => f.write_str(primitive.keyword()),
            Type::String => f.write_str("string"),
            Type::Object => f.write_str("object"),
            Type::Pointer(target) => around("", target, "*"),
            Type::ByRef(target) => around("ref ", target, ""),
            Type::Array(element) => around("", element, "[]"),
            Type::FunctionPointer(signature) => {
                let is_unmanaged = signature.convention == Convention::Unmanaged;
                f.write_str(if is_unmanaged { "delegate* unmanaged" } else { "delegate*" })?;
                write_arguments(f, signature.params.iter().chain([&signature.result]))
            }
            Type::Named(named) => {
                f.write_str(if f.alternate() { &named.name.full } else { named.name.short() })?;
                if named.arguments.is_empty() { Ok(()) } else { write_arguments(f, named.arguments.iter()) }
            }
            Type::TypeParameter(index) => write!(f, "!{index}"),
            Type::MethodParameter(index) => write!(f, "!!{index}"),
        }
    }
}

fn write_arguments<'a>(f: &mut fmt::Formatter<'_>, types: impl Iterator<Item = &'a Type>) -> fmt::Result {
    for (index, ty) in types.enumerate() {
        f.write_str(if index == 0 { "<" } else { ", " })?;
        fmt::Display::fmt(ty, f)?;
    }
    f.write_str(">")
}
