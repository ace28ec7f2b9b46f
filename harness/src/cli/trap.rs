//! `wasm-abi trap`

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::Output;
use crate::model::{Error, FileKind, Result, bail};
use crate::render::{self, Format};
use crate::suites::trap;

const MAX_TRACE: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The very module that trapped
    module: PathBuf,
    /// A file with a stack trace from Chrome, Node, Firefox, Safari or wasmtime, and any text around it [default: standard input]
    trace: Option<PathBuf>,
    /// The function names, as Emscripten's --emit-symbol-map writes them [default: a map beside a stripped module]
    #[arg(long, value_name = "FILE")]
    symbol_map: Option<PathBuf>,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    let trace = args.trace.as_deref().filter(|&path| path != "-");
    let answer = trap::explain(&args.module, args.symbol_map.as_deref(), || read(trace))?;
    output.print(|out| match output.format {
        Format::Json => render::write_answer(&answer, &[], None, out),
        _ => trap::write_answer(&answer, out),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn read(file: Option<&Path>) -> Result<Vec<u8>> {
    let (path, mut bytes) = (file.unwrap_or(Path::new("standard input")), Vec::new());
    // Of the kinds that have a name, only JSON, Markdown and the like may hold a trace.
    FileKind::require(&[FileKind::Document], "a stack trace", path)?;
    let input: Box<dyn Read> = match file {
        Some(file) => Box::new(File::open(file).map_err(|error| Error::unreadable(path, error))?),
        None => Box::new(io::stdin()),
    };
    if file.is_none() && io::stdin().is_terminal() {
        eprintln!("paste the stack trace, then press Ctrl-D");
    }
    input.take(MAX_TRACE + 1).read_to_end(&mut bytes).map_err(|error| Error::unreadable(path, error))?;
    if bytes.len() as u64 > MAX_TRACE {
        bail!(
            "{} is past the limit of {} MiB; pass the part with the trace",
            path.display(),
            MAX_TRACE >> 20
        );
    }
    Ok(bytes)
}
