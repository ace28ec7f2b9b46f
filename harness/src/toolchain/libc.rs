//! The libc headers that a C header is read with.
//!
//! They come from the sysroot that clang is given, or else from an installed Emscripten for that target.
//! Failing those, they are wasi-libc's, whose headers for wasip1 stand in where it has none for the target.
//! The host's are never used.

mod patches;

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use tempfile::TempDir;

use super::clang::DriverPlan;
use super::discover::setting;
use super::{ToolError, Toolchain, emscripten, sdk, time_limit};
use crate::model::{Target, format_err};
use crate::process;

pub const WASI_SYSROOT: &str = "WASI_SYSROOT";

type SearchPath = (Option<PathBuf>, Vec<PathBuf>);

/// By clang's flags, so that a run asks once however many headers it reads.
pub type SearchPaths = Arc<Mutex<HashMap<Vec<String>, SearchPath>>>;

pub struct Libc {
    /// With these, clang finds the headers after all of the user's.
    pub flags: Vec<String>,
    /// With these too, it finds those of the C++ library. Empty if there are none.
    pub cpp_flags: Vec<String>,
    /// The folder of wasip1's headers, where they stand in for the target's.
    pub stand_in: Option<PathBuf>,
    patches: Option<TempDir>,
}

impl Toolchain {
    /// For a clang that is also given `flags`.
    pub fn libc(&self, flags: &[String]) -> Result<Libc, ToolError> {
        let (sysroot, folders) = self.search_path(flags)?;
        let is_asked_for = flags.iter().chain(self.command.arguments()).any(|it| it.starts_with("--sysroot"));
        // Beside a folder for WASI, a plain `include` is the host's, as in Debian's `--sysroot=/usr`.
        let wasi = sysroot.as_deref().and_then(|sysroot| wasi_headers_in(sysroot, self.target()));
        let is_for_target = |folder: &PathBuf| folder.parent().is_some_and(|it| it.ends_with("include"));
        let mut own = folders;
        own.retain(|folder| wasi.is_none() || is_for_target(folder));
        if !own.is_empty() && (is_asked_for || wasi.is_none() || setting(WASI_SYSROOT).is_none()) {
            return Ok(Libc::in_folders(&own));
        }
        let folder = match sysroot {
            Some(sysroot) if is_asked_for => {
                let (sysroot, target) = (sysroot.display(), self.target());
                wasi.ok_or_else(|| format_err!("the sysroot {sysroot} has no headers for {target}"))?
            }
            _ if let Some(sysroot) =
                (self.target() == Target::EMSCRIPTEN).then(emscripten::sysroot).flatten() =>
            {
                let mut libc = Libc::in_folders(&[sysroot.join("include")]);
                libc.flags.insert(0, "-DEMSCRIPTEN".to_owned());
                return Ok(libc);
            }
            _ => wasi_headers(Some(self))?,
        };
        if self.target() == Target::WASIP1
            || folder_names(self.target()).iter().any(|it| folder.ends_with(it))
        {
            Ok(Libc::in_folders(&[folder]))
        } else {
            Libc::standing_in(folder, self.target())
        }
    }

    /// The sysroot in force, even from a wrapper or a configuration file, and those of its folders in which
    /// clang would find headers.
    pub(super) fn search_path(&self, flags: &[String]) -> Result<SearchPath, ToolError> {
        let mut known = self.setup.search_paths.lock().unwrap_or_else(PoisonError::into_inner);
        match known.entry([self.command.arguments(), flags].concat()) {
            Entry::Occupied(entry) => Ok(entry.get().clone()),
            Entry::Vacant(entry) => Ok(entry.insert(self.ask_search_path(flags)?).clone()),
        }
    }

    fn ask_search_path(&self, flags: &[String]) -> Result<SearchPath, ToolError> {
        let (launcher, own_flags) = self.compiler.split(&self.command);
        let mut command = self.command.with_arguments(launcher.to_vec()).command();
        command.arg(format!("--target={}", self.setup.triple)).args(own_flags).args(flags);
        // A bad flag is reported when the header is read.
        let plan = process::run(command.args(["-###", "-E", "-x", "c", "-"]), time_limit()?)
            .map_err(|error| ToolError::Run { error, remedy: self.compiler.remedy })?;
        let plan = DriverPlan::read(&self.command, plan.stderr);
        let values = |option| plan.values(option).map(PathBuf::from);
        let Some(sysroot) = values("-isysroot").next_back() else { return Ok((None, Vec::new())) };
        let folders = values("-internal-isystem").filter(|it| it.starts_with(&sysroot) && has_headers(it));
        // The sysroot may also hold clang's own headers, which it finds anyway.
        let own = values("-resource-dir").next().unwrap_or_default().join("include");
        let folders = folders.filter(|folder| *folder != own).collect();
        Ok((Some(sysroot), folders))
    }
}

impl Libc {
    /// What clang needs after the user's `flags` to find the headers for C or for C++.
    pub fn flags_beside(&self, flags: &[String], is_cpp: bool) -> Vec<String> {
        let wants_cpp = is_cpp && !flags.iter().any(|flag| flag == "-nostdinc++");
        [if wants_cpp { &self.cpp_flags[..] } else { &[] }, &self.flags].concat()
    }

