//! Types of Rust's library that other languages lack. rustc is given them by name, since it need not treat them as
//! it does a struct that looks the same: from 1.98 on, a `transparent` struct may hold `PhantomData` beside its one
//! real field, but no empty `repr(C)` struct.

use super::{Attributes, Body, Field, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LibraryType {
    Unit,
    PhantomData,
    PhantomPinned,
    MaybeUninit,
    ManuallyDrop,
    Pin,
    Wrapping,
    NonNull,
    OptionalNonNull,
    OptionalNonZero,
}

impl LibraryType {
    /// This type with no contents. Languages other than Rust see an empty struct.
    pub fn empty(self) -> Type {
        self.declare(None)
    }

    /// This type as a wrapper of `held`. Languages other than Rust see only `held`.
    pub fn around(self, held: Type) -> Type {
        self.declare(Some(held))
    }

    fn declare(self, held: Option<Type>) -> Type {
        let name = match self {
            LibraryType::PhantomData => "PhantomData".to_owned(),
            _ => self.written(|_| String::new(), &held.iter().map(Type::to_string).collect::<String>()),
        };
        let attributes =
            Attributes { library: Some(self), transparent: held.is_some(), ..Attributes::default() };
        Type::named(name, Body::Struct(Field::numbered(held)), attributes)
    }

    /// How Rust writes it with nothing in scope. `held` is the type of its field, if it has one.
    pub fn path(self, held: Option<String>) -> String {
        self.written(|module| format!("core::{module}::"), &held.unwrap_or_default())
    }

    /// What a `PhantomData` or a pointer names has no bearing on how it is passed.
    fn written(self, module: fn(&str) -> String, held: &str) -> String {
        match self {
            LibraryType::Unit => "()".to_owned(),
            LibraryType::PhantomData => format!("{}PhantomData<u8>", module("marker")),
            LibraryType::PhantomPinned => format!("{}PhantomPinned", module("marker")),
            LibraryType::MaybeUninit => format!("{}MaybeUninit<{held}>", module("mem")),
            LibraryType::ManuallyDrop => format!("{}ManuallyDrop<{held}>", module("mem")),
            LibraryType::Pin => format!("{}Pin<{held}>", module("pin")),
            LibraryType::Wrapping => format!("{}Wrapping<{held}>", module("num")),
            LibraryType::NonNull => format!("{}NonNull<c_void>", module("ptr")),
            LibraryType::OptionalNonNull => format!("Option<{}NonNull<c_void>>", module("ptr")),
            LibraryType::OptionalNonZero => format!("Option<{}NonZero<{held}>>", module("num")),
        }
    }
}

impl Type {
    pub fn library(&self) -> Option<LibraryType> {
        match self {
            Type::Named(decl) => decl.attributes.library,
            _ => None,
        }
    }

    /// The type without the library wrappers around it.
    pub fn held(&self) -> &Type {
        match self {
            Type::Named(decl) if self.library().is_some() => {
                decl.fields().next().map_or(self, |it| it.ty.held())
            }
            _ => self,
        }
    }
}
