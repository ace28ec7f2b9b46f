//! Differences between declarations. The `title` and `cause` of a rule are filled in with these:
//!
//! | Placeholder | Such as |
//! |---|---|
//! | `{subject}` | `` `read_count` `` |
//! | `{place}` | the target of argument 0 |
//! | `{reference}`, `{bindings}` | What each side has there |
//! | `{c}`, `{language}` | What each side is called: C, Rust |
//! | `{contrast}` | `` `long long` (8 bytes) in C and `i32` (4 bytes) in Rust `` |
//! | `{tools}` | Both sides' tools |
//! | `{fact}`, `{tool}` | For a fault of one side alone: what it has, and its tool |

use std::sync::Arc;

use super::{Topic, of_failure, paths, place};
use crate::call::{Failure, Symptom};
use crate::finding::{Difference, Fact, Finding, Obstacle, PATH_SEPARATOR, Path, Side, Sides, Tool};

/// What all the findings of one comparison share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub languages: Sides<&'static str>,
    pub tools: Sides<&'a Arc<Tool>>,
}

impl Context<'_> {
    /// For a difference that comparing the declarations has shown.
    pub fn of_difference(self, topic: &Topic, difference: &Difference) -> Finding {
        let rule = difference.reported_rule();
        let message = self.filled(rule.definition().title, topic, difference);
        let is_one_sided = rule.definition().cause.contains("{fact}");
        let sides = Side::BOTH.into_iter().filter(|side| !is_one_sided || *side == difference.side());
        let paths = Vec::from_iter(difference.paths().map(|path| topic.path(paths::keys(path))));
        Finding {
            path: paths.join(PATH_SEPARATOR),
            cause: self.cause(topic, difference),
            tools: sides.map(|side| self.tools[side].clone()).collect(),
            ..topic.finding(rule, message, [])
        }
    }

    /// For a call that failed because of a difference. `way` leads from the call to a type that holds it.
    pub fn of_explained(
        self,
        topic: &Topic,
        failure: &Failure,
        way: Option<&Path>,
        difference: &Difference,
    ) -> Finding {
        // The topic's own path already names the callback with which these start.
        let repeated = usize::from(topic.reaches.is_some());
        let whole = |path| topic.path(way.into_iter().chain([path]).flat_map(paths::keys).skip(repeated));
        let (rule, path) =
            (difference.rule, Vec::from_iter(difference.paths().map(whole)).join(PATH_SEPARATOR));
        let mut finding =
            Finding { rule, path, cause: self.cause(topic, difference), ..of_failure(topic, failure) };
        // The layouts may be the same, as when only an enumerator's value differs.
        if let (Symptom::Layout(_), [caller, callee]) = (&failure.symptom, &failure.tools) {
            finding.message =
                format!("{} is declared differently in {caller} and {callee}", topic.as_subject());
        }
        finding
    }

    /// The reason for which something is skipped.
    pub fn of_obstacle(self, path: &Path, obstacle: &Obstacle) -> String {
        let (place, labels) = (place(path), self.labels());
        match obstacle {
            Obstacle::Convention(name) => {
                format!("{place} has {name} calling convention in {}", labels.reference)
            }
            Obstacle::NoPrototype => {
                format!("the header gives {place} no prototype to compare its parameters with")
            }
            Obstacle::NotCopyable(label) => format!(
                "{place} is {label}, whose bytes must not be copied; its layout and its passing were compared, \
                 but no real object was passed"
            ),
            Obstacle::Unmeasured(reason) => format!("the target of {place} was not compared: {reason}"),
            Obstacle::TooManyParts => {
                format!("{place} has too many parts that the two sides divide differently")
            }
            Obstacle::NoValue(side) => format!("in {} it is not a number or a string", labels[*side]),
        }
    }

    fn cause(self, topic: &Topic, difference: &Difference) -> String {
        let rules = [difference.rule].into_iter().chain(difference.lowered_to);
        Vec::from_iter(rules.map(|rule| self.filled(rule.definition().cause, topic, difference))).join(", ")
    }

    /// Users' names go in as they are, even one that looks like a placeholder.
    fn filled(self, template: &str, topic: &Topic, difference: &Difference) -> String {
        let Difference { path, facts, .. } = difference;
        let (labels, shown) = (self.labels(), shown(facts));
        let value = |name: &str| match name {
            "subject" => topic.quoted(),
            "place" => match place(path) {
                whole if matches!(&facts.reference, Fact::Type { label, .. } if *label == whole) => {
                    "it".into()
                }
                part => part,
            },
            "reference" => shown.reference.clone(),
            "bindings" => shown.bindings.clone(),
            "c" => labels.reference.clone(),
            "language" => labels.bindings.clone(),
            "contrast" => {
                format!(
                    "{} in {} and {} in {}",
                    shown.reference, labels.reference, shown.bindings, labels.bindings
                )
            }
            "fact" => shown[difference.side()].clone(),
            "tool" => self.tools[difference.side()].to_string(),
            "tools" => format!("{} and {}", self.tools.reference, self.tools.bindings),
            unknown => format!("{{{unknown}}}"),
        };
        let pieces = template.split(['{', '}']).enumerate();
        pieces.map(|(n, piece)| if n % 2 == 0 { piece.to_owned() } else { value(piece) }).collect()
    }

    /// The sides' languages, or their compilers if they have one language.
    fn labels(self) -> Sides<String> {
        match self.languages.differ() {
            true => self.languages.map(str::to_owned),
            false => self.tools.map(ToString::to_string),
        }
    }
}

/// Types get their sizes if those differ.
fn shown(facts: &Sides<Fact>) -> Sides<String> {
    let size = |fact: &Fact| if let Fact::Type { size, .. } = fact { Some(*size) } else { None };
    let has_two_sizes = facts.as_ref().map(size).both().is_some_and(|sizes| sizes.differ());
    facts.as_ref().map(|fact| match fact {
        Fact::Nothing => "nothing".to_owned(),
        Fact::Missing => "missing".to_owned(),
        Fact::Type { label, size: 1 } if has_two_sizes => format!("{label} (1 byte)"),
        Fact::Type { label, size: size @ 2.. } if has_two_sizes => format!("{label} ({size} bytes)"),
        Fact::Type { label, .. } => label.clone(),
        Fact::Array { len, element } => format!("an array of {len} {element}"),
        Fact::Alignment { bytes, label } => format!("{bytes} ({label})"),
        Fact::Number(number) => number.to_string(),
        Fact::Bit(bit) => format!("bit {bit}"),
        Fact::Argument(index) => format!("argument {index}"),
        Fact::Code(code) => format!("`{code}`"),
        Fact::Text(text) => text.clone(),
    })
}
