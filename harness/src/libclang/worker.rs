//! The process that answers one request, from standard input to standard output.

use std::io::{self, Read, Write};
use std::{env, panic, process};

use clang::Clang;
use serde::Serialize;

use super::{Failure, Loaded, Request, bindgen, parse};
use crate::process::before_main;

/// Set for a process that is to answer a request in place of running its `main`.
pub const VARIABLE: &str = "WASM_ABI_LIBCLANG_WORKER";

/// The characters of a panic's message that are kept. bindgen's may dump whole types.
const MAX_MESSAGE: usize = 72;

before_main!(start);

extern "C" fn start() {
    if env::var_os(VARIABLE).is_none() {
        return;
    }
    // A panic in one of libclang's callbacks cannot unwind, so the answer is given from here.
    panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().and_then(|it| it.lines().next()).unwrap_or_default();
        answer::<()>(Err(Failure::Input(format!("it panics: {message:.MAX_MESSAGE$}"))));
    }));
    let mut request = Vec::new();
    let request = io::stdin().read_to_end(&mut request).and_then(|_| Ok(serde_json::from_slice(&request)?));
    match (request, Clang::new()) {
        (Err(error), _) => answer::<()>(Err(Failure::Input(format!("the request is unreadable: {error}")))),
        (_, Err(error)) => answer::<()>(Err(Failure::Missing(error))),
        (Ok(Request::Load), Ok(_clang)) => answer(Ok(loaded())),
        (Ok(Request::Parse { input, skips_bodies, macros }), Ok(clang)) => {
            answer(parse::run(&clang, &input, skips_bodies, &macros).map_err(Failure::Input))
        }
        (Ok(Request::Bindgen { input }), Ok(_clang)) => answer(bindgen::run(&input).map_err(Failure::Input)),
    }
}

pub fn loaded() -> Loaded {
    let path = clang_sys::get_library().map(|library| library.path().to_owned());
    Loaded { banner: clang::get_version(), path: path.unwrap_or_default() }
}

fn answer<T: Serialize>(answer: Result<T, Failure>) -> ! {
    let mut stdout = io::stdout();
    let text = serde_json::to_vec(&answer).map_err(io::Error::from);
    let written = text.and_then(|text| stdout.write_all(&text)).and_then(|()| stdout.flush());
    process::exit(i32::from(written.is_err()))
}
