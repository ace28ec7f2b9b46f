//! Whether a module was built by the compiler that the report names.

use super::compiler::leading_version;
use super::{ToolError, Toolchain};
use crate::model::bail;
use crate::wasm::processed_by;

impl Toolchain {
    /// A module passes if it has no `producers` section, or if that does not mention this kind of compiler.
    pub(super) fn check_producer(&self, wasm: &[u8]) -> Result<(), ToolError> {
        let mut producers = Vec::from_iter(processed_by(wasm));
        // A vendor's build has a longer name, such as "Debian clang".
        producers.retain(|(name, _)| name.to_lowercase().contains(self.compiler.name));
        let is_other =
            |(_, version): &(_, &str)| leading_version(version).is_some_and(|it| it != self.version);
        match producers.first() {
            Some((name, version)) if producers.iter().all(is_other) => bail!(
                "`{}` says that it is {} {}, but its module was built by {name} {version}; probes are built in a \
                 temporary folder, so name a compiler that does not depend on the current folder",
                self.command,
                self.compiler.name,
                self.version
            ),
            _ => Ok(()),
        }
    }
}
