//! The files of `cases/`, which the build script lists and the binary carries.

use std::sync::Arc;

use crate::model::{Origin, Source};

/// Names and texts, in order of name.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

pub fn built_in_sources() -> Vec<Arc<Source>> {
    let source = |&(name, text): &(&str, &str)| {
        Arc::new(Source { name: name.to_owned(), text: text.to_owned(), origin: Origin::BuiltIn })
    };
    FILES.iter().map(source).collect()
}
