//! Commands as users write them.

use std::borrow::Cow;
use std::fmt;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::model::{Result, format_err};

/// A program and its arguments. It prints as text that a shell runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    program: String,
    arguments: Vec<String>,
}

impl CommandLine {
    /// Splits `text` as a shell would, but expands nothing.
    pub fn parse(text: &str) -> Result<CommandLine> {
        let words = split(text, cfg!(windows)).ok_or_else(|| {
            format_err!("the command `{text}` has an unclosed quote or ends in a backslash")
        })?;
        CommandLine::from_words(words)
    }

    /// A relative path to the program is resolved now, so that it can be run from any folder.
    pub fn from_words(words: impl IntoIterator<Item = String>) -> Result<CommandLine> {
        let mut words = words.into_iter();
        let program = words
            .next()
            .filter(|program| !program.is_empty())
            .ok_or_else(|| format_err!("the command is empty"))?;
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

    /// A command to add arguments to and hand to [`run`](super::run).
    pub fn command(&self) -> Command {
        // By itself, Windows would not find `emcc.bat` as `emcc`.
        let found = cfg!(windows).then(|| which::which(&self.program).ok()).flatten();
        let mut command = Command::new(found.unwrap_or_else(|| PathBuf::from(&self.program)));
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

/// Resolves an argument of any program if it names something in `folder`, as `wrapper.sh`, `./lib`, `-L./lib`
/// and `--sysroot=./root` may.
pub fn with_absolute_path(word: &str, folder: &Path) -> String {
    let (option, value) = word.split_at(match word.get(..2) {
        Some("-I" | "-L") => 2,
        _ if word.starts_with('-') => word.find('=').map_or(0, |at| at + 1),
        _ => 0,
    });
    let (path, has_separator) = (folder.join(value), value.contains(path::is_separator));
    let is_folder_option = ["-I", "-L", "--sysroot="].contains(&option) || option.ends_with("dir=");
    let is_folder = !value.is_empty() && (is_folder_option || [".", ".."].contains(&value));
    let is_path = (path.is_file() && (option.is_empty() || value.contains('.')))
        || ((has_separator || is_folder) && path.exists());
    if is_path { format!("{option}{}", absolute(&path.to_string_lossy())) } else { word.to_owned() }
}

/// The file of a program that is named without the `.exe` that it has on Windows.
pub fn program_file(path: &Path) -> PathBuf {
    let with_suffix = path.with_added_extension("exe");
    if !path.is_file() && with_suffix.is_file() { with_suffix } else { path.to_owned() }
}

/// Where paths hold backslashes, a backslash escapes nothing.
pub(super) fn split(text: &str, keeps_backslashes: bool) -> Option<Vec<String>> {
    // No argument can hold this, so it is free to stand for them.
    const STAND_IN: &str = "\0";
    let hidden = if keeps_backslashes { text.replace('\\', STAND_IN) } else { text.to_owned() };
    Some(shlex::split(&hidden)?.iter().map(|word| word.replace(STAND_IN, "\\")).collect())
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
