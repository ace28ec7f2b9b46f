//! `wasm-abi explain`

use std::path::PathBuf;
use std::process::ExitCode;

use super::Output;
use crate::casefile::{built_in_sources, read_type};
use crate::model::{Result, Source, Target};
use crate::render::{Format, write_answer, write_heading};
use crate::suites::explain::{ParsedString, explain, write_explanation, write_parsed_string};
use crate::toolset::{Settings, Toolset};

#[derive(clap::Args)]
pub struct Args {
    /// A type such as `Simd<i32, 8>` or `Guid`, or a declaration such as `struct P(u8, f64);`
    #[arg(value_name = "TYPE", required_unless_present = "signature")]
    ty: Option<String>,
    /// Explain a signature string such as `vll2ip`, or a runtime's key such as `Mvll2ip`, instead; needs no compiler
    #[arg(long, value_name = "STRING", conflicts_with_all = ["ty", "files", "toolchains"])]
    signature: Option<String>,
    /// Look names up in this case file before the built-in cases
    #[arg(long = "in", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A compiler with its flags [default: the clang and rustc found]
    #[arg(long = "toolchain", value_name = "CMD")]
    toolchains: Vec<String>,
    #[command(flatten)]
    target: super::Targeting,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    match &args.signature {
        Some(string) => of_string(string, args.target.triple.unwrap_or(Target::WASM32), output)?,
        None => of_type(args.ty.as_deref().unwrap_or_default(), args, output)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn of_string(string: &str, target: Target, output: &Output) -> Result<()> {
    let parsed = ParsedString::of(string, target)?;
    output.print(|out| match output.format {
        Format::Json => write_answer(&parsed, &[parsed.row()], target, out),
        _ => write_parsed_string(&parsed, out),
    })
}

fn of_type(ty: &str, args: &Args, output: &Output) -> Result<()> {
    let toolset = Toolset::new(&Settings {
        commands: &args.toolchains,
        target: args.target.triple,
        ..Settings::default()
    })?;
    let mut scope = args.files.iter().map(|file| Source::load_rust(file)).collect::<Result<Vec<_>, _>>()?;
    scope.extend(built_in_sources());
    let subject = read_type(ty, &scope, toolset.target())?;
    let explanation = explain(&subject, &toolset)?;
    output.print(|out| match output.format {
        Format::Json => write_answer(&explanation, &[], toolset.target(), out),
        _ => {
            let tools: Vec<_> = toolset.tools().iter().map(ToString::to_string).collect();
            write_heading(&tools, Some(toolset.target()), out)?;
            write_explanation(&explanation, out)
        }
    })
}
