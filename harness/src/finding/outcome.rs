//! What every suite returns.

use std::collections::BTreeSet;
use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::{Arrangement, Call, Finding, Group, Kind, Rule, Tool};
use crate::model::{Location, Skipped, Target, ValueType, WasmType};

#[derive(Debug, Default)]
pub struct Outcome {
    /// What the probes were compiled for. A suite that compiles nothing has none.
    pub target: Option<Target>,
    /// What was compared, for the report's heading. The tools of the trials need not be repeated here.
    pub tools: Vec<String>,
    pub checks: u64,
    pub coverage: Option<Coverage>,
    /// For a run on several Cargo packages.
    pub packages: Option<Vec<PackageRow>>,
    /// How many functions a suite generated, if it keeps no trial for each.
    pub generated: Option<u64>,
    /// How many shapes a search tried.
    pub shapes: Option<u64>,
    /// Each that is no warning counts as a check.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    pub signatures: Vec<SignatureRow>,
    pub trials: Vec<Trial>,
    /// Subjects among the trials, each with a caller and a callee that could not be paired on it.
    pub untried: Vec<(String, [Arc<Tool>; 2])>,
    /// What a reader should know about the run as a whole, even when it passes.
    pub remarks: Vec<String>,
}

/// How many of the functions that the bindings declare or export were checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Coverage {
    pub declared: usize,
    pub checked: usize,
}

/// A package that declares foreign functions, or that may.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PackageRow {
    pub name: String,
    pub version: String,
    #[serde(flatten)]
    pub coverage: Coverage,
    /// Why it was not checked.
    pub reason: Option<String>,
    /// Those of its findings. Another version of it has findings under the same name.
    #[serde(skip)]
    pub subjects: BTreeSet<String>,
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
    /// For a method of a struct.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unboxing_key: Option<String>,
    /// For a method of an assembly. It tells overloads apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<u32>,
    /// Whether an earlier method has the same signature. Only JSON lists such rows.
    #[serde(skip)]
    pub is_repeat: bool,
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
    pub check: CheckKind,
}

/// The way in which a function was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckKind {
    /// Called between every ordered pair of the tools.
    Pairs,
    /// Its two declarations were compared, and no call was run.
    Declarations,
    /// The same, for a variable.
    Variable,
    /// The same, for a constant.
    Constant,
    /// The same, for a type that no function reaches.
    Type,
    /// Its signature strings were compared with each other and with the reference compiler.
    Encoders,
    /// Its references in built binaries were compared with its definition.
    Binaries,
    /// It is in a linked module that was searched for faults. Finding none is no pass.
    Scan,
    /// Run on an engine.
    Engine,
    /// Run with a collection at every allocation.
    Roots,
}

impl CheckKind {
    /// Whether the command that makes this check applies the rule.
    pub fn applies(self, rule: Rule) -> bool {
        let group = rule.definition().group;
        match self {
            CheckKind::Pairs
            | CheckKind::Declarations
            | CheckKind::Variable
            | CheckKind::Constant
            | CheckKind::Type => {
                matches!(group, Group::Declarations | Group::Calls | Group::Toolchains)
                    || rule == Rule::LinkSignature
            }
            CheckKind::Encoders => {
                group == Group::Encoders || matches!(rule, Rule::Rejected | Rule::Value | Rule::Trap)
            }
            CheckKind::Binaries | CheckKind::Scan => {
                group == Group::Binaries
                    || matches!(
                        rule,
                        Rule::Marshalling
                            | Rule::RuntimeBug
                            | Rule::GenericParameter
                            | Rule::UnmarkedCallback
                            | Rule::OverloadCount
                    )
            }
            CheckKind::Engine => group == Group::Engines,
            CheckKind::Roots => group == Group::Roots || rule == Rule::Trap,
        }
    }

    pub fn can_report(self, kind: Kind) -> bool {
        use Kind::{
            Collision, Effect, Encoder, Engine, Layout, Rejected, Root, Signature, Trap, Value, Warning,
        };
        match self {
            CheckKind::Pairs | CheckKind::Type => {
                matches!(kind, Signature | Layout | Value | Effect | Trap | Rejected | Warning)
            }
            CheckKind::Declarations | CheckKind::Variable | CheckKind::Constant => {
                matches!(kind, Layout | Value | Rejected | Warning)
            }
            CheckKind::Encoders => matches!(kind, Encoder | Collision | Rejected),
            CheckKind::Binaries | CheckKind::Scan => matches!(kind, Signature | Warning),
            CheckKind::Engine => kind == Engine,
            CheckKind::Roots => matches!(kind, Root | Trap | Value),
        }
    }
}

impl Trial {
    /// What a subject may be, in the order of a summary.
    pub const NOUNS: [&str; 4] = ["function", "type", "variable", "constant"];

    /// One of [`Trial::NOUNS`].
    pub fn noun(&self) -> &'static str {
        match (self.check, self.call.as_ref().and_then(|call| call.arrangement)) {
            (CheckKind::Variable, _) => "variable",
            (CheckKind::Constant, _) => "constant",
            (CheckKind::Type, _) => "type",
            (_, None | Some(Arrangement::AfterALeadingInt)) => "function",
            // The call was generated for it.
            _ => "type",
        }
    }
}

impl SignatureRow {
    pub fn new(subject: &str, string: &str, wasm_type: &WasmType, offsets: Vec<u64>) -> SignatureRow {
        let names = |types: &[ValueType]| types.iter().map(ValueType::to_string).collect();
        let (params, results) = (names(&wasm_type.params), names(&wasm_type.results));
        SignatureRow {
            subject: subject.to_owned(),
            string: string.to_owned(),
            params,
            results,
            offsets,
            unboxing_key: None,
            token: None,
            is_repeat: false,
        }
    }
}

impl Outcome {
    pub fn record(&mut self, finding: Finding) {
        self.checks += u64::from(finding.kind != Kind::Warning);
        self.findings.push(finding);
    }

    pub fn skip(&mut self, subject: &str, reason: impl Into<String>) {
        self.skipped.push(Skipped { subject: subject.to_owned(), reason: reason.into() });
    }

    /// Leaves each skip and each remark once.
    pub fn dedup(&mut self) {
        let (mut skips, mut remarks) = (HashSet::new(), HashSet::new());
        self.skipped.retain(|skipped| skips.insert(skipped.clone()));
        self.remarks.retain(|remark| remarks.insert(remark.clone()));
    }

    pub fn merge(&mut self, other: Outcome) {
        let Outcome {
            target,
            tools,
            checks,
            coverage,
            packages,
            generated,
            shapes,
            findings,
            skipped,
            signatures,
            trials,
            untried,
            remarks,
        } = other;
        self.target = self.target.or(target);
        self.tools.extend(tools);
        self.checks += checks;
        self.coverage = self
            .coverage
            .into_iter()
            .chain(coverage)
            .reduce(|a, b| Coverage { declared: a.declared + b.declared, checked: a.checked + b.checked });
        self.packages = self.packages.take().or(packages);
        self.generated = self.generated.into_iter().chain(generated).reduce(u64::saturating_add);
        self.shapes = self.shapes.into_iter().chain(shapes).reduce(u64::saturating_add);
        self.findings.extend(findings);
        self.skipped.extend(skipped);
        self.signatures.extend(signatures);
        self.trials.extend(trials);
        self.untried.extend(untried);
        self.remarks.extend(remarks);
    }
}
