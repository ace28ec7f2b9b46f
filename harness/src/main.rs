//! The `wasm-abi` command.

fn main() -> std::process::ExitCode {
    wasm_abi::main()
}
