//! The callbacks of case files. Each is called once, and its faults are reported on all that reaches it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::finding::{Finding, Kind, Outcome};
use crate::model::{Callback, Location, Shape, Subject};

/// The calls to check.
pub fn subjects(callbacks: &[Callback]) -> Vec<Subject> {
    let subject = |Callback { name, location, signature, .. }: &Callback| {
        Some(Subject {
            name: name.clone(),
            location: location.clone(),
            shape: Shape::Function(signature.clone()?),
        })
    };
    callbacks.iter().filter_map(subject).collect()
}

/// Moves what was found in those calls to what reaches them, and adds the callbacks that C cannot call.
pub fn attribute(callbacks: &[Callback], outcome: &mut Outcome) {
    let by_place: HashMap<_, _> = callbacks.iter().map(|it| (place(&it.location), it)).collect();
    let at = |location: &Option<Location>| by_place.get(&place(location.as_ref()?)).copied();
    let of_rust: Vec<_> = callbacks.iter().filter(|it| it.signature.is_none()).map(rust_abi).collect();
    outcome.checks += of_rust.len() as u64;
    for finding in std::mem::take(&mut outcome.findings).into_iter().chain(of_rust) {
        let Some(callback) = at(&finding.location) else {
            outcome.findings.push(finding);
            continue;
        };
        // Each finding stands for a check.
        outcome.checks += (callback.reached_by.len() as u64).saturating_sub(1);
        outcome.findings.extend(callback.reached_by.iter().map(|(name, location)| Finding {
            subject: name.clone(),
            message: finding.message.replacen(
                &format!("`{}`", callback.name),
                &format!("`{name}` reaches a callback that"),
                1,
            ),
            location: Some(location.clone()),
            related: Some((callback.location.clone(), "the callback".to_owned())),
            ..finding.clone()
        }));
    }
    for trial in &mut outcome.trials {
        if let Some((name, location)) = at(&trial.location).and_then(|callback| callback.reached_by.first()) {
            (trial.subject, trial.location) = (name.clone(), Some(location.clone()));
        }
    }
}

fn rust_abi(Callback { name, location, .. }: &Callback) -> Finding {
    Finding {
        cause: "a function pointer without `extern \"C\"` has Rust's own ABI, which C does not follow"
            .to_owned(),
        location: Some(location.clone()),
        ..Finding::new(name, Kind::Signature, format!("`{name}` has Rust's ABI"))
    }
}

fn place(location: &Location) -> (usize, usize, usize) {
    (Arc::as_ptr(&location.source).addr(), location.span.start, location.span.end)
}
