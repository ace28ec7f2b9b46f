//! Runs `cargo check` as far as the package's own crate.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::error::{cargo_failed, complaint};
use super::manifest::default_cargo;
use super::mirror::{self, LOCK_FILE};
use super::{CFile, Package, RustcRun, SEPARATOR, published};
use crate::cache_store::{Lease, Section, Store};
use crate::model::{Error, Result, bail, format_err};
use crate::process::{self, Output};
use crate::toolchain::{Toolchain, time_limit};

const SHIM: &str = include_str!("shim.rs.in");
const RUSTC_WRAPPER: &str = "rustc-wrapper";
/// The variables of the `cc` crate, each with the name under which the shim serves it.
const C_TOOLS: [(&str, &str); 4] = [("CC", "clang"), ("CXX", "clang++"), ("AR", "ar"), ("RANLIB", "ranlib")];

/// Cargo may download and build many crates.
const TIME_LIMIT_FACTOR: u32 = 60;

/// With these the `libc` crate declares what it does on WASI.
const WASI_LIBC_FLAGS: [&str; 2] = ["--cfg=target_env=\"wasi\"", "-Aexplicit_builtin_cfgs_in_flags"];
/// The shim leaves a file of this name in the build folder when it compiles that crate.
const USES_LIBC: &str = "uses-libc";

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    /// The C side is known, and may be a system's library.
    pub has_headers: bool,
    /// The `libc` crate, which is empty for a target that has no libc, is built as for WASI.
    pub has_wasi_libc: bool,
}

/// What Cargo and the build script would have compiled.
pub struct Build {
    /// An error if Cargo did not get as far as the crate.
    pub rustc_run: Result<RustcRun>,
    pub c_files: Vec<CFile>,
    pub uses_libc: bool,
    /// The crate's dependencies lie in the build folder, so it must stay, and no other run may change it.
    pub lease: Lease,
}

struct Cargo<'a> {
    package: &'a Package,
    rustc: &'a Toolchain,
    clang: &'a Toolchain,
    /// For all that Cargo writes.
    folder: &'a Path,
    /// Where the shim records rustc's command and environment. It is temporary, since the environment may
    /// hold secrets.
    notes: &'a Path,
    mode: Mode,
}

impl Package {
    /// It builds in `cache`, or else in a temporary folder.
    pub fn build(&self, [clang, rustc]: [&Toolchain; 2], cache: Option<&Store>, mode: Mode) -> Result<Build> {
        let scratch = tempfile::tempdir().map_err(|error| Error::unwritable(&env::temp_dir(), error))?;
        let identity = format!("{:?}", (&self.workspace, &rustc.tool, rustc.dependency_flags(), mode, SHIM));
        let lease =
            Lease::exclusive(cache, Section::Crates, &blake3::hash(identity.as_bytes()).to_hex()[..16])?;
        let (folder, notes) = (lease.folder(), scratch.path());
        let cargo = Cargo { package: self, rustc, clang, folder, notes, mode };
        cargo.install_shim()?;

        let output = cargo.check_without_writing_the_lock()?;
        let (package, triple) = (self.spec.clone(), rustc.target().triple);
        let failed = || format_err!("Cargo cannot build `{package}` for {triple}\n{}", complaint(&output));
        let rustc_run = RustcRun::read(notes).ok_or_else(failed);
        let out_dir = rustc_run.as_ref().ok().and_then(|run| run.variable("OUT_DIR"));
        let c_files = out_dir.map(|out| CFile::all_noted(Path::new(out))).unwrap_or_default();
        let uses_libc = folder.join(USES_LIBC).exists();
        Ok(Build { rustc_run, c_files, uses_libc, lease })
    }
}

