//! Each toolchain's module for one set of probes. A function that a compiler refuses, crashes on or
//! hangs on is left out, and the others are still built.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::{CheckError, Included, ProbeSet, Status};
use crate::call::Arena;
use crate::model::WasmType;
use crate::probe::{Defined, Piece, ProbeSource, TypeKey, TypeTable, callee_name, caller_name, import_name};
use crate::toolchain::{BuildError, Diagnostic, Job, TIMED_OUT, Toolchain};
use crate::toolset::Toolset;
use crate::wasm::Interface;

/// Every check scans the whole memory, so more would make a run very slow.
const MAX_DATA: u64 = 64 << 20;

/// Compiling this many functions takes longer than starting a compiler.
const WORTH_A_START: usize = 64;

/// Modules that can share one memory.
pub struct Builds {
    pub arena: Arena,
    /// In the order of the toolchains.
    pub modules: Vec<Built>,
}

#[derive(Default)]
pub struct Built {
    /// One for each entry of the set.
    pub statuses: Vec<Status>,
    /// `None` if every function was rejected.
    pub wasm: Option<Vec<u8>>,
    pub interface: Arc<Interface>,
    /// The types whose layouts the module reports.
    pub types: TypeTable,
}

struct ModuleBuilder<'a> {
    set: &'a dyn ProbeSet,
    toolset: &'a Toolset,
    toolchain: &'a Toolchain,
    /// The position of the toolchain.
    module: usize,
    opt: u8,
    data_base: u64,
    /// Whether to use [`ProbeSet::quick_source`].
    tries_quick_form: bool,
}

/// Why an attempt failed.
struct FailedBuild {
    message: String,
    /// The functions that the compiler pointed at, each with its message.
    blamed: Vec<(usize, String)>,
    /// Whether it refused a source in the quick form, and pointed at no function.
    suspects_quick_form: bool,
}

/// The one way in which any suite compiles probes.
pub fn build(set: &dyn ProbeSet, toolset: &Toolset, opt: u8) -> Result<Builds, CheckError> {
    let toolchains = toolset.toolchains();
    let mut data_len = set.expected_data(toolset.target());
    // How much static data a compiler emits is known only afterwards.
    loop {
        let arena = Arena::new(set.entries().iter().map(|entry| &entry.function), toolchains.len(), data_len);
        let build = |(module, toolchain)| {
            let data_base = arena.data_base(module);
            ModuleBuilder { set, toolset, toolchain, module, opt, data_base, tries_quick_form: true }.run()
        };
        let modules = toolchains.par_iter().enumerate().map(build).collect::<Result<Vec<_>, _>>()?;
        let used = |(module, built): (usize, &Built)| {
            built.interface.data_end.saturating_sub(arena.data_base(module))
        };
        match modules.iter().enumerate().map(used).max() {
            Some(needed) if needed > MAX_DATA => {
                let reason =
                    format!("a module has {needed} bytes of static data, and the limit is {MAX_DATA}");
                return Err(CheckError::Unusable { tool: toolset.reference().tool.clone(), reason });
            }
            Some(needed) if needed > arena.data_len() => data_len = needed,
            _ => return Ok(Builds { arena, modules }),
        }
    }
}

