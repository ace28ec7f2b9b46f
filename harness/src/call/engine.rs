//! Compiling modules to machine code, which is kept for later runs.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use wasmtime::{Module, OptLevel};

use super::adapter::{Numbering, adapt};
use super::backend::Backend;
use crate::cache_store::{Section, Store, stamp};
use crate::model::{Error, Result, ValueType, WasmType, format_err};
use crate::wasm::{Import, Interface};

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
    source: OriginalModule,
}

/// A module as its compiler wrote it, with what rewriting it takes.
struct OriginalModule {
    wasm: Vec<u8>,
    numbering: Numbering,
    address: ValueType,
}

impl Engine {
    pub fn of(backend: Backend) -> Result<Engine> {
        let mut config = backend.config().map_err(unloadable)?;
        config.cranelift_opt_level(OptLevel::None).consume_fuel(true).wasm_backtrace_max_frames(None);
        Ok(Engine { first: wasmtime::Engine::new(&config).map_err(unloadable)?, fallback: None, cache: None })
    }

    /// Winch lacks some features that a flag can turn on, such as tail calls.
    pub fn quickest_able() -> Result<Engine> {
        let fallback = Some(Engine::of(Backend::Cranelift)?.first);
        Ok(Engine { fallback, ..Engine::of(Backend::quickest())? })
    }

    /// The same engine, with its machine code kept in the user's cache folder.
    pub fn cached_in(self, cache: Option<Store>) -> Engine {
        Engine { cache, ..self }
    }

    pub fn load(&self, wasm: &[u8], interface: Arc<Interface>) -> Result<Runnable> {
        let source = OriginalModule {
            wasm: wasm.to_vec(),
            numbering: Numbering::of(&interface),
            address: interface.address_type(),
        };
        let module = match (self.compile(&self.first, &source), &self.fallback) {
            (Err(_), Some(fallback)) => self.compile(fallback, &source),
            (module, _) => module,
        };
        Ok(Runnable { interface, module: module.map_err(unloadable)?, source })
    }

    pub(super) fn for_all(&self, modules: &[Option<Arc<Runnable>>]) -> &wasmtime::Engine {
        let is_used = |engine: &&wasmtime::Engine| modules.iter().flatten().any(|it| it.is_for(engine));
        self.fallback.as_ref().filter(is_used).unwrap_or(&self.first)
    }

    #[expect(unsafe_code, reason = "wasmtime cannot check machine code, so it leaves that to its caller")]
    fn compile(&self, engine: &wasmtime::Engine, source: &OriginalModule) -> wasmtime::Result<Module> {
        let (Some(cache), Ok(program)) = (&self.cache, std::env::current_exe()) else {
            return source.compile(engine);
        };
        // This covers wasmtime's version, its settings and the processor.
        let settings =
            BuildHasherDefault::<DefaultHasher>::new().hash_one(engine.precompile_compatibility_hash());
        // Another build of this program may rewrite modules in another way.
        let compiled_by = format!("{settings} {}\n", stamp(&program));
        let key = blake3::Hasher::new().update(compiled_by.as_bytes()).update(&source.wasm).finalize();
        // SAFETY: the entry is what `serialize` gave below, since the store checks its checksum. The folder
        // is the user's own, and is trusted as Cargo's target folder is.
        if let Some(Ok(module)) =
            cache.get(Section::Code, &key).map(|code| unsafe { Module::deserialize(engine, code) })
        {
            return Ok(module);
        }
        let module = source.compile(engine)?;
        cache.put(Section::Code, &key, &module.serialize()?);
        Ok(module)
    }
}

impl OriginalModule {
    fn compile(&self, engine: &wasmtime::Engine) -> wasmtime::Result<Module> {
        Module::new(engine, adapt(&self.wasm, &self.numbering, self.address)?)
    }
}

impl Runnable {
    /// What `dispatch` takes for an export, and the export's type.
    pub(super) fn entry(&self, export: &str) -> Option<(u32, &WasmType)> {
        let (function, ty) = self.interface.exports.get(export)?;
        let entry = self.source.numbering.exports.binary_search_by_key(function, |(it, _)| *it).ok()?;
        Some((entry as u32, ty))
    }

    pub(super) fn import_of(&self, stub: u32) -> Option<&Import> {
        self.source.numbering.stubs.get(stub as usize)
    }

    pub(super) fn module_for(&self, engine: &wasmtime::Engine) -> wasmtime::Result<Module> {
        if self.is_for(engine) { Ok(self.module.clone()) } else { self.source.compile(engine) }
    }

    fn is_for(&self, engine: &wasmtime::Engine) -> bool {
        wasmtime::Engine::same(self.module.engine(), engine)
    }
}

fn unloadable(error: wasmtime::Error) -> Error {
    format_err!("the engine cannot load a module: {error:#}")
}
