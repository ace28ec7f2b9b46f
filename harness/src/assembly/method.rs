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
    pub result: Parameter,
    /// For a P/Invoke.
    pub import: Option<Import>,
    /// The `EntryPoint` of its `UnmanagedCallersOnly`, which the app's build defines as a symbol for C.
    pub export: Option<String>,
    /// For a P/Invoke or an export: where `SupportedOSPlatform` and `UnsupportedOSPlatform` rule it out.
    pub absent_from: Vec<Platform>,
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
    /// Its `MarshalAs` and `MarshalUsing`, as C# writes them.
    pub attributes: Vec<String>,
}

/// A `DllImport`. `LibraryImport` leaves one too.
#[derive(Clone, Debug)]
pub struct Import {
    pub library: String,
    pub entry_point: String,
    pub char_set: CharSet,
    /// If not, the function returns an `HRESULT`, and the declared result through a last parameter.
    pub preserves_signature: bool,
    pub library_import: Option<LibraryImport>,
}

#[derive(Clone, Debug)]
pub struct LibraryImport {
    /// Such as `internal`, which both halves of a `partial` method must state.
    pub access: &'static str,
    /// The user's method, if its values need converting. If not, that is itself the P/Invoke.
    pub caller: Option<Arc<Method>>,
}

/// A delegate that some code makes of a method of its own assembly, or of the framework's.
#[derive(Clone, Debug)]
pub struct Delegate {
    pub ty: Arc<TypeName>,
    pub target: Arc<Method>,
    /// Whether the target has `[MonoPInvokeCallback]`.
    pub is_marked: bool,
    /// Whether it also goes where it is not followed, such as into a struct or to another assembly.
    pub escapes: bool,
    /// The P/Invokes, and the methods of other assemblies, to which it is passed, each with the argument's position.
    pub passed_to: Vec<(Arc<Method>, usize)>,
}

/// An operating system, as .NET calls the hosts of wasm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Browser,
    Wasi,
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
    /// UTF-8 on Mono, and UTF-16 on CoreCLR
    LPTStr,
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
            result: Parameter::default(),
            import: None,
            export: None,
            absent_from: Vec::new(),
        }
    }

    /// The symbol that a P/Invoke calls, or that an export defines.
    pub fn entry_point(&self) -> &str {
        self.import.as_ref().map(|import| &import.entry_point).or(self.export.as_ref()).unwrap_or(&self.name)
    }

    /// Whether it is called, or calls, by C's convention.
    pub fn is_native(&self) -> bool {
        self.import.is_some() || self.is_called_by_native_code
    }

    pub fn preserves_signature(&self) -> bool {
        self.import.as_ref().is_none_or(|import| import.preserves_signature)
    }

    /// The method that its author wrote: itself, unless `LibraryImport` generated it.
    pub fn written(&self) -> &Method {
        self.import.as_ref().and_then(|it| it.library_import.as_ref()?.caller.as_deref()).unwrap_or(self)
    }

    /// Whether it is the P/Invoke behind a `LibraryImport`, which is a local function of the user's method.
    pub fn is_generated(&self) -> bool {
        self.import.is_some() && self.local_name().is_some_and(|(_, own)| own == "__PInvoke")
    }

    /// Its name in C#.
    pub fn source_name(&self) -> &str {
        match self.local_name() {
            Some((enclosing, _)) if self.is_generated() => enclosing,
            Some((_, own)) if self.import.is_some() || self.export.is_some() => own,
            _ => &self.name,
        }
    }

    /// The two names in that of a local function, which is such as `<Enclosing>g__Own|1_0`.
    fn local_name(&self) -> Option<(&str, &str)> {
        let (enclosing, rest) = self.name.strip_prefix('<')?.split_once(">g__")?;
        Some((enclosing, rest.split('|').next()?))
    }
}

impl Platform {
    pub const ALL: [Platform; 2] = [Platform::Browser, Platform::Wasi];

    pub fn name(self) -> &'static str {
        match self {
            Platform::Browser => "browser",
            Platform::Wasi => "wasi",
        }
    }

    /// In any case, and with any version after it, as in `browser1.0`.
    pub(super) fn is_named_by(self, name: &str) -> bool {
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').eq_ignore_ascii_case(self.name())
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
