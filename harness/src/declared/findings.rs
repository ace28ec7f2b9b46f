//! Writes the findings on one declaration.

use std::sync::Arc;

use super::compare::{Difference, Link, Severity};
use super::front_end::{Item, Quantity};
use super::matching::Match;
use super::sides::Sides;
use crate::finding::{Byte, ByteMap, Finding, Kind, Reproducer};
use crate::probe::Role;
use crate::reproducer::Excerpt;

#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub sides: Sides<'a>,
    pub matched: Match,
}

impl<'a> Declaration<'a> {
    pub fn items(self) -> [&'a Item; 2] {
        self.sides.items(&self.matched)
    }

    pub fn name(self) -> &'a str {
        &self.items()[0].name
    }

    /// `way` is the place through which it reaches the difference, if that lies elsewhere.
    pub fn differs(self, difference: &Difference, way: Option<&Link>) -> Finding {
        let (name, [first, second]) = (self.name(), self.sides.tools());
        let (kind, verb) = match difference.severity {
            Severity::Error if self.items()[0].is_constant() => (Kind::Value, "has different values"),
            Severity::Error => (Kind::Layout, "is declared differently"),
            _ => (Kind::Warning, "probably means different things"),
        };
        self.located(Finding {
            cause: difference.text.clone(),
            notes: Vec::from_iter(way.map(reached_through)),
            tools: vec![first.clone(), second.clone()],
            ..Finding::new(name, kind, format!("`{name}` {verb} in {first} and {second}"))
        })
    }

    /// For a binding that has the name of C's function, where C gives that another symbol.
    pub fn mislabelled(self) -> Option<Finding> {
        let [ours, theirs] = self.items().map(|item| &item.symbols);
        let (ours, theirs) = ours.first().zip(theirs.first()).filter(|(_, theirs)| !ours.contains(theirs))?;
        let [c, other] = self.sides.labels();
        let text = format!("its symbol is `{ours}` in {c} and `{theirs}` in {other}");
        Some(self.differs(&Difference::warning(text), None))
    }

    pub fn rejected(self, side: usize, error: &str) -> Finding {
        let (name, tool) = (self.name(), self.sides.tools()[side]);
        self.located(Finding {
            cause: error.to_owned(),
            tools: vec![tool.clone()],
            ..Finding::new(name, Kind::Rejected, format!("{tool} cannot compile `{name}`"))
        })
    }

    /// A finding on a callback or a bitfield, which `noun` says, as one on a declaration that reaches that.
    pub fn reaches(self, finding: &Finding, noun: &str, way: &Link) -> Finding {
        let (old, new) =
            (format!("`{}`", finding.subject), format!("`{}` reaches a {noun} that", self.name()));
        let mut finding = self.located(Finding {
            subject: self.name().to_owned(),
            message: finding.message.replacen(&old, &new, 1),
            ..finding.clone()
        });
        finding.notes.insert(0, reached_through(way));
        finding
    }

    /// With both declarations to show.
    pub fn located(self, finding: Finding) -> Finding {
        let ([ours, theirs], [c, other]) = (self.items(), self.sides.0.map(|side| side.front_end.language()));
        let related = theirs.location.clone().filter(|_| c != other);
        Finding {
            location: ours.location.clone(),
            related: related.map(|at| (at, format!("as {other} declares it"))),
            ..finding
        }
    }

    /// The two declarations, and a script if one number shows how they differ.
    pub fn reproducer(self, finding: &Finding, evidence: Option<&[Quantity; 2]>) -> Option<Arc<Reproducer>> {
        let excerpt = |side: usize, quantity: Option<&Quantity>| {
            let (front_end, measured) = (self.sides.0[side].front_end, self.sides.0[side].measured);
            let insertion = front_end.excerpt(&measured.types, self.matched.items[side], quantity)?;
            Some(Excerpt { toolchain: front_end.toolchain(), text: measured.outline.text_with(&insertion) })
        };
        let numbered = evidence.and_then(|[ours, theirs]| {
            Some(([excerpt(0, Some(ours))?, excerpt(1, Some(theirs))?], Some(self.describe(ours))))
        });
        let (excerpts, number) = numbered.or_else(|| Some(([excerpt(0, None)?, excerpt(1, None)?], None)))?;
        let finding = Finding { call: None, ..finding.clone() };
        Some(Arc::new(Reproducer::of_declarations(&finding, excerpts, number.as_deref())))
    }

    fn describe(self, quantity: &Quantity) -> String {
        let label = |id: &_| self.sides.0[0].measured.types.get(*id).label();
        match quantity {
            Quantity::Size(ty) => format!("the size of {}", label(ty)),
            Quantity::Align(ty) => format!("the alignment of {}", label(ty)),
            Quantity::Offset(ty, field) => format!("the offset of `{field}` in {}", label(ty)),
            Quantity::Value => format!("the value of `{}`", self.name()),
        }
    }
}

/// Puts a wrong value in a probe of a bitfield into the terms of that bitfield.
pub fn explain_bitfield(finding: &mut Finding, what: &str) {
    let Some(ByteMap::Value(transfer)) = finding.byte_map.as_deref() else { return };
    if transfer.role != Role::Argument(0).to_string() {
        finding.cause = "setting a bitfield changes bits outside it".to_owned();
        return finding.notes = vec![format!("the bitfield is {what}")];
    }
    let number = |part: fn(&Byte) -> u8| {
        transfer.bytes.iter().rev().fold(0i64, |sum, byte| sum << 8 | i64::from(part(byte)))
    };
    finding.notes =
        vec![format!("{what}: set to {}, read as {}", number(|it| it.sent), number(|it| it.received))];
    finding.cause = "the two sides read different numbers from a bitfield".to_owned();
    finding.byte_map = None;
}

fn reached_through(way: &Link) -> String {
    format!("it is reached through {}", way.what)
}
