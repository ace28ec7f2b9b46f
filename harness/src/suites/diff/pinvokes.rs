//! Compares the P/Invokes of a .NET assembly with the functions that they would be linked to.

use std::collections::HashMap;
use std::sync::Arc;

use wasmparser::{FuncType, ValType};

use super::cause::{Comparison, compare, compare_across_modules, path, type_text};
use super::resolve::SymbolResolver;
use super::site::Site;
use crate::assembly::{
    Build, CSharpMethod, Layout, Layouts, Method, NativeCall, Platform, Presence, Runtime, Shape, Sources,
    Spelled,
};
use crate::declared::{Fault, RuntimeFaults, runtime_tool};
use crate::finding::{CheckKind, Coverage, Finding, Outcome, Rule, SUGGESTION_START, Tool, Trial};
use crate::model::{Result, Skipped, ValueType, bail};
use crate::wasm::one_line;

/// The reasons that are given when nothing was checked.
const MAX_REASONS: usize = 8;

/// Checks the methods of one assembly.
struct PInvokeChecker<'a> {
    sources: Sources,
    tool: Arc<Tool>,
    faults: &'a RuntimeFaults<'a>,
    /// For wasm32 and for wasm64.
    layouts: [Layouts<'a>; 2],
    outcome: &'a mut Outcome,
}

pub fn check(build: &Build, runtime: Runtime, resolver: &SymbolResolver<'_>) -> Result<Outcome> {
    let mut callers = HashMap::new();
    for site in resolver.references().filter(|site| site.symbol.is_called) {
        callers.entry(site.symbol.name).or_insert(site);
    }
    let counterpart = |method: &Method| match &method.export {
        Some(name) => callers.get(name.as_str()).copied(),
        None => resolver.definition(method.entry_point()),
    };
    let presence = |method: &Method| counterpart(method).map_or(Presence::Absent, |_| Presence::Present);
    let selected = build.select(Platform::Browser, presence, "no input defines");
    let faults = RuntimeFaults::new(build, &selected, runtime);
    let mut outcome = Outcome { remarks: build.remarks.clone(), ..Outcome::default() };
    for (assembly, methods) in &selected.assemblies {
        let mut checker = PInvokeChecker {
            sources: Sources::of(assembly),
            tool: Arc::new(runtime_tool(runtime)),
            faults: &faults,
            layouts: [4, 8].map(|pointer_size| Layouts::new(assembly, runtime, pointer_size)),
            outcome: &mut outcome,
        };
        for method in methods {
            match counterpart(method) {
                Some(site) => checker.check(method, site),
                None if method.export.is_some() => {
                    checker.skip(method, "C# exports it, and no input calls it")
                }
                None => checker.warn_of_absence(method),
            }
        }
        checker.outcome.remarks.extend(checker.sources.remark);
    }
    let declared = selected.declared();
    outcome.skipped.extend(selected.skipped);
    // The binaries' checks of each other must not pass for checks of the assembly.
    if outcome.checks == 0 {
        let line = |it: &Skipped| format!("\n{}: {}", one_line(&it.subject), one_line(&it.reason));
        let reasons: String = outcome.skipped.iter().take(MAX_REASONS).map(line).collect();
        bail!(
            "nothing was checked in {}{reasons}\n\
             a linked module offers only its exports, which a minifier may have renamed; an archive offers every symbol",
            build.path.display()
        );
    }
    let coverage = Coverage { declared, checked: outcome.checks as usize };
    Ok(Outcome { coverage: Some(coverage), ..outcome })
}

impl PInvokeChecker<'_> {
    /// `native` is the definition of a P/Invoke's entry point, or a call of an export.
    fn check(&mut self, method: &Method, native: Site<'_>) {
        let is_wasm64 = native.unit.sections.has_memory64;
        let tools: Arc<[_]> = [&self.tool].into_iter().chain(&native.unit.producers).cloned().collect();
        let layouts = &mut self.layouts[usize::from(is_wasm64)];
        let findings = match layouts.native_call(method) {
            Ok(call) => {
                let faults = self.faults.of(layouts, method, &call).into_iter().map(
                    |Fault { rule, cause, .. }| {
                        let title = rule.definition().title.replace("{tool}", &self.tool.to_string());
                        Finding {
                            cause,
                            ..self.finding(method, rule, title.trim_start_matches("{subject} "))
                        }
                    },
                );
                let address = if is_wasm64 { ValueType::I64 } else { ValueType::I32 };
                self.mismatch(method, &call, native, address).into_iter().chain(faults).collect()
            }
            Err(error) if error.is_fault() => {
                let words = format!("throws when it is called on {}", self.tool);
                vec![Finding {
                    notes: vec![error.to_string()],
                    ..self.finding(method, Rule::Marshalling, &words)
                }]
            }
            Err(error) => return self.skip(method, error),
        };
        self.outcome.findings.extend(findings.into_iter().map(|it| Finding { tools: tools.to_vec(), ..it }));
        self.outcome.checks += 1;
        self.outcome.trials.push(Trial {
            subject: method.entry_point().to_owned(),
            location: Some(self.sources.locate(method)),
            call: None,
            tools,
            check: CheckKind::Binaries,
        });
    }

    fn mismatch(
        &self,
        method: &Method,
        call: &NativeCall,
        native: Site<'_>,
        address: ValueType,
    ) -> Option<Finding> {
        let wasm_type = call.wasm_type(address);
        let managed = FuncType::new(
            wasm_type.params.into_iter().map(val_type),
            wasm_type.results.into_iter().map(val_type),
        );
        let comparison = match native.signature() {
            Some(caller) if method.export.is_some() => compare(caller, &managed),
            Some(callee) if native.unit.is_object => compare(&managed, callee),
            Some(callee) => compare_across_modules(&managed, callee),
            None => Comparison::Different("the entry point is not a function".to_owned()),
        };
        let Comparison::Different(cause) = comparison else { return None };
        let (own, other) = (type_text(&managed), native.described());
        let words = match method.export {
            Some(_) => format!("is called as {other}, but defined as {own}"),
            None => format!("is called as {own}, but defined as {other}"),
        };
        let mut notes = vec![format!("likely cause: {cause}")];
        let suggested = native.signature().and_then(|it| suggestion(method, call, it, val_type(address)));
        notes.extend(
            suggested.map(|it| format!("{SUGGESTION_START} have the right wasm signature:\n    {it}")),
        );
        let path = native.signature().map(|it| path(&managed, it)).unwrap_or_default();
        Some(Finding { path, notes, ..self.finding(method, Rule::LinkSignature, &words) })
    }

    fn skip(&mut self, method: &Method, reason: impl ToString) {
        self.outcome
            .skipped
            .push(Skipped { subject: one_line(method.entry_point()), reason: reason.to_string() });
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
            location: Some(self.sources.locate(method)),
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
    let CSharpMethod { keywords, name, result, params } =
        method.preserves_signature().then(|| method.declaration())?;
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
    Some(CSharpMethod { keywords, name, result, params: params.collect::<Option<_>>()? })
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
