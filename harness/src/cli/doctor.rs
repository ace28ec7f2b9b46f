//! `wasm-abi doctor`

use std::io::{self, Write};
use std::process::ExitCode;

use super::Output;
use crate::model::{Result, Target};
use crate::render::{Format, write_answer};
use crate::toolchain::{Readiness, Requirement, Status, TargetStatus, survey, targets};

pub fn run(output: &Output) -> Result<ExitCode> {
    let (tools, (default, targets)) = rayon::join(survey, targets);
    output.print(|out| match output.format {
        Format::Json => {
            write_answer(&serde_json::json!({ "tools": tools, "targets": targets }), &[], default, out)
        }
        _ => {
            tools.iter().try_for_each(|tool| write_row(tool, out))?;
            writeln!(out)?;
            targets.iter().try_for_each(|target| write_target(target, default, out))
        }
    })?;
    let lacks_required =
        tools.iter().any(|tool| tool.required && matches!(tool.status, Status::Missing { .. }));
    Ok(if lacks_required { super::output::CANNOT_RUN.into() } else { ExitCode::SUCCESS })
}

fn write_row(Requirement { name, required, status }: &Requirement, out: &mut dyn Write) -> io::Result<()> {
    match status {
        Status::Found { version, path } => {
            let details: Vec<&str> = [version, path].into_iter().flatten().map(String::as_str).collect();
            writeln!(out, "found    {name:25} {}", details.join("  "))
        }
        Status::Missing { help } => {
            let need = if *required { "" } else { "needed for C headers only: " };
            writeln!(out, "missing  {name:25} {need}{help}")
        }
    }
}

fn write_target(target: &Readiness, default: Target, out: &mut dyn Write) -> io::Result<()> {
    let Readiness { triple, status, detail } = target;
    let status = if *status == TargetStatus::Ready { "ready" } else { "missing" };
    let remark = if *triple == default.triple { " (the default target)" } else { "" };
    writeln!(out, "{status:8} {triple:25} {detail}{remark}")
}
