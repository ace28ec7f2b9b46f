//! Collects the outcome.

use std::collections::HashSet;
use std::sync::Arc;

use crate::finding::{CheckKind, Finding, Outcome, Rule, Tool, Trial};
use crate::model::Skipped;
use crate::wasm::{demangle, one_line};

#[derive(Default)]
pub struct Recorder {
    pub outcome: Outcome,
    /// Each subject with its reason, so that it is listed once.
    skipped: HashSet<(String, &'static str)>,
}

impl Recorder {
    /// The cause goes among the notes, because findings with one `cause` are folded together, which would
    /// hide their files.
    pub fn report(
        &mut self,
        name: &str,
        rule: Rule,
        path: String,
        message: String,
        mut notes: Vec<String>,
        tools: &[Arc<Tool>],
    ) {
        if demangle(name) != name {
            notes.push(format!("its symbol is `{}`", one_line(name)));
        }
        self.outcome.findings.push(Finding {
            path,
            notes,
            tools: tools.to_vec(),
            ..Finding::new(name, rule, message)
        });
    }

    pub fn checked(&mut self, name: &str, tools: Arc<[Arc<Tool>]>) {
        self.outcome.checks += 1;
        self.tried(name, tools);
    }

    pub fn tried(&mut self, name: &str, tools: Arc<[Arc<Tool>]>) {
        self.add_trial(name, tools, CheckKind::Binaries);
    }

    /// Nothing was found of this function, which does not show that it is sound.
    pub fn scanned(&mut self, name: &str, tools: Arc<[Arc<Tool>]>) {
        self.add_trial(name, tools, CheckKind::Scan);
    }

    fn add_trial(&mut self, name: &str, tools: Arc<[Arc<Tool>]>, check: CheckKind) {
        self.outcome.trials.push(Trial {
            subject: name.to_owned(),
            location: None,
            call: None,
            tools,
            check,
        });
    }

    pub fn skip(&mut self, subject: &str, reason: &'static str) {
        if self.skipped.insert((subject.to_owned(), reason)) {
            self.outcome.skipped.push(Skipped { subject: one_line(subject), reason: reason.to_owned() });
        }
    }
}
