//! What every suite returns.

use std::sync::Arc;

use serde::Serialize;

use super::{Call, Finding, Kind, Tool};
use crate::model::{Location, Skipped, ValueType, WasmType};

#[derive(Debug, Default)]
pub struct Outcome {
    pub checks: u64,
    /// How many shapes a search tried.
    pub shapes: Option<u64>,
    /// At most one for each failing check.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    pub signatures: Vec<SignatureRow>,
    pub trials: Vec<Trial>,
    /// Subjects among the trials, each with a caller and a callee that could not be paired on it.
    pub untried: Vec<(String, [Arc<Tool>; 2])>,
    /// What a reader should know about the run as a whole, even when it passes.
    pub remarks: Vec<String>,
}

/// A signature string with the wasm type and the frame that it implies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SignatureRow {
    pub subject: String,
    pub string: String,
    pub params: Vec<String>,
    pub results: Vec<String>,
    /// One for each declared parameter.
    pub offsets: Vec<u64>,
}

/// A function that was tried, failing or not. It tells a known divergence that no longer happens
/// from one that had no chance to.
#[derive(Clone, Debug)]
pub struct Trial {
    pub subject: String,
    pub location: Option<Location>,
    pub call: Option<Call>,
    /// Every tool that it was tried against.
    pub tools: Arc<[Arc<Tool>]>,
    /// What the suite could have reported.
    pub kinds: &'static [Kind],
}

impl SignatureRow {
    pub fn new(subject: &str, string: &str, wasm_type: &WasmType, offsets: Vec<u64>) -> SignatureRow {
        let names = |types: &[ValueType]| types.iter().map(ValueType::to_string).collect();
        let (params, results) = (names(&wasm_type.params), names(&wasm_type.results));
        SignatureRow { subject: subject.to_owned(), string: string.to_owned(), params, results, offsets }
    }
}

impl Outcome {
    pub fn merge(&mut self, other: Outcome) {
        let Outcome { checks, shapes, findings, skipped, signatures, trials, untried, remarks } = other;
        self.checks += checks;
        self.shapes = self.shapes.into_iter().chain(shapes).reduce(u64::saturating_add);
        self.findings.extend(findings);
        self.skipped.extend(skipped);
        self.signatures.extend(signatures);
        self.trials.extend(trials);
        self.untried.extend(untried);
        self.remarks.extend(remarks);
    }
}
