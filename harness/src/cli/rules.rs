//! `wasm-abi rules`

use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::{Value, json};

use super::Output;
use crate::finding::{Definition, Rule};
use crate::model::Result;
use crate::render::{Format, write_answer};

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain [default: list them all]
    rule: Option<Rule>,
}

pub fn run(args: &Args, output: &Output) -> Result<ExitCode> {
    let mut rules = args.rule.map_or(Rule::ALL.to_vec(), |rule| vec![rule]);
    rules.sort_by_key(|rule| rule.definition().group);
    output.print(|out| match (output.format, args.rule) {
        (Format::Json, _) => {
            write_answer(&json!({ "rules": Vec::from_iter(rules.iter().map(row)) }), &[], None, out)
        }
        (_, Some(rule)) => explain(rule, out),
        (_, None) => list(&rules, out),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn row(rule: &Rule) -> Value {
    let Definition { id, group, kind, summary, fix, .. } = rule.definition();
    json!({
        "id": id, "group": group.heading(), "level": kind.default_level(), "summary": summary, "fix": fix,
        "example": rule.example(),
    })
}

fn list(rules: &[Rule], out: &mut dyn Write) -> io::Result<()> {
    let width = rules.iter().map(|rule| rule.definition().id.len()).max().unwrap_or_default();
    let mut heading = "";
    for Definition { id, group, kind, summary, .. } in rules.iter().map(|rule| rule.definition()) {
        if group.heading() != heading {
            writeln!(out, "{}{}:", if heading.is_empty() { "" } else { "\n" }, group.heading())?;
            heading = group.heading();
        }
        writeln!(out, "  {id:width$}  {}  {summary}", kind.default_level())?;
    }
    writeln!(out, "\n`wasm-abi rules RULE` explains one. `--allow`, `--warn` and `--deny` change its level.")
}

fn explain(rule: Rule, out: &mut dyn Write) -> io::Result<()> {
    let (Definition { kind, summary, fix, .. }, example) = (rule.definition(), rule.example());
    writeln!(out, "{rule} ({} by default)\n\n{summary}.\n\nThe usual fix:\n  {fix}.", kind.default_level())?;
    match ["bad_", "odd_"].iter().find(|prefix| example.files.iter().any(|it| it.text.contains(*prefix))) {
        Some(prefix) => writeln!(out, "\nAn example, in which the name with `{prefix}` breaks the rule:")?,
        None => writeln!(out, "\nAn example:")?,
    }
    for file in &example.files {
        match file.name.rsplit_once('.') {
            Some((stem, "cs")) => writeln!(out, "\n  {}, compiled to {stem}.dll", file.name)?,
            Some((stem, "wat")) => writeln!(out, "\n  {}, assembled to {stem}.wasm", file.name)?,
            _ => writeln!(out, "\n  {}", file.name)?,
        }
        file.text.lines().try_for_each(|line| writeln!(out, "{}", format!("  | {line}").trim_end()))?;
    }
    writeln!(out)?;
    example.commands.iter().try_for_each(|command| writeln!(out, "  $ {command}"))?;
    if example.commands.iter().any(|command| command.contains("clang")) {
        writeln!(out, "\nFor `clang`, write the one that `wasm-abi doctor` shows.")?;
    }
    Ok(())
}
