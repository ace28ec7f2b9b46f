//! The two sets of declarations that are compared, and a pair of declarations among them.

use super::front_end::{FrontEnd, Item, ItemKind, Measured, Measurement, Quantity, Scope, Unmeasured};
use super::graph::{Ty, TypeId};
use super::matching::Match;
use crate::finding::{CheckKind, Difference, Fact, Finding, Path, Reproducer, Rule, Side, Sides, Trial};
use crate::reproducer::Excerpt;
use crate::wording::{Context, Topic};

/// A front end, with what its compiler made of the matched items.
#[derive(Clone, Copy)]
pub struct Surveyed<'a> {
    pub front_end: &'a dyn FrontEnd,
    pub measured: &'a Measured,
}

/// One of C's declarations, with the binding that stands for it.
#[derive(Clone, Copy)]
pub struct Matched<'a> {
    pub sides: Sides<Surveyed<'a>>,
    pub positions: Match,
}

impl<'a> Sides<Surveyed<'a>> {
    pub fn types(self, ids: Sides<TypeId>) -> Sides<Ty<'a>> {
        Sides::from_fn(|side| self[side].measured.types.get(ids[side]))
    }

    pub fn context(self) -> Context<'a> {
        Context::between(self.map(|side| side.front_end))
    }
}

impl<'a> Context<'a> {
    pub(super) fn between(sides: Sides<&'a dyn FrontEnd>) -> Context<'a> {
        Context { languages: sides.map(FrontEnd::language), tools: sides.map(|it| &it.toolchain().tool) }
    }
}

impl<'a> Matched<'a> {
    pub fn items(self) -> Sides<&'a Item> {
        Sides::from_fn(|side| &self.sides[side].front_end.items()[self.positions[side]])
    }

    /// C's, unless that may be overloaded or is not what the function is imported as.
    pub fn name(self) -> &'a str {
        let (c, bound) = self.items().split();
        let is_mangled = c.has_symbol() && c.symbols.first().is_some_and(|symbol| symbol.starts_with("_Z"));
        if is_mangled || matches!(bound.scope, Scope::Imported(_)) { &bound.name } else { &c.name }
    }

    pub fn measurements(self) -> Result<Sides<&'a Measurement>, (Side, Unmeasured)> {
        let of = |side: Side| match self.sides[side].measured.items.get(&self.positions[side]) {
            Some(measurement) => measurement.as_ref().map_err(|why| (side, why.clone())),
            None => Err((side, Unmeasured::Skipped("it was not measured; this is a bug in wasm-abi".into()))),
        };
        Ok(Sides::new(of(Side::Reference)?, of(Side::Bindings)?))
    }

    /// Findings show C's declaration, and the binding too if it is in another language.
    pub fn topic(self) -> Topic<'a> {
        let (items, bindings, position) =
            (self.items(), self.sides.bindings.front_end, self.positions.bindings);
        let related = items.bindings.location.as_ref().filter(|_| self.sides.context().languages.differ());
        Topic {
            name: self.name(),
            alias: bindings.alias(position),
            location: items.reference.location.as_ref(),
            related: related.map(|location| (location, bindings.caption(position))),
            ..Topic::default()
        }
    }

    /// For a fault that one side has, whatever the other says.
    pub fn fault(self, side: Side, rule: Rule, cause: String) -> Finding {
        let difference = Difference::of_side(side, rule, Path::default(), Fact::Text(cause));
        self.sides.context().of_difference(&self.topic(), &difference)
    }

    /// For a binding that has the name of C's function, where C gives that another symbol.
    pub fn mislabelled(self) -> Option<Difference> {
        let symbols = self.items().map(|item| &item.symbols);
        let first = symbols.map(|it| it.first().cloned()).both()?;
        let is_wrong = !symbols.reference.contains(&first.bindings);
        is_wrong.then(|| Difference::new(Rule::SymbolName, Path::default(), first.map(Fact::Code)))
    }

    /// The two declarations, and a script if one number shows how they differ.
    pub fn reproducer(self, finding: &Finding, evidence: Option<&Sides<Quantity>>) -> Option<Reproducer> {
        let excerpts = |evidence: Option<&Sides<Quantity>>| {
            let excerpt = |side: Side| {
                let Surveyed { front_end, measured } = self.sides[side];
                let insertion =
                    front_end.excerpt(&measured.types, self.positions[side], evidence.map(|it| &it[side]))?;
                Some(Excerpt {
                    toolchain: front_end.toolchain(),
                    text: measured.outline.text_with(&insertion),
                })
            };
            Some((Sides::from_fn(excerpt).both()?, evidence.map(|it| self.describe(&it.reference))))
        };
        let (excerpts, number) = excerpts(evidence).or_else(|| excerpts(None))?;
        Some(Reproducer::of_declarations(
            &Finding { call: None, ..finding.clone() },
            excerpts,
            number.as_deref(),
        ))
    }

    /// For a declaration of which no call was run.
    pub fn trial(self) -> Trial {
        let (item, tools) = (self.items().reference, self.sides.context().tools);
        Trial {
            subject: self.name().to_owned(),
            location: item.location.clone(),
            call: None,
            tools: [tools.reference.clone(), tools.bindings.clone()].into(),
            check: match item.kind {
                ItemKind::Function { .. } => CheckKind::Declarations,
                ItemKind::Variable => CheckKind::Variable,
                ItemKind::Constant | ItemKind::Enumerator => CheckKind::Constant,
                ItemKind::Type { .. } => CheckKind::Type,
            },
        }
    }

    fn describe(self, quantity: &Quantity) -> String {
        let label = |id: &TypeId| self.sides.reference.measured.types.get(*id).label();
        match quantity {
            Quantity::Size(ty) => format!("the size of {}", label(ty)),
            Quantity::Align(ty) => format!("the alignment of {}", label(ty)),
            Quantity::Offset(ty, field) => format!("the offset of `{field}` in {}", label(ty)),
            Quantity::Value => format!("the value of `{}`", self.name()),
        }
    }
}
