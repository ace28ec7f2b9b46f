//! Compares an outcome with the known divergences.
//!
//! An entry *matches* a finding of its kind, tool and shape if the fault lies in the values of that shape,
//! and its reason is then shown. One call may take several entries to explain. An entry also
//! *excuses* the finding, unless the entry is built in and the finding lies in a user's file. An
//! entry that met no finding is *stale* if the run tried a function whose finding it would have excused.
//! One with a rule is stale when its subject is gone, too. Entries with paths match only if they have all of the finding's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::families::Families;
use super::{Covered, Divergence, Known, stable_subject};
use crate::finding::{
    Blame, Call, CheckKind, Coverage, Finding, Kind, Level, Levels, Outcome, PackageRow, Rule, SignatureRow,
    Tool, Trial,
};
use crate::model::{Skipped, Target};

pub const NOTHING_CHECKED: &str = "nothing was checked";

/// An outcome, with each finding matched against the known divergences.
#[derive(Debug)]
pub struct Report {
    pub target: Option<Target>,
    /// What was compared, each once.
    pub tools: Vec<String>,
    pub summary: Summary,
    pub coverage: Option<Coverage>,
    pub packages: Option<Vec<PackageRow>>,
    pub generated: Option<u64>,
    pub shapes: Option<u64>,
    /// Warnings included.
    pub findings: Vec<Judged>,
    /// How many findings of each rule were left out.
    pub allowed: BTreeMap<Rule, usize>,
    pub skipped: Vec<Skipped>,
    pub signatures: Vec<SignatureRow>,
    pub trials: Vec<Trial>,
    pub untried: Vec<(String, [Arc<Tool>; 2])>,
    pub stale: Vec<Arc<Divergence>>,
    pub remarks: Vec<String>,
    /// Whether a stale entry fails the run.
    pub strict: bool,
    pub denies_warnings: bool,
}

/// Warnings are not counted here, unless they were allowed.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    pub checks: u64,
    /// Findings that are not excused.
    pub failed: usize,
    pub known: usize,
    pub skipped: usize,
    pub allowed: usize,
}

#[derive(Debug)]
pub struct Judged {
    pub finding: Finding,
    /// The first entry that excuses it, or else the first that matches.
    pub entry: Option<Arc<Divergence>>,
    pub excused: bool,
    pub level: Level,
}

/// An index into [`Known::entries`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId(pub usize);

impl Judged {
    pub fn is_warning(&self) -> bool {
        self.level == Level::Warn
    }
}

impl Report {
    pub fn new(outcome: Outcome, known: &Known, strict: bool) -> Report {
        let Outcome {
            target,
            mut tools,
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
        } = outcome;
        let mut matcher = KnownMatcher::new(known, target.unwrap_or(Target::WASM32));
        let findings: Vec<Judged> = findings.into_iter().map(|finding| matcher.judge(finding)).collect();
        let stale = matcher.stale(&trials, &skipped, &findings);
        let summary = Summary { checks, skipped: skipped.len(), ..Summary::default() };

        let (mut tried, mut named) = (HashSet::new(), HashSet::new());
        let of_trials = trials.iter().flat_map(|trial| trial.tools.iter()).filter(|tool| tried.insert(*tool));
        tools.extend(of_trials.map(ToString::to_string));
        tools.retain(|tool| named.insert(tool.clone()));
        Report {
            target,
            tools,
            summary,
            coverage,
            packages,
            generated,
            shapes,
            findings,
            skipped,
            signatures,
            trials,
            untried,
            stale,
            remarks,
            strict,
            denies_warnings: false,
            allowed: BTreeMap::new(),
        }
        .counted()
    }

