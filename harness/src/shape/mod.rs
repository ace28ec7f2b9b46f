//! The type model, its C layout, and the case files that declare it.

mod builtin;
mod case;
mod generate;
mod layout;
pub mod limits;
mod paths;
mod print;
mod read;
mod types;
mod wasm_type;

pub use builtin::built_in_sources;
pub use case::{Cases, Location, Origin, Shape, Skipped, Source, Subject};
pub use generate::Generator;
pub use layout::{Layout, LayoutError, Layouts, Parts, Placed, PlacedVariant, View, scalar_size};
pub use paths::{InputError, files_in, is_header, read_paths};
pub use print::case_text;
pub use read::{CaseError, read_cases, read_type};
pub use types::{
    Attributes, Body, Decl, Enum, EnumRepr, Field, Hidden, Pointer, Scalar, Signature, Target, Type, Variant,
};
pub use wasm_type::{ValueType, WasmType};
