//! Runs signatures through the pair check or the encoders, and names what each one shows.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use crate::check::{self, CheckError};
use crate::gate;
use crate::report::{Finding, Kind, Known, Outcome, Party};
use crate::shape::{Cases, Origin, Signature, Source, Subject, case_text, read_cases};
use crate::toolchain::Toolchain;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Suite {
    /// At this optimisation level.
    Pairs(u8),
    Encoders,
}

/// What must stay the same while a failure shrinks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symptom {
    /// `Value` also stands for `Signature` and `Trap`: one fault shows as each, in different calls.
    kind: Kind,
    /// Without regard to who calls whom.
    parties: Vec<String>,
    /// The reason of the known divergence that covers it. Keeping this means that a new fault cannot
    /// slide into a known one and vanish.
    pub known: Option<String>,
}

pub struct Oracle<'a> {
    pub toolchains: &'a [Toolchain],
    pub known: &'a Known,
}

/// What one suite made of some signatures.
pub struct Verdicts {
    /// For each signature, one finding for each symptom.
    pub symptoms: Vec<Vec<(Symptom, Finding)>>,
    /// Without the findings.
    pub outcome: Outcome,
}

impl Oracle<'_> {
    /// Each signature as a case of its own, under a name that depends on its shape alone. `None` for
    /// one that is not valid.
    pub fn subjects(&self, signatures: &[&Signature]) -> Vec<Option<Subject>> {
        let subject = |signature: &&Signature| {
            let name =
                format!("shape_{}", &blake3::hash(case_text("f", signature).as_bytes()).to_hex()[..12]);
            let source = Source {
                text: case_text(&name, signature),
                name: format!("{name}.rs"),
                origin: Origin::BuiltIn,
            };
            let cases = read_cases(&Arc::new(source), self.toolchains.first()?.target).ok()?;
            cases.subjects.into_iter().find(|subject| subject.name == name)
        };
        signatures.par_iter().map(subject).collect()
    }

    pub fn ask(
        &self,
        suite: Suite,
        subjects: &[Option<Subject>],
        reproducers: bool,
    ) -> Result<Verdicts, CheckError> {
        let distinct: HashMap<&str, &Subject> =
            subjects.iter().flatten().map(|it| (it.name.as_str(), it)).collect();
        let mut cases = Cases { subjects: distinct.into_values().cloned().collect(), skipped: Vec::new() };
        cases.subjects.sort_by(|a, b| a.name.cmp(&b.name));
        let mut outcome = match (suite, self.toolchains.first()) {
            (Suite::Encoders, Some(reference)) => gate::run(
                &cases,
                &gate::Options {
                    dialect: Default::default(),
                    interop: false,
                    reference,
                    encoders: &crate::encoding::ENCODERS,
                },
            )?,
            (Suite::Encoders, None) => Outcome::default(),
            (Suite::Pairs(opt), _) => check::run(
                &cases,
                &check::Options {
                    toolchains: self.toolchains,
                    opts: &[opt],
                    keep: None,
                    progress: &|_, _| {},
                },
            )?,
        };

        let findings = std::mem::take(&mut outcome.findings);
        let reasons = self.known.reasons(&findings);
        let mut by_subject: HashMap<String, Vec<(Symptom, Finding)>> = HashMap::new();
        for (finding, known) in findings.into_iter().zip(reasons) {
            let (symptom, shown) =
                (Symptom::of(&finding, known), by_subject.entry(finding.subject.clone()).or_default());
            if shown.iter().all(|(other, _)| *other != symptom) {
                shown.push((symptom, finding));
            }
        }
        by_subject.values_mut().for_each(|shown| self.drop_echoes(shown));
        outcome.trials.retain(|trial| !by_subject.contains_key(&trial.subject));
        let shown = |subject: &Option<Subject>| by_subject.get(&subject.as_ref()?.name).cloned();
        Ok(Verdicts {
            symptoms: subjects.iter().map(|subject| shown(subject).unwrap_or_default()).collect(),
            outcome,
        })
    }

    /// A toolchain that disagrees with the reference will disagree with others too, which says no more.
    fn drop_echoes(&self, shown: &mut Vec<(Symptom, Finding)>) {
        let Some(reference) = self.toolchains.first().map(|toolchain| &toolchain.party) else { return };
        let involves = |finding: &Finding, party: &Arc<Party>| finding.parties.contains(party);
        let direct = shown.iter().filter(|(_, finding)| involves(finding, reference));
        let at_odds: Vec<_> = direct.flat_map(|(_, finding)| finding.parties.clone()).collect();
        shown.retain(|(_, finding)| {
            finding.kind == Kind::Rejected
                || involves(finding, reference)
                || !at_odds.iter().any(|it| involves(finding, it))
        });
    }
}

impl Symptom {
    fn of(finding: &Finding, known: Option<String>) -> Symptom {
        let mut parties: Vec<_> = finding.parties.iter().map(ToString::to_string).collect();
        parties.sort();
        parties.dedup();
        let kind =
            if matches!(finding.kind, Kind::Signature | Kind::Trap) { Kind::Value } else { finding.kind };
        Symptom { kind, parties, known }
    }
}
