//! What one compiler makes of the declarations that it is given.
//!
//! The text is compiled to LLVM IR with one variable for each function. The debug information of that
//! variable has the function's types, with the compiler's own sizes and offsets.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::DeclaredError;
use super::bindings::{Bindings, SURVEY};
use super::debug_info::DebugInfo;
use super::types::{Kind, Prototype, TypeId, Types};
use super::unit::{CFunction, Unit};
use crate::toolchain::{BuildError, Diagnostic, Job, ToolError, Toolchain};

pub struct Side {
    pub toolchain: Toolchain,
    pub declarations: Declarations,
    /// What its probes start with.
    pub text: String,
    pub types: Types,
    /// By position among the declared functions, or the compiler's words if it refuses one.
    /// A function that `cfg` leaves out is absent.
    pub prototypes: HashMap<usize, Result<Prototype, String>>,
}

pub enum Declarations {
    Header(Box<Unit>),
    Bindings(Arc<Bindings>),
}

const ALIGNMENT: &str = "wasm_abi_alignment_";

impl Side {
    pub fn of_header(header: &str, unit: Unit) -> Result<Side, DeclaredError> {
        let clang = unit.toolchain.with_flags(["-S", "-emit-llvm", "-g", "-fstandalone-debug"]);
        let functions = unit.functions.iter().enumerate();
        let mut questions: BTreeMap<_, _> =
            functions.map(|(n, function)| (n, question(n, function))).collect();
        let (ir, refusals) = ask(&clang, header, &unit.text, &mut questions)?;
        let info = DebugInfo::parse(&ir, clang.target);
        let mut types = info.types();

        let mut prototypes: HashMap<_, _> = refusals.into_iter().map(|(n, words)| (n, Err(words))).collect();
        for (n, pointer) in info.variables(SURVEY) {
            if let Kind::Pointer(function) = types.get(pointer).kind()
                && let Kind::Function(prototype) = types.get(*function).kind()
            {
                // `int f();` looks variadic here.
                let is_variadic = unit.functions.get(n).is_some_and(|function| function.is_variadic);
                prototypes.insert(
                    n,
                    Ok(Prototype {
                        is_variadic,
                        is_unspecified: prototype.is_variadic && !is_variadic,
                        ..prototype.clone()
                    }),
                );
            }
        }

        // clang's debug information has an alignment only where one was asked for.
        let records = types
            .0
            .iter()
            .filter(|(_, node)| matches!(node.kind, Kind::Record { .. }) && !node.name.is_empty());
        let mut questions: BTreeMap<_, _> = records
            .map(|(&id, node)| (id, format!("char {ALIGNMENT}{id}[_Alignof({})];", node.name)))
            .collect();
        let (ir, _) = ask(&clang, header, &unit.text, &mut questions)?;
        let info = DebugInfo::parse(&ir, clang.target);
        let (arrays, variables) = (info.types(), info.variables(ALIGNMENT));
        for (id, node) in &mut types.0 {
            node.align = variables.get(id).map(|&array| arrays.get(array).size());
        }
        let (toolchain, text) = (unit.toolchain.clone(), unit.text.clone());
        Ok(Side { toolchain, declarations: Declarations::Header(Box::new(unit)), text, types, prototypes })
    }

    /// An item of bindgen's that does not compile is dropped, and then whatever needs it.
    pub fn of_bindings(
        header: &str,
        bindings: Arc<Bindings>,
        toolchain: &Toolchain,
    ) -> Result<Side, DeclaredError> {
        let rustc =
            toolchain.with_flags(["--crate-type=rlib", "--emit=llvm-ir", "-Cdebuginfo=2", "--cfg", SURVEY]);
        let mut lines: Vec<&str> = bindings.text.split('\n').collect();
        let mut dropped = Dropped::default();
        let (text, ir) = loop {
            let text = lines.join("\n");
            let errors = match compile(&rustc, &text)? {
                Ok(ir) => break (text, ir),
                Err(errors) => errors,
            };
            if bindings.file.is_some() || !dropped.blame(&bindings, &errors, &mut lines) {
                let name = bindings.file.clone().unwrap_or_else(|| format!("bindgen's output for {header}"));
                let place = |error: &Diagnostic| {
                    error.line.map(|line| format!("{name}:{line}: ")).unwrap_or_default()
                };
                let first = errors.first().map(|error| format!("{}error: {}", place(error), error.message));
                return Err(DeclaredError::refused(toolchain, &name, first.unwrap_or_default()));
            }
        };
        let info = DebugInfo::parse(&ir, rustc.target);
        let (types, variables) = (info.types(), info.variables(SURVEY));
        let prototypes = bindings.functions.iter().enumerate().filter_map(|(n, function)| {
            let Some(&variable) = variables.get(&n) else {
                return Some((n, Err(dropped.reasons.get(&item_at(&bindings, function.line)?)?.clone())));
            };
            let tuple = types.get(pointee(&types, variable)?).members();
            let mut params: Vec<_> =
                tuple.iter().map(|member| pointee(&types, member.ty)).collect::<Option<_>>()?;
            let result = function.result.as_ref().and_then(|_| params.pop());
            let result = result.filter(|&result| !matches!(types.get(result).kind(), Kind::Incomplete));
            Some((
                n,
                Ok(Prototype { params, result, is_variadic: function.is_variadic, is_unspecified: false }),
            ))
        });
        let prototypes = prototypes.collect();
        let declarations = Declarations::Bindings(bindings);
        Ok(Side { toolchain: toolchain.clone(), declarations, text, types, prototypes })
    }