    /// The installed folders that it is made of.
    pub fn folders(&self) -> Vec<&String> {
        let ispatches = |flag: &&String| self.patches.as_ref().is_some_and(|it| it.path() == Path::new(flag));
        self.cpp_flags.iter().chain(&self.flags).filter(|flag| !ispatches(flag)).collect()
    }

    /// The same with its patches in `folder`, for a build that remembers their paths. Those that are there stay.
    pub fn kept_in(self, folder: &Path) -> io::Result<Libc> {
        let Some((temporary, headers)) = self.patches.as_ref().zip(self.stand_in.as_ref()) else {
            return Ok(self);
        };
        if !folder.exists() {
            let draft = tempfile::tempdir_in(folder.with_file_name(""))?;
            patches::copy(temporary.path(), draft.path())?;
            fs::rename(draft.path(), folder)?;
        }
        Ok(Libc {
            stand_in: self.stand_in.clone(),
            ..Libc::in_folders(&[folder.to_owned(), headers.clone()])
        })
    }

    fn in_folders(folders: &[PathBuf]) -> Libc {
        // emcc puts its `compat` ahead of clang's own headers.
        let compat = folders.iter().map(|folder| folder.join("compat")).filter(|folder| folder.is_dir());
        let early = compat.map(|folder| ["-isystem".to_owned(), folder.display().to_string()]);
        let late = folders.iter().map(|folder| ["-idirafter".to_owned(), folder.display().to_string()]);
        let cpp = folders.iter().flat_map(|folder| cpp_folders(folder)).filter(|folder| folder.is_dir());
        let cpp_flags =
            cpp.flat_map(|folder| ["-isystem".to_owned(), folder.display().to_string()]).collect();
        Libc { flags: early.chain(late).flatten().collect(), cpp_flags, stand_in: None, patches: None }
    }

    fn standing_in(folder: PathBuf, target: Target) -> Result<Libc, ToolError> {
        let patches = patches::write(&folder, target)
            .map_err(|error| ToolError::Io { path: std::env::temp_dir(), error })?;
        let libc = Libc::in_folders(&[patches.path().to_owned(), folder.clone()]);
        Ok(Libc { stand_in: Some(folder), patches: Some(patches), ..libc })
    }
}

/// Where Debian, Emscripten and the releases of wasi-sdk keep libc++, given where they keep libc.
fn cpp_folders(libc: &Path) -> impl Iterator<Item = PathBuf> {
    let shared = libc.parent().filter(|it| it.ends_with("include") && *it != Path::new("/usr/include"));
    [libc.to_owned(), libc.join("noeh")]
        .into_iter()
        .chain(shared.map(Path::to_owned))
        .map(|it| it.join("c++/v1"))
}

fn has_headers(folder: &Path) -> bool {
    let mut entries = walkdir::WalkDir::new(folder).max_depth(1).into_iter().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|extension| extension == "h"))
}

/// The folder with wasi-libc's headers: in `WASI_SYSROOT`, or else in `clang`'s sysroot or the wasi-sdk that
/// it is part of, or else the system's.
pub fn wasi_headers(clang: Option<&Toolchain>) -> Result<PathBuf, ToolError> {
    let missing = ToolError::Missing {
        tool: "wasi-libc headers",
        unfit: Vec::new(),
        remedy: "install wasi-sdk and set WASI_SDK_PATH, or run `apt install wasi-libc`",
    };
    let target = clang.map_or(Target::WASIP1, Toolchain::target);
    if let Some(sysroot) = setting(WASI_SYSROOT) {
        return wasi_headers_in(&sysroot, target)
            .ok_or(ToolError::Setting { variable: WASI_SYSROOT, error: Box::new(missing) });
    }
    let in_force = clang.map(|clang| clang.search_path(&[])).transpose()?.and_then(|(sysroot, _)| sysroot);
    let of_sdk = clang.and_then(Toolchain::own_sdk).map(|sdk| sdk.join(sdk::SYSROOT));
    let sysroots = [in_force, of_sdk, Some("/usr".into())];
    sysroots.iter().flatten().find_map(|sysroot| wasi_headers_in(sysroot, target)).ok_or(missing)
}

/// The target's own, or else wasip1's.
fn wasi_headers_in(sysroot: &Path, target: Target) -> Option<PathBuf> {
    let names = [target, Target::WASIP1].into_iter().flat_map(folder_names);
    let mut named = names.map(|name| sysroot.join("include").join(name));
    // Early releases of wasi-sdk name no target.
    let plain = || Some(sysroot.join("include")).filter(|folder| folder.join("wasi/libc.h").is_file());
    named.find(|folder| has_headers(folder)).or_else(plain)
}

/// What wasi-libc calls its folder for a target, now and formerly. Debian still uses a former name.
fn folder_names(target: Target) -> &'static [&'static str] {
    match target {
        Target::WASIP1 => &["wasm32-wasip1", "wasm32-wasi"],
        Target::WASIP1_THREADS => &["wasm32-wasip1-threads", "wasm32-wasi-threads"],
        Target::WASIP2 => &["wasm32-wasip2"],
        _ => &[],
    }
}
