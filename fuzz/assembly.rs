//! The reader of .NET assemblies, and the layouts of all that it reads.
//!
//! ```text
//! mkdir -p fuzz/corpus/assembly
//! cargo fuzz run --sanitizer none assembly fuzz/corpus/assembly harness/tests/dotnet
//! ```

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    wasm_abi::exercise_assembly(bytes);
});
