//! Modules, and what each call into them must give. A script prints as a standard `.wast` file, and the
//! embedded engines replay the same script, so both test the same thing.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::value::WasmValue;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Script {
    /// Each as wat, after those that it imports from.
    pub modules: Vec<(Home, String)>,
    pub checks: Vec<Assertion>,
}

/// The module that a function lives in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Home {
    /// A `.wast` file cannot define host functions, so there a module stands in for the host.
    Host,
    Other,
    Main,
}

/// One call of an export of the main module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assertion {
    pub title: String,
    pub export: String,
    pub arguments: Vec<WasmValue>,
    pub results: Vec<WasmValue>,
    pub callee: Callee,
}

/// The function that has the case's signature.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Callee {
    pub home: Home,
    pub name: String,
    /// Each with the address at which the callee stores it. An export named after its type reads it back.
    pub arguments: Vec<(u32, WasmValue)>,
    pub results: Vec<WasmValue>,
}

impl Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Home::Host => "host",
            Home::Other => "other",
            Home::Main => "main",
        })
    }
}

impl Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (home, wat) in &self.modules {
            writeln!(f, "{wat}")?;
            if *home != Home::Main {
                writeln!(f, "(register \"{home}\" ${home})")?;
            }
        }
        for Assertion { title, export, arguments, results, callee } in &self.checks {
            writeln!(f, ";; {title}")?;
            writeln!(f, "(assert_return (invoke \"{export}\"{}){})", spaced(arguments), spaced(results))?;
            for (address, value) in &callee.arguments {
                let (home, ty) = (callee.home, value.ty());
                writeln!(f, "(assert_return (invoke ${home} \"{ty}\" (i32.const {address})) {value})")?;
            }
        }
        Ok(())
    }
}

/// Each item after a space.
pub fn spaced(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!(" {item}")).collect()
}
