//! Methods, with what `DllImport` and `MarshalAs` say of them.

use std::fmt;
use std::sync::Arc;

use super::{Signature, TypeName};

/// Displayed as `Namespace.Type::Method`.
#[derive(Clone, Debug)]
pub struct Method {
    /// Its `MethodDef` token, such as `0x06000001`. That of a `MemberRef`, if another assembly defines it.
    pub token: u32,
    pub owner: Arc<TypeName>,
    pub name: String,
    pub owner_kind: OwnerKind,
    /// How many type parameters its owner has, and how many it has itself.
    pub arity: (usize, usize),
    /// Whether it has implementation flag 0x2000.
    pub is_async: bool,
    /// Whether it is `abstract`, and so has no code.
    pub is_abstract: bool,
    /// Whether it has `[UnmanagedCallersOnly]`.
    pub is_called_by_native_code: bool,
    pub signature: Arc<Signature>,
    /// One for each parameter of the signature.
    pub params: Vec<Parameter>,
    pub result: Option<MarshalAs>,
    /// For a P/Invoke.
    pub import: Option<Import>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnerKind {
    Class,
    Interface,
    Delegate,
    /// A `ref struct` cannot be boxed. One of another assembly is taken for such.
    Struct {
        can_be_boxed: bool,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Parameter {
    /// Empty if the assembly does not give it.
    pub name: String,
    pub is_in: bool,
    pub is_out: bool,
    pub marshal_as: Option<MarshalAs>,
}

/// A `DllImport`. `LibraryImport` leaves one too.
#[derive(Clone, Debug)]
pub struct Import {
    pub library: String,
    pub entry_point: String,
    pub char_set: CharSet,
    /// If not, the function returns an `HRESULT`, and the declared result through a last parameter.
    pub preserves_signature: bool,
}

/// `CharSet.Auto` is `Ansi` everywhere but on Windows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CharSet {
    #[default]
    Ansi,
    Unicode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MarshalAs {
    pub native: NativeType,
    /// `ArraySubType`
    pub element: Option<NativeType>,
    /// The `SizeConst` of an array or a string that is held inline.
    pub len: u32,
}

/// An `UnmanagedType`, as far as it bears on a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NativeType {
    Bool,
    VariantBool,
    /// From `I1` to `U8`, and `Error`
    Integer {
        size: u8,
        is_signed: bool,
    },
    /// `R4` and `R8`
    Float {
        size: u8,
    },
    /// `SysInt` and `SysUInt`
    NativeInteger,
    /// A pointer to a string, such as `LPUTF8Str` or `LPWStr`
    Text(CharSet),
    ByValTStr,
    ByValArray,
    LPArray,
    LPStruct,
    Struct,
    FunctionPtr,
    /// A pointer to something that metadata does not describe: `CustomMarshaler` and `AsAny`
    Opaque,
    /// COM's types, and numbers that name nothing
    Other,
}

impl Method {
    /// One that is known only by its signature.
    pub(super) fn referred_to(owner: Arc<TypeName>, name: &str, signature: Arc<Signature>) -> Method {
        Method {
            token: 0,
            owner,
            name: name.to_owned(),
            owner_kind: OwnerKind::Class,
            arity: (0, 0),
            is_async: false,
            is_abstract: false,
            is_called_by_native_code: false,
            params: vec![Parameter::default(); signature.params.len()],
            signature,
            result: None,
            import: None,
        }
    }

    /// The symbol that a P/Invoke calls.
    pub fn entry_point(&self) -> &str {
        self.import.as_ref().map_or(&self.name, |import| &import.entry_point)
    }

    /// Whether it is called, or calls, by C's convention.
    pub fn is_native(&self) -> bool {
        self.import.is_some() || self.is_called_by_native_code
    }

    pub fn preserves_signature(&self) -> bool {
        self.import.as_ref().is_none_or(|import| import.preserves_signature)
    }

    /// Its name in C#. The P/Invoke behind a `LibraryImport` is a local function, named `<Method>g__...`.
    pub fn source_name(&self) -> &str {
        let enclosing = self.name.strip_prefix('<').and_then(|rest| rest.split_once(">g__"));
        enclosing.filter(|_| self.import.is_some()).map_or(&self.name, |(name, _)| name)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}", self.owner.full, self.source_name())
    }
}

impl From<NativeType> for MarshalAs {
    fn from(native: NativeType) -> MarshalAs {
        MarshalAs { native, element: None, len: 0 }
    }
}
