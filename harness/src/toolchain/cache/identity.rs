//! All that decides what a toolchain makes of a source, beyond the text of its command.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

use blake3::{Hash, Hasher};

use crate::cache_store::stamp;

/// A larger file is known by its size and time.
const MAX_HASHED_FILE: u64 = 1 << 20;

/// How the names of the variables start that compilers, linkers and the dynamic loader read.
const VARIABLES: [&str; 7] = ["CCC_", "CLANG_", "DYLD_", "LD_", "LLD_", "RUST", "ZIG_"];

/// The shared libraries that hold most of a compiler, and change when it is rebuilt.
const LIBRARIES: [&str; 4] = ["LLVM", "clang", "lld", "rustc_driver"];

/// How an ELF, a Windows, a Mach-O and a universal executable start.
const EXECUTABLES: [&[u8]; 4] = [b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

/// What a build runs in the end.
pub struct RealCommand {
    /// The compiler, its linker, and whatever else it starts.
    pub programs: Vec<PathBuf>,
    /// Their arguments, with no temporary names. A file that one names is part of the identity.
    pub arguments: Vec<String>,
    /// A folder that the compiler reads without being told to.
    pub library: Option<PathBuf>,
}

/// When a [`RealCommand`] is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// What the compiler said when it was chosen will do.
    BeforeBuilds,
    AfterABuild,
}

impl RealCommand {
    /// `None` if one of the programs is a script, which may do anything.
    pub fn identity(&self) -> Option<Hash> {
        let programs = self.programs.iter().map(|it| it.canonicalize().ok().filter(|it| is_binary(it)));
        let programs: Vec<PathBuf> = programs.collect::<Option<_>>()?;

        let is_read = |name: &str| VARIABLES.iter().any(|start| name.starts_with(start));
        let mut variables =
            Vec::from_iter(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_read)));
        variables.sort();
        let mut hasher = Hasher::new();
        hasher.update(format!("{} {variables:?} {:?}", env!("CARGO_PKG_VERSION"), self.arguments).as_bytes());

        let named =
            self.arguments.iter().flat_map(|word| parts(word).chain([word.as_str()])).map(PathBuf::from);
        for path in programs.iter().cloned().chain(named.filter(|path| path.is_file())) {
            match fs::metadata(&path).ok()?.len() {
                ..=MAX_HASHED_FILE => hasher.update(blake3::hash(&fs::read(&path).ok()?).as_bytes()),
                _ => hasher.update(stamp(&path).as_bytes()),
            };
        }
        let shared = programs.iter().flat_map(|program| shared_libraries(program));
        for path in shared.chain(self.library.iter().flat_map(|folder| entries(folder))) {
            hasher.update(stamp(&path).as_bytes());
        }
        Some(hasher.finalize())
    }
}

/// Whether any of `arguments`, or of the options packed into one, starts as one of `options` does.
pub fn has_any(arguments: &[String], options: &[&str]) -> bool {
    let mut parts = arguments.iter().flat_map(|word| parts(word));
    parts.any(|part| options.iter().any(|option| part.starts_with(option)))
}

/// Whether `program`, as a command would find it, is `file` or a link to it.
pub fn is_same_program(program: impl AsRef<Path>, file: &Path) -> bool {
    let real = |path: &Path| which::which(path).ok()?.canonicalize().ok();
    real(file).is_some_and(|file| real(program.as_ref()) == Some(file))
}

/// As of `-Clink-args=-L lib -lfoo`.
fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.split(['=', ',', ' '])
}

pub fn is_binary(program: &Path) -> bool {
    let mut start = [0; 4];
    let read = fs::File::open(program).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && EXECUTABLES.iter().any(|magic| start.starts_with(magic))
}

/// Windows keeps them beside the program.
fn shared_libraries(program: &Path) -> Vec<PathBuf> {
    let folder = if cfg!(windows) { "bin" } else { "lib" };
    let mut files = program.ancestors().nth(2).map(|home| entries(&home.join(folder))).unwrap_or_default();
    files.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.ends_with(".a") && LIBRARIES.iter().any(|it| name.trim_start_matches("lib").starts_with(it))
    });
    files
}

/// In order, and none if the folder cannot be read.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()));
    paths.sort();
    paths
}
