//! The bindings that bindgen makes of a header.

use std::env;

use ::bindgen::{CodegenConfig, Formatter};
use blake3::Hash;

use super::STACK_BYTES;
use crate::cache_store::{Section, Store, stamp};
use crate::declared::DeclaredError;
use crate::toolchain;

/// With bindgen's defaults, but for its layout assertions: the comparison takes their place, and says
/// which functions a difference reaches. `flags` must name the target.
pub fn generate(
    name: &str,
    preprocessed: &str,
    flags: &[String],
    cache: Option<&Store>,
) -> Result<String, DeclaredError> {
    let Some((store, key)) = cache.and_then(|store| Some((store, key(preprocessed, flags)?))) else {
        return run(name, preprocessed, flags);
    };
    match store.get(Section::Bindings, &key).map(String::from_utf8) {
        Some(Ok(text)) => Ok(text),
        _ => {
            run(name, preprocessed, flags).inspect(|text| store.put(Section::Bindings, &key, text.as_bytes()))
        }
    }
}

/// `None` if more may decide the output. bindgen itself is part of this program.
fn key(preprocessed: &str, flags: &[String]) -> Option<Hash> {
    if env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"BINDGEN_")) {
        return None;
    }
    let files = toolchain::libclang_candidates()?.into_iter().chain([env::current_exe().ok()?]);
    let tools = format!("{:?} {flags:?}", Vec::from_iter(files.map(|file| stamp(&file))));
    Some(blake3::Hasher::new().update(tools.as_bytes()).update(preprocessed.as_bytes()).finalize())
}

fn run(name: &str, preprocessed: &str, flags: &[String]) -> Result<String, DeclaredError> {
    let libclang = toolchain::libclang()?;
    let generate = || {
        toolchain::libclang().map_err(|error| error.to_string())?;
        let builder = ::bindgen::builder()
            .header_contents("preprocessed.h", preprocessed)
            .detect_include_paths(false)
            .clang_args(["-msimd128", "-w"])
            .clang_args(flags)
            // For wasm the default is hidden, and bindgen drops hidden functions.
            .clang_arg("-fvisibility=default")
            .blocklist_function("wasm_abi_.*")
            .with_codegen_config(CodegenConfig::FUNCTIONS | CodegenConfig::TYPES | CodegenConfig::VARS)
            .layout_tests(false)
            .derive_debug(false)
            .formatter(Formatter::None);
        builder.generate().map(|bindings| bindings.to_string()).map_err(|error| error.to_string())
    };
    let text = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, generate);
        let joined = thread.map_err(|error| format!("it cannot be started: {error}"))?.join();
        joined.unwrap_or_else(|_| Err("it panicked, with the message above".to_owned()))
    });
    text.map_err(|message| {
        let used = format!("it ran with libclang {} from {}", libclang.version, libclang.path.display());
        let message = format!("{}\n{used}; LIBCLANG_PATH chooses another", message.trim_end());
        DeclaredError::Bindgen { name: name.to_owned(), message }
    })
}
