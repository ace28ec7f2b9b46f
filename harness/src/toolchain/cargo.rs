//! What a Cargo build needs to know of a compiler, and a rustc that can use what that build made.

use std::path::{Path, PathBuf};

use super::cache::entries;
use super::libc::wasi_headers;
use super::rust_library::RustLibrary;
use super::{ToolError, Toolchain, emscripten, rustc};
use crate::model::Target;

impl Toolchain {
    /// The compiler itself, behind any wrapper or proxy.
    pub fn program(&self) -> &Path {
        self.setup.program.as_deref().unwrap_or(Path::new(self.command.program()))
    }

    /// The program with any launcher, and the compiler's own flags.
    pub fn program_and_flags(&self) -> (Vec<String>, Vec<String>) {
        let (launcher, flags) = self.compiler.split(&self.command);
        ([&[self.command.program().to_owned()], launcher].concat(), flags.to_vec())
    }

    /// The folder of wasi-libc's libraries, for a clang whose target can link them.
    pub fn wasi_libraries(&self) -> Option<PathBuf> {
        let headers = wasi_headers(Some(self)).ok().filter(|_| self.target().pointer_size == 4)?;
        let folder = headers.ancestors().nth(2)?.join("lib").join(headers.file_name()?);
        folder.join("libc.a").is_file().then_some(folder)
    }

    /// rustc's build of the functions that compiled code calls for wide arithmetic. clang's is often not installed.
    pub fn compiler_builtins(&self) -> Option<PathBuf> {
        let mut files =
            [Target::UNKNOWN, Target::WASIP1].into_iter().flat_map(|it| entries(&self.libraries_of(it)));
        files.find(|file| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("libcompiler_builtins") && name.ends_with(".rlib")
        })
    }

    /// The C library that this rustc's programs are linked with.
    pub fn libc_archive(&self, clang: &Toolchain) -> Option<PathBuf> {
        let own = self.libraries_of(self.target()).join("self-contained");
        let installed = match self.target() {
            Target::WASIP1 => clang.wasi_libraries(),
            Target::EMSCRIPTEN => emscripten::sysroot().map(|sysroot| sysroot.join("lib/wasm32-emscripten")),
            _ => None,
        };
        [own].into_iter().chain(installed).map(|folder| folder.join("libc.a")).find(|file| file.is_file())
    }

    fn rustlib(&self) -> PathBuf {
        self.program().ancestors().nth(2).unwrap_or(Path::new("")).join("lib/rustlib")
    }

    fn libraries_of(&self, target: Target) -> PathBuf {
        self.rustlib().join(target.triple).join("lib")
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
        rustc.setup.linker = Some(rustc::linker(&self.command, &self.rustlib())?);
        Ok(rustc)
    }
}
