//! Types and their C layout, targets, source locations, limits and errors.

mod case;
mod dotnet;
mod error;
mod files;
mod generate;
mod layout;
mod library;
pub mod limits;
mod measures;
mod method;
mod print;
mod source;
mod target;
mod types;
mod wasm_type;

pub use case::{Callback, Cases, Shape, Skipped, Subject};
pub use dotnet::{FieldKind, auto_layout};
pub use error::{Error, Result};
pub(crate) use error::{bail, format_err};
pub use files::{FileKind, files_in};
pub use generate::Generator;
pub use layout::{Layout, Layouts, Parts, Placed, PlacedVariant, View, scalar_size};
pub use library::LibraryType;
pub use measures::{Measures, Member, members};
pub use method::{Asynchrony, MethodTraits};
pub use print::case_text;
pub use source::{Location, Origin, Source};
pub use target::Target;
pub use types::{
    Attributes, Body, Decl, DotnetLayout, Enum, EnumRepr, Field, Hidden, Lane, Pointer, Scalar, Signature,
    Type, Variant,
};
pub use wasm_type::{ValueType, WasmType};
