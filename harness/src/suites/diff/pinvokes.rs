//! Compares the P/Invokes of a .NET assembly with the functions that they would be linked to.

use std::sync::Arc;

use wasmparser::{FuncType, ValType};

use super::cause::{Comparison, compare, compare_across_modules, path, type_text};
use super::resolve::SymbolResolver;
use super::site::Site;
use crate::assembly::{
    Assembly, CSharpMethod, Layout, Layouts, Method, NativeCall, Presence, Runtime, SelectedImports, Shape,
    Spelled,
};
use crate::declared::runtime_tool;
use crate::finding::{CheckKind, Coverage, Finding, Outcome, Rule, Tool, Trial};
use crate::model::{Result, Skipped, ValueType, bail};
use crate::wasm::one_line;

/// The reasons that are given when nothing was checked.
const MAX_REASONS: usize = 8;

struct PInvokeChecker<'a> {
    file: String,
    runtime: Runtime,
    tool: Arc<Tool>,
    /// For wasm32 and for wasm64.
    layouts: [Layouts<'a>; 2],
    outcome: Outcome,
}

pub fn check(assembly: &Assembly, runtime: Runtime, resolver: &SymbolResolver<'_>) -> Result<Outcome> {
    let presence = |name: &str| resolver.definition(name).map_or(Presence::Absent, |_| Presence::Present);
    let SelectedImports { methods, skipped } = assembly.select(presence, "no input defines")?;
    let mut checker = PInvokeChecker {
        file: assembly.path.display().to_string(),
        runtime,
        tool: Arc::new(runtime_tool(runtime)),
        layouts: [4, 8].map(|pointer_size| Layouts::new(assembly, runtime, pointer_size)),
        outcome: Outcome::default(),
    };
    for method in &methods {
        match resolver.definition(method.entry_point()) {
            Some(definition) => checker.check(method, definition),
            None => checker.warn_of_absence(method),
        }
    }
    let mut outcome = checker.outcome;
    outcome.skipped.extend(skipped);
    // The binaries' checks of each other must not pass for checks of the assembly.
    if outcome.checks == 0 {
        let line = |it: &Skipped| format!("\n{}: {}", one_line(&it.subject), one_line(&it.reason));
        let reasons: String = outcome.skipped.iter().take(MAX_REASONS).map(line).collect();
        bail!(
            "nothing was checked in {}{reasons}\n\
             a linked module offers only its exports, which a minifier may have renamed; an archive offers every symbol",
            checker.file
        );
    }
    let coverage = Coverage { declared: assembly.imports().count(), checked: outcome.checks as usize };
    Ok(Outcome { coverage: Some(coverage), ..outcome })
}

