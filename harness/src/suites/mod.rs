//! What each subcommand does. A suite returns an outcome, and prints nothing.

pub mod api;
pub mod check;
pub mod diff;
pub mod encode;
pub mod engines;
pub mod explain;
pub mod instrument;
pub mod roots;
pub mod search;
pub mod trap;
