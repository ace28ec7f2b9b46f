//! Runs bindgen in the worker.

use std::thread;

use bindgen::Formatter;

use super::Input;

/// bindgen recurses once for each struct in a chain of pointers.
const STACK_BYTES: usize = 256 << 20;

/// With bindgen's defaults, but for its layout assertions: the comparison takes their place, and says
/// which functions a difference reaches.
pub fn run(input: &Input) -> Result<String, String> {
    let library = clang_sys::get_library();
    let generate = || {
        clang_sys::set_library(library);
        let builder = bindgen::builder()
            .header_contents("preprocessed.h", &input.text)
            .detect_include_paths(false)
            .clang_args(input.all_flags())
            // For wasm the default is hidden, and bindgen drops hidden functions.
            .clang_arg("-fvisibility=default")
            // bindgen's guide advises this, because it cannot follow the standard library's templates.
            .opaque_type("std::.*")
            .blocklist_function("std::.*")
            .blocklist_var("std::.*")
            .layout_tests(false)
            .derive_debug(false)
            .formatter(Formatter::None);
        builder.generate().map(|bindings| bindings.to_string()).map_err(|error| error.to_string())
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, generate);
        let joined = thread.map_err(|error| format!("it cannot be started: {error}"))?.join();
        joined.unwrap_or_else(|_| Err("it panics".to_owned()))
    })
}
