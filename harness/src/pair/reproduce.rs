//! Attaches a reproducer to the first finding of each subject, kind and cause in a batch.

use std::collections::HashSet;
use std::sync::Arc;

use crate::finding::{Finding, Kind, Reproducer};

pub struct Reproducers {
    are_wanted: bool,
    made: HashSet<(String, Option<usize>, Kind, String)>,
}

impl Reproducers {
    pub fn new(are_wanted: bool) -> Reproducers {
        Reproducers { are_wanted, made: HashSet::new() }
    }

    pub fn attach(&mut self, finding: &mut Finding, make: impl FnOnce(&Finding) -> Reproducer) {
        let file = finding.location.as_ref().map(|location| Arc::as_ptr(&location.source).addr());
        if self.are_wanted
            && self.made.insert((finding.subject.clone(), file, finding.kind, finding.cause.clone()))
        {
            finding.reproducer = Some(Arc::new(make(finding)));
        }
    }
}
