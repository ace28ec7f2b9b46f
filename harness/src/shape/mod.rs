//! The type model, its C layout, and the case files that declare it.

mod case;
mod layout;
mod types;

pub use case::{Cases, Location, Origin, Shape, Skipped, Source, Subject};
pub use layout::{Layout, LayoutError, Layouts, Parts, Placed, View, scalar_size};
pub use types::{
    Attributes, Body, Decl, Enum, EnumRepr, Field, Hidden, Pointer, Scalar, Signature, Target, Type, Variant,
};
