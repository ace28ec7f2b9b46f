//! One toolchain's module for one batch. A function that the compiler refuses, crashes on or hangs on
//! is left out, and costs nothing else.

use std::collections::HashMap;
use std::sync::Arc;

use super::keep::Keep;
use super::{Batch, CheckError};
use crate::model::WasmType;
use crate::probe::{
    Emitter, Function, Piece, ProbeSource, TypeKey, TypeTable, callee_name, caller_name, import_name,
};
use crate::toolchain::{BuildError, Diagnostic, Job, Toolchain};
use crate::wasm::Interface;

pub struct Build<'a> {
    pub batch: &'a Batch<'a>,
    pub toolchain: &'a Toolchain,
    pub opt: u8,
    pub data_base: u64,
    pub keep: Option<&'a Keep>,
}

pub struct Built {
    /// One for each entry of the batch.
    pub statuses: Vec<Status>,
    /// `None` if every function was rejected.
    pub wasm: Option<Vec<u8>>,
    pub interface: Arc<Interface>,
    /// The types that the module reports on.
    pub types: TypeTable,
}

/// A rejection comes with the compiler's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Built,
    /// Rejected as written, and in the module with its slots spelled out.
    Respelled(String),
    Rejected(String),
    /// The language cannot spell it, for this reason.
    Unspellable(&'static str),
}

/// Why an attempt failed.
struct Failure {
    message: String,
    /// The functions that the compiler pointed at, each with its message.
    blamed: Vec<(usize, String)>,
}

impl Build<'_> {
    /// Functions whose code would be the same are compiled once, and found under each of their names.
    pub fn run(&self) -> Result<Built, CheckError> {
        let originals = self.batch.originals();
        let mut built = self.originals_only(&originals)?;
        let interface = Arc::make_mut(&mut built.interface);
        for (index, &original) in originals.iter().enumerate().filter(|(index, original)| index != *original)
        {
            for name in [import_name, callee_name, caller_name] {
                interface.alias(name(index), &name(original));
            }
        }
        let statuses =
            originals.iter().filter_map(|&original| built.statuses.get(original).cloned()).collect();
        Ok(Built { statuses, ..built })
    }

    fn originals_only(&self, originals: &[usize]) -> Result<Built, CheckError> {
        let mut statuses: Vec<_> = self
            .batch
            .entries
            .iter()
            .enumerate()
            .map(|(index, entry)| self.first_status(index, &entry.function))
            .collect();
        loop {
            let is_in = |index: &usize| {
                originals.get(*index) == Some(index)
                    && !matches!(statuses.get(*index), Some(Status::Rejected(_) | Status::Unspellable(_)))
            };
            let included: Vec<usize> = (0..statuses.len()).filter(is_in).collect();
            if included.is_empty() {
                return Ok(Built {
                    statuses,
                    wasm: None,
                    interface: Arc::default(),
                    types: TypeTable::default(),
                });
            }
            let failure = match self.attempt(&included, &statuses)? {
                Ok(built) => return Ok(built),
                Err(failure) => failure,
            };
            // A toolchain that can build nothing is no finding, and halving would try every function alone.
            let empty = Function::EMPTY;
            let empty_call = self.batch.declared.is_none().then_some((0, "the empty call", &empty));
            if failure.blamed.is_empty()
                && let Err(failure) = self.compile(empty_call.as_slice(), &[])?
            {
                return Err(self.unusable(failure.message));
            }
            let message = failure.message.clone();
            let culprits = self.isolate(&included, &statuses, failure)?;
            if culprits.is_empty() {
                return Err(
                    self.unusable(format!("it builds each half of a batch, but not the whole: {message}"))
                );
            }
            for (index, message) in culprits {
                let (Some(status), Some(entry)) = (statuses.get_mut(index), self.batch.entries.get(index))
                else {
                    continue;
                };
                *status = match status {
                    Status::Built if entry.slots.is_some() => Status::Respelled(message),
                    Status::Respelled(first) => Status::Rejected(first.clone()),
                    _ => Status::Rejected(message),
                };
            }
        }
    }

    fn first_status(&self, index: usize, function: &Function) -> Status {
        if let Some(declared) = self.batch.declared {
            return declared.status(index, &self.toolchain.tool);
        }
        let types = function.type_table();
        let lack = types.types().find_map(|layout| self.toolchain.emitter().lacks(layout));
        lack.map_or(Status::Built, Status::Unspellable)
    }

    /// The functions behind a failure: those that the compiler named, or else those found by halving.
    fn isolate(
        &self,
        included: &[usize],
        statuses: &[Status],
        failure: Failure,
    ) -> Result<Vec<(usize, String)>, CheckError> {
        match included {
            _ if !failure.blamed.is_empty() => Ok(failure.blamed),
            [only] => Ok(vec![(*only, failure.message)]),
            _ => {
                let search = |half| match self.attempt(half, statuses)? {
                    Ok(_) => Ok(Vec::new()),
                    Err(failure) => self.isolate(half, statuses, failure),
                };
                let (first, second) = included.split_at(included.len() / 2);
                let (first, second) = rayon::join(|| search(first), || search(second));
                Ok([first?, second?].concat())
            }
        }
    }

    fn attempt(&self, included: &[usize], statuses: &[Status]) -> Result<Result<Built, Failure>, CheckError> {
        let function = |&index: &usize| {
            let entry = self.batch.entries.get(index)?;
            let slots =
                entry.slots.as_ref().filter(|_| matches!(statuses.get(index), Some(Status::Respelled(_))));
            Some((index, entry.caption.as_str(), slots.unwrap_or(&entry.function)))
        };
        self.compile(&included.iter().filter_map(function).collect::<Vec<_>>(), statuses)
    }

    fn compile(
        &self,
        functions: &[(usize, &str, &Function)],
        statuses: &[Status],
    ) -> Result<Result<Built, Failure>, CheckError> {
        let own_emitter = self.batch.declared.and_then(|declared| declared.emitter(&self.toolchain.tool));
        let emitter = own_emitter.as_deref().unwrap_or(self.toolchain.emitter());
        let source = ProbeSource::new(emitter, functions);
        let job = Job { source: &source.text, opt: self.opt, data_base: self.data_base };

        let built = self.toolchain.module(&job);
        if let Some(keep) = self.keep {
            keep.save(self.batch.number, self.toolchain, &job, built.as_deref().ok())?;
        }
        let unblamed = |message: String| Failure { message, blamed: Vec::new() };
        Ok(match built {
            Ok(wasm) => match interface_of(&wasm, functions, emitter) {
                Ok(interface) => Ok(Built {
                    statuses: statuses.to_vec(),
                    wasm: Some(wasm),
                    interface,
                    types: if own_emitter.is_some() { TypeTable::default() } else { source.types },
                }),
                Err(message) => Err(unblamed(message)),
            },
            Err(BuildError::Tool(error)) => return Err(error.into()),
            Err(ref error @ BuildError::Refused { ref diagnostics }) => {
                Err(Failure { message: error.to_string(), blamed: blamed(&source, functions, diagnostics) })
            }
            Err(error) => Err(unblamed(error.to_string())),
        })
    }

    fn unusable(&self, reason: String) -> CheckError {
        CheckError::Unusable { tool: self.toolchain.tool.clone(), reason }
    }
}