    /// Levels apply after the matching, so no entry turns stale because its rule is allowed. A package's own come first.
    pub fn with_levels(mut self, levels: &Levels, of_packages: &BTreeMap<String, Levels>) -> Report {
        for (&rule, _) in levels.iter().filter(|(_, level)| **level != Level::Deny) {
            self.remarks.extend(mistaken_for_a_kind(rule, &self.findings));
        }
        for judged in &mut self.findings {
            judged.level = level_of(&judged.finding, levels, of_packages).unwrap_or(judged.level);
        }
        for judged in self.findings.extract_if(.., |judged| judged.level == Level::Allow) {
            *self.allowed.entry(judged.finding.rule).or_default() += 1;
        }
        self.counted()
    }

    fn counted(self) -> Report {
        let errors = self.findings.iter().filter(|judged| !judged.is_warning());
        let known = errors.clone().filter(|judged| judged.excused).count();
        let (failed, allowed) = (errors.count() - known, self.allowed.values().sum());
        Report { summary: Summary { failed, known, allowed, ..self.summary }, ..self }
    }

    /// The warnings that no known divergence excuses.
    pub fn new_warnings(&self) -> usize {
        self.findings.iter().filter(|judged| judged.is_warning() && !judged.excused).count()
    }

    /// 1 if something fails, 2 if nothing was checked, and otherwise 0.
    pub fn exit_code(&self) -> u8 {
        if self.fails() {
            1
        } else if self.checked_nothing() {
            2
        } else {
            0
        }
    }

    fn fails(&self) -> bool {
        self.summary.failed > 0
            || (self.strict && !self.stale.is_empty())
            || (self.denies_warnings && self.new_warnings() > 0)
    }

    pub fn checked_nothing(&self) -> bool {
        self.summary.checks == 0 && !self.fails()
    }
}

pub(super) fn level_of(
    finding: &Finding,
    levels: &Levels,
    of_packages: &BTreeMap<String, Levels>,
) -> Option<Level> {
    let own = finding.package.as_ref().and_then(|package| of_packages.get(package));
    own.into_iter().chain([levels]).find_map(|levels| levels.get(&finding.rule)).copied()
}

/// An error is headed by its kind, and some rules have the name of a kind.
fn mistaken_for_a_kind(rule: Rule, findings: &[Judged]) -> Option<String> {
    let of_kind =
        findings.iter().find(|it| !it.excused && it.finding.kind.to_string() == rule.definition().id)?;
    let other = of_kind.finding.rule;
    findings.iter().all(|it| it.finding.rule != rule).then(|| {
        format!(
            "the rule `{rule}` has no finding; those of the kind `{rule}` have other rules, such as `{other}`"
        )
    })
}

impl Known {
    /// The findings that are not excused, each with every path of it that has no entry yet.
    pub(super) fn unrecorded<'a>(&self, outcome: &'a Outcome) -> Vec<(&'a Finding, &'a str)> {
        let mut matcher = KnownMatcher::new(self, outcome.target.unwrap_or(Target::WASM32));
        let mut unrecorded = Vec::new();
        for finding in &outcome.findings {
            let excuses = |EntryId(index)| self.entries[index].may_excuse(finding.location.as_ref());
            if !matcher.best_match(finding).is_some_and(excuses) {
                let candidates = matcher.candidates(finding);
                let paths = finding.paths().filter(|path| !matcher.is_recorded(path, &candidates));
                unrecorded.extend(paths.map(|path| (finding, path)));
            }
        }
        unrecorded
    }

    /// For each finding, the entry that excuses it, or else the first that matches.
    pub fn matching_entries(&self, findings: &[Finding], target: Target) -> Vec<Option<EntryId>> {
        let mut matcher = KnownMatcher::new(self, target);
        findings.iter().map(|finding| matcher.best_match(finding)).collect()
    }
}

/// Entries are named by their index in `entries`.
struct KnownMatcher<'a> {
    entries: &'a [Arc<Divergence>],
    by_subject: HashMap<&'a str, Vec<usize>>,
    by_family: Vec<usize>,
    matched: Vec<bool>,
    families: Families,
}

