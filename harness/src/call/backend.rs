//! The ways in which the embedded wasmtime can run a module.

use std::fmt;
use std::sync::LazyLock;

use wasmtime::{Config, Engine, Memory, MemoryType, Module, Store, Strategy};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Backend {
    /// The optimising compiler
    Cranelift,
    /// The baseline compiler
    Winch,
    /// The interpreter
    Pulley,
}

/// Winch has no vectors on some processors.
const USES_VECTORS: &str = "(module (func (param v128) (result i32) (i32x4.extract_lane 1 (local.get 0))))";

/// More memories than a run has at one time on most machines.
const AMPLE_MEMORIES: usize = 64;

/// Room for a memory to grow in before it is moved, where address space is scarce.
const GROWTH: u64 = 16 << 20;

/// Whether memories can have the 4 GiB of address space each that spare them bounds checks. Under
/// `ulimit -v` they cannot.
pub fn has_ample_address_space() -> bool {
    static IS_AMPLE: LazyLock<bool> = LazyLock::new(|| {
        let Ok(engine) = Engine::new(&Config::new()) else { return false };
        let mut store = Store::new(&engine, ());
        (0..AMPLE_MEMORIES).all(|_| Memory::new(&mut store, MemoryType::new(0, None)).is_ok())
    });
    *IS_AMPLE
}

impl Backend {
    /// Each probe runs a few times only, so what counts is the time to compile it.
    pub fn quickest() -> Backend {
        static HAS_WINCH: LazyLock<bool> = LazyLock::new(|| Backend::Winch.try_on_this_host().is_ok());
        if *HAS_WINCH { Backend::Winch } else { Backend::Cranelift }
    }

    pub fn config(self) -> wasmtime::Result<Config> {
        let mut config = Config::new();
        match self {
            Backend::Cranelift => config.strategy(Strategy::Cranelift),
            Backend::Winch => config.strategy(Strategy::Winch),
            Backend::Pulley => config.target(if usize::BITS == 64 { "pulley64" } else { "pulley32" })?,
        };
        config.native_unwind_info(cfg!(windows)).generate_address_map(false).memory_init_cow(false);
        if !has_ample_address_space() {
            config.memory_reservation(0).memory_reservation_for_growth(GROWTH).memory_guard_size(0);
        }
        Ok(config)
    }

    pub fn try_on_this_host(self) -> wasmtime::Result<()> {
        Module::new(&Engine::new(&self.config()?)?, wat::parse_str(USES_VECTORS)?).map(drop)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Backend::Cranelift => "cranelift",
            Backend::Winch => "winch",
            Backend::Pulley => "pulley",
        })
    }
}