    pub fn is_c(&self) -> bool {
        self.unit().is_some()
    }

    pub fn unit(&self) -> Option<&Unit> {
        if let Declarations::Header(unit) = &self.declarations { Some(unit) } else { None }
    }

    pub fn bindings(&self) -> Option<&Bindings> {
        if let Declarations::Bindings(bindings) = &self.declarations { Some(bindings) } else { None }
    }
}

/// The items of bindgen's output that rustc refused.
#[derive(Default)]
struct Dropped {
    /// By item: the error that began it all.
    reasons: HashMap<usize, String>,
    /// The same by the name of a type.
    types: HashMap<String, String>,
}

impl Dropped {
    /// Empties the lines of each item with an error. Returns whether there was a new one.
    fn blame(&mut self, bindings: &Bindings, errors: &[Diagnostic], lines: &mut [&str]) -> bool {
        let before = self.reasons.len();
        for error in errors {
            let Some(item) = error.line.and_then(|line| item_at(bindings, line)) else { continue };
            let inherited = error.message.split('`').find_map(|name| self.types.get(name));
            let reason =
                inherited.cloned().unwrap_or_else(|| format!("in the output of bindgen, {}", error.message));
            for number in bindings.items.get(item).cloned().into_iter().flatten() {
                let line = lines.get_mut(number.saturating_sub(1)).map(std::mem::take).unwrap_or_default();
                let declared =
                    ["pub struct ", "pub union ", "pub type "].iter().find_map(|it| line.strip_prefix(it));
                let name = declared.and_then(|rest| rest.split([' ', '(', '<']).next());
                self.types.extend(name.map(|name| (name.to_owned(), reason.clone())));
            }
            self.reasons.entry(item).or_insert(reason);
        }
        self.reasons.len() > before
    }
}

/// It also makes sure that a probe can spell each parameter, which a type declared among them prevents.
fn question(n: usize, function: &CFunction) -> String {
    let by_value = function.params.iter().filter(|spelling| !spelling.contains('*'));
    let spelled =
        by_value.enumerate().map(|(index, ty)| format!(" extern __typeof__({ty}) wasm_abi_{n}_{index};"));
    format!("__typeof__({}) *{SURVEY}{n};{}", function.name, spelled.collect::<String>())
}

fn item_at(bindings: &Bindings, line: usize) -> Option<usize> {
    let item = bindings.items.partition_point(|lines| *lines.end() < line);
    bindings.items.get(item)?.contains(&line).then_some(item)
}

fn pointee(types: &Types, pointer: TypeId) -> Option<TypeId> {
    match types.get(pointer).kind() {
        Kind::Pointer(pointee) => Some(*pointee),
        _ => None,
    }
}

/// Compiles `text` with a line for each question. Returns the IR, and the words for each refused question.
fn ask(
    clang: &Toolchain,
    header: &str,
    text: &str,
    questions: &mut BTreeMap<usize, String>,
) -> Result<(String, HashMap<usize, String>), DeclaredError> {
    let (first_line, mut refusals) = (text.lines().count() + 1, HashMap::new());
    loop {
        let source: String =
            [text].into_iter().chain(questions.values().flat_map(|line| [line, "\n"])).collect();
        let errors = match compile(clang, &source)? {
            Ok(ir) => return Ok((ir, refusals)),
            Err(errors) => errors,
        };
        let keys: Vec<usize> = questions.keys().copied().collect();
        for error in &errors {
            if let Some(key) = error.line.and_then(|line| keys.get(line.checked_sub(first_line)?)) {
                questions.remove(key);
                refusals.entry(*key).or_insert_with(|| error.message.clone());
            }
        }
        if questions.len() == keys.len() {
            let words = errors.into_iter().next().map(|error| error.message);
            return Err(DeclaredError::refused(clang, header, words.unwrap_or_default()));
        }
    }
}

fn compile(toolchain: &Toolchain, source: &str) -> Result<Result<String, Vec<Diagnostic>>, ToolError> {
    let scratch = tempfile::tempdir().map_err(|error| ToolError::Io { path: std::env::temp_dir(), error })?;
    // Nothing is linked, so the address is never used.
    match toolchain.build(&Job { source, opt: 0, data_base: 1024 }, scratch.path()) {
        Ok(ir) => Ok(Ok(String::from_utf8_lossy(&ir).into_owned())),
        Err(BuildError::Tool(error)) => Err(error),
        Err(BuildError::Refused { diagnostics }) => Ok(Err(diagnostics)),
        Err(error) => Ok(Err(vec![Diagnostic { line: None, message: error.to_string() }])),
    }
}
