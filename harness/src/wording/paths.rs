//! A path, for people and for files of known divergences.

use crate::finding::{Path, Step};

/// From the inside out, such as "the target of argument 0 (`out`)".
pub fn place(path: &Path) -> String {
    let steps = match path.0.as_slice() {
        [Step::Function, rest @ ..] if !rest.is_empty() => rest,
        all => all,
    };
    let phrase = |step: &Step| match step {
        Step::Function => "the function".to_owned(),
        Step::Variable => "the variable".to_owned(),
        Step::Constant => "the constant".to_owned(),
        Step::Type(label) => label.clone(),
        Step::Unnamed(met_at) => place(met_at),
        Step::Callback { name, .. } if !name.is_empty() => format!("the callback `{name}`"),
        Step::Callback { met_at, .. } => format!("the callback {}", place(met_at)).trim_end().to_owned(),
        Step::Argument { index, name } if name.is_empty() => format!("argument {index}"),
        Step::Argument { index, name } => format!("argument {index} (`{name}`)"),
        Step::Result => "the result".to_owned(),
        Step::Target => "the target".to_owned(),
        Step::Element => "an element".to_owned(),
        Step::Field(name) | Step::Enumerator(name) => format!("`{name}`"),
    };
    Vec::from_iter(steps.iter().rev().map(phrase)).join(" of ")
}

/// From the outside in, without what may change while the fault stays: the names of parameters, and where a
/// type was first met. Users store these, so they never change.
pub fn keys(path: &Path) -> impl Iterator<Item = String> {
    path.0.iter().filter_map(|step| {
        Some(match step {
            Step::Function | Step::Variable | Step::Constant | Step::Unnamed(_) => return None,
            Step::Type(label) => label.replace('`', ""),
            Step::Callback { name, .. } => format!("callback {name}").trim_end().to_owned(),
            Step::Argument { index, .. } => format!("argument {index}"),
            Step::Result => "result".to_owned(),
            Step::Target => "target".to_owned(),
            Step::Element => "element".to_owned(),
            Step::Field(name) => format!("field {name}"),
            Step::Enumerator(name) => format!("enumerator {name}"),
        })
    })
}
