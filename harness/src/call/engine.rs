//! Compiling modules to machine code, which is kept for later runs.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::Arc;

use wasmtime::{Module, OptLevel};

use super::adapter::{Adapted, adapt};
use super::backend::Backend;
use crate::cache_store::Store;
use crate::wasm::{Import, Interface};

const MAX_CACHED_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Engine {
    first: wasmtime::Engine,
    /// For a module that the first cannot compile, and for those that share a memory with it.
    fallback: Option<wasmtime::Engine>,
    cache: Option<Store>,
}

/// A module compiled for an [`Engine`].
pub struct Runnable {
    pub interface: Arc<Interface>,
    module: Module,
    /// What `module` was compiled from.
    wasm: Vec<u8>,
    pub(super) stubs: Vec<Import>,
    pub(super) entries: HashMap<String, u32>,
}

#[derive(Debug, thiserror::Error)]
#[error("the engine cannot load a module: {0}")]
pub struct LoadError(String);

impl Engine {
    pub fn of(backend: Backend) -> Result<Engine, LoadError> {
        let mut config = backend.config()?;
        config.cranelift_opt_level(OptLevel::None).consume_fuel(true).wasm_backtrace_max_frames(None);
        Ok(Engine { first: wasmtime::Engine::new(&config)?, fallback: None, cache: None })
    }

    /// Winch lacks some features that a flag can turn on, such as tail calls.
    pub fn quickest_able() -> Result<Engine, LoadError> {
        let fallback = Some(Engine::of(Backend::Cranelift)?.first);
        Ok(Engine { fallback, ..Engine::of(Backend::quickest())? })
    }

    /// The same engine, with its machine code kept in the user's cache folder.
    pub fn cached_in(self, folder: Option<&Path>) -> Engine {
        let store = |root: &Path| Store { folder: root.join("wasm-abi-code"), max_bytes: MAX_CACHED_BYTES };
        Engine { cache: folder.map(store), ..self }
    }

    pub fn load(&self, wasm: &[u8], interface: Arc<Interface>) -> Result<Runnable, LoadError> {
        let Adapted { wasm, stubs, entries } =
            adapt(wasm, &interface).map_err(|error| LoadError(error.to_string()))?;
        let module = match (self.compile(&self.first, &wasm), &self.fallback) {
            (Err(_), Some(fallback)) => self.compile(fallback, &wasm)?,
            (module, _) => module?,
        };
        Ok(Runnable { interface, module, wasm, stubs, entries })
    }

    pub(super) fn for_all(&self, modules: &[Option<Arc<Runnable>>]) -> &wasmtime::Engine {
        let is_used = |engine: &&wasmtime::Engine| modules.iter().flatten().any(|it| it.is_for(engine));
        self.fallback.as_ref().filter(is_used).unwrap_or(&self.first)
    }

    #[expect(unsafe_code, reason = "wasmtime cannot check machine code, so it leaves that to its caller")]
    fn compile(&self, engine: &wasmtime::Engine, wasm: &[u8]) -> wasmtime::Result<Module> {
        let Some(cache) = &self.cache else { return Module::new(engine, wasm) };
        // This covers wasmtime's version, its settings and the processor.
        let settings =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(engine.precompile_compatibility_hash());
        let key = blake3::Hasher::new().update(&settings.to_le_bytes()).update(wasm).finalize();
        // SAFETY: the entry is what `serialize` gave below, since the store checks its checksum. The folder
        // is the user's own, and is trusted as Cargo's target folder is.
        if let Some(Ok(module)) = cache.get(&key).map(|code| unsafe { Module::deserialize(engine, code) }) {
            return Ok(module);
        }
        let module = Module::new(engine, wasm)?;
        cache.put(&key, &module.serialize()?);
        Ok(module)
    }
}

impl Runnable {
    pub(super) fn module_for(&self, engine: &wasmtime::Engine) -> wasmtime::Result<Module> {
        if self.is_for(engine) { Ok(self.module.clone()) } else { Module::new(engine, &self.wasm) }
    }

    fn is_for(&self, engine: &wasmtime::Engine) -> bool {
        wasmtime::Engine::same(self.module.engine(), engine)
    }
}

impl From<wasmtime::Error> for LoadError {
    fn from(error: wasmtime::Error) -> LoadError {
        LoadError(format!("{error:#}"))
    }
}
