//! A path, for people and for files of known divergences.

use crate::finding::{Blame, Call, PATH_SEPARATOR, Path, Step};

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
        Step::Callback { met_at, .. } if matches!(met_at.0.first(), Some(Step::Callback { .. })) => {
            format!("the callback that is {}", place(met_at))
        }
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

/// From the outside in, without what may change while the fault stays: the names of parameters, and the function in
/// which an unnamed struct was first met. Users store these, so they never change.
pub fn keys(path: &Path) -> impl Iterator<Item = String> {
    path.0.iter().filter_map(|step| {
        Some(match step {
            // Only the type and the field that hold it tell it from other unnamed types.
            Step::Unnamed(met_at) if matches!(met_at.0.first(), Some(Step::Type(_) | Step::Unnamed(_))) => {
                Some(Vec::from_iter(keys(met_at)).join(", ")).filter(|it| !it.is_empty())?
            }
            Step::Function | Step::Variable | Step::Constant | Step::Unnamed(_) => return None,
            Step::Type(label) => label.replace('`', ""),
            Step::Callback { name, .. } if !name.is_empty() => format!("callback {name}"),
            // Only its field tells it from the other callbacks of a struct.
            Step::Callback { met_at, .. } => {
                Vec::from_iter(keys(met_at).chain(["callback".to_owned()])).join(", ")
            }
            Step::Argument { index, .. } => format!("argument {index}"),
            Step::Result => "result".to_owned(),
            Step::Target => "target".to_owned(),
            Step::Element => "element".to_owned(),
            Step::Field(name) => format!("field {name}"),
            Step::Enumerator(name) => format!("enumerator {name}"),
        })
    })
}

/// A path for each of the values, within `outer`.
pub fn of_values(outer: &str, values: impl IntoIterator<Item = String>) -> String {
    let within = |value: String| if outer.is_empty() { value } else { format!("{outer}, {value}") };
    let paths = Vec::from_iter(values.into_iter().map(within));
    if paths.is_empty() { outer.to_owned() } else { paths.join(PATH_SEPARATOR) }
}

/// The positions at which two wasm types differ, such as "parameter 1; result 0".
pub fn wasm_positions<T: PartialEq>(params: [&[T]; 2], results: [&[T]; 2]) -> String {
    differing_positions(params, results).join(PATH_SEPARATOR)
}

fn differing_positions<T: PartialEq>(params: [&[T]; 2], results: [&[T]; 2]) -> Vec<String> {
    let mut keys = Vec::new();
    for (noun, [one, other]) in [("parameter", params), ("result", results)] {
        let differing = (0..one.len().max(other.len())).filter(|&index| one.get(index) != other.get(index));
        keys.extend(differing.map(|index| format!("{noun} {index}")));
    }
    keys
}

/// The path of a fault of which only the blamed values are known.
pub fn of_blame(call: &Call, blame: &[Blame]) -> String {
    let mut keys = Vec::new();
    let value = |&index: &usize| {
        if index < call.signature.params.len() { format!("argument {index}") } else { "result".to_owned() }
    };
    for blame in blame {
        match blame {
            Blame::OneOf(values) => keys.extend(values.iter().map(value)),
            Blame::Difference([a, b]) => {
                keys.extend(differing_positions([&a.params[..], &b.params], [&a.results[..], &b.results]))
            }
            Blame::NoString => {}
        }
    }
    keys.dedup();
    of_values(&call.arrangement.map(|it| it.to_string()).unwrap_or_default(), keys)
}
