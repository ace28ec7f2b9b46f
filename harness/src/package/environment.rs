//! The variables that a build sees. They may hold tokens, so only digests of them are saved.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;

/// How the names start of the variables that differ between two shells or two CI jobs, and seldom matter to a build.
const VOLATILE: &str = "_ OLDPWD PWD SHLVL TERM COLUMNS LINES SSH_ TMUX WINDOWID DISPLAY XDG_SESSION DBUS_ \
                        GITHUB_ RUNNER_ ACTIONS_ INVOCATION_ID JOURNAL_STREAM SYSTEMD_ CI_ HOSTNAME NEXTEST_ \
                        CARGO_MAKEFLAGS MAKEFLAGS WASM_ABI_";

pub struct Environment {
    variables: BTreeMap<String, OsString>,
    /// Cargo's `[env]`.
    configured: String,
}

impl Environment {
    pub fn of(configured: String, added: &[(&str, &str)]) -> Environment {
        let own = env::vars_os().map(|(name, value)| (name.to_string_lossy().into_owned(), value));
        let added = added.iter().map(|&(name, value)| (name.to_owned(), value.into()));
        Environment { variables: own.chain(added).collect(), configured }
    }

    /// Of those that are `named`. With `all`, also of the others that are not volatile.
    pub fn digest(&self, named: &BTreeSet<String>, all: bool) -> String {
        let is_volatile = |name: &str| VOLATILE.split_whitespace().any(|start| name.starts_with(start));
        let read =
            self.variables.iter().filter(|(name, _)| named.contains(*name) || (all && !is_volatile(name)));
        blake3::hash(format!("{:?}", (Vec::from_iter(read), &self.configured)).as_bytes()).to_string()
    }
}
