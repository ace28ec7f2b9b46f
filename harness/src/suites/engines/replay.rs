//! Runs a script on the embedded wasmtime, with real host functions in place of the stand-in module.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use wasmtime::{Caller, Engine, FuncType, Instance, Linker, Module, Store, Val, ValType, bail, format_err};

use super::script::{Assertion, Callee, Home, Script};
use super::value::WasmValue;
use crate::call::Backend;

/// Holds the arguments of the latest call into the host.
type HostStore = Store<Vec<Val>>;

/// The work of a child process. `path` holds a [`Script`] as JSON.
pub fn replay_file(backend: Backend, path: &Path) -> wasmtime::Result<()> {
    replay(backend, &serde_json::from_slice(&fs::read(path)?)?)
}

/// Stops at the first check that fails.
pub fn replay(backend: Backend, script: &Script) -> wasmtime::Result<()> {
    // There is a process for each core already.
    let engine = Engine::new(backend.config()?.parallel_compilation(false))?;
    let (mut store, mut linker) = (Store::new(&engine, Vec::new()), Linker::new(&engine));
    for check in script.checks.iter().filter(|check| check.callee.home == Home::Host) {
        define_in_host(&mut linker, &check.callee)?;
    }
    let mut instances = HashMap::new();
    for (home, wat) in script.modules.iter().filter(|(home, _)| *home != Home::Host) {
        let instance = linker.instantiate(&mut store, &Module::new(&engine, wat::parse_str(wat)?)?)?;
        linker.instance(&mut store, &home.to_string(), instance)?;
        instances.insert(*home, instance);
    }
    script.checks.iter().try_for_each(|check| run(check, &mut store, &instances))
}

fn define_in_host(linker: &mut Linker<Vec<Val>>, callee: &Callee) -> wasmtime::Result<()> {
    let params = callee.arguments.iter().map(|(_, value)| val_type(value));
    let ty = FuncType::new(linker.engine(), params, callee.results.iter().map(val_type));
    let answer: Vec<_> = callee.results.iter().map(val).collect();
    let function = move |mut caller: Caller<'_, Vec<Val>>, arguments: &[Val], results: &mut [Val]| {
        *caller.data_mut() = arguments.to_vec();
        results.copy_from_slice(&answer);
        Ok(())
    };
    linker.func_new(&Home::Host.to_string(), &callee.name, ty, function).map(drop)
}

fn run(
    check: &Assertion,
    store: &mut HostStore,
    instances: &HashMap<Home, Instance>,
) -> wasmtime::Result<()> {
    let invoke = |store: &mut HostStore, home, name: &str, arguments: &[WasmValue]| {
        let function = instances.get(&home).and_then(|instance| instance.get_func(&mut *store, name));
        let function = function.ok_or_else(|| format_err!("`{home}` does not export `{name}`"))?;
        let mut results = vec![Val::I32(0); function.ty(&*store).results().len()];
        function.call(store, &arguments.iter().map(val).collect::<Vec<_>>(), &mut results)?;
        wasmtime::Result::<_>::Ok(results)
    };
    let results = invoke(store, Home::Main, &check.export, &check.arguments)?;

    let Callee { home, arguments, .. } = &check.callee;
    let mut arrived = std::mem::take(store.data_mut());
    for (address, value) in arguments.iter().filter(|_| *home != Home::Host) {
        arrived.extend(invoke(store, *home, &value.ty().to_string(), &[WasmValue::I32(*address)])?);
    }
    let mut wrong = differences("argument", arguments.iter().map(|(_, value)| value), &arrived);
    wrong.extend(differences("result", check.results.iter(), &results));
    if !wrong.is_empty() {
        bail!("{}", wrong.join("\n"));
    }
    Ok(())
}

fn differences<'a>(
    noun: &str,
    expected: impl Iterator<Item = &'a WasmValue>,
    received: &[Val],
) -> Vec<String> {
    let difference = |(index, expected): (usize, &WasmValue)| match received.get(index).and_then(value) {
        Some(received) if received == *expected => None,
        Some(received) => Some(format!("{noun} {index}: expected {expected}, received {received}")),
        None => Some(format!("{noun} {index}: expected {expected}, received nothing")),
    };
    expected.enumerate().filter_map(difference).collect()
}

fn val(value: &WasmValue) -> Val {
    match *value {
        WasmValue::I32(bits) => Val::I32(bits.cast_signed()),
        WasmValue::I64(bits) => Val::I64(bits.cast_signed()),
        WasmValue::F32(bits) => Val::F32(bits),
        WasmValue::F64(bits) => Val::F64(bits),
        WasmValue::V128(bits) => Val::V128(bits.into()),
    }
}

fn val_type(value: &WasmValue) -> ValType {
    match value {
        WasmValue::I32(_) => ValType::I32,
        WasmValue::I64(_) => ValType::I64,
        WasmValue::F32(_) => ValType::F32,
        WasmValue::F64(_) => ValType::F64,
        WasmValue::V128(_) => ValType::V128,
    }
}

fn value(val: &Val) -> Option<WasmValue> {
    Some(match *val {
        Val::I32(bits) => WasmValue::I32(bits.cast_unsigned()),
        Val::I64(bits) => WasmValue::I64(bits.cast_unsigned()),
        Val::F32(bits) => WasmValue::F32(bits),
        Val::F64(bits) => WasmValue::F64(bits),
        Val::V128(bits) => WasmValue::V128(bits.as_u128()),
        _ => return None,
    })
}
