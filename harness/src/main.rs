//! The `wasm-abi` command.

/// Reading cases and writing probes make millions of small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    wasm_abi::main()
}
