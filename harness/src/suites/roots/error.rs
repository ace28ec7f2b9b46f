//! The parts of messages that several stages share.

use wasm_encoder::reencode;

use crate::model::{Error, format_err};

pub fn diverged() -> Error {
    format_err!("the run does not match the module that was rewritten; this is a bug in wasm-abi")
}

impl From<reencode::Error> for Error {
    fn from(error: reencode::Error) -> Error {
        format_err!("cannot rewrite the module: {error}")
    }
}

pub fn quoted(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{}`", name.escape_debug())).collect();
    match names.len() {
        0 => "none".to_owned(),
        1..=SHOWN => shown.join(", "),
        all => format!("{} and {} more", shown.join(", "), all - SHOWN),
    }
}
