//! What `clang -###` prints: the commands that it would run, once wrappers, response files and
//! configuration files have all had their say.

use std::path::PathBuf;

pub struct Plan {
    pub text: String,
    /// The compiler proper comes first.
    pub steps: Vec<Vec<String>>,
}

impl Plan {
    pub fn read(text: String) -> Plan {
        let steps = text.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect();
        Plan { text, steps }
    }

    pub fn triple(&self) -> Option<&str> {
        self.text.lines().find_map(|line| line.strip_prefix("Target: "))
    }

    pub fn programs(&self) -> Vec<PathBuf> {
        self.steps.iter().filter_map(|words| words.first()).map(PathBuf::from).collect()
    }

    /// The command of the compiler proper, `clang -cc1`.
    pub fn front_end(&self) -> &[String] {
        self.steps.first().map_or(&[], Vec::as_slice)
    }

    /// What follows each use of one of its options.
    pub fn values<'a>(&'a self, option: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.front_end().windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
    }
}
