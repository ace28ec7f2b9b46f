//! libclang and bindgen, which run in a process of their own.
//!
//! bindgen aborts on some valid headers, and it can be told which libclang to load only through the
//! environment. So each request starts this program again, and `worker` answers it.
//!
//! libclang is never asked for a size or a value, since it may be of another version than the clang under test.

mod bindgen;
mod cpp;
mod declarations;
mod instantiations;
mod parse;
mod worker;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use declarations::{Declared, Function, Import, Kind, Name, Param, Presence};
pub use parse::{Macros, Parsed};

use crate::cache_store::{Section, Store, stamp};
use crate::process::{self, RunError};

pub const LIBCLANG_PATH: &str = "LIBCLANG_PATH";

#[derive(Clone, Debug)]
pub struct Libclang {
    /// The library or its folder. With `None`, the system's newest is loaded.
    pub place: Option<PathBuf>,
    pub time_limit: Duration,
    /// Where its answers are kept, with what tells this libclang from another.
    pub cache: Option<(Store, String)>,
}

/// Preprocessed source, with the flags that give its target and its dialect.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub text: String,
    pub flags: Vec<String>,
    pub is_cpp: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Loaded {
    /// As in `Debian clang version 22.1.8`.
    pub banner: String,
    pub path: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Failure {
    /// No libclang could be loaded, for this reason.
    Missing(String),
    /// The input was refused, or ended the process, with this message.
    Input(String),
    #[serde(skip)]
    Run(RunError),
}

#[derive(Serialize, Deserialize)]
enum Request {
    Load,
    Parse { input: Input, skips_bodies: bool, macros: Macros },
    Bindgen { input: Input },
}

impl Input {
    pub fn all_flags(&self) -> Vec<String> {
        let ours = ["-w", "-x", if self.is_cpp { "c++" } else { "c" }];
        self.flags.iter().cloned().chain(ours.map(String::from)).collect()
    }
}

impl Libclang {
    pub fn load(&self) -> Result<Loaded, Failure> {
        self.ask(&Request::Load)
    }

    /// Goes on after errors, and reports them beside the declarations.
    pub fn parse(&self, input: Input, skips_bodies: bool, macros: Macros) -> Result<Parsed, Failure> {
        self.ask(&Request::Parse { input, skips_bodies, macros })
    }

    pub fn bindgen(&self, input: Input) -> Result<String, Failure> {
        self.ask(&Request::Bindgen { input })
    }

    fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        let unstarted = |error| Failure::Run(RunError::Io { program: "libclang".to_owned(), error });
        let program = env::current_exe().map_err(unstarted)?;
        let request = serde_json::to_vec(request).map_err(|error| unstarted(error.into()))?;
        let entry = self.entry(&program, &request);
        let kept = entry.and_then(|(store, key)| store.get(Section::Libclang, &key));
        if let Some(Ok(answer)) = kept.map(|json| serde_json::from_slice(&json)) {
            return answer;
        }
        let mut command = Command::new(program);
        command.env(worker::VARIABLE, "1").envs(self.place.iter().map(|place| (LIBCLANG_PATH, place)));
        let output =
            process::run_with_input(&mut command, &request, self.time_limit).map_err(Failure::Run)?;
        let answer: Result<T, Failure> = serde_json::from_str(&output.stdout).unwrap_or_else(|_| {
            let said = output.stderr.trim().lines().next_back().unwrap_or("it says nothing");
            Err(Failure::Input(format!("it crashes ({}): {said}", output.status)))
        });
        if let Some((store, key)) = entry.filter(|_| answer.is_ok()) {
            store.put(Section::Libclang, &key, output.stdout.as_bytes());
        }
        answer
    }

    /// `None` if more than the request may decide the answer. bindgen is part of `program`.
    fn entry(&self, program: &Path, request: &[u8]) -> Option<(&Store, blake3::Hash)> {
        let is_configured = env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"BINDGEN_"));
        let (store, identity) = self.cache.as_ref().filter(|_| !is_configured)?;
        let mut hasher = blake3::Hasher::new();
        Some((
            store,
            hasher.update(identity.as_bytes()).update(stamp(program).as_bytes()).update(request).finalize(),
        ))
    }
}