impl<'a> KnownMatcher<'a> {
    fn new(known: &'a Known, target: Target) -> KnownMatcher<'a> {
        let entries = known.entries.as_slice();
        let (mut by_subject, mut by_family) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, entry) in entries.iter().enumerate() {
            match &entry.scope {
                Covered::Families(_) => by_family.push(index),
                Covered::Subjects(names) => {
                    names.iter().for_each(|name| by_subject.entry(name.as_str()).or_default().push(index));
                }
            }
        }
        let matched = vec![false; entries.len()];
        KnownMatcher { entries, by_subject, by_family, matched, families: Families::new(target) }
    }

    fn judge(&mut self, mut finding: Finding) -> Judged {
        let entry = self.best_match(&finding).map(|EntryId(index)| self.entries[index].clone());
        let excused = entry.as_ref().is_some_and(|entry| entry.may_excuse(finding.location.as_ref()));
        if !excused && let Some(path) = self.new_beside_recorded(&finding) {
            finding.notes.push(format!("part of this is a known divergence, but not `{path}`"));
        }
        Judged { level: finding.kind.default_level(), finding, entry, excused }
    }

    /// The first path without an entry, if another has one. The finding's words may be about that other.
    fn new_beside_recorded(&mut self, finding: &Finding) -> Option<String> {
        finding.paths().nth(1)?;
        let candidates = self.candidates(finding);
        let (old, new): (Vec<_>, Vec<_>) =
            finding.paths().partition(|path| self.is_recorded(path, &candidates));
        old.first().and(new.first()).map(ToString::to_string)
    }

    /// The entries that are about the finding, or about one of its paths.
    fn candidates(&mut self, finding: &Finding) -> Vec<usize> {
        let applies = |entry: &Divergence| {
            entry.is_about(finding.rule, finding.kind)
                && finding.paths().any(|path| entry.has_path(path))
                && entry.involves(&finding.tools)
        };
        let mut all = self.covering(&finding.subject, finding.call.as_ref(), applies);
        let stable = stable_subject(finding.rule, &finding.subject);
        if stable != finding.subject {
            all.extend(self.covering(stable, None, |entry| entry.rule.is_some() && applies(entry)));
        }
        all
    }

    fn is_recorded(&self, path: &str, candidates: &[usize]) -> bool {
        let mut entries = candidates.iter().map(|&index| &self.entries[index]);
        entries.any(|entry| entry.path.is_some() && entry.has_path(path))
    }

    fn best_match(&mut self, finding: &Finding) -> Option<EntryId> {
        let (entries, mut all) = (self.entries, self.candidates(finding));
        all.iter().for_each(|&index| self.matched[index] = true);
        if !finding.paths().all(|path| self.is_recorded(path, &all)) {
            all.retain(|&index| entries[index].path.is_none());
        }
        let may_excuse = |index: &usize| entries[*index].may_excuse(finding.location.as_ref());
        let (excusing, others): (Vec<_>, Vec<_>) = all.iter().copied().partition(may_excuse);
        let fault = (finding.kind, &self.without_known_layouts(finding)[..]);
        let excuse = self.explaining(&excusing, finding, fault);
        excuse
            .or_else(|| {
                self.explaining(&[others, excusing].concat(), finding, fault).filter(|it| !may_excuse(it))
            })
            .map(EntryId)
    }

    /// Two signatures that differ also blame each value whose layouts do, and an entry about layouts excuses that.
    fn without_known_layouts(&mut self, finding: &Finding) -> Vec<Blame> {
        let mut blame = finding.blame.clone();
        if finding.kind == Kind::Signature {
            let applies = |entry: &Divergence| {
                entry.kinds.contains(&Kind::Layout)
                    && entry.rule.is_none()
                    && entry.involves(&finding.tools)
                    && entry.may_excuse(finding.location.as_ref())
            };
            let entries = self.covering(&finding.subject, finding.call.as_ref(), applies);
            blame.retain(|it| {
                !matches!(it, Blame::OneOf(values) if !values.is_empty())
                    || self.explaining(&entries, finding, (Kind::Layout, std::slice::from_ref(it))).is_none()
            });
        }
        blame
    }

