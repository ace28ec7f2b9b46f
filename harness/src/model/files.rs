//! The kinds of file that users name, told by their extensions, and the folders that hold them.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Result, bail, format_err};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Rust,
    CHeader,
    CppHeader,
    CSource,
    CppSource,
    Assembler,
    /// An object file, or a library of them.
    Object,
    Module,
    Assembly,
    Webcil,
    NuGetPackage,
    DotnetProject,
    DotnetSource,
    DotnetSymbols,
    Toml,
    /// It may hold a stack trace.
    Document,
    /// No command reads it.
    Other,
}

/// A kind, its extensions, what to call it, and what to do if it is given for a file of another kind.
type Row = (FileKind, &'static str, &'static str, &'static str);

const FOR_CHECK: &str = "only `check` reads it, among its paths";
const FOR_DIFF: &str = "`wasm-abi diff` reads it";
const FOR_DOTNET: &str = "`check` compares it with a header, and `diff` with a built library";
const BUILD: &str = "build it for wasm, and pass the module or the object file to `diff`";
const BUILD_DOTNET: &str = "run `dotnet build`, and pass its DLL or its output folder";
const NOT_READ: &str = "`wasm-abi --help` shows what each command reads";

#[rustfmt::skip]
const TABLE: &[Row] = &[
    (FileKind::Rust, "rs", "Rust source code", "`check` reads it as a case file or as bindings, and `diff` once it is built"),
    (FileKind::CHeader, "h", "a C header", FOR_CHECK),
    (FileKind::CppHeader, "hpp hh hxx h++", "a C++ header", FOR_CHECK),
    (FileKind::CSource, "c", "C source code", "pass its header to `check`, or its object file or module to `diff`"),
    (FileKind::CppSource, "cpp cc cxx c++", "C++ source code", "`check` reads it as a header, and `diff` once it is built"),
    (FileKind::Assembler, "s", "assembly source code", BUILD),
    (FileKind::Object, "o obj", "an object file", FOR_DIFF),
    (FileKind::Object, "a rlib so", "a library", FOR_DIFF),
    (FileKind::Module, "wasm", "a WebAssembly module", "`diff`, `trap`, `instrument` and `roots` read it"),
    (FileKind::Assembly, "dll exe", "a .NET assembly", FOR_DOTNET),
    (FileKind::Webcil, "webcil", "a Webcil file", "pass the DLL from the project's bin folder"),
    (FileKind::NuGetPackage, "nupkg", "a NuGet package", FOR_DOTNET),
    (FileKind::DotnetProject, "csproj fsproj vbproj sln slnx", "a project of .NET", BUILD_DOTNET),
    (FileKind::DotnetSource, "cs fs vb", "source code for .NET", BUILD_DOTNET),
    (FileKind::DotnetSymbols, "pdb snupkg", "a file of debug symbols", "pass the DLL or the .nupkg that was built with it"),
    (FileKind::Toml, "toml", "a TOML file", "`check` reads a Cargo.toml, and `--known` a file of known divergences"),
    (FileKind::Other, "js mjs cjs jsx", "JavaScript", "pass the .wasm file that it loads to `diff`, `trap` or `instrument`"),
    (FileKind::Document, "html htm", "a web page", "pass the .wasm file that it loads to `diff`, `trap` or `instrument`"),
    (FileKind::Other, "ts mts cts tsx", "TypeScript or AssemblyScript", "pass the .wasm file that it loads or builds to `diff`"),
    (FileKind::Other, "wit", "a WIT interface", "the component model is not checked; pass the generated header and bindings to `check`"),
    (FileKind::Other, "wat wast", "WebAssembly text", "assemble it with `wasm-tools parse`, and pass the binary"),
    (FileKind::Other, "ll bc", "LLVM IR", BUILD),
    (FileKind::Other, "zig", "Zig source code", BUILD),
    (FileKind::Other, "go", "Go source code", BUILD),
    (FileKind::Other, "swift", "Swift source code", BUILD),
    (FileKind::Other, "kt", "Kotlin source code", BUILD),
    (FileKind::Other, "f f90", "Fortran source code", BUILD),
    (FileKind::Other, "m mm", "Objective-C source code", BUILD),
    (FileKind::Other, "py pyi pyx", "Python source code", NOT_READ),
    (FileKind::Other, "java", "Java source code", NOT_READ),
    (FileKind::Other, "idl webidl", "an IDL file", NOT_READ),
    (FileKind::Document, "json", "a JSON file", NOT_READ),
    (FileKind::Document, "yml yaml", "a YAML file", NOT_READ),
    (FileKind::Document, "md", "a Markdown file", NOT_READ),
    (FileKind::Other, "map", "a source map", "pass its module to `trap`, which finds the map"),
    (FileKind::Other, "gz br zip tgz whl crate", "a compressed file", "unpack it first"),
];

/// In any case.
fn row_of(path: &Path) -> Option<&'static Row> {
    let extension = path.extension()?;
    TABLE.iter().find(|(_, all, ..)| all.split(' ').any(|it| extension.eq_ignore_ascii_case(it)))
}

impl FileKind {
    pub const HEADERS: [FileKind; 2] = [FileKind::CHeader, FileKind::CppHeader];

    pub fn of(path: &Path) -> Option<FileKind> {
        row_of(path).map(|(kind, ..)| *kind)
    }

    pub fn is_among(kinds: &[FileKind], path: &Path) -> bool {
        FileKind::of(path).is_some_and(|kind| kinds.contains(&kind))
    }

    /// Fails if the extension is that of another kind. One that the table lacks may be of any kind.
    pub fn require(kinds: &[FileKind], wanted: impl fmt::Display, path: &Path) -> Result<()> {
        match row_of(path).filter(|(kind, ..)| !kinds.contains(kind)) {
            Some((_, _, name, remedy)) => {
                let file = path.display().to_string();
                Err(format_err!("{}: it is {name}, not {wanted}", file.replace(char::is_control, "?"))
                    .with_remedy(remedy))
            }
            None => Ok(()),
        }
    }
}

/// Each file once, in order. A folder stands for the files under it that are of one of the kinds.
pub fn files_in(paths: &[PathBuf], kinds: &[FileKind]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        walk(path, kinds, &mut files)?;
        if files.len() == before {
            let rows = TABLE.iter().filter(|(kind, ..)| kinds.contains(kind));
            let extensions = Vec::from_iter(rows.flat_map(|(_, all, ..)| all.split(' ')));
            bail!("the folder {} holds no file that ends in .{}", path.display(), extensions.join(" or ."));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

/// Leaves out hidden entries, and links to folders, which may form a cycle.
fn walk(folder: &Path, kinds: &[FileKind], files: &mut Vec<PathBuf>) -> Result<()> {
    let is_visible =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| format_err!("cannot read a folder: {error}"))?;
        let is_file = entry.depth() > 0 && !entry.file_type().is_dir();
        if is_file && FileKind::is_among(kinds, entry.path()) {
            files.push(entry.into_path());
        }
    }
    Ok(())
}
