//! What an assembly says of one of its types.

use std::sync::Arc;

use super::{CharSet, MarshalAs, Method, Type, TypeName};

#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub name: Arc<TypeName>,
    pub category: Category,
    /// A class's base class, unless that is `object`.
    pub base: Option<Type>,
    pub arrangement: Arrangement,
    /// `StructLayout.Pack`
    pub pack: Option<u64>,
    /// `StructLayout.Size`
    pub size: Option<u64>,
    /// `StructLayout.CharSet`, or a delegate's `UnmanagedFunctionPointer.CharSet`
    pub char_set: CharSet,
    /// The N of `[InlineArray(N)]`
    pub inline_len: Option<u64>,
    /// Whether it has `[Intrinsic]`, as `Int128` and `Vector2` do. That counts only in the core library.
    pub is_intrinsic: bool,
    /// Its instance fields, in the order of their declarations.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Default)]
pub enum Category {
    Struct,
    /// With its names and their values. Its one field has its underlying type.
    Enum(Vec<(String, i128)>),
    /// Or an interface
    #[default]
    Class,
    /// With its `Invoke` method
    Delegate(Arc<Method>),
}

/// A `LayoutKind`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arrangement {
    #[default]
    Auto,
    Sequential,
    Explicit,
    /// `ExtendedLayout`, which comes after .NET 10
    Extended,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// `FieldOffset`
    pub offset: Option<u64>,
    pub marshal_as: Option<MarshalAs>,
}

impl Definition {
    /// Whether a C# compiler made it to hold a `fixed` buffer: it has the first element, and room for the rest.
    pub fn is_fixed_buffer(&self) -> bool {
        self.size.is_some() && matches!(&self.fields[..], [only] if only.name == "FixedElementField")
    }
}
