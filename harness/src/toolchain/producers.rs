//! Whether a module was built by the compiler that the report names.

use wasmparser::{KnownCustom, Parser, Payload};

use super::compiler::leading_version;
use super::{ToolError, Toolchain};

impl Toolchain {
    /// A module passes if it has no `producers` section, or if that does not mention this kind of compiler.
    pub(super) fn check_producer(&self, wasm: &[u8]) -> Result<(), ToolError> {
        let mut producers = processed_by(wasm);
        // A vendor's build has a longer name, such as "Debian clang".
        producers.retain(|(name, _)| name.to_lowercase().contains(self.compiler.name));
        let is_other =
            |(_, version): &(_, &str)| leading_version(version).is_some_and(|it| it != self.version);
        match producers.first() {
            Some((name, version)) if producers.iter().all(is_other) => Err(ToolError::OtherCompiler {
                command: self.command.to_string(),
                expected: format!("{} {}", self.compiler.name, self.version),
                producer: format!("{name} {version}"),
            }),
            _ => Ok(()),
        }
    }
}

/// Each tool's name and version. A malformed module is reported by whoever loads it.
fn processed_by(wasm: &[u8]) -> Vec<(&str, &str)> {
    let sections = Parser::new(0).parse_all(wasm).map_while(Result::ok).filter_map(|payload| match payload {
        Payload::CustomSection(section) if let KnownCustom::Producers(fields) = section.as_known() => {
            Some(fields)
        }
        _ => None,
    });
    let fields = sections.flatten().map_while(Result::ok).filter(|field| field.name == "processed-by");
    fields.flat_map(|field| field.values).map_while(Result::ok).map(|it| (it.name, it.version)).collect()
}
