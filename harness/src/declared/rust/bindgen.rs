//! The bindings that bindgen makes of a header.

use ::bindgen::{CodegenConfig, Formatter};

use super::STACK_BYTES;
use crate::declared::DeclaredError;
use crate::toolchain;

/// With bindgen's defaults, but for its layout assertions: the comparison takes their place, and says
/// which functions a difference reaches. `flags` must name the target.
pub fn generate(name: &str, preprocessed: &str, flags: &[String]) -> Result<String, DeclaredError> {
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
