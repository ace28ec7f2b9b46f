//! Runs signatures through the pair check or the encoders, and names what each one shows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::external;
use crate::casefile::read_cases;
use crate::finding::{Blame, Call, Finding, Kind, Outcome, Tool};
use crate::known::{EntryId, Known};
use crate::model::{Cases, Error, Origin, Result, Shape, Signature, Source, Subject, case_text};
use crate::pair::{self, CheckError};
use crate::suites::encode::{self, Building, ExternalEncoder};
use crate::toolchain::TIMED_OUT;
use crate::toolset::Toolset;

/// How often an outside encoder is started for one question. One that always crashes would otherwise be started
/// for every shape.
const MAX_STARTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Suite {
    /// `among` narrows it to two of the toolchains, or to one with itself.
    Pairs {
        opt: u8,
        among: Option<[usize; 2]>,
    },
    Encoders,
    /// One of [`Oracle::encoders`], by its index.
    External(usize),
    /// The same, but only until it first crashes.
    UntilCrash(usize),
}

/// What must stay the same while a failure shrinks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symptom {
    /// `Value` also stands for `Signature` and `Trap`: one fault shows as each, in different calls.
    kind: Kind,
    /// Without regard to who calls whom.
    tools: Vec<String>,
    /// The outside encoder that is at fault, and whether it broke down instead of answering.
    encoder: Option<(usize, bool)>,
    /// Whether a compiler ran out of time. Such a failure is not shrunk, since every step would wait as long.
    pub is_hang: bool,
    /// The known divergence that covers it. Keeping this means that a new fault cannot
    /// slide into a known one and vanish.
    pub known: Option<EntryId>,
}

pub struct Oracle<'a> {
    pub toolset: &'a Toolset,
    pub known: &'a Known,
    pub encoders: &'a [ExternalEncoder],
}

