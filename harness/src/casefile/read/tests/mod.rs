mod accepted;
mod conditions;
mod limits;
mod printed;
mod refused;
mod released;

use std::sync::Arc;

use crate::casefile::read_cases;
use crate::model::{Cases, Origin, Result, Shape, Source, Target};

fn source(text: &str) -> Arc<Source> {
    Arc::new(Source { name: "ffi.rs".to_owned(), text: text.to_owned(), origin: Origin::User })
}

fn read(text: &str) -> Result<Cases> {
    read_cases(&source(text), Target::WASM32)
}

/// One line for each subject.
fn subjects(text: &str) -> Vec<String> {
    let line = |subject: &crate::model::Subject| match &subject.shape {
        Shape::Function(signature) => format!("{}: {signature}", subject.name),
        Shape::Type(ty) => format!("{}: {ty}", subject.name),
    };
    read(text).unwrap().subjects.iter().map(line).collect()
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let message = read(text).map(drop).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}
