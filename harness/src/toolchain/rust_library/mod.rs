//! Rust's library for a target that rustc has none for, built once from `rust-src`.
//!
//! Probes need the library's types and generic code, and none of its machine code, so it is built as
//! metadata alone. The real `std` needs crates from a registry. A small one stands in, made of `core`
//! and `alloc`.

use std::fs::{self, File};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::ToolError;
use super::compiler::{Setup, first_line, time_limit};
use super::rustc::RUSTC;
use crate::cache_store::{Lease, Section, stamp};
use crate::process::{self, CommandLine, program_file, quote};

/// Each depends on those before it.
const CRATES: [(&str, CrateSource); 4] = [
    ("core", CrateSource::RustSrc),
    (
        "compiler_builtins",
        CrateSource::Text("#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n"),
    ),
    ("alloc", CrateSource::RustSrc),
    ("std", CrateSource::Text(include_str!("std.rs.in"))),
];

const FLAGS: &str = "--crate-type=rlib --emit=metadata -Zalways-encode-mir -Cpanic=abort -Cdebug-assertions=off \
                     --cap-lints=allow --error-format=short";

/// Where `rust-src` is, within a sysroot.
const RUST_SRC: &str = "lib/rustlib/src/rust/library";

/// `core` is many times the size of any probe.
const TIME_LIMIT_FACTOR: u32 = 10;

/// The file that is written last. It lists the sizes of the others.
const STAMP: &str = "sizes";

enum CrateSource {
    RustSrc,
    Text(&'static str),
}

#[derive(Clone, Debug)]
pub struct RustLibrary {
    /// Without the flags of its own, so that all uses of one rustc share a library.
    rustc: CommandLine,
    environment: Vec<(&'static str, String)>,
    /// `None` where `rustc` sets the target itself.
    triple: Option<String>,
    sources: PathBuf,
    edition: String,
    /// Of its folder in the cache. It tells compilers and targets apart.
    name: String,
    /// Taken by `build_once`, so that no other run removes the library while this one uses it.
    lease: Arc<OnceLock<Lease>>,
}

impl RustLibrary {
    /// Finds the sources, and builds nothing yet.
    pub fn of(command: &CommandLine, sysroot: &Path, setup: &Setup) -> Result<RustLibrary, ToolError> {
        let (triple, sources) = (&setup.triple, sysroot.join(RUST_SRC));
        let edition = edition_of(&sources.join("core/Cargo.toml")).ok_or_else(|| {
            RUSTC.unfit(command, format!("has no library for {triple}, and no rust-src to build one from"))
        })?;
        let (launcher, own_flags) = RUSTC.split(command);
        let is_set_by_wrapper =
            setup.sets_target && !own_flags.iter().any(|flag| flag.starts_with("--target"));
        Ok(RustLibrary {
            rustc: command.with_arguments(launcher.to_vec()),
            environment: setup.environment.clone(),
            triple: (!is_set_by_wrapper).then(|| triple.clone()),
            name: format!("{triple}-{}", identity(sysroot)),
            lease: Arc::default(),
            sources,
            edition,
        })
    }

    fn folder(&self) -> PathBuf {
        let cached = || super::cache_store().map(|store| store.folder(Section::Libraries).join(&self.name));
        self.lease.get().map(|lease| lease.folder().to_owned()).or_else(cached).unwrap_or_default()
    }

    /// The flag with which rustc finds it.
    pub fn search_flag(&self) -> String {
        format!("-L{}", self.folder().display())
    }

    pub fn is_built(&self) -> bool {
        let folder = self.folder();
        fs::read_to_string(folder.join(STAMP)).is_ok_and(|stamp| stamp == sizes(&folder))
    }

