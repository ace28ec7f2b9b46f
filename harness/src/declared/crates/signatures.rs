//! Compares the wasm signature of each use of a symbol with that of its definition, as wasm-ld would.

use std::collections::HashSet;

use super::Run;
use super::member::Crate;
use super::symbols::Site;
use crate::declared::front_end::FrontEnd;
use crate::finding::{CheckKind, Finding, Outcome, Rule, SeenIn, Trial};
use crate::model::Result;
use crate::package::{NativeKind, Package};
use crate::wording::wasm_positions;

impl<'a> Run<'a> {
    /// `outcome` has what comparing types has found for the items in `typed`. Returns the positions of the items
    /// that a definition, or a caller in C, has vouched for.
    pub(super) fn check_signatures(
        &self,
        krate: &'a Crate<'a>,
        typed: &HashSet<usize>,
        outcome: &mut Outcome,
    ) -> Result<HashSet<usize>> {
        let mut compared = HashSet::new();
        for (position, item) in krate.bindings.linked_items() {
            let site = Site::Rust(krate, position);
            let mut authorities = match site.is_definition() {
                true => self.symbols.uses_beside(site).filter(|it| self.is_checked_here(*it, site)).collect(),
                false => self.symbols.definitions_for(site),
            };
            if authorities.is_empty() && !site.is_definition() {
                authorities.extend(self.symbols.uses_beside(site).take(1).filter(|it| it.item().is_none()));
                self.check_against_other_declarations(site, authorities.is_empty(), outcome)?;
            }
            if authorities.is_empty() {
                continue;
            }
            let subject = subject_of(site);
            if let Err(reason) = site.kind()? {
                outcome.skip(subject, format!("its wasm signature is not known: {reason}"));
                continue;
            }
            compared.insert(position);
            let findings = match site.is_definition() {
                true => authorities
                    .iter()
                    .map(|user| self.mismatch(*user, &[site]))
                    .collect::<Result<Vec<_>>>()?,
                false => vec![self.mismatch(site, &authorities)?],
            };
            let finding = findings.into_iter().flatten().next();
            record(
                finding.map(|it| if typed.contains(&position) { at_its_trial(it, outcome) } else { it }),
                outcome,
            );
            if !typed.contains(&position) {
                let check = if item.is_function() { CheckKind::Declarations } else { CheckKind::Variable };
                let tools = [self.clang.tool.clone(), krate.bindings.toolchain().tool.clone()].into();
                outcome.trials.push(Trial {
                    subject: subject.to_owned(),
                    location: item.location.clone(),
                    call: None,
                    tools,
                    check,
                });
            }
        }
        Ok(compared)
    }

    /// C's calls of C. Those of Rust are checked with the crate that defines the function, unless that is not checked.
    /// The C library is left out, since the objects may have been compiled with the headers of another.
    pub(super) fn check_calls_of_objects(&self, package: &'a Package, outcome: &mut Outcome) -> Result<()> {
        let mut reported = HashSet::new();
        for symbol in package.native.symbols.iter().filter(|symbol| !symbol.is_defined) {
            let site = Site::Object(Some(package), symbol);
            let mut definitions = self.symbols.definitions_for(site);
            definitions
                .retain(|it| it.package().is_some_and(|owner| it.item().is_none() || !self.checks(owner)));
            if let Some(finding) = self.mismatch(site, &definitions)?.filter(|_| reported.insert(site.key()))
            {
                record(Some(finding), outcome);
            }
        }
        Ok(())
    }

    /// Whether `user`'s use of a definition in Rust is checked with that, and not where it stands.
    fn is_checked_here(&self, user: Site<'a>, definition: Site<'a>) -> bool {
        let is_elsewhere = user.package().is_none_or(|package| user.item().is_some() && self.checks(package));
        !is_elsewhere && self.symbols.definitions_for(user).iter().any(|it| it.is(definition))
    }

    /// Where nothing defines a symbol, its declarations must still agree. Each pair is reported once.
    fn check_against_other_declarations(
        &self,
        site: Site<'a>,
        is_needed: bool,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let others = Vec::from_iter(self.symbols.uses_beside(site).filter(|_| is_needed));
        let (earlier, later) = others.split_at(others.iter().position(|it| it.is(site)).unwrap_or(0));
        let unchecked = later.iter().filter(|it| it.package().is_some_and(|package| !self.checks(package)));
        for other in earlier.iter().take(1).chain(unchecked) {
            if let Some(finding) = self.mismatch(site, &[*other])? {
                record(Some(finding), outcome);
                break;
            }
        }
        Ok(())
    }

