//! Modules instantiated over one memory, and calls into and out of them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use wasmtime::{AsContextMut, Caller, Func, Global, Instance, Memory, MemoryType, Module, OptLevel};
use wasmtime::{Store, StoreContextMut, TypedFunc, Val};

use super::adapter::{DISPATCH, STACK_POINTER, adapt};
use super::arena::{POISON, WIRE, WIRE_CELL};
use super::backend::Backend;
use crate::model::ValueType;
use crate::wasm::{Import, Interface};

/// The bits of one wasm value, extended with zeros.
pub type Raw = u128;

/// Instructions that a module may run as it starts.
const START_FUEL: u64 = 1 << 30;

#[derive(Clone)]
pub struct Engine(wasmtime::Engine);

/// A module compiled for an [`Engine`].
pub struct Runnable {
    pub interface: Arc<Interface>,
    module: Module,
    stubs: Vec<Import>,
    entries: HashMap<String, u32>,
}

#[derive(Debug, thiserror::Error)]
#[error("the engine cannot load a module: {0}")]
pub struct LoadError(String);

/// Why a call did not return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trap {
    /// Time is counted in instructions, so a busy machine raises no false alarm.
    #[error("it does not return")]
    OutOfTime,
    #[error("{0}")]
    Other(String),
}

/// Answers the imports that a module calls.
pub trait Host {
    /// Imports of one module and type are not told apart.
    fn call(&mut self, guest: &mut Guest, import: &Import, args: &[Raw]) -> Result<Vec<Raw>, Trap>;
}

pub type SharedHost = Rc<RefCell<dyn Host>>;

pub struct Machine {
    store: Store<State>,
    memory: Memory,
}

/// A [`Machine`] in use, from outside or from within a call. Modules are named by their position.
pub struct Guest<'a> {
    store: StoreContextMut<'a, State>,
    memory: Memory,
}

#[derive(Default)]
struct State {
    sides: Vec<Option<Rc<Side>>>,
    host: Option<SharedHost>,
    /// How much of the wire the host last wrote.
    cells_written: usize,
}

struct Side {
    runnable: Arc<Runnable>,
    instance: Instance,
    dispatch: TypedFunc<u32, ()>,
    stack_pointer: Option<Global>,
}

impl Engine {
    pub fn of(backend: Backend) -> Result<Engine, LoadError> {
        let mut config = backend.config()?;
        config.cranelift_opt_level(OptLevel::None).consume_fuel(true).wasm_backtrace_max_frames(None);
        Ok(Engine(wasmtime::Engine::new(&config)?))
    }

    pub fn load(&self, wasm: &[u8], interface: Arc<Interface>) -> Result<Runnable, LoadError> {
        let adapted = adapt(wasm, &interface).map_err(|error| LoadError(error.to_string()))?;
        let module = Module::new(&self.0, &adapted.wasm)?;
        Ok(Runnable { interface, module, stubs: adapted.stubs, entries: adapted.entries })
    }
}

impl Machine {
    /// The memory cannot grow, and is poisoned before the modules put their data in it.
    pub fn new(engine: &Engine, pages: u64, modules: &[Option<Arc<Runnable>>]) -> Result<Machine, LoadError> {
        let mut store = Store::new(&engine.0, State::default());
        store.set_fuel(START_FUEL)?;
        let memory = Memory::new(&mut store, MemoryType::builder().min(pages).max(Some(pages)).build()?)?;
        memory.data_mut(&mut store).fill(POISON);
        for runnable in modules {
            let side =
                runnable.as_ref().map(|runnable| Side::new(&mut store, memory, runnable)).transpose()?;
            store.data_mut().sides.push(side.map(Rc::new));
        }
        Ok(Machine { store, memory })
    }

    pub fn guest(&mut self) -> Guest<'_> {
        Guest { store: self.store.as_context_mut(), memory: self.memory }
    }
}

impl Side {
    fn new(store: &mut Store<State>, memory: Memory, runnable: &Arc<Runnable>) -> Result<Side, LoadError> {
        let relayed = runnable.clone();
        let relay =
            Func::wrap(&mut *store, move |mut caller: Caller<State>, stub: u32| -> wasmtime::Result<()> {
                let mut guest = Guest { store: caller.as_context_mut(), memory };
                Ok(guest.relay(relayed.stubs.get(stub as usize))?)
            });
        let instance = Instance::new(&mut *store, &runnable.module, &[relay.into(), memory.into()])?;
        let dispatch = instance.get_typed_func(&mut *store, DISPATCH)?;
        let stack_pointer = instance.get_global(&mut *store, STACK_POINTER);
        Ok(Side { runnable: runnable.clone(), instance, dispatch, stack_pointer })
    }
}

