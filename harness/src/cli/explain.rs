//! `wasm-abi explain`

use std::path::PathBuf;
use std::process::ExitCode;

use super::{Error, Output};
use crate::explain::explain;
use crate::report::{Format, write_answer, write_explanation};
use crate::shape::{Source, Target, built_in_sources, read_type};
use crate::toolchain;

#[derive(clap::Args)]
pub struct Args {
    /// A type such as `Simd<i32, 8>` or `Guid`, or a declaration such as `struct P(u8, f64);`
    #[arg(value_name = "TYPE")]
    ty: String,
    /// Look names up in this case file before the built-in cases
    #[arg(long = "in", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A compiler with its flags [default: the clang and rustc found]
    #[arg(long = "toolchain", value_name = "CMD")]
    toolchains: Vec<String>,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode, Error> {
    let mut scope = args.files.iter().map(|file| Source::load(file)).collect::<Result<Vec<_>, _>>()?;
    scope.extend(built_in_sources());
    let subject = read_type(&args.ty, &scope, Target::WASM32)?;
    let explanation = explain(&subject, &toolchain::select(&args.toolchains)?, Target::WASM32)?;
    output.print(|out| match output.format {
        Format::Json => write_answer(&explanation, out),
        _ => write_explanation(&explanation, out),
    })?;
    Ok(ExitCode::SUCCESS)
}