    /// Runs that need it at once take turns, and the later ones find it built. A run that is killed leaves
    /// no stamp, so the next one starts again.
    pub fn build_once(&self) -> Result<(), ToolError> {
        let lease = Lease::shared(super::cache_store().as_ref(), Section::Libraries, &self.name)?;
        // A cache that cannot be written may have the library already.
        if matches!(lease, Lease::Temporary(_)) && self.is_built() {
            return Ok(());
        }
        let folder = self.lease.get_or_init(|| lease).folder();
        let unusable = |error| ToolError::Io { path: folder.to_owned(), error };
        let turn = File::create(folder.join("turn")).map_err(unusable)?;
        turn.lock().map_err(unusable)?;
        if self.is_built() {
            return Ok(());
        }
        let drafts = folder.join("drafts");
        let _ = (fs::remove_file(folder.join(STAMP)), fs::remove_dir_all(&drafts));
        // A killed run's rustc may still be writing, so each draft has a name of its own.
        let draft =
            fs::create_dir_all(&drafts).and_then(|()| tempfile::tempdir_in(&drafts)).map_err(unusable)?;
        for (name, source) in &CRATES {
            self.compile(name, source, draft.path())?;
        }
        for file in CRATES.map(|(name, _)| metadata_file(name)) {
            fs::rename(draft.path().join(&file), folder.join(file)).map_err(unusable)?;
        }
        let _ = fs::remove_dir_all(drafts);
        fs::write(folder.join(STAMP), sizes(folder)).map_err(unusable)
    }

    fn compile(&self, name: &str, source: &CrateSource, folder: &Path) -> Result<(), ToolError> {
        let mut command = self.rustc.command();
        command.envs(RUSTC.environment.iter().copied()).envs(self.environment.iter().cloned());
        command.args(self.flags(name)).arg("-L").arg(folder).arg("--out-dir").arg(folder);
        let (file, input) = match source {
            CrateSource::RustSrc => (self.sources.join(name).join("src/lib.rs"), ""),
            CrateSource::Text(text) => ("-".into(), *text),
        };
        let limit = time_limit()?.saturating_mul(TIME_LIMIT_FACTOR);
        let output = process::run_with_input(command.arg(file), input.as_bytes(), limit)
            .map_err(|error| ToolError::Run { error, remedy: RUSTC.remedy })?;
        if output.status.success() {
            return Ok(());
        }
        let error = output.stderr.lines().find(|line| line.contains("error")).unwrap_or(&output.stderr);
        let problem =
            format!("cannot build `{name}` from rust-src ({}): {:?}", output.status, first_line(error));
        Err(RUSTC.unfit(&self.rustc, problem))
    }

    fn flags(&self, name: &str) -> Vec<String> {
        let target = self.triple.iter().map(|triple| format!("--target={triple}"));
        let particular = [format!("--crate-name={name}"), format!("--edition={}", self.edition)];
        target.chain(particular).chain(FLAGS.split(' ').map(String::from)).collect()
    }

    /// Shell commands that build it in the current folder, and exit with 2 if they cannot. `rustc` is shell text.
    pub fn script(&self, rustc: &str) -> String {
        let step = |(name, source): &(&str, CrateSource)| {
            let flags =
                Vec::from_iter(self.flags(name).iter().map(|flag| quote(flag).into_owned())).join(" ");
            let command = format!("{rustc} {flags} -L.");
            match source {
                CrateSource::RustSrc => format!("{command} \"$sources/{name}/src/lib.rs\" || exit 2\n"),
                CrateSource::Text(text) => format!("{command} - <<'END' || exit 2\n{text}END\n"),
            }
        };
        let sources = format!("sources=$({rustc} --print sysroot)/{RUST_SRC}\n");
        iter::once(sources).chain(CRATES.iter().map(step)).collect()
    }
}

fn edition_of(manifest: &Path) -> Option<String> {
    let manifest: toml::Table = fs::read_to_string(manifest).ok()?.parse().ok()?;
    Some(manifest.get("package")?.get("edition")?.as_str()?.to_owned())
}

/// Changes when the compiler is updated or rebuilt in place, and when this recipe changes.
fn identity(sysroot: &Path) -> String {
    let libraries = sysroot.join("lib").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = libraries.filter(|path| path.is_file()).collect();
    files.extend([program_file(&sysroot.join("bin/rustc")), sysroot.join(RUST_SRC).join("core/src/lib.rs")]);
    files.sort();
    let mut hasher = blake3::Hasher::new();
    for file in files {
        hasher.update(stamp(&file).as_bytes());
    }
    hasher.update(FLAGS.as_bytes());
    for (_, source) in CRATES {
        if let CrateSource::Text(text) = source {
            hasher.update(text.as_bytes());
        }
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

fn metadata_file(name: &str) -> String {
    format!("lib{name}.rmeta")
}

fn sizes(folder: &Path) -> String {
    let size = |name| fs::metadata(folder.join(metadata_file(name))).map_or(0, |file| file.len());
    CRATES.iter().map(|(name, _)| format!("{name} {}\n", size(name))).collect()
}