impl Guest<'_> {
    /// Calls an export. Meanwhile `host` answers the module's imports; without one, they trap.
    pub fn call(
        &mut self,
        module: usize,
        export: &str,
        args: &[Raw],
        host: Option<SharedHost>,
    ) -> Result<Vec<Raw>, Trap> {
        let missing = || Trap::Other(format!("the module does not export `{export}`"));
        let side = self.side(module).ok_or_else(missing)?;
        let entry = *side.runnable.entries.get(export).ok_or_else(missing)?;
        let ty = side.runnable.interface.export_type(export).ok_or_else(missing)?;
        self.put_on_wire(args);
        let outer = std::mem::replace(&mut self.store.data_mut().host, host);
        let returned = side.dispatch.call(&mut self.store, entry);
        self.store.data_mut().host = outer;
        returned?;
        Ok(self.take_from_wire(&ty.results))
    }

    fn relay(&mut self, import: Option<&Import>) -> Result<(), Trap> {
        let unexpected =
            || Trap::Other(format!("it calls `{}`, which nothing defines", import.map_or("", |it| &it.name)));
        let (import, host) = import.zip(self.store.data().host.clone()).ok_or_else(unexpected)?;
        let args = self.take_from_wire(&import.ty.params);
        let results = host.try_borrow_mut().map_err(|_| unexpected())?.call(self, import, &args)?;
        self.put_on_wire(&results);
        Ok(())
    }

    fn put_on_wire(&mut self, values: &[Raw]) {
        for (value, cell) in values.iter().zip(0..) {
            self.write(WIRE + cell * WIRE_CELL, &value.to_le_bytes());
        }
        self.store.data_mut().cells_written = values.len();
    }

    /// Leaves the wire poisoned.
    fn take_from_wire(&mut self, types: &[ValueType]) -> Vec<Raw> {
        let value = |(ty, cell): (&ValueType, u64)| number(self.read(WIRE + cell * WIRE_CELL, ty.size()));
        let values = types.iter().zip(0..).map(value).collect();
        let used = types.len().max(std::mem::take(&mut self.store.data_mut().cells_written));
        self.poison(WIRE..WIRE + used as u64 * WIRE_CELL);
        values
    }

    /// Allows that many more instructions.
    pub fn refuel(&mut self, fuel: u64) {
        // This fails only where fuel is off, and `Engine::of` turns it on.
        let _ = self.store.set_fuel(fuel);
    }

    /// `None` for a module that uses no stack.
    pub fn stack_pointer(&mut self, module: usize) -> Option<u64> {
        address(self.side(module)?.stack_pointer?.get(&mut self.store))
    }

    pub fn set_stack_pointer(&mut self, module: usize, address: u64) {
        if let Some(global) = self.side(module).and_then(|side| side.stack_pointer) {
            // A global of another type is no stack pointer, and is left alone.
            let _ = global.set(&mut self.store, Val::I32(address as i32));
        }
    }

    /// The address of an exported variable. Where a linker exports no data, a function returns it.
    pub fn address_of(&mut self, module: usize, name: &str) -> Option<u64> {
        if let Some(global) = self.side(module)?.instance.get_global(&mut self.store, name) {
            return address(global.get(&mut self.store));
        }
        self.refuel(START_FUEL);
        self.call(module, name, &[], None).ok()?.first().map(|&address| address as u64)
    }

    fn side(&self, module: usize) -> Option<Rc<Side>> {
        self.store.data().sides.get(module)?.clone()
    }

    pub fn memory(&self) -> &[u8] {
        self.memory.data(&self.store)
    }

    /// Empty if out of bounds.
    pub fn read(&self, address: u64, len: u64) -> &[u8] {
        self.memory().get(address as usize..address.saturating_add(len) as usize).unwrap_or_default()
    }

    /// Does nothing out of bounds.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        let _ = self.memory.write(&mut self.store, address as usize, bytes);
    }

    pub fn poison(&mut self, range: Range<u64>) {
        if let Some(bytes) =
            self.memory.data_mut(&mut self.store).get_mut(range.start as usize..range.end as usize)
        {
            bytes.fill(POISON);
        }
    }
}

/// The first 16 bytes or fewer, as a little-endian number.
pub fn number(bytes: &[u8]) -> Raw {
    bytes.iter().take(16).rev().fold(0, |number, &byte| number << 8 | Raw::from(byte))
}

fn address(value: Val) -> Option<u64> {
    value.i32().map(|address| address.cast_unsigned().into())
}

impl From<wasmtime::Error> for LoadError {
    fn from(error: wasmtime::Error) -> LoadError {
        LoadError(format!("{error:#}"))
    }
}

impl From<wasmtime::Error> for Trap {
    fn from(error: wasmtime::Error) -> Trap {
        match (error.downcast_ref::<Trap>(), error.downcast_ref::<wasmtime::Trap>()) {
            (Some(inner), _) => inner.clone(),
            (_, Some(wasmtime::Trap::OutOfFuel)) => Trap::OutOfTime,
            (_, Some(trap)) => Trap::Other(trap.to_string()),
            _ => Trap::Other(error.root_cause().to_string()),
        }
    }
}
