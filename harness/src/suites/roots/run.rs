//! One run of a module: its imports, its time limit and how it ends.

use std::borrow::Cow;
use std::thread;
use std::time::{Duration, Instant};

use wasmtime::{Caller, Engine, Extern, ExternType, Func, FuncType, ImportType, Instance, Memory, Module};
use wasmtime::{Store, Trap, Val, ValType, WasmBacktrace};

use super::Options;
use super::body::Mode;
use super::error::{diverged, quoted};
use super::glue::HOST;
use super::heap::{FreedAccess, HeapState, HeldSlot, Region, field};
use super::profile::{Message, Profile};
use super::program::Program;
use super::rewrite::{self, MEMORY};
use super::verdict::{Ending, Figures};
use crate::call::Backend;
use crate::model::{Error, Result, bail, format_err};
use crate::wasm::one_line;

const TICK: Duration = Duration::from_millis(50);
/// Bytes of an abort's message that are shown.
const MAX_MESSAGE: usize = 1000;

pub struct ProgramRunner(Engine);

pub struct ProgramRun {
    pub stop: RunStop,
    /// The program's functions that were running then, from the innermost out.
    pub stack: Vec<String>,
    pub figures: Figures,
    pub time: Duration,
}

/// It travels as an error when the host ends the run.
#[derive(Debug, thiserror::Error)]
#[error("the checker stopped the program")]
pub enum RunStop {
    Ended(Ending),
    Fault(FreedAccess),
    /// A replay reached the collection that frees the watched object.
    HoldersFound(Vec<HeldSlot>),
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Abort(String);

type HostCaller<'a> = Caller<'a, HeapState>;

impl ProgramRunner {
    pub fn new(backend: Backend) -> Result<ProgramRunner> {
        let engine = backend.config().and_then(|mut config| Engine::new(config.epoch_interruption(true)));
        let engine = engine.map_err(unloadable)?;
        let clock = engine.weak();
        let tick = move || {
            while clock.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                thread::sleep(TICK);
            }
        };
        thread::Builder::new().spawn(tick).map_err(|error| unloadable(error.into()))?;
        Ok(ProgramRunner(engine))
    }

    pub fn run(
        &self,
        program: &Program,
        profile: &Profile,
        options: &Options,
        mode: Mode,
    ) -> Result<ProgramRun> {
        let wasm = rewrite::runnable(program, profile, mode)?;
        let module = Module::from_binary(&self.0, &wasm).map_err(unloadable)?;
        let (arguments, mut results) = prepare_call(&module, options)?;
        let mut store = Store::new(&self.0, HeapState::new(profile.runtime.object, options.every));
        let imports = supply(&mut store, &module, profile, mode)?;
        let ticks = u32::try_from(options.timeout.as_millis() / TICK.as_millis()).unwrap_or(u32::MAX);
        store.set_epoch_deadline(u64::from(ticks) + 1);

        let started = Instant::now();
        let called = Instance::new(&mut store, &module, &imports).and_then(|instance| {
            for name in profile.runtime.start.iter().filter(|&name| *name != options.invoke) {
                if let Some(start) = instance.get_func(&mut store, name) {
                    start.call(&mut store, &[], &mut [])?;
                }
            }
            let export = instance.get_func(&mut store, &options.invoke).ok_or_else(diverged)?;
            export.call(&mut store, &arguments, &mut results)
        });
        let (time, figures) = (started.elapsed(), store.data().figures);
        let (stop, stack) = match called {
            Ok(()) => (RunStop::Ended(Ending::Returned(results.iter().map(show).collect())), Vec::new()),
            Err(error) if error.downcast_ref() == Some(&Trap::Interrupt) => {
                bail!(
                    "the program timed out after {} s and {} collections; raise `--timeout`, or collect less \
                     often with `--every`",
                    options.timeout.as_secs_f64(),
                    figures.collections
                );
            }
            Err(error) => {
                let stack = stack(&error, program, matches!(wasm, Cow::Owned(_)));
                (stop(error, stack.first().cloned())?, stack)
            }
        };
        Ok(ProgramRun { stop, stack, figures, time })
    }
}

