//! `wasm-abi instrument`

use std::path::PathBuf;
use std::process::ExitCode;

use super::Output;
use crate::model::Result;
use crate::render::{Format, write_answer};
use crate::suites::instrument::{Request, instrument};

#[derive(clap::Args)]
pub struct Args {
    /// A linked module, from any language
    module: PathBuf,
    /// Where to write the copy, which drops in for the module; its source map goes to OUT.map
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Take the functions' names from this file of `emcc --emit-symbol-map` [default: the one beside a stripped module]
    #[arg(long, value_name = "FILE")]
    symbol_map: Option<PathBuf>,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    let done = instrument(&Request {
        module: &args.module,
        output: &args.output,
        symbol_map: args.symbol_map.as_deref(),
    })?;
    output.print(|out| match output.format {
        Format::Json => write_answer(&done, &[], None, out),
        _ => done.write(out),
    })?;
    Ok(ExitCode::SUCCESS)
}
