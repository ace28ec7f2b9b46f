//! Remembers what a compiler says about itself, since starting one takes as long as a small cached check.

use std::path::{Path, PathBuf};

use blake3::Hash;

use super::identity::RealCommand;
use crate::cache_store::{Section, Store};

/// The answers of one binary, with one set of arguments and variables.
pub struct Answers {
    store: Store,
    identity: Hash,
}

impl Answers {
    /// `folder` is one whose contents may change an answer. `None` if the program is a script.
    pub fn of(program: &Path, arguments: &[String], folder: Option<PathBuf>) -> Option<Answers> {
        let command = RealCommand {
            programs: vec![program.to_owned()],
            // A copy of the program in another place answers differently.
            arguments: [&[program.display().to_string()], arguments].concat(),
            library: folder,
        };
        Some(Answers { store: super::store()?, identity: command.identity()? })
    }

    pub fn get(&self, question: &str) -> Option<String> {
        String::from_utf8(self.store.get(Section::Answers, &self.key(question))?).ok()
    }

    /// Only for an answer that the program gave itself. A wrapper may give another next time.
    pub fn put(&self, question: &str, answer: &str) {
        self.store.put(Section::Answers, &self.key(question), answer.as_bytes());
    }

    fn key(&self, question: &str) -> Hash {
        blake3::keyed_hash(self.identity.as_bytes(), question.as_bytes())
    }
}
