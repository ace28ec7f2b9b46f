//! The `wasm-abi` command, run as users run it.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test's helpers fail by panicking"
)]

mod backends;
mod bad_input;
mod bindings;
mod cache;
mod check;
mod crates;
mod diff;
mod dotnet;
mod encode;
mod encode_assemblies;
mod encode_csharp;
mod encode_slips;
mod engines;
mod explain;
mod flags;
mod header;
mod header_size;
mod instrument;
mod known;
mod layers;
mod machine;
mod probes;
mod released;
mod reports;
mod roots;
mod rules;
mod sdk;
mod search;
mod support;
mod target_headers;
mod targets;
mod trap;
mod traps;
mod write_known;
mod zig;
