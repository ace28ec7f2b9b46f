//! Modules instantiated over one memory, and calls into and out of them.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use wasmtime::{AsContextMut, Caller, Func, Global, Instance, Memory, MemoryType};
use wasmtime::{Store, StoreContextMut, TypedFunc, Val};

use super::adapter::{DISPATCH, LOWEST_STACK_POINTER, STACK_POINTER};
use super::arena::{WIRE, WIRE_CELL};
use super::engine::{Engine, Runnable};
use super::error::{CallError, OutOfBounds, Trap};
use super::poison::POISON;
use crate::model::{Error, Result, ValueType, bail};
use crate::wasm::Import;

/// The bits of one wasm value, extended with zeros.
pub type Raw = u128;

/// Instructions that a module may run as it starts.
const START_FUEL: u64 = 1 << 30;

/// Answers the imports that a module calls.
pub trait Host {
    /// Imports of one module and type are not told apart.
    fn call(&mut self, guest: &mut Guest, import: &Import, args: &[Raw]) -> Result<Vec<Raw>, CallError>;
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
    modules: Vec<Option<Rc<Instantiated>>>,
    host: Option<SharedHost>,
    is_64_bit: bool,
    /// How much of the wire the host last wrote.
    cells_written: usize,
}

struct Instantiated {
    runnable: Arc<Runnable>,
    instance: Instance,
    dispatch: TypedFunc<u32, ()>,
    stack_pointer: Option<Global>,
    lowest_stack_pointer: Option<Global>,
}

impl Machine {
    /// The memory cannot grow, and is poisoned before the modules put their data in it.
    pub fn new(engine: &Engine, pages: u64, modules: &[Option<Arc<Runnable>>]) -> Result<Machine> {
        let is_64_bit = modules.iter().flatten().any(|it| it.interface.address_type() == ValueType::I64);
        let mut store = Store::new(engine.for_all(modules), State { is_64_bit, ..State::default() });
        store.set_fuel(START_FUEL)?;
        let ty = MemoryType::builder().memory64(is_64_bit).min(pages).max(Some(pages)).build()?;
        let memory = Memory::new(&mut store, ty)?;
        memory.data_mut(&mut store).fill(POISON);
        for runnable in modules {
            let loaded = runnable
                .as_ref()
                .map(|runnable| Instantiated::new(&mut store, memory, runnable))
                .transpose()?;
            store.data_mut().modules.push(loaded.map(Rc::new));
        }
        Ok(Machine { store, memory })
    }

    pub fn guest(&mut self) -> Guest<'_> {
        Guest { store: self.store.as_context_mut(), memory: self.memory }
    }
}

impl Instantiated {
    fn new(store: &mut Store<State>, memory: Memory, runnable: &Arc<Runnable>) -> Result<Instantiated> {
        let relayed = runnable.clone();
        let relay =
            Func::wrap(&mut *store, move |mut caller: Caller<State>, stub: u32| -> wasmtime::Result<()> {
                let mut guest = Guest { store: caller.as_context_mut(), memory };
                Ok(guest.relay(relayed.import_of(stub))?)
            });
        let module = runnable.module_for(store.engine())?;
        let instance = Instance::new(&mut *store, &module, &[relay.into(), memory.into()])?;
        let dispatch = instance.get_typed_func(&mut *store, DISPATCH)?;
        let stack_pointer = instance.get_global(&mut *store, STACK_POINTER);
        let lowest_stack_pointer = instance.get_global(&mut *store, LOWEST_STACK_POINTER);
        Ok(Instantiated {
            runnable: runnable.clone(),
            instance,
            dispatch,
            stack_pointer,
            lowest_stack_pointer,
        })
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
    ) -> Result<Vec<Raw>, CallError> {
        let missing = || Trap::Other(format!("the module does not export `{export}`"));
        let loaded = self.loaded(module)?;
        let (entry, ty) = loaded.runnable.entry(export).ok_or_else(missing)?;
        self.put_on_wire(args, &ty.params)?;
        let outer = std::mem::replace(&mut self.store.data_mut().host, host);
        let returned = loaded.dispatch.call(&mut self.store, entry);
        self.store.data_mut().host = outer;
        returned?;
        Ok(self.take_from_wire(&ty.results)?)
    }

    fn relay(&mut self, import: Option<&Import>) -> Result<(), CallError> {
        let import = import.ok_or_else(|| Error::missing("the import of a stub"))?;
        let unexpected = || Trap::undefined(&import.name);
        let host = self.store.data().host.clone().ok_or_else(unexpected)?;
        let args = self.take_from_wire(&import.ty.params)?;
        let results = host.try_borrow_mut().map_err(|_| unexpected())?.call(self, import, &args)?;
        Ok(self.put_on_wire(&results, &import.ty.results)?)
    }