    /// A package may have several definitions of a name, in members that are not all linked, so one that agrees is enough.
    fn mismatch(&self, user: Site<'a>, others: &[Site<'a>]) -> Result<Option<Finding>> {
        for alike in others.chunk_by(|one, other| one.is_in_package_of(*other) && one.item().is_none()) {
            let kinds = alike.iter().map(|it| it.kind()).collect::<Result<Vec<_>>>()?;
            if let (Ok(own), Some(Ok(kind))) = (user.kind()?, kinds.first())
                && !kinds.iter().flatten().any(|kind| *kind == own)
            {
                return Ok(Some(self.finding([user, alike[0]], [&own, kind])));
            }
        }
        Ok(None)
    }

    fn finding(&self, sites @ [user, other]: [Site; 2], kinds: [&NativeKind; 2]) -> Finding {
        let (in_rust, second) = if user.item().is_some() { (user, other) } else { (other, user) };
        let subject = subject_of(in_rust);
        let message =
            format!("`{subject}` is {}, but {}", described(user, kinds[0]), described(other, kinds[1]));
        // rustc gives each crate's import from a named module a symbol of its own.
        let (rule, effect) = match (user.key(), other.item()) {
            ((Some(_), _), Some(_)) => {
                (Rule::ImportSignature, "a host other than JavaScript can provide only one of the two")
            }
            _ if other.is_definition() => {
                (Rule::LinkSignature, "wasm-ld refuses such a use, or links it to a trap")
            }
            _ => (Rule::LinkSignature, "nothing in the build defines it, and an import has one signature"),
        };
        let tool = |site| {
            if let Site::Rust(it, _) = site { it.bindings.toolchain() } else { self.clang }.tool.clone()
        };
        let mut finding = Finding {
            notes: vec![effect.to_owned()],
            location: in_rust.location().cloned(),
            related: second.location().map(|it| (it.clone(), format!("as it is {} here", verb(second)))),
            tools: sites.map(tool).into(),
            ..Finding::new(subject, rule, message)
        };
        if let [NativeKind::Function(one), NativeKind::Function(two)] = kinds {
            finding.path = wasm_positions([&one.params, &two.params], [&one.results, &two.results]);
            finding.wasm_types = vec![(SeenIn::Import, one.clone()), (SeenIn::Export, two.clone())];
        }
        finding
    }
}

/// One check. A fault that comparing types has already shown is not reported again.
fn record(finding: Option<Finding>, outcome: &mut Outcome) {
    let is_shown = |new: &Finding| {
        let has_types =
            |old: &Finding| new.wasm_types.iter().all(|(_, ty)| old.wasm_types.iter().any(|it| it.1 == *ty));
        outcome.findings.iter().any(|old| old.subject == new.subject && has_types(old))
    };
    match finding {
        Some(finding) if is_shown(&finding) => {}
        Some(finding) => outcome.record(finding),
        None => outcome.checks += 1,
    }
}

/// Reports know a subject by its file, so a finding on one that was compared with a header goes where that has it.
pub fn at_its_trial(finding: Finding, outcome: &Outcome) -> Finding {
    let trial = outcome.trials.iter().find(|trial| trial.subject == finding.subject);
    let Some(location) = trial.and_then(|trial| trial.location.clone()) else { return finding };
    let own = finding.location.clone().filter(|own| own.key() != location.key());
    let own = own.map(|own| (own, "as Rust declares it".to_owned()));
    let related = finding.related.clone().filter(|(related, _)| related.key() != location.key());
    Finding { related: related.or(own), location: Some(location), ..finding }
}

/// The symbol, unless that is mangled or imported.
pub fn subject_of(site: Site<'_>) -> &str {
    let (module, symbol) = site.key();
    site.item().filter(|_| module.is_some() || symbol.starts_with("_Z")).map_or(symbol, |item| &item.name)
}

/// Such as "defined in src/a.c as (i64) -> i64".
fn described(site: Site, kind: &NativeKind) -> String {
    let place = match site {
        Site::Rust(krate, _) => format!("`{}`", krate.package.id.name),
        Site::Object(None, _) => "the C library".to_owned(),
        Site::Object(_, symbol) => symbol.origin.to_string(),
    };
    match kind {
        NativeKind::Function(ty) => format!("{} in {place} as {ty}", verb(site)),
        NativeKind::Data => format!("{} in {place} as a variable", verb(site)),
    }
}

fn verb(site: Site) -> &'static str {
    match site {
        _ if site.is_definition() => "defined",
        Site::Rust(..) => "declared",
        Site::Object(..) => "called",
    }
}
