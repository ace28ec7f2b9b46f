//! Findings, known divergences and the output formats.

mod finding;

pub use finding::{Call, Finding, Kind, Party};
