//! `wasm-abi encode`

use std::path::PathBuf;
use std::process::ExitCode;

use super::Output;
use super::judging::Judging;
use crate::assembly::Assembly;
use crate::encoding::{Dialect, ENCODERS};
use crate::model::{Result, Target, bail};
use crate::suites::encode::{self, ExternalEncoder, Input, Options};
use crate::toolset::{Need, Settings, Toolset};

#[derive(clap::Args)]
pub struct Args {
    /// Case files, folders of them, or .NET assemblies [default: the built-in cases]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The version of the signature string format
    #[arg(long, value_enum, default_value_t)]
    dialect: Dialect,
    /// Reject types that take several wasm parameters, and structs that only wrap one, as interop signatures do (WASM0068)
    #[arg(long)]
    interop: bool,
    /// Another encoder: a program that reads requests and writes replies as JSON lines
    #[arg(long = "encoder", value_name = "CMD")]
    encoders: Vec<String>,
    /// Write the cases to this file as C#, for an encoder that reads assemblies; needs no compiler
    #[arg(long, value_name = "FILE", conflicts_with_all = ["interop", "encoders", "toolchain"])]
    emit_csharp: Option<PathBuf>,
    /// The reference compiler, with its flags [default: the clang found]
    #[arg(long, value_name = "CMD")]
    toolchain: Option<String>,
    #[command(flatten)]
    caching: super::Caching,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    output.report(&args.judging, || {
        if let Some(file) = &args.emit_csharp {
            if let Some(path) = args.paths.iter().find(|path| Assembly::is_named_by(path) && !path.is_dir()) {
                bail!("{} is an assembly already; `--emit-csharp` takes case files", path.display());
            }
            return encode::emit_csharp(&Input::read(&args.paths, Target::WASM32)?.cases, args.dialect, file);
        }
        let toolset = &Toolset::new(&Settings {
            commands: args.toolchain.as_slice(),
            need: Need::Reference,
            uses_cache: !args.caching.no_cache,
            ..Settings::default()
        })?;
        let input = Input::read(&args.paths, toolset.target())?;
        let options = Options { dialect: args.dialect, interop: args.interop, toolset, encoders: &ENCODERS };
        Ok(encode::run_with(&input, &options, &ExternalEncoder::commands(&args.encoders))?)
    })
}
