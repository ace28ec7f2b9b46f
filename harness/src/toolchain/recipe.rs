//! A build as a shell command that someone else can run, with a compiler of their own.

use super::compiler::{MODULE_FILE, Request};
use super::{Job, Toolchain};
use crate::process::quote;

/// The names that a command uses.
pub struct Recipe<'a> {
    /// The variable that replaces the compiler. With `_FLAGS` appended, it replaces the compiler's own flags.
    pub variable: &'a str,
    pub source: &'a str,
    pub output: &'a str,
}

/// Columns of flags on one line.
const WIDTH: usize = 90;

impl Toolchain {
    pub fn recipe(&self, job: &Job, Recipe { variable, source, output }: &Recipe) -> String {
        let (launcher, own_flags) = self.compiler.split(&self.command);
        let request = Request { job, version: &self.version, setup: &self.setup, own_flags };
        let flags = (self.compiler.flags)(&request);
        let library = self.setup.library.as_ref();
        let shell_word = |flag: &String| match flag.strip_suffix(MODULE_FILE) {
            Some(option) => quote(&format!("{option}{output}")).into_owned(),
            None if flag == self.source_file() => (*source).to_owned(),
            None if library.is_some_and(|it| *flag == it.search_flag()) => "-L.".to_owned(),
            None => quote(flag).into_owned(),
        };
        let mut words: Vec<String> = flags.iter().map(shell_word).collect();
        if !own_flags.is_empty()
            && let Some(start) = flags.windows(own_flags.len()).rposition(|window| window == own_flags)
        {
            let own: Vec<String> = words.drain(start..start + own_flags.len()).collect();
            words.insert(start, format!("${{{variable}_FLAGS-{}}}", own.join(" ")));
        }

        // A setting that names a folder belongs to this machine.
        let portable =
            self.setup.environment.iter().filter(|(_, value)| !value.contains(std::path::is_separator));
        let settings = (self.compiler.environment.iter().copied())
            .chain(portable.map(|(name, value)| (*name, value.as_str())));
        let mut text: String = settings.map(|(name, value)| format!("{name}={} ", quote(value))).collect();
        text += &format!("${{{variable}:-{}}}", self.command.with_arguments(launcher.to_vec()));
        if let Some(library) = library {
            text.insert_str(0, &library.script(&text));
        }
        if let Some(link) = (self.compiler.link)(&request) {
            words.push(format!("&& {}", quote(link.program())));
            words.extend(link.arguments().iter().map(shell_word));
        }
        let mut column = WIDTH;
        for word in words {
            if column + word.len() > WIDTH {
                text += " \\\n ";
                column = 0;
            }
            text += &format!(" {word}");
            column += word.len() + 1;
        }
        text
    }
}
