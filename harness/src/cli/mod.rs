//! The command line: one file per subcommand, and no logic.

mod check;
mod diff;
mod doctor;
mod encode;
mod engines;
mod explain;
mod help;
mod instrument;
mod judging;
mod output;
mod resources;
mod roots;
mod rules;
mod search;
mod trap;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::model::{Target, format_err};
use crate::render::Format;
use output::Output;

/// Finds the WebAssembly calls that break because bindings or compilers disagree
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The format of the report; a command that reports no findings has only `human` and `json`
    #[arg(long, global = true, value_enum, default_value_t, display_order = 100)]
    format: Format,
}

#[derive(Subcommand)]
enum Command {
    /// Compile both sides of each call, and run them against each other
    Check(check::Args),
    /// Compare the encoders of .NET's signature strings with each other and with clang
    Encode(encode::Args),
    /// Show how one type is laid out, passed and encoded
    Explain(explain::Args),
    /// Compare the signatures of calls and definitions in built modules, objects and archives
    Diff(diff::Args),
    /// Explain the stack trace of a bad indirect call: where it is, what it expects, and the likely callees
    Trap(trap::Args),
    /// Write a copy of a module whose own stack trace explains a bad indirect call
    Instrument(instrument::Args),
    /// Generate function signatures, check them, and shrink what fails
    Search(search::Args),
    /// Generate multi-value calls, run them on each engine, and shrink what fails
    Engines(engines::Args),
    /// Run a module with a collection at every allocation, and catch its first use of a freed object
    Roots(roots::Args),
    /// List the rules that findings are reported under, or explain one
    Rules(rules::Args),
    /// Show which tools were found, and how to get the others
    Doctor,
}

/// The options of every command that runs pairs.
#[derive(clap::Args)]
struct Compilers {
    /// A compiler with its flags; repeat for each, with the reference first [default: the clang and rustc found]
    #[arg(long = "toolchain", value_name = "CMD")]
    toolchains: Vec<String>,
    /// Optimisation levels, from 0 to 3
    #[arg(long, value_name = "LEVELS", value_delimiter = ',', default_value = "0,2")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    opt: Vec<u8>,
}

#[derive(clap::Args)]
struct Targeting {
    /// What every compiler builds for [default: the one that a compiler's flags or a Cargo.toml set, else
    /// wasm32-wasip1 if every rustc has its library, else wasm32-unknown-unknown]
    #[arg(long = "target", value_name = "TRIPLE")]
    #[arg(value_parser = PossibleValuesParser::new(Target::ALL.map(|it| it.triple)).try_map(|it| it.parse::<Target>()))]
    triple: Option<Target>,
}

#[derive(clap::Args)]
struct Caching {
    /// Neither read nor write the build cache
    #[arg(long)]
    no_cache: bool,
}

/// Runs the `wasm-abi` command. It is public only so that the binary can call it.
pub fn main() -> ExitCode {
    let arguments = help::with_examples(Cli::command()).try_get_matches();
    let cli = match arguments.and_then(|arguments| Cli::from_arg_matches(&arguments)) {
        Ok(cli) => cli,
        Err(usage) => return output::usage(&usage),
    };
    let output = Output { format: cli.format };
    let starts_programs = match &cli.command {
        Command::Engines(args) if let Some(ended) = engines::replay(args) => return ended,
        Command::Diff(_)
        | Command::Instrument(_)
        | Command::Roots(_)
        | Command::Rules(_)
        | Command::Trap(_) => false,
        _ => true,
    };
    let _scratch = match resources::prepare(starts_programs) {
        Ok(scratch) => scratch,
        Err(error) => return output.fail(&error),
    };
    let ended = match cli.command {
        Command::Explain(_)
        | Command::Instrument(_)
        | Command::Rules(_)
        | Command::Trap(_)
        | Command::Doctor
            if !matches!(cli.format, Format::Human | Format::Json) =>
        {
            let error =
                format_err!("this command reports no findings, so `--format` must be `human` or `json`");
            return Output { format: Format::Human }.fail(&error);
        }
        Command::Check(args) => check::run(&args, &output),
        Command::Encode(args) => encode::run(&args, &output),
        Command::Explain(args) => explain::run(&args, &output),
        Command::Diff(args) => diff::run(&args, &output),
        Command::Trap(args) => trap::run(&args, &output),
        Command::Instrument(args) => instrument::run(&args, &output),
        Command::Search(args) => search::run(&args, &output),
        Command::Engines(args) => engines::run(&args, &output),
        Command::Roots(args) => roots::run(&args, &output),
        Command::Rules(args) => rules::run(&args, &output),
        Command::Doctor => doctor::run(&output),
    };
    ended.unwrap_or_else(|error| output.fail(&error))
}