fn unloadable(error: wasmtime::Error) -> Error {
    format_err!("the engine cannot load the module: {error:#}")
}

fn stack(error: &wasmtime::Error, program: &Program, is_rewritten: bool) -> Vec<String> {
    let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
    (frames.iter().map(|frame| frame.func_index()))
        .filter_map(|index| if is_rewritten { rewrite::unmoved(index) } else { Some(index) })
        .filter(|&index| index < program.types.as_ref().function_count())
        .map(|index| program.name(index))
        .collect()
}

fn stop(error: wasmtime::Error, function: Option<String>) -> Result<RunStop> {
    let cause = match (error.downcast_ref::<Trap>(), error.downcast_ref::<Abort>()) {
        (Some(trap), _) => format!("traps ({})", trap.to_string().trim_start_matches("wasm trap: ")),
        (_, Some(abort)) => abort.to_string(),
        _ => return error.downcast().map_err(|other| other.downcast().unwrap_or_else(unloadable)),
    };
    Ok(RunStop::Ended(Ending::Trapped { cause, function }))
}

/// The arguments, and room for the results.
fn prepare_call(module: &Module, options: &Options) -> Result<(Vec<Val>, Vec<Val>)> {
    let name = options.invoke.clone();
    let Some(ExternType::Func(ty)) = module.get_export(&name) else {
        let functions = module.exports().filter(|export| export.ty().func().is_some());
        bail!(
            "the module exports no function `{name}`; it exports {}",
            quoted(&Vec::from_iter(functions.map(|it| it.name().to_owned())))
        );
    };
    let argument = |(ty, &value): (ValType, &i64)| match ty {
        ValType::I32 => {
            i32::try_from(value).or(u32::try_from(value).map(u32::cast_signed)).ok().map(Val::I32)
        }
        ValType::I64 => Some(Val::I64(value)),
        _ => None,
    };
    match ty.params().zip(&options.arguments).map(argument).collect() {
        Some(arguments) if ty.params().len() == options.arguments.len() => {
            Ok((arguments, vec![Val::I32(0); ty.results().len()]))
        }
        _ => {
            let parameters = ty.params().map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ");
            Err(format_err!(
                "`{name}` takes ({parameters}), which the arguments {:?} do not fit; give each with `--arg`",
                options.arguments
            ))
        }
    }
}

/// Results are compared as they are shown, so all NaNs are alike.
fn show(value: &Val) -> String {
    match *value {
        Val::I32(value) => value.to_string(),
        Val::I64(value) => value.to_string(),
        Val::F32(bits) => format!("{:?}", f32::from_bits(bits)),
        Val::F64(bits) => format!("{:?}", f64::from_bits(bits)),
        Val::V128(bits) => format!("{:#034x}", bits.as_u128()),
        _ => "a reference".to_owned(),
    }
}

fn supply(
    store: &mut Store<HeapState>,
    module: &Module,
    profile: &Profile,
    mode: Mode,
) -> Result<Vec<Extern>> {
    let (mut supplied, mut missing) = (Vec::new(), Vec::new());
    let imports = &profile.runtime.imports;
    let full_name = |import: &ImportType| format!("{}.{}", import.module(), import.name());
    for import in module.imports() {
        let name = full_name(&import);
        let value = match import.ty() {
            ExternType::Func(_) if import.module() == HOST => {
                hook(store, import.name(), mode).map(Extern::from)
            }
            ExternType::Func(ty) if imports.abort.matches(&name) => {
                Some(abort(store, ty, &name, profile).into())
            }
            ExternType::Func(ty) if imports.ignore.matches(&name) => {
                ty.default_value(&mut *store).ok().map(Extern::from)
            }
            ExternType::Memory(ty) => Some(Memory::new(&mut *store, ty).map_err(unloadable)?.into()),
            _ => None,
        };
        match value {
            Some(value) => supplied.push(value),
            None => missing.push(name),
        }
    }
    if missing.is_empty() {
        Ok(supplied)
    } else {
        Err(format_err!(
            "cannot supply the imports {}; a profile can list functions under `imports.ignore` or `imports.abort`",
            quoted(&missing)
        ))
    }
}

