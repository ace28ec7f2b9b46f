//! Commands as users write them.

use std::borrow::Cow;
use std::fmt;
use std::path::{self, Path};
use std::process::Command;

/// A program and its arguments. It prints as text that a shell runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    program: String,
    arguments: Vec<String>,
}

/// Why a text is not a command.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommandLineError {
    /// It names no program.
    #[error("the command is empty")]
    Empty,
    /// It cannot be split into words.
    #[error("the command `{0}` has an unclosed quote or ends in a backslash")]
    Unbalanced(String),
}

impl CommandLine {
    /// Splits `text` as a shell would, but expands nothing.
    pub fn parse(text: &str) -> Result<CommandLine, CommandLineError> {
        CommandLine::from_words(
            shlex::split(text).ok_or_else(|| CommandLineError::Unbalanced(text.to_owned()))?,
        )
    }

    /// A relative path to the program is resolved now, so that it can be run from any folder.
    pub fn from_words(words: impl IntoIterator<Item = String>) -> Result<CommandLine, CommandLineError> {
        let mut words = words.into_iter();
        let program = words.next().filter(|program| !program.is_empty()).ok_or(CommandLineError::Empty)?;
        let program = if program.contains(path::is_separator) { absolute(&program) } else { program };
        Ok(CommandLine { program, arguments: words.collect() })
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// The same program with other arguments.
    pub fn with_arguments(&self, arguments: Vec<String>) -> CommandLine {
        CommandLine { program: self.program.clone(), arguments }
    }

    /// Resolves the arguments that name something here, as in `sh wrapper.sh` or `-I ./include`,
    /// for a command that will run in another folder.
    pub fn with_absolute_paths(&self) -> CommandLine {
        let resolve = |word: &String| {
            let path = Path::new(word);
            let is_path = path.is_file() || (word.contains(path::is_separator) && path.exists());
            if is_path { absolute(word) } else { word.clone() }
        };
        self.with_arguments(self.arguments.iter().map(resolve).collect())
    }

    /// A command to add arguments to and hand to [`run`](super::run).
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote(&self.program))?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {}", quote(argument)))
    }
}

/// `word` as a shell reads it back.
pub fn quote(word: &str) -> Cow<'_, str> {
    // shlex would quote every flag with `=` or `,` in it, which hides the words that need quotes.
    if word.starts_with('-') && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=,+./".contains(c)) {
        return word.into();
    }
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or(word.into())
}

fn absolute(word: &str) -> String {
    let path = path::absolute(word).ok().and_then(|path| path.into_os_string().into_string().ok());
    path.unwrap_or_else(|| word.to_owned())
}