impl ModuleBuilder<'_> {
    /// Functions whose code would be the same are compiled once, and found under each of their names.
    fn run(&self) -> Result<Built, CheckError> {
        let originals = self.set.originals();
        let mut built = self.originals_only(&originals)?;
        let interface = Arc::make_mut(&mut built.interface);
        for (index, &original) in originals.iter().enumerate().filter(|(index, original)| index != *original)
        {
            for name in [import_name, callee_name, caller_name] {
                interface.alias(name(index), &name(original));
            }
        }
        let statuses = originals.iter().map(|&original| built.statuses[original].clone()).collect();
        Ok(Built { statuses, ..built })
    }

    fn originals_only(&self, originals: &[usize]) -> Result<Built, CheckError> {
        let entries = self.set.entries();
        let mut statuses: Vec<_> =
            (0..entries.len()).map(|index| self.set.status(index, self.toolchain)).collect();
        let buildable = |statuses: &[Status]| -> Vec<usize> {
            let is_in = |&index: &usize| {
                originals[index] == index && matches!(statuses[index], Status::Built | Status::Respelled(_))
            };
            (0..entries.len()).filter(is_in).collect()
        };
        self.reject(self.early_refusals(&buildable(&statuses), &statuses)?, &mut statuses);
        let mut has_timed_out = false;
        loop {
            let included = buildable(&statuses);
            if included.is_empty() {
                return Ok(Built { statuses, ..Built::default() });
            }
            let failure = match self.attempt(&included, &statuses)? {
                Ok(built) => return Ok(Built { statuses, ..built }),
                Err(failure) => failure,
            };
            if failure.suspects_quick_form {
                return ModuleBuilder { tries_quick_form: false, ..*self }.originals_only(originals);
            }
            // A busy machine may stall any one build, so a time-out counts only when it happens again.
            let is_timeout = failure.message == TIMED_OUT;
            let may_retry = is_timeout && !std::mem::replace(&mut has_timed_out, true);
            if may_retry && included.len() == 1 {
                continue;
            }
            // A toolchain that can build nothing is no finding, and bisecting would try every function alone.
            if failure.blamed.is_empty()
                && let Err(failure) = self.attempt(&[], &statuses)?
            {
                return Err(self.unusable(failure.message));
            }
            let message = failure.message.clone();
            let culprits = self.isolate(&included, &statuses, failure)?;
            match culprits[..] {
                [] if may_retry => continue,
                [] if is_timeout => return Err(CheckError::TooSlow { tool: self.toolchain.tool.clone() }),
                [] => {
                    return Err(self.unusable(format!(
                        "it compiles each half of a batch of functions, but not both together: {message}"
                    )));
                }
                _ => has_timed_out = false,
            }
            self.reject(culprits, &mut statuses);
        }
    }

    /// A compiler does most of its work before it refuses a function, so likely refusals are tried on their own.
    fn early_refusals(
        &self,
        included: &[usize],
        statuses: &[Status],
    ) -> Result<Vec<(usize, String)>, CheckError> {
        let is_doubtful = |&index: &usize| {
            let mut places = self.set.entries()[index].function.places();
            places.any(|place| self.toolchain.emitter().may_refuse(&place.layout))
        };
        let doubtful: Vec<_> = included.iter().copied().filter(is_doubtful).collect();
        if doubtful.is_empty() || included.len() - doubtful.len() < WORTH_A_START {
            return Ok(Vec::new());
        }
        Ok(self.attempt(&doubtful, statuses)?.err().map(|failure| failure.blamed).unwrap_or_default())
    }

    fn reject(&self, culprits: Vec<(usize, String)>, statuses: &mut [Status]) {
        for (index, message) in culprits {
            statuses[index] = match &statuses[index] {
                // A hang must not pass for the refusal of a wide vector, which may be a known one.
                _ if message == TIMED_OUT => Status::Rejected(message),
                Status::Built if self.set.entries()[index].slots.is_some() => Status::Respelled(message),
                Status::Respelled(first) => Status::Rejected(first.clone()),
                _ => Status::Rejected(message),
            };
        }
    }

    /// The functions behind a failure: those that the compiler named, or else those found by bisecting.
    fn isolate(
        &self,
        included: &[usize],
        statuses: &[Status],
        failure: FailedBuild,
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

    /// The result has no statuses yet.
    fn attempt(
        &self,
        indices: &[usize],
        statuses: &[Status],
    ) -> Result<Result<Built, FailedBuild>, CheckError> {
        let include = |&index: &usize| {
            let entry = &self.set.entries()[index];
            let slots = entry.slots.as_ref().filter(|_| matches!(statuses[index], Status::Respelled(_)));
            Included {
                index,
                number: index,
                caption: &entry.caption,
                function: slots.unwrap_or(&entry.function),
            }
        };
        let functions: Vec<_> = indices.iter().map(include).collect();
        let quick =
            self.tries_quick_form.then(|| self.set.quick_source(self.toolchain, &functions)).flatten();
        let is_quick = quick.is_some();
        let source = quick.unwrap_or_else(|| self.set.source(self.module, self.toolchain, &functions));
        let defined: HashSet<usize> = source.defined.iter().map(|it| it.number).collect();
        if let Some(lost) = functions.iter().find(|it| !defined.contains(&it.number)) {
            let (tool, function) = (self.toolchain.tool.clone(), lost.caption.to_owned());
            return Err(CheckError::LostFunction { tool, function });
        }
        let job = Job { source: &source.text, opt: self.opt, data_base: self.data_base };
        let unblamed =
            |message: String| FailedBuild { message, blamed: Vec::new(), suspects_quick_form: false };
        Ok(match self.toolset.module(self.toolchain, &job, &self.set.name()) {
            Ok(wasm) => match interface_of(&wasm, &source.defined) {
                Ok(interface) => {
                    Ok(Built { statuses: Vec::new(), wasm: Some(wasm), interface, types: source.types })
                }
                Err(message) => Err(unblamed(message)),
            },
            Err(BuildError::Tool(error)) => return Err(error.into()),
            Err(ref error @ BuildError::Refused { ref diagnostics }) => {
                let blamed = blamed(&source, &functions, diagnostics);
                let suspects_quick_form = is_quick && blamed.is_empty();
                Err(FailedBuild { message: error.to_string(), blamed, suspects_quick_form })
            }
            Err(error) => Err(unblamed(error.to_string())),
        })
    }

    fn unusable(&self, reason: String) -> CheckError {
        CheckError::Unusable { tool: self.toolchain.tool.clone(), reason }
    }
}

/// The functions that hold an error, or that use a type that does, each with the first such message.
fn blamed(source: &ProbeSource, functions: &[Included], diagnostics: &[Diagnostic]) -> Vec<(usize, String)> {
    let errors: HashMap<&Piece, &String> =
        diagnostics.iter().rev().filter_map(|it| Some((source.piece_at(it.line?)?, &it.message))).collect();
    let blame = |&Included { index, function, .. }: &Included| {
        let types = function.type_table();
        let mut pieces =
            types.types().map(|layout| Piece::Type(TypeKey::of(layout))).chain([Piece::Function(index)]);
        pieces.find_map(|piece| Some((index, (*errors.get(&piece)?).clone())))
    };
    functions.iter().filter_map(blame).collect()
}

/// Counts the functions, so that none is lost in silence.
fn interface_of(wasm: &[u8], defined: &[Defined]) -> Result<Arc<Interface>, String> {
    let invalid = |reason: &str| format!("its module is not valid: {reason}");
    wasmparser::validate(wasm).map_err(|error| invalid(error.message()))?;
    let interface = Interface::read(wasm).map_err(|error| invalid(&error.to_string()))?;
    let is_whole = |&Defined { number, has_callee }: &Defined| {
        interface.import_type(&import_name(number)).is_some()
            && (!has_callee || interface.export_type(&callee_name(number)).is_some())
    };
    match defined.iter().all(is_whole) {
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

    /// The compiler's message, if it rejected the function as written.
    pub fn rejection(&self, index: usize) -> Option<&str> {
        match self.statuses.get(index)? {
            Status::Built | Status::Unspellable(_) => None,
            Status::Respelled(message) | Status::Rejected(message) => Some(message),
        }
    }
}
