//! The pair check of case files. A callback is called once, and its faults are reported on all that reach it.

use std::collections::HashMap;

use super::{Batch, CheckError, Options, check};
use crate::finding::{CheckKind, Outcome, Path, Step, Trial};
use crate::model::{Callback, Cases, Shape, Subject};
use crate::probe::{Lowering, Probe};
use crate::reproducer::Reproducers;
use crate::toolset::Toolset;
use crate::wording::{self, Reached, Topic};

pub fn check_cases(cases: &Cases, toolset: &Toolset, options: &Options) -> Result<Outcome, CheckError> {
    let mut lowering = Lowering::new(toolset.target());
    let callable = Vec::from_iter(cases.callbacks.iter().filter_map(subject_of));
    let subjects = cases.subjects.iter().chain(&callable);
    let probes = subjects.flat_map(|subject| Probe::all_of(subject, &mut lowering)).collect();
    let (batches, skipped) = Batch::plan(probes, &mut lowering);
    let mut outcome = Outcome { skipped: [cases.skipped.clone(), skipped].concat(), ..Outcome::default() };

    let paths = Vec::from_iter(cases.callbacks.iter().map(path_of));
    let callbacks = || cases.callbacks.iter().zip(&paths);
    let by_place: HashMap<_, _> = callbacks().map(|it| (it.0.location.key(), it)).collect();
    let (tools, mut reproducers) = (toolset.tools(), Reproducers::new(options.reproducers));
    for (batch, results) in batches.iter().zip(check(&batches, toolset, options)?) {
        for (index, (entry, tried)) in batch.entries.iter().zip(results).enumerate() {
            let Subject { name, location, .. } = entry.probe.subject;
            let topics = match by_place.get(&location.key()) {
                Some((callback, path)) => topics_of(callback, path),
                None => vec![Topic { name, location: Some(location), ..Topic::default() }],
            };
            for (failed, topic) in
                tried.failures.iter().flat_map(|it| topics.iter().map(move |topic| (it, topic)))
            {
                let mut finding = wording::of_failure(topic, &failed.failure);
                let key = (name, location.key(), finding.kind, finding.cause.clone());
                reproducers
                    .attach(key, &mut finding, |finding| failed.reproducer(finding, batch, index, toolset));
                outcome.record(finding);
            }
            let Some(topic) = topics.first() else { continue };
            outcome.checks += tried.passed;
            tried.skipped.into_iter().for_each(|reason| outcome.skip(name, reason));
            outcome.untried.extend(tried.untried.into_iter().map(|pair| (topic.name.to_owned(), pair)));
            outcome.trials.push(Trial {
                subject: topic.name.to_owned(),
                location: topic.location.cloned(),
                call: Some(entry.probe.call.clone()),
                tools: tools.clone(),
                check: CheckKind::Pairs,
            });
        }
    }
    for (callback, path) in callbacks().filter(|(callback, _)| callback.signature.is_none()) {
        topics_of(callback, path).iter().for_each(|topic| outcome.record(topic.with_rust_abi()));
    }
    outcome.dedup();
    Ok(outcome)
}

/// `None` for a callback with Rust's ABI, which C cannot call.
fn subject_of(Callback { name, location, signature, .. }: &Callback) -> Option<Subject> {
    Some(Subject {
        name: name.clone(),
        location: location.clone(),
        shape: Shape::Function(signature.clone()?),
    })
}

fn path_of(callback: &Callback) -> Path {
    Step::Callback { name: callback.name.clone(), met_at: Path::default() }.into()
}

/// The functions and types that reach it.
fn topics_of<'a>(callback: &'a Callback, path: &'a Path) -> Vec<Topic<'a>> {
    let topic = |(name, location): &'a (String, _)| Topic {
        name,
        location: Some(location),
        related: Some((&callback.location, "the callback".to_owned())),
        reaches: Some(Reached::Callback(path)),
        ..Topic::default()
    };
    callback.reached_by.iter().map(topic).collect()
}
