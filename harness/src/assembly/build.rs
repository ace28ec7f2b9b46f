//! What a user names as .NET bindings: a DLL, a build's output folder, or a NuGet package.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Assembly, Delegate, Files, package, read};
use crate::model::{FileKind, Result, bail, files_in, format_err};

const KINDS: [FileKind; 6] = [
    FileKind::Assembly,
    FileKind::Webcil,
    FileKind::NuGetPackage,
    FileKind::DotnetProject,
    FileKind::DotnetSource,
    FileKind::DotnetSymbols,
];
/// Enough to get from a project to `bin/Release/net10.0/browser-wasm`.
const MAX_DEPTH: usize = 5;

#[derive(Debug, Default)]
pub struct Build {
    /// As the user gave it.
    pub path: PathBuf,
    /// Those with P/Invokes or exports. There is at least one.
    pub assemblies: Vec<Assembly>,
    /// Those that any of its assemblies makes.
    pub delegates: Vec<Delegate>,
    /// What the report must say of how it was read.
    pub remarks: Vec<String>,
}

impl Build {
    /// Whether a path is meant as one. [`Build::open`] says what to pass in place of a project or the like.
    /// A folder of the `sources` that the command reads may hold a DLL too, and is no build.
    pub fn is_named_by(path: &Path, sources: &[FileKind]) -> bool {
        match path.is_dir() {
            true => !output_folders(path).is_empty() && files_in(&[path.to_owned()], sources).is_err(),
            false => FileKind::is_among(&KINDS, path),
        }
    }

    pub fn open(path: &Path) -> Result<Build> {
        let (name, mut build) = (path.display(), Build { path: path.to_owned(), ..Build::default() });
        let kind = FileKind::of(path);
        if path.is_dir() {
            build.add_folder(&Files::Disk, &dlls_in(path)?)?;
        } else if kind == Some(FileKind::DotnetProject) {
            let bin = path.with_file_name("bin").join("Debug");
            bail!(
                "{name} is a project; run `dotnet build`, and pass its DLL or its output folder, such as {}",
                bin.display()
            );
        } else if kind == Some(FileKind::DotnetSource) {
            bail!("{name} is source code; run `dotnet build`, and pass its DLL or its output folder");
        } else if kind == Some(FileKind::DotnetSymbols) {
            bail!("{name} has only debug symbols; pass the DLL or the .nupkg that was built with it");
        } else if kind == Some(FileKind::NuGetPackage) {
            let unpacked = package::unpack(path)
                .map_err(|cause| format_err!("cannot read {name} as a NuGet package: {cause}"))?;
            let mut dlls = Vec::from_iter(unpacked.keys().filter(|it| Assembly::is_named_by(it)).cloned());
            dlls.sort();
            build.add_folder(&Files::Unpacked(unpacked.into()), &dlls)?;
        } else {
            build.add(Assembly::open(path)?);
        }
        if build.assemblies.is_empty() {
            bail!(
                "{name} has no `DllImport` or `LibraryImport` method, and no `UnmanagedCallersOnly` method with an \
                 `EntryPoint`; pass the assembly that declares them"
            );
        }
        Ok(build)
    }

    /// A damaged assembly is an error, since it may be the one that has the P/Invokes.
    fn add_folder(&mut self, files: &Files, dlls: &[PathBuf]) -> Result<()> {
        for dll in dlls {
            match Assembly::open_in(files, dll) {
                Ok(assembly) => self.add(assembly),
                Err(_) if files.read(dll).is_ok_and(|bytes| read::is_native(&bytes)) => {}
                Err(error) => return Err(error),
            }
        }
        let folder = dlls.first().and_then(|dll| dll.parent()).filter(|folder| *folder != self.path);
        self.remarks.extend(folder.map(|folder| format!("the assemblies are those in {}", folder.display())));
        Ok(())
    }

    fn add(&mut self, mut assembly: Assembly) {
        self.delegates.append(&mut assembly.delegates);
        if assembly.linked().next().is_some() {
            self.assemblies.push(assembly);
        }
    }
}

/// The DLLs of a folder, or else those of the one output folder beneath it.
fn dlls_in(folder: &Path) -> Result<Vec<PathBuf>> {
    match &mut output_folders(folder)[..] {
        [] => bail!(
            "the folder {} holds no DLL; run `dotnet build`, and pass its output folder",
            folder.display()
        ),
        [(_, dlls)] => Ok(std::mem::take(dlls)),
        several => {
            let names =
                String::from_iter(several.iter().map(|(folder, _)| format!("\n{}", folder.display())));
            bail!("the folder {} holds several builds; pass one of these:{names}", folder.display())
        }
    }
}

/// The topmost folders that hold DLLs, each with those. `obj` has only intermediate files.
fn output_folders(root: &Path) -> Vec<(PathBuf, Vec<PathBuf>)> {
    let entries =
        WalkDir::new(root).max_depth(MAX_DEPTH).sort_by_file_name().into_iter().filter_entry(|it| {
            it.depth() == 0
                || !(it.file_name() == "obj" || it.file_name().as_encoded_bytes().starts_with(b"."))
        });
    let mut dlls = Vec::from_iter(
        entries.flatten().map(|it| it.into_path()).filter(|it| Assembly::is_named_by(it) && !it.is_dir()),
    );
    dlls.sort_by_key(|dll| dll.components().count());
    let mut folders = Vec::<(PathBuf, Vec<PathBuf>)>::new();
    for dll in dlls {
        let parent = dll.parent().unwrap_or(root).to_owned();
        match folders.iter_mut().find(|(folder, _)| parent.starts_with(folder)) {
            Some((folder, dlls)) if *folder == parent => dlls.push(dll),
            Some(_) => {}
            None => folders.push((parent, vec![dll])),
        }
    }
    folders
}