/// What one suite made of some signatures.
pub struct Verdicts {
    /// For each signature, one finding for each symptom. `None` if an outside encoder broke down before it.
    pub symptoms: Vec<Option<Vec<(Symptom, Finding)>>>,
    /// Its only finding is an outside encoder's breakdown that cannot be shrunk.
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
            let cases = read_cases(&Arc::new(source), self.toolset.target()).ok()?;
            let subject = cases.subjects.into_iter().find(|subject| subject.name == name)?;
            if !signature.is_callback {
                return Some(subject);
            }
            // The function that takes the callback passes only a pointer.
            let callback = cases.callbacks.into_iter().find(|it| it.name == format!("{name}::callback"))?;
            Some(Subject { shape: Shape::Function(callback.signature?), ..subject })
        };
        signatures.par_iter().map(subject).collect()
    }

    /// The same for generated shapes. They are all counted as searched, so each must be valid.
    pub fn generated_subjects(&self, signatures: &[Signature]) -> Result<Vec<Option<Subject>>> {
        let subjects = self.subjects(&Vec::from_iter(signatures));
        match subjects.iter().position(Option::is_none) {
            Some(at) => Err(Error::missing(format!("a valid case for the shape `{}`", signatures[at]))),
            None => Ok(subjects),
        }
    }

    pub fn ask(
        &self,
        suite: Suite,
        subjects: &[Option<Subject>],
        reproducers: bool,
    ) -> Result<Verdicts, CheckError> {
        self.ask_building(suite, subjects, reproducers, Building::Encoded)
    }

    /// Asks every suite. The encoder gate runs after the pair check of the same optimisation level, and
    /// reuses its build.
    pub fn ask_all(
        &self,
        suites: &[Suite],
        subjects: &[Option<Subject>],
    ) -> Result<Vec<(Suite, Verdicts)>, CheckError> {
        let sharing = [Suite::Pairs { opt: encode::OPT, among: None }, Suite::Encoders];
        let do_share = sharing.iter().all(|suite| suites.contains(suite));
        let (shared, alone): (Vec<_>, Vec<_>) =
            suites.iter().partition(|it| do_share && sharing.contains(it));
        let in_turn = || -> Vec<_> {
            let oracle = Oracle { toolset: &self.toolset.remembering(), ..*self };
            let ask = |&suite| Ok((suite, oracle.ask_building(suite, subjects, false, Building::All)?));
            shared.iter().map(ask).collect()
        };
        let ask = |&suite| Ok((suite, self.ask(suite, subjects, false)?));
        let (alone, shared) = rayon::join(|| alone.par_iter().map(ask).collect::<Vec<_>>(), in_turn);
        let mut all = alone.into_iter().chain(shared).collect::<Result<Vec<_>, CheckError>>()?;
        all.sort_by_key(|(suite, _)| suites.iter().position(|it| it == suite));
        Ok(all)
    }

    fn ask_building(
        &self,
        suite: Suite,
        subjects: &[Option<Subject>],
        reproducers: bool,
        building: Building,
    ) -> Result<Verdicts, CheckError> {
        let mut names = HashSet::new();
        let distinct = subjects.iter().flatten().filter(|subject| names.insert(&subject.name));
        let mut outcome = self.outcome(suite, &Vec::from_iter(distinct), reproducers, building)?;

        let of_a_shape = |it: &mut Finding| it.location.is_some() || suite.encoder().is_none();
        let findings: Vec<_> = outcome.findings.extract_if(.., of_a_shape).collect();
        let matching_entries = self.matching_entries(findings.iter().map(|finding| (finding, None)));
        let mut by_subject: HashMap<String, Vec<(Symptom, Finding)>> = HashMap::new();
        for (finding, known) in findings.into_iter().zip(matching_entries) {
            let (symptom, shown) =
                (Symptom::of(&finding, suite, known), by_subject.entry(finding.subject.clone()).or_default());
            if shown.iter().all(|(other, _)| *other != symptom) {
                shown.push((symptom, finding));
            }
        }
        by_subject.values_mut().for_each(|shown| self.drop_consequences(shown));
        let reason = suite.encoder().map(|index| external::not_asked(&self.encoders[index]));
        let unasked = outcome.skipped.iter().filter(|it| Some(&it.reason) == reason.as_ref());
        let unasked: HashSet<_> = unasked.map(|it| &it.subject).collect();
        let shown = |subject: &Option<Subject>| match subject {
            Some(Subject { name, .. }) if unasked.contains(name) => None,
            Some(Subject { name, .. }) => Some(by_subject.get(name).cloned().unwrap_or_default()),
            None => Some(Vec::new()),
        };
        Ok(Verdicts { symptoms: subjects.iter().map(shown).collect(), outcome })
    }

    /// Shapes that a compiler is too slow on together are asked about in halves.
    fn outcome(
        &self,
        suite: Suite,
        subjects: &[&Subject],
        reproducers: bool,
        building: Building,
    ) -> Result<Outcome, CheckError> {
        let cases = Cases { subjects: subjects.iter().copied().cloned().collect(), ..Cases::default() };
        let toolset = self.toolset;
        let gate = encode::Options::new(toolset);
        let outcome = match suite {
            Suite::Encoders => encode::run_building(&cases.into(), &gate, building),
            Suite::External(index) => external::ask(cases, &gate, &self.encoders[index], MAX_STARTS),
            Suite::UntilCrash(index) => external::ask(cases, &gate, &self.encoders[index], 1),
            Suite::Pairs { opt, among } => {
                let narrowed = among.map(|[first, second]| {
                    let toolchain = |index: usize| toolset.toolchains()[index].clone();
                    toolset.with_toolchains(
                        toolchain(first.min(second)),
                        (first != second).then(|| toolchain(first.max(second))),
                    )
                });
                let options = pair::Options { opts: &[opt], reproducers, progress: &|_, _| {} };
                pair::check_cases(&cases, narrowed.as_ref().unwrap_or(toolset), &options)
            }
        };
        match outcome {
            Err(CheckError::TooSlow { .. }) if subjects.len() > 1 => {
                let (first, second) = subjects.split_at(subjects.len() / 2);
                let mut outcome = self.outcome(suite, first, reproducers, building)?;
                outcome.merge(self.outcome(suite, second, reproducers, building)?);
                Ok(outcome)
            }
            outcome => outcome,
        }
    }

    /// The known divergence that would match each finding, or would if it were about another call.
    ///
    /// Entries that name a subject have no say yet. The name is that of a smallest form, which a failure
    /// could never reach if it counted as known while the failure did not.
    pub fn matching_entries<'f>(
        &self,
        findings: impl Iterator<Item = (&'f Finding, Option<Call>)>,
    ) -> Vec<Option<EntryId>> {
        let nameless = |(finding, other): (&Finding, Option<Call>)| Finding {
            // Other kinds of blame index the finding's own call, so they do not apply to another.
            blame: Vec::from_iter(
                finding.blame.iter().filter(|it| other.is_none() || matches!(it, Blame::NoString)).cloned(),
            ),
            call: other.or_else(|| finding.call.clone()),
            tools: finding.tools.clone(),
            kind: finding.kind,
            ..Finding::new("", finding.rule, "")
        };
        self.known.matching_entries(&Vec::from_iter(findings.map(nameless)), self.toolset.target())
    }

    /// The narrowest form of `suite` that can reproduce the finding.
    pub fn narrowed(&self, suite: Suite, finding: &Finding) -> Suite {
        let opt = match suite {
            Suite::Pairs { opt, .. } => opt,
            Suite::External(index) if external::is_breakdown(finding) => return Suite::UntilCrash(index),
            _ => return suite,
        };
        let index = |tool: Option<&Arc<Tool>>| {
            let tool = tool_of(tool?);
            self.toolset.toolchains().iter().position(|it| *it.tool == tool)
        };
        let ends = index(finding.tools.first()).zip(index(finding.tools.last()));
        Suite::Pairs { opt, among: ends.map(|(one, other)| [one.min(other), one.max(other)]) }
    }

    /// Drops what follows from another finding. A toolchain that disagrees with itself or with the
    /// reference will disagree with others too, and a string with the wrong wasm type will collide.
    fn drop_consequences(&self, shown: &mut Vec<(Symptom, Finding)>) {
        let reference = self.toolset.toolchains().first().map(|toolchain| toolchain.tool.to_string());
        let rank = |symptom: &Symptom| {
            let has_reference = reference.as_ref().is_some_and(|it| symptom.tools.contains(it));
            (symptom.kind == Kind::Collision, !has_reference, symptom.tools.len())
        };
        let all: Vec<Symptom> = shown.iter().map(|(symptom, _)| symptom.clone()).collect();
        let explains = |cause: &Symptom, consequence: &Symptom| {
            let is_related = consequence.kind == Kind::Collision
                || cause.tools.iter().any(|it| consequence.tools.contains(it));
            is_related
                && rank(cause) < rank(consequence)
                && ![cause.kind, consequence.kind].contains(&Kind::Rejected)
        };
        shown.retain(|(consequence, _)| !all.iter().any(|cause| explains(cause, consequence)));
    }
}

impl Suite {
    /// The index of the outside encoder that it asks.
    fn encoder(self) -> Option<usize> {
        if let Suite::External(index) | Suite::UntilCrash(index) = self { Some(index) } else { None }
    }
}

impl Symptom {
    fn of(finding: &Finding, suite: Suite, known: Option<EntryId>) -> Symptom {
        let mut tools: Vec<_> = finding.tools.iter().map(|tool| tool_of(tool).to_string()).collect();
        tools.sort();
        tools.dedup();
        let kind =
            if matches!(finding.kind, Kind::Signature | Kind::Trap) { Kind::Value } else { finding.kind };
        let encoder = suite.encoder().map(|index| (index, external::is_breakdown(finding)));
        Symptom { kind, tools, encoder, is_hang: finding.cause == TIMED_OUT, known }
    }
}

/// A compiler has the same faults whether or not it was given split vectors.
fn tool_of(tool: &Tool) -> Tool {
    Tool { splits_vectors: false, ..tool.clone() }
}
