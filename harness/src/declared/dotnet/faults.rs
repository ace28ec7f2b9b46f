//! What makes a P/Invoke fail on Mono, whatever the other side declares.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::assembly::{
    Build, Delegate, Layout, Layouts, Method, NativeCall, Pointee, Runtime, SelectedImports, Shape, Type,
};
use crate::declared::front_end::Fault;
use crate::finding::Rule;
use crate::model::ValueType;
use crate::probe::Role;

/// Mono's interpreter has a short cut for calls with up to this many pointer-sized arguments.
const MAX_SHORT_CUT_PARAMS: usize = 6;
/// The types that are searched for delegates, from one P/Invoke.
const MAX_REACHED: usize = 4096;
/// The targets of delegates that one finding names.
const MAX_NAMED: usize = 3;

pub struct RuntimeFaults<'a> {
    runtime: Runtime,
    /// By entry point, as C# declares them.
    parameter_counts: HashMap<String, BTreeSet<usize>>,
    /// By the full name of their type.
    delegates: HashMap<&'a str, Vec<&'a Delegate>>,
}

impl<'a> RuntimeFaults<'a> {
    pub fn new(build: &'a Build, selected: &SelectedImports, runtime: Runtime) -> RuntimeFaults<'a> {
        let mut faults =
            RuntimeFaults { runtime, parameter_counts: HashMap::new(), delegates: HashMap::new() };
        for method in selected.assemblies.iter().flat_map(|(_, methods)| methods) {
            if let Some(import) = &method.import {
                faults
                    .parameter_counts
                    .entry(import.entry_point.clone())
                    .or_default()
                    .insert(method.params.len());
            }
        }
        for delegate in &build.delegates {
            faults.delegates.entry(&delegate.ty.full).or_default().push(delegate);
        }
        faults
    }

    pub fn of(&self, layouts: &mut Layouts, method: &Method, call: &NativeCall) -> Vec<Fault> {
        if self.runtime != Runtime::Mono || method.import.is_none() {
            return Vec::new();
        }
        let others = [wide_enum(call), self.overloads(method), self.unmarked_targets(layouts, method, call)];
        generic_parameters(call).chain(others.into_iter().flatten()).collect()
    }

    fn overloads(&self, method: &Method) -> Option<Fault> {
        let counts = self.parameter_counts.get(method.entry_point()).filter(|counts| counts.len() > 1)?;
        let counts = Vec::from_iter(counts.iter().map(usize::to_string)).join(" and with ");
        let cause = format!(
            "it is declared with {counts} parameters, so the app's build takes it for variadic (WASM0001), and \
             every overload throws"
        );
        Some(Fault { rule: Rule::OverloadCount, cause, role: None })
    }

    fn unmarked_targets(&self, layouts: &mut Layouts, method: &Method, call: &NativeCall) -> Option<Fault> {
        let is_passed_here = |it: &&Delegate| {
            it.target.owner.assembly == method.owner.assembly && it.passed_to.contains(&method.token)
        };
        let mut suspects = Vec::from_iter(self.delegates_of_any_type(method).filter(is_passed_here));
        for name in delegate_types(layouts, call) {
            let made = self.delegates.get(name.as_str()).into_iter().flatten().copied();
            if made.clone().any(|it| is_passed_here(&it)) {
                suspects.extend(made.filter(is_passed_here));
            } else if !name.starts_with("System.") {
                // It gets here through a wrapper or a struct. A type such as `Action` has too many other uses.
                suspects.extend(made.filter(|it| it.passed_to.is_empty()));
            }
        }
        let targets =
            BTreeSet::from_iter(suspects.iter().filter(|it| !it.is_marked).map(|it| described(&it.target)));
        let mut named = Vec::from_iter(targets.iter().take(MAX_NAMED).cloned()).join(", or of ");
        if targets.len() > MAX_NAMED {
            named += &format!(", or of {} more", targets.len() - MAX_NAMED);
        }
        let cause = format!(
            "it takes a delegate that is made of {named}, and C can call only a static method with \
             `[MonoPInvokeCallback]`"
        );
        (!targets.is_empty()).then_some(Fault { rule: Rule::UnmarkedCallback, cause, role: None })
    }

    /// All of them, if the method has a parameter of the type `Delegate`.
    fn delegates_of_any_type(&self, method: &Method) -> impl Iterator<Item = &'a Delegate> {
        let takes_any =
            method.written().signature.params.iter().any(|ty| ty.full_name() == Some("System.Delegate"));
        takes_any.then_some(self.delegates.values()).into_iter().flatten().flatten().copied()
    }
}

/// A struct that is passed as its one field works.
fn generic_parameters(call: &NativeCall) -> impl Iterator<Item = Fault> {
    let is_generic = |it: &Layout| matches!(&it.ty, Type::Named(named) if !named.arguments.is_empty());
    let params =
        call.params.iter().enumerate().filter(move |(_, it)| is_generic(it) && it.passed_as().is_none());
    params.map(|(index, layout)| Fault {
        rule: Rule::GenericParameter,
        cause: format!(
            "argument {index} is `{}`, and Mono aborts on a generic struct that is passed by value",
            layout.ty
        ),
        role: Some(Role::Argument(index)),
    })
}

fn wide_enum(call: &NativeCall) -> Option<Fault> {
    let values = || call.params.iter().chain(&call.result);
    let is_enum = |it: &Layout| matches!(it.shape, Shape::Scalar(_)) && it.definition.is_some();
    let wide = values().find(|it| is_enum(it) && it.size == 8)?;
    let takes_short_cut = call.params.len() <= MAX_SHORT_CUT_PARAMS
        && values().all(|it| is_enum(it) || it.value_type() == Some(ValueType::I32));
    let cause = format!(
        "the interpreter of Mono 10 passes the 64-bit enum `{}` as 32 bits, so the call traps \
         (dotnet/runtime#131021); declare it as `long` or `ulong`, and cast",
        wide.ty
    );
    takes_short_cut.then_some(Fault { rule: Rule::RuntimeBug, cause, role: None })
}

/// The full names of the delegate types that the marshaller converts in the arguments.
fn delegate_types(layouts: &mut Layouts, call: &NativeCall) -> BTreeSet<String> {
    let (mut names, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), call.params.clone());
    while let Some(layout) = pending.pop().filter(|_| seen.len() < MAX_REACHED) {
        let parts: Vec<Arc<Layout>> = match &layout.shape {
            Shape::Pointer(Pointee::Delegate(definition)) => {
                names.insert(definition.name.full.clone());
                continue;
            }
            _ if !layout.contents.is_converted
                || !seen.insert((layout.ty.clone(), layout.fields().len())) =>
            {
                continue;
            }
            Shape::Pointer(Pointee::Value(ty, view) | Pointee::Elements(ty, view)) => {
                layouts.of(ty, *view).into_iter().collect()
            }
            Shape::Array { element, .. } => vec![element.clone()],
            _ => layout.fields().iter().map(|field| field.layout.clone()).collect(),
        };
        pending.extend(parts);
    }
    names
}

/// The compiler names a lambda such as `<Enclosing>b__0_0`, and may put it in a nested class of its own.
fn described(target: &Method) -> String {
    let owner = target.owner.full.split("+<").next().unwrap_or_default();
    match target.name.strip_prefix('<').and_then(|rest| rest.rsplit_once('>')) {
        Some((enclosing, rest)) if rest.starts_with("b__") => format!("a lambda in `{owner}::{enclosing}`"),
        Some((enclosing, _)) => format!("a local function in `{owner}::{enclosing}`"),
        None => format!("`{target}`"),
    }
}
