//! `wasm-abi check`

use std::path::PathBuf;
use std::process::ExitCode;

use super::judging::Judging;
use super::output::Progress;
use super::{Caching, Compilers, Output};
use crate::assembly::Runtime;
use crate::call::Backend;
use crate::model::Result;
use crate::package::Selection;
use crate::pair::Options;
use crate::render::Format;
use crate::suites::check::{CheckRequest, Inputs, save_reproducers};
use crate::toolset::{Settings, Toolset};

#[derive(clap::Args)]
pub struct Args {
    /// A Cargo.toml, C or C++ headers, case files, or folders of them [default: the built-in cases]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    compilers: Compilers,
    #[command(flatten)]
    target: super::Targeting,
    /// The wasmtime back end that runs the calls [default: winch where it can, else cranelift]
    #[arg(long, value_enum)]
    engine: Option<Backend>,
    #[command(flatten)]
    caching: Caching,
    /// Save the generated sources, and the commands that build them, in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Compare the headers with this Rust file, the crate of this Cargo.toml, or this .NET assembly, output folder or .nupkg [default: what bindgen generates]
    #[arg(long, value_name = "FILE")]
    bindings: Option<PathBuf>,
    /// The .NET runtime whose rules apply to an assembly [default: mono]
    #[arg(long, value_enum)]
    runtime: Option<Runtime>,
    /// Check this member of the workspace, or this dependency. It may be repeated
    #[arg(long, short, value_name = "NAME")]
    package: Vec<String>,
    /// Check all that the package links, too [default: only if it lacks C or declarations]
    #[arg(long)]
    deps: bool,
    /// Check every member of the workspace
    #[arg(long)]
    workspace: bool,
    /// Turn on these features of the crate
    #[arg(long, value_name = "LIST")]
    features: Vec<String>,
    /// Turn off the crate's default features
    #[arg(long)]
    no_default_features: bool,
    /// Turn on all of the crate's features
    #[arg(long)]
    all_features: bool,
    /// Build with this profile of Cargo's [default: dev]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The same as --profile release
    #[arg(long, conflicts_with = "profile")]
    release: bool,
    /// Write a reproducer for each finding into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    judging: Judging,
    /// Flags that clang needs to read the headers, such as -I and -D
    #[arg(last = true, value_name = "CLANG_ARGS")]
    clang_args: Vec<String>,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    let selection = Selection {
        packages: args.package.clone(),
        has_dependencies: args.deps,
        is_workspace: args.workspace,
        features: args.features.clone(),
        no_default_features: args.no_default_features,
        all_features: args.all_features,
        profile: args.profile.clone().or(args.release.then(|| "release".to_owned())),
    };
    let inputs = Inputs::of(CheckRequest {
        paths: &args.paths,
        bindings: args.bindings.as_deref(),
        selection: &selection,
        runtime: args.runtime,
        clang_flags: &args.clang_args,
    })?;
    let report = inputs.with_settings(args.judging.policy()).judge(|_| {
        let toolset = Toolset::new(&inputs.complete(Settings {
            commands: &args.compilers.toolchains,
            target: args.target.triple,
            engine: args.engine,
            uses_cache: !args.caching.no_cache,
            keep: args.keep.as_deref(),
            ..Settings::default()
        })?)?;
        let progress = Progress::new("functions");
        let options = Options {
            opts: &args.compilers.opt,
            reproducers: output.format == Format::Html || args.out.is_some(),
            progress: &|done, total| progress.advance(done, total),
        };
        let stage = |unit, done, total| progress.show(unit, done, total);
        let mut outcome = toolset.named_in(inputs.check(&toolset, &options, &stage)?);
        if let Some(out) = &args.out {
            save_reproducers(&mut outcome, out)?;
        }
        Ok(outcome)
    })?;
    output.show(&report)
}