/// The functions that hold an error, or that use a type that does, each with the first such message.
fn blamed(
    source: &ProbeSource,
    functions: &[(usize, &str, &Function)],
    diagnostics: &[Diagnostic],
) -> Vec<(usize, String)> {
    let errors: HashMap<&Piece, &String> =
        diagnostics.iter().rev().filter_map(|it| Some((source.piece_at(it.line?)?, &it.message))).collect();
    let blame = |&(index, _, function): &(usize, &str, &Function)| {
        let types = function.type_table();
        let mut pieces =
            types.types().map(|layout| Piece::Type(TypeKey::of(layout))).chain([Piece::Function(index)]);
        pieces.find_map(|piece| Some((index, (*errors.get(&piece)?).clone())))
    };
    functions.iter().filter_map(blame).collect()
}

/// Counts the functions, so that none is lost without a word.
fn interface_of(
    wasm: &[u8],
    functions: &[(usize, &str, &Function)],
    emitter: &dyn Emitter,
) -> Result<Arc<Interface>, String> {
    let invalid = |reason: &str| format!("its module is not valid: {reason}");
    wasmparser::validate(wasm).map_err(|error| invalid(error.message()))?;
    let interface = Interface::read(wasm).map_err(|error| invalid(&error.to_string()))?;
    let is_whole = |&(index, _, function): &(usize, &str, &Function)| {
        let is_caller_only = !emitter.has_callee(index, function);
        interface.import_type(&import_name(index)).is_some()
            && (is_caller_only || interface.export_type(&callee_name(index)).is_some())
    };
    match functions.iter().all(is_whole) {
        true => Ok(Arc::new(interface)),
        false => Err("its module lacks the function".to_owned()),
    }
}

impl Built {
    /// The type under which the caller of a function imports it.
    pub fn import_type(&self, index: usize) -> Option<&WasmType> {
        self.interface.import_type(&import_name(index))
    }

    pub fn export_type(&self, index: usize) -> Option<&WasmType> {
        self.interface.export_type(&callee_name(index))
    }

    /// The compiler's words, if it refused the function as written.
    pub fn rejection(&self, index: usize) -> Option<&str> {
        match self.statuses.get(index)? {
            Status::Built | Status::Unspellable(_) => None,
            Status::Respelled(message) | Status::Rejected(message) => Some(message),
        }
    }
}
