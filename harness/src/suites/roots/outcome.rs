//! A verdict in words.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::error::quoted;
use super::verdict::{Figures, Functions};
use super::{Access, Ending, Holder, Judgement, LostRoot, Object, RootsVerdict, Storage};
use crate::finding::{CheckKind, Finding, Kind, Outcome, Rule, Tool, Trial};

const NEVER_REUSED: &str =
    "freed memory is never reused while collections are forced, so addresses differ and a heap can run out";

/// A shorter run is not worth tuning, and its time is mostly noise.
const SLOW: Duration = Duration::from_secs(1);
const FRAMES_SHOWN: usize = 6;

impl RootsVerdict {
    /// One check, whose subject is the export.
    pub fn outcome(&self, export: &str, producers: &[Arc<Tool>]) -> Outcome {
        let Figures { allocations, collections, freed } = self.figures;
        let Functions { checked, exempt } = &self.functions;
        let mut remarks = vec![
            format!("allocations: {allocations}, collections: {collections}, objects freed: {freed}"),
            format!("functions checked: {checked} of {}; exempt: {}", checked + exempt.len(), quoted(exempt)),
        ];
        let finding = |rule, message: String, notes| {
            Some(Finding { notes, tools: producers.to_vec(), ..Finding::new(export, rule, message) })
        };
        let finding = match &self.judgement {
            Judgement::Sound(values) => {
                remarks.push(format!(
                    "`{export}` {}, as it does without forced collections",
                    Ending::Returned(values.clone())
                ));
                if freed == 0 {
                    remarks.push(
                        "nothing was ever freed: no object died, or the profile misses the frees".into(),
                    );
                }
                None
            }
            Judgement::Lost(lost) => {
                let message =
                    format!("`{}` uses an object that the collector has freed", lost.access.function);
                finding(Rule::LostRoot, message, lost.notes())
            }
            Judgement::Trapped { stressed, unstressed } => {
                let mut notes = vec!["it touched no freed object before that".to_owned()];
                match unstressed {
                    Some(ending) if ending == stressed => {
                        notes.push("it does the same without forced collections".into())
                    }
                    Some(ending) => notes
                        .extend([format!("without forced collections, it {ending}"), NEVER_REUSED.into()]),
                    None => {}
                }
                finding(Rule::Trap, format!("`{export}` {stressed}"), notes)
            }
            Judgement::Differs { stressed, unstressed } => {
                let kind =
                    if matches!(unstressed, Ending::Trapped { .. }) { Kind::Trap } else { Kind::Value };
                let message =
                    format!("`{export}` {stressed} with forced collections, but {unstressed} without them");
                let notes = vec!["it touched no freed object".into(), NEVER_REUSED.into()];
                finding(Rule::CollectionChangesResult, message, notes)
                    .map(|finding| Finding { kind, ..finding })
            }
        };
        if let Some(unstressed) = self.unstressed_time.filter(|_| self.time >= SLOW) {
            let (seconds, ratio) = (self.time.as_secs_f64(), self.time.div_duration_f64(unstressed));
            remarks.push(format!(
                "it ran for {seconds:.1} s, {ratio:.1} times as long as without forced collections"
            ));
        }
        let trial = Trial {
            subject: export.to_owned(),
            location: None,
            call: None,
            tools: producers.into(),
            check: CheckKind::Roots,
        };
        Outcome {
            checks: 1,
            findings: Vec::from_iter(finding),
            trials: vec![trial],
            remarks,
            ..Outcome::default()
        }
    }
}

impl LostRoot {
    fn notes(&self) -> Vec<String> {
        let Access { instruction, width, address, offset, callers, .. } = &self.access;
        let Object { address: object, size, class, allocation, collection, freed_at, .. } = self.object;
        let class = class.map(|class| format!(", class {class}")).unwrap_or_default();
        let allocation = allocation.map(|number| format!(", from allocation {number}")).unwrap_or_default();
        let collection =
            collection.map_or("the runtime on its own".to_owned(), |number| format!("collection {number}"));
        let mut notes = vec![format!(
            "access: `{instruction}` of width {width} at {address:#x} (file offset {offset:#x})"
        )];
        notes.extend(frames("called from", callers));
        notes.push(format!("object: size {size} at {object:#x}{class}{allocation}"));
        notes.push(format!("freed by {collection}, at allocation {freed_at}"));
        notes.extend(frames("freed during", &self.freed_in));
        match self.holders.as_deref() {
            None => notes.push("what held the object is unknown, since the replay did not finish".into()),
            Some([]) => notes.push(
                "no live local or operand held it then; look for a global, a frame or an object that the \
                 collector does not scan"
                    .into(),
            ),
            Some(holders) => notes.extend(holders.iter().map(|holder| format!("held by {holder}"))),
        }
        notes
    }
}

fn frames(label: &str, stack: &[String]) -> Option<String> {
    let shown: Vec<_> = stack.iter().take(FRAMES_SHOWN).map(|function| format!("`{function}`")).collect();
    let rest = if stack.len() > FRAMES_SHOWN { " < ..." } else { "" };
    (!stack.is_empty()).then(|| format!("{label} {}{rest}", shown.join(" < ")))
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.storage {
            Storage::Local { name: Some(name), .. } => write!(f, "local `{name}`")?,
            Storage::Local { index, .. } => write!(f, "local {index}")?,
            Storage::Operand { slot } => write!(f, "operand-stack slot {slot}")?,
        }
        let call =
            self.callee.as_ref().map_or("an indirect call".to_owned(), |it| format!("a call to `{it}`"));
        write!(f, " of `{}`, across {call} (file offset {:#x})", self.function, self.offset)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Returned(values) if values.is_empty() => f.write_str("returns"),
            Ending::Returned(values) => write!(f, "returns {}", values.join(", ")),
            Ending::Trapped { cause, function: Some(function) } => write!(f, "{cause} in `{function}`"),
            Ending::Trapped { cause, function: None } => f.write_str(cause),
        }
    }
}
