//! The options of every command that reports findings.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::finding::{Level, Levels, Rule};
use crate::known::Policy;

const LEVEL_FLAGS: [(&str, Level, &str); 3] = [
    ("allow", Level::Allow, "Only count the findings of this rule; `wasm-abi rules` lists the rules"),
    ("warn", Level::Warn, "Make the findings of this rule warnings"),
    ("deny", Level::Deny, "Make the findings of this rule errors"),
];

#[derive(clap::Args)]
pub struct Judging {
    /// Do not fail on the known divergences that this file lists
    #[arg(long, value_name = "FILE")]
    known: Vec<PathBuf>,
    /// Add the findings of this run to this file of known divergences, so that only new ones fail
    #[arg(long, value_name = "FILE")]
    write_known: Option<PathBuf>,
    /// Fail when a known divergence no longer happens (never in a search)
    #[arg(long)]
    strict: bool,
    /// Fail when there is a warning that no known divergence excuses
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    levels: LevelFlags,
}

impl Judging {
    pub fn policy(&self) -> Policy {
        Policy {
            package_levels: Default::default(),
            known: self.known.clone(),
            write_known: self.write_known.clone(),
            levels: self.levels.0.clone(),
            strict: self.strict,
            denies_warnings: self.deny_warnings,
        }
    }
}

/// Derived fields would lose the order among the three flags, of which the last wins.
struct LevelFlags(Levels);

impl clap::Args for LevelFlags {
    fn augment_args(command: Command) -> Command {
        command.args(LEVEL_FLAGS.map(|(name, _, help)| {
            let flag = Arg::new(name).long(name).value_name("RULE").help(help).action(ArgAction::Append);
            flag.value_delimiter(',').value_parser(str::parse::<Rule>)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        LevelFlags::augment_args(command)
    }
}

impl clap::FromArgMatches for LevelFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<LevelFlags, clap::Error> {
        let mut given = Vec::new();
        for (name, level, _) in LEVEL_FLAGS {
            let rules = matches.get_many::<Rule>(name).into_iter().flatten().map(|&rule| (rule, level));
            given.extend(matches.indices_of(name).into_iter().flatten().zip(rules));
        }
        given.sort_by_key(|&(position, _)| position);
        let mut levels = Levels::new();
        levels.extend(given.into_iter().map(|(_, setting)| setting));
        Ok(LevelFlags(levels))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(LevelFlags::from_arg_matches(matches)?.0);
        Ok(())
    }
}
