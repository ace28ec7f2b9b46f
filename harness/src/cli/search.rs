//! `wasm-abi search`

use std::path::PathBuf;
use std::process::ExitCode;

use super::Output;
use super::judging::Judging;
use super::output::Progress;
use crate::finding::Outcome;
use crate::model::Result;
use crate::suites::encode::ExternalEncoder;
use crate::suites::search::{self, MAX_LEAVES, NewCause, Options, Shapes, Shard};
use crate::toolset::{Settings, Toolset};

#[derive(clap::Args)]
pub struct Args {
    /// The random seed; it gives the same shapes on any machine
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many shapes (function signatures) to generate
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// Try every shape with up to this many scalar fields instead
    #[arg(long, value_name = "LEAVES", conflicts_with = "count")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_LEAVES)))]
    exhaustive: Option<u8>,
    /// Split the run into N parts and do only part I, counted from 1
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Write a case file and a reproducer for each finding into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also search against this encoder: a program that reads requests and writes replies as JSON lines
    #[arg(long = "encoder", value_name = "CMD")]
    encoders: Vec<String>,
    #[command(flatten)]
    compilers: super::Compilers,
    #[command(flatten)]
    target: super::Targeting,
    #[command(flatten)]
    judging: Judging,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    output.report_with(&args.judging, |known| {
        let encoders = &ExternalEncoder::commands(&args.encoders);
        let seeded =
            Shapes::Seeded { seed: args.seed, count: args.count, has_dotnet_types: !encoders.is_empty() };
        let progress = Progress::new("shapes");
        let options = Options {
            shapes: args.exhaustive.map_or(seeded, |leaves| Shapes::Exhaustive { leaves }),
            shard: args.shard,
            toolset: &Toolset::new(&Settings {
                commands: &args.compilers.toolchains,
                target: args.target.triple,
                ..Settings::default()
            })?,
            opts: &args.compilers.opt,
            known,
            encoders,
            out: args.out.as_deref(),
            progress: &|done, total| progress.advance(done, total),
            found: &|NewCause { finding, is_known, folder }| {
                let folder = folder.map(|folder| format!(" (in {})", folder.display())).unwrap_or_default();
                progress.say(&format!(
                    "{}: {}{folder}",
                    if is_known { "known" } else { "found" },
                    finding.message
                ));
            },
        };
        let mut outcome = search::run(&options)?;
        outcome.findings.extend(options.toolset.lone_compiler(|_| true));
        Ok(options.toolset.named_in(Outcome { generated: outcome.shapes, ..outcome }))
    })
}