    /// The first entry that explains the finding alone, or else the first of all if they do so together.
    fn explaining(
        &mut self,
        candidates: &[usize],
        finding: &Finding,
        (kind, blame): (Kind, &[Blame]),
    ) -> Option<usize> {
        let mut explain = |indices: &[usize]| {
            let mut families = Vec::new();
            for &index in indices {
                match &self.entries[index].scope {
                    Covered::Subjects(_) => return true,
                    Covered::Families(its) => families.extend(its),
                }
            }
            let call = finding.call.as_ref();
            call.is_some_and(|call| self.families.explain(&families, &call.signature, kind, blame))
        };
        let alone = candidates.iter().copied().find(|&index| explain(&[index]));
        alone.or_else(|| candidates.first().copied().filter(|_| explain(candidates)))
    }

    fn stale(mut self, trials: &[Trial], skipped: &[Skipped], findings: &[Judged]) -> Vec<Arc<Divergence>> {
        let mut tried = vec![false; self.entries.len()];
        for trial in trials {
            for index in
                self.covering(&trial.subject, trial.call.as_ref(), |entry| would_have_excused(entry, trial))
            {
                tried[index] = true;
            }
        }
        // `engines` and `roots` try only the subjects that they are given, so none is ever gone.
        let mut kinds_of_trial = HashSet::new();
        let surveys = trials.iter().filter(|it| !matches!(it.check, CheckKind::Engine | CheckKind::Roots));
        let surveys = Vec::from_iter(surveys.filter(|it| kinds_of_trial.insert((it.check, &it.tools))));
        // A skip or a new error may hide the recorded fault.
        let new_errors = findings.iter().filter(|it| !it.excused && !it.is_warning());
        let mut unsure = HashSet::<&String>::from_iter(new_errors.map(|it| &it.finding.subject));
        unsure.extend(skipped.iter().map(|it| &it.subject));
        for (entry, tried) in self.entries.iter().zip(&mut tried) {
            if let (Some(_), Covered::Subjects(names)) = (entry.rule, &entry.scope) {
                *tried |= surveys.iter().any(|trial| would_have_excused(entry, trial));
                *tried &= !names.iter().any(|name| unsure.contains(name));
            }
        }
        let states = self.entries.iter().zip(tried.into_iter().zip(self.matched));
        states.filter(|&(_, (tried, matched))| tried && !matched).map(|(entry, _)| entry.clone()).collect()
    }

    /// The entries that apply, and that name the subject or cover the call's shape.
    fn covering(
        &mut self,
        subject: &str,
        call: Option<&Call>,
        applies: impl Fn(&Divergence) -> bool,
    ) -> Vec<usize> {
        let mut covers = |entry: &Divergence| match &entry.scope {
            Covered::Subjects(_) => true,
            Covered::Families(families) => call.is_some_and(|call| {
                families.iter().any(|&family| self.families.covers(family, &call.signature))
            }),
        };
        let candidates = self.by_subject.get(subject).into_iter().flatten().chain(&self.by_family);
        candidates
            .copied()
            .filter(|&index| applies(&self.entries[index]) && covers(&self.entries[index]))
            .collect()
    }
}

fn would_have_excused(entry: &Divergence, trial: &Trial) -> bool {
    // A compiler that passes a shape its own way still agrees with itself.
    let lacks_peer = matches!(entry.scope, Covered::Families(_))
        && entry
            .tool_pattern
            .as_ref()
            .is_some_and(|tool_pattern| trial.tools.iter().all(|tool| tool_pattern.is(tool)));
    let needs_peer = |kind: &Kind| {
        matches!(kind, Kind::Signature | Kind::Layout | Kind::Value | Kind::Effect | Kind::Trap)
    };
    let can_report = match entry.rule {
        Some(rule) => trial.check.applies(rule),
        None => {
            entry.kinds.iter().any(|kind| trial.check.can_report(*kind) && !(lacks_peer && needs_peer(kind)))
        }
    };
    can_report && entry.may_excuse(trial.location.as_ref()) && entry.involves(&trial.tools)
}
