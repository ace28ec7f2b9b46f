//! Case files: Rust declarations that say which types and functions to check.

mod builtin;
mod paths;
mod read;

pub use builtin::built_in_sources;
pub use paths::{is_cpp_header, is_header, read_paths};
pub use read::{read_cases, read_cases_in, read_type};