    fn put_on_wire(&mut self, values: &[Raw], types: &[ValueType]) -> Result<()> {
        if values.len() != types.len() {
            bail!(
                "internal error: {} wasm values were given where {} are expected",
                values.len(),
                types.len()
            );
        }
        let (cells, _) = self.bytes_mut(WIRE, values.len() as u64 * WIRE_CELL)?.as_chunks_mut();
        cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = value.to_le_bytes());
        self.store.data_mut().cells_written = values.len();
        Ok(())
    }

    /// Leaves the wire poisoned.
    fn take_from_wire(&mut self, types: &[ValueType]) -> Result<Vec<Raw>, OutOfBounds> {
        let (cells, _) = self.read(WIRE, types.len() as u64 * WIRE_CELL)?.as_chunks();
        let bits_of = |ty: &ValueType| Raw::MAX >> (8 * (WIRE_CELL - ty.size()));
        let values =
            cells.iter().zip(types).map(|(&cell, ty)| Raw::from_le_bytes(cell) & bits_of(ty)).collect();
        let used = types.len().max(std::mem::take(&mut self.store.data_mut().cells_written));
        self.poison(WIRE..WIRE + used as u64 * WIRE_CELL)?;
        Ok(values)
    }

    /// Allows that many more instructions.
    pub fn refuel(&mut self, fuel: u64) -> Result<()> {
        Ok(self.store.set_fuel(fuel)?)
    }

    /// `None` for a module that uses no stack.
    pub fn stack_pointer(&mut self, module: usize) -> Result<Option<u64>> {
        Ok(self.loaded(module)?.stack_pointer.and_then(|global| address(global.get(&mut self.store))))
    }

    /// The lowest value that the stack pointer has had since the host last set it.
    pub fn lowest_stack_pointer(&mut self, module: usize) -> Result<Option<u64>> {
        Ok(self.loaded(module)?.lowest_stack_pointer.and_then(|global| address(global.get(&mut self.store))))
    }

    /// Does nothing for a module that uses no stack.
    pub fn set_stack_pointer(&mut self, module: usize, address: u64) -> Result<()> {
        let loaded = self.loaded(module)?;
        let value = match self.address_type() {
            ValueType::I64 => Val::I64(address.cast_signed()),
            _ => Val::I32(address as i32),
        };
        for global in loaded.stack_pointer.iter().chain(&loaded.lowest_stack_pointer) {
            global.set(&mut self.store, value)?;
        }
        Ok(())
    }

    pub fn address_type(&self) -> ValueType {
        if self.store.data().is_64_bit { ValueType::I64 } else { ValueType::I32 }
    }

    /// The address of an exported variable, if there is one. Where a linker exports no data, a function
    /// returns the address.
    pub fn address_of(&mut self, module: usize, name: &str) -> Result<Option<u64>> {
        if let Some(global) = self.loaded(module)?.instance.get_global(&mut self.store, name) {
            return Ok(address(global.get(&mut self.store)));
        }
        self.refuel(START_FUEL)?;
        match self.call(module, name, &[], None) {
            Ok(results) => Ok(results.first().map(|&address| address as u64)),
            Err(error) => error.into_trap().map(|_| None),
        }
    }

    fn loaded(&self, module: usize) -> Result<Rc<Instantiated>> {
        let loaded = self.store.data().modules.get(module).cloned().flatten();
        loaded.ok_or_else(|| Error::missing(format!("module {module}")))
    }

    pub fn memory(&self) -> &[u8] {
        self.memory.data(&self.store)
    }

    pub(super) fn memory_mut(&mut self) -> &mut [u8] {
        self.memory.data_mut(&mut self.store)
    }

    pub fn read(&self, address: u64, len: u64) -> Result<&[u8], OutOfBounds> {
        indices(address, len).and_then(|range| self.memory().get(range)).ok_or(OutOfBounds { address, len })
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), OutOfBounds> {
        self.bytes_mut(address, bytes.len() as u64).map(|target| target.copy_from_slice(bytes))
    }

    pub fn poison(&mut self, range: Range<u64>) -> Result<(), OutOfBounds> {
        self.bytes_mut(range.start, range.end.wrapping_sub(range.start)).map(|bytes| bytes.fill(POISON))
    }

    fn bytes_mut(&mut self, address: u64, len: u64) -> Result<&mut [u8], OutOfBounds> {
        let memory = self.memory_mut();
        indices(address, len).and_then(|range| memory.get_mut(range)).ok_or(OutOfBounds { address, len })
    }
}

fn indices(address: u64, len: u64) -> Option<Range<usize>> {
    Some(address.try_into().ok()?..address.checked_add(len)?.try_into().ok()?)
}

/// The first 16 bytes or fewer, as a little-endian number.
pub fn number(bytes: &[u8]) -> Raw {
    bytes.iter().take(16).rev().fold(0, |number, &byte| number << 8 | Raw::from(byte))
}

fn address(value: Val) -> Option<u64> {
    value.i64().map(i64::cast_unsigned).or(value.i32().map(|address| address.cast_unsigned().into()))
}