/// One of the functions that `glue` imports.
fn hook(store: &mut Store<HeapState>, name: &str, mode: Mode) -> Option<Func> {
    Some(match name {
        "roots:allocating" => {
            Func::wrap(store, |mut host: HostCaller| u32::from(host.data_mut().allocating()))
        }
        "roots:returned" => {
            Func::wrap(store, |mut host: HostCaller, pointer: u32, size: u32| -> wasmtime::Result<()> {
                Ok(host.data_mut().returned(pointer, size)?)
            })
        }
        "roots:collecting" => Func::wrap(store, |mut host: HostCaller| host.data_mut().collecting()),
        "roots:collected" => Func::wrap(store, |mut host: HostCaller| host.data_mut().collected()),
        "allocated" => {
            Func::wrap(store, |host: HostCaller, pointer: u32| u32::from(host.data().is_allocated(pointer)))
        }
        "roots:size" => Func::wrap(store, |mut host: HostCaller, pointer: u32| -> wasmtime::Result<u32> {
            let (memory, heap) = open(&mut host);
            Ok(heap.size(pointer, memory)?)
        }),
        "roots:freed" => Func::wrap(
            store,
            move |mut host: HostCaller, start: u32, len: u32, held: u32| -> wasmtime::Result<()> {
                let (memory, heap) = open(&mut host);
                if mode == Mode::Replay(Region { start, len }) {
                    return Err(RunStop::HoldersFound(
                        heap.held.iter().copied().take(held as usize).collect(),
                    )
                    .into());
                }
                Ok(heap.free(Region { start, len }, memory)?)
            },
        ),
        "roots:touched" => Func::wrap(
            store,
            |host: HostCaller, address: u32, width: u32, site: u32| -> wasmtime::Result<()> {
                let object = host.data().touched(Region { start: address, len: width });
                let object = *object.ok_or_else(diverged)?;
                Err(RunStop::Fault(FreedAccess { site, address, width, object }).into())
            },
        ),
        "roots:holding" => Func::wrap(store, |mut host: HostCaller, held: u32, site: u32, slot: i32| {
            host.data_mut().held.truncate(held as usize);
            host.data_mut().held.push(HeldSlot { site, slot });
        }),
        _ => return None,
    })
}

/// The program's memory and the heap's state. The memory is empty if an unmodified module does not export it.
fn open<'a>(host: &'a mut HostCaller) -> (&'a [u8], &'a mut HeapState) {
    match host.get_export(MEMORY).or_else(|| host.get_export("memory")).and_then(Extern::into_memory) {
        Some(memory) => {
            let (bytes, heap) = memory.data_and_store_mut(host);
            (bytes, heap)
        }
        None => (&[], host.data_mut()),
    }
}

fn abort(store: &mut Store<HeapState>, ty: FuncType, name: &str, profile: &Profile) -> Func {
    let encoding = profile.runtime.imports.message.as_ref().map(|message| *message.get_ref());
    let (name, size_at) = (one_line(name), profile.runtime.object.size_at);
    Func::new(store, ty, move |mut host, arguments, _| {
        let pointer = arguments.first().and_then(Val::i32).filter(|&pointer| pointer != 0);
        let text = (encoding.zip(pointer)).and_then(|(encoding, pointer)| {
            message(open(&mut host).0, pointer.cast_unsigned(), encoding, size_at)
        });
        let saying = text.map(|text| format!(" with \"{}\"", one_line(&text))).unwrap_or_default();
        Err(Abort(format!("calls `{name}`{saying}")).into())
    })
}

fn message(memory: &[u8], pointer: u32, encoding: Message, size_at: Option<i32>) -> Option<String> {
    let bytes = memory.get(pointer as usize..)?.chunks(MAX_MESSAGE).next()?;
    Some(match encoding {
        Message::CString => String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned(),
        Message::Utf16 => {
            let units = bytes.as_chunks().0.iter().take(field(memory, pointer, size_at)? as usize / 2);
            String::from_utf16_lossy(&units.copied().map(u16::from_le_bytes).collect::<Vec<_>>())
        }
    })
}