impl Cargo<'_> {
    fn shim(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}{EXE_SUFFIX}"))
    }

    fn install_shim(&self) -> Result<()> {
        if self.shim(RUSTC_WRAPPER).exists() {
            return Ok(());
        }
        let mut rustc = Command::new(self.rustc.program());
        rustc
            .args(["-", "--edition=2021", "--cap-lints=allow", "-Cstrip=symbols", "-o"])
            .arg(self.shim("shim"));
        let output =
            process::run_with_input(&mut rustc, SHIM.as_bytes(), time_limit()?).map_err(cargo_failed)?;
        if !output.status.success() {
            bail!(
                "rustc cannot build a program for this machine, as build scripts need; install a C linker\n{}",
                complaint(&output)
            );
        }
        // The wrapper comes last, since it marks the others as done.
        let mut names = C_TOOLS.into_iter().map(|(_, name)| name).chain([RUSTC_WRAPPER]);
        let linked = names.try_for_each(|name| match fs::hard_link(self.shim("shim"), self.shim(name)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            linked => linked,
        });
        linked.map_err(|error| Error::unwritable(self.folder, error))
    }

    fn check_without_writing_the_lock(&self) -> Result<Output> {
        let Package { published, selection, workspace, manifest, .. } = self.package;
        let unwritable = |error| Error::unwritable(self.folder, error);
        if let Some(member) = published {
            let dependent = published::write_dependent(member, selection, &self.folder.join("dependent"));
            return self.check(&dependent.map_err(unwritable)?, false);
        }
        let in_place = workspace.join(LOCK_FILE).exists().then(|| self.check(manifest, true)).transpose()?;
        if let Some(output) = in_place.filter(|output| !output.stderr.contains("--locked")) {
            return Ok(output);
        }
        let mirrored = mirror::update(workspace, &self.folder.join("mirror")).map_err(unwritable)?;
        self.check(&mirrored.join(manifest.strip_prefix(workspace).unwrap_or(Path::new("Cargo.toml"))), false)
    }

    fn check(&self, manifest: &Path, is_locked: bool) -> Result<Output> {
        let (rustc, triple, target) =
            (self.rustc.program(), self.rustc.target().triple, self.folder.join("target"));
        // A Cargo that is newer than its rustc may pass flags that rustc does not know.
        let own_cargo =
            Some(rustc.with_file_name(format!("cargo{EXE_SUFFIX}"))).filter(|cargo| cargo.is_file());
        let mut cargo = Command::new(own_cargo.unwrap_or_else(default_cargo));
        // The folder decides which `.cargo/config.toml` applies.
        cargo.current_dir(self.package.manifest.parent().unwrap_or(manifest));
        cargo.args(["check", "--quiet", "--color=never", "--target", triple]).args(self.selection_flags());
        cargo.args(is_locked.then_some("--locked")).arg("--manifest-path").arg(manifest);
        cargo
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .env("CARGO_INCREMENTAL", "0");
        cargo
            .env("RUSTC", rustc)
            .env("RUSTC_WRAPPER", self.shim(RUSTC_WRAPPER))
            .env("RUSTC_WORKSPACE_WRAPPER", "");

        cargo.env("WASM_ABI_PACKAGE", self.package.name()).env("WASM_ABI_NOTES", self.notes);
        cargo.env("WASM_ABI_RUSTC_FLAGS", self.rustc.dependency_flags().join(SEPARATOR));
        let libc_flags = if self.mode.has_wasi_libc { &WASI_LIBC_FLAGS[..] } else { &[] };
        cargo.env("WASM_ABI_LIBC_FLAGS", libc_flags.join(SEPARATOR));
        cargo.env("WASM_ABI_CLANG", self.clang.words().join(SEPARATOR));
        for (variable, name) in C_TOOLS {
            // `cc` prefers the spelling with hyphens, and a shell between would drop it.
            for triple in [triple.to_owned(), triple.replace('-', "_")] {
                cargo.env(format!("{variable}_{triple}"), self.shim(name));
            }
        }
        let libc = self.clang.libc(&[])?;
        let libc_flags = Vec::from_iter(libc.flags.iter().map(|flag| process::quote(flag))).join(" ");
        let defaults = [
            Some(("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback".to_owned())),
            // For a build script that runs bindgen, which on wasm drops every function of hidden visibility.
            Some(("BINDGEN_EXTRA_CLANG_ARGS", format!("-fvisibility=default {libc_flags}"))),
            // Nothing is linked, so the host's library does no harm.
            self.mode.has_headers.then(|| ("PKG_CONFIG_ALLOW_CROSS", "1".to_owned())),
        ];
        cargo.envs(defaults.into_iter().flatten().filter(|(name, _)| env::var_os(name).is_none()));
        process::run(&mut cargo, time_limit()?.saturating_mul(TIME_LIMIT_FACTOR)).map_err(cargo_failed)
    }

    fn selection_flags(&self) -> Vec<String> {
        let Package { spec, selection, dependent, is_binary, .. } = self.package;
        let mut flags =
            vec![format!("--package={spec}"), (if *is_binary { "--bins" } else { "--lib" }).to_owned()];
        if self.package.published.is_some() {
            return flags;
        }
        // Cargo accepts features only for workspace members, so a dependency's feature is requested as
        // `dependency/feature`.
        let dependent = dependent.as_ref().filter(|_| selection.names_features());
        let feature = |name: &str| match dependent {
            Some(member) if !member.features.contains_key(name) && !name.contains('/') => {
                format!("--features={}/{name}", self.package.name())
            }
            _ => format!("--features={name}"),
        };
        flags.extend(selection.feature_names().map(feature));
        flags.extend(
            dependent
                .into_iter()
                .flat_map(|member| [format!("--package={}", member.name), "--keep-going".to_owned()]),
        );
        flags.extend(selection.no_default_features.then(|| "--no-default-features".to_owned()));
        flags.extend(selection.all_features.then(|| "--all-features".to_owned()));
        flags
    }
}