impl PInvokeChecker<'_> {
    fn check(&mut self, method: &Method, definition: Site<'_>) {
        let is_wasm64 = definition.unit.sections.has_memory64;
        let tools: Arc<[_]> = [&self.tool].into_iter().chain(&definition.unit.producers).cloned().collect();
        let finding = match self.layouts[usize::from(is_wasm64)].native_call(method) {
            Ok(call) => {
                let address = if is_wasm64 { ValueType::I64 } else { ValueType::I32 };
                self.mismatch(method, &call, definition, address).or_else(|| {
                    let cause = call.runtime_fault(self.runtime)?;
                    Some(Finding {
                        cause,
                        ..self.finding(method, Rule::RuntimeBug, "meets a bug in the runtime")
                    })
                })
            }
            Err(error) if error.is_fault() => {
                let words = format!("throws when it is called on {}", self.tool);
                Some(Finding {
                    notes: vec![error.to_string()],
                    ..self.finding(method, Rule::Marshalling, &words)
                })
            }
            Err(error) => {
                let skipped = Skipped { subject: one_line(method.entry_point()), reason: error.to_string() };
                return self.outcome.skipped.push(skipped);
            }
        };
        self.outcome.findings.extend(finding.map(|it| Finding { tools: tools.to_vec(), ..it }));
        self.outcome.checks += 1;
        self.outcome.trials.push(Trial {
            subject: method.entry_point().to_owned(),
            location: Some(method.location(&self.file)),
            call: None,
            tools,
            check: CheckKind::Binaries,
        });
    }

    fn mismatch(
        &self,
        method: &Method,
        call: &NativeCall,
        definition: Site<'_>,
        address: ValueType,
    ) -> Option<Finding> {
        let wasm_type = call.wasm_type(address);
        let caller = FuncType::new(
            wasm_type.params.into_iter().map(val_type),
            wasm_type.results.into_iter().map(val_type),
        );
        let comparison = match definition.signature() {
            Some(callee) if definition.unit.is_object => compare(&caller, callee),
            Some(callee) => compare_across_modules(&caller, callee),
            None => Comparison::Different("the entry point is not a function".to_owned()),
        };
        let Comparison::Different(cause) = comparison else { return None };
        let words = format!("is called as {}, but defined as {}", type_text(&caller), definition.described());
        let mut notes = vec![format!("likely cause: {cause}")];
        let suggested = definition.signature().and_then(|it| suggestion(method, call, it, val_type(address)));
        notes.extend(suggested.map(|it| format!("this would have the right wasm signature:\n    {it}")));
        let path = definition.signature().map(|callee| path(&caller, callee)).unwrap_or_default();
        Some(Finding { path, notes, ..self.finding(method, Rule::LinkSignature, &words) })
    }

    fn warn_of_absence(&mut self, method: &Method) {
        let cause = "the library has other entry points of the assembly, but not this one".to_owned();
        let finding =
            Finding { cause, ..self.finding(method, Rule::UndefinedEntryPoint, "is defined by no input") };
        self.outcome.findings.push(finding);
    }

    /// `words` follow the method's name.
    fn finding(&self, method: &Method, rule: Rule, words: &str) -> Finding {
        let message = one_line(&format!("`{}` (`{method}`) {words}", method.entry_point()));
        Finding {
            location: Some(method.location(&self.file)),
            tools: vec![self.tool.clone()],
            ..Finding::new(method.entry_point(), rule, message)
        }
    }
}

/// The declaration with a numeric type for each value that differs, or `None` unless the parameters
/// correspond one to one.
fn suggestion(
    method: &Method,
    call: &NativeCall,
    callee: &FuncType,
    address: ValType,
) -> Option<CSharpMethod> {
    let CSharpMethod { name, result, params } = method.preserves_signature().then(|| method.declaration())?;
    let mut params = Vec::from_iter(params.into_iter().zip(&call.params));
    let has_buffer = call.result.as_ref().is_some_and(|it| it.value_type().is_none())
        && callee.results().is_empty()
        && callee.params().first() == Some(&address);
    let wanted = &callee.params()[usize::from(has_buffer)..];
    if params.len() > wanted.len() {
        // C passes nothing for an empty struct.
        params.retain(
            |(_, it)| !matches!(&it.shape, Shape::Struct(fields) if fields.is_empty() && it.size == 1),
        );
    }
    if params.len() != wanted.len() {
        return None;
    }
    let passed_as = |layout: &Layout| layout.value_type().map(val_type);
    let result = match callee.results() {
        [] if has_buffer => result,
        [] => Spelled::plain("void"),
        &[only] if call.result.as_deref().and_then(passed_as) == Some(only) => result,
        &[only] => number(only)?,
        _ => return None,
    };
    let params = params.into_iter().zip(wanted).map(|(((own, name), layout), &wanted)| {
        Some((if passed_as(layout).unwrap_or(address) == wanted { own } else { number(wanted)? }, name))
    });
    Some(CSharpMethod { name, result, params: params.collect::<Option<_>>()? })
}

fn number(ty: ValType) -> Option<Spelled> {
    Some(Spelled::plain(match ty {
        ValType::I32 => "int",
        ValType::I64 => "long",
        ValType::F32 => "float",
        ValType::F64 => "double",
        ValType::V128 | ValType::Ref(_) => return None,
    }))
}

fn val_type(ty: ValueType) -> ValType {
    match ty {
        ValueType::I32 => ValType::I32,
        ValueType::I64 => ValType::I64,
        ValueType::F32 => ValType::F32,
        ValueType::F64 => ValType::F64,
        ValueType::V128 => ValType::V128,
    }
}
