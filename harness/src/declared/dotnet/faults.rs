//! What makes a P/Invoke fail on Mono, whatever the other side declares.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::assembly::{
    Assembly, Build, Layout, Layouts, Method, NativeCall, Pointee, Primitive, Runtime, SelectedImports,
    Shape, Type, TypeName,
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
    /// The targets that C cannot call, by the assembly and token of a P/Invoke to which they are passed.
    passed: HashMap<(&'a str, u32), Vec<&'a Method>>,
    /// Those that may reach any P/Invoke that takes their type of delegate, by its full name.
    untraced: HashMap<&'a str, Vec<&'a Method>>,
}

impl<'a> RuntimeFaults<'a> {
    pub fn new(build: &'a Build, selected: &SelectedImports, runtime: Runtime) -> RuntimeFaults<'a> {
        let (parameter_counts, passed, untraced) = Default::default();
        let mut faults = RuntimeFaults { runtime, parameter_counts, passed, untraced };
        let checked = selected.assemblies.iter().flat_map(|(_, methods)| methods);
        let libraries: HashSet<_> = checked.filter_map(|it| Some(&it.import.as_ref()?.library)).collect();
        let mut by_name = HashMap::<_, Vec<_>>::new();
        // The build of .NET 10 counts the methods for other platforms too.
        for (method, import) in build.assemblies.iter().flat_map(Assembly::imports) {
            if libraries.contains(&import.library) {
                let counts = faults.parameter_counts.entry(import.entry_point.clone()).or_default();
                counts.insert(method.params.len());
            }
            by_name.entry(identity(method.written())).or_default().push(method);
        }
        for delegate in build.delegates.iter().filter(|it| !it.is_marked || it.target.signature.has_this) {
            let mut is_traced = false;
            for (callee, position) in &delegate.passed_to {
                let imports = by_name.get(&identity(callee)).into_iter().flatten();
                for import in imports.filter(|it| takes(it.written(), *position, &delegate.ty)) {
                    let targets = faults.passed.entry((&import.owner.assembly, import.token)).or_default();
                    targets.push(&delegate.target);
                    is_traced = true;
                }
            }
            // A type such as `Action` has too many other uses.
            if delegate.escapes && !is_traced && !delegate.ty.full.starts_with("System.") {
                faults.untraced.entry(&delegate.ty.full).or_default().push(&delegate.target);
            }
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
        let passed = self.passed.get(&(&*method.owner.assembly, method.token)).into_iter().flatten();
        let types = delegate_types(layouts, call);
        let untraced = types.iter().filter_map(|name| self.untraced.get(name.as_str())).flatten();
        let targets = BTreeSet::from_iter(passed.chain(untraced).map(|target| described(target)));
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
}

/// The same for a method and for another assembly's reference to it.
fn identity(method: &Method) -> (&TypeName, &str, Vec<String>) {
    (&method.owner, &method.name, method.signature.params.iter().map(Type::to_string).collect())
}

/// A generic helper mixes the delegates of all its callers, so the type has to fit too.
fn takes(method: &Method, position: usize, delegate: &TypeName) -> bool {
    let Some((ty, param)) = method.signature.params.iter().zip(&method.params).nth(position) else {
        return false;
    };
    match ty {
        Type::ByRef(_) if param.modifier() == "out" => false,
        Type::ByRef(target) => target.full_name() == Some(&delegate.full),
        Type::Primitive(Primitive::NInt | Primitive::NUInt) | Type::Pointer(_) | Type::FunctionPointer(_) => {
            true
        }
        _ => ty.full_name().is_some_and(|name| name == delegate.full || name == "System.Delegate"),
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
        None if target.signature.has_this => format!("the instance method `{target}`"),
        None => format!("`{target}`"),
    }
}
