//! What a Cargo build needs to know of a compiler, and a rustc that can use what that build made.

use std::path::Path;

use super::rust_library::RustLibrary;
use super::{ToolError, Toolchain, rustc};

impl Toolchain {
    /// The compiler itself, behind any wrapper or proxy.
    pub fn program(&self) -> &Path {
        self.setup.program.as_deref().unwrap_or(Path::new(self.command.program()))
    }

    /// The whole command, with the compiler's own flags.
    pub fn words(&self) -> Vec<String> {
        [&[self.command.program().to_owned()], self.command.arguments()].concat()
    }

    /// With these, rustc writes metadata that probes can use in place of a library.
    pub fn dependency_flags(&self) -> Vec<String> {
        let (mut flags, mut own) = (Vec::new(), self.compiler.split(&self.command).1.iter());
        while let Some(flag) = own.next() {
            match flag.as_str() {
                "--target" | "--edition" => _ = own.next(),
                _ if flag.starts_with("--target=") || flag.starts_with("--edition=") => {}
                _ => flags.push(flag.clone()),
            }
        }
        flags.push("-Zalways-encode-mir".to_owned());
        flags.extend(self.setup.library.iter().map(RustLibrary::search_flag));
        flags
    }

    /// The same rustc with `flags` that name such metadata, which it cannot link by itself.
    pub fn with_dependencies(&self, flags: &[String]) -> Result<Toolchain, ToolError> {
        let mut rustc = self.with_flags(flags);
        let sysroot = self.program().ancestors().nth(2).unwrap_or(Path::new(""));
        rustc.setup.linker = Some(rustc::linker(&self.command, &sysroot.join("lib/rustlib"))?);
        Ok(rustc)
    }
}
