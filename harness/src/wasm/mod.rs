//! Reading and writing wasm binaries.
//!
//! A *unit* is one module or one object file, whether it stands alone or lies in an archive.

mod debug_files;
mod elements;
mod input;
mod interface;
mod lines;
mod names;
mod sections;
mod typed;
mod unit;
mod validate;

pub use debug_files::{DWARF_URL, DebugFile, SOURCE_MAP_URL};
pub use elements::{element_functions, only_operator};
pub use input::{InputContents, InputFile, label, one_line, read_module};
pub use interface::{Import, Interface, wasm_type};
pub use lines::{DebugFiles, SourceLine, SourceLines};
pub use names::{FunctionNames, demangle};
pub use typed::{address_add, address_const, encoded, load, memory_type, store};
pub use unit::{Container, Symbol, SymbolKind, Unit, processed_by};
pub use validate::BadCall;
