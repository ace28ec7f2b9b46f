//! The reader of .NET assemblies, and the layouts of all that it reads. `docs/dotnet.md` has the command.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    wasm_abi::exercise_assembly(bytes);
});
