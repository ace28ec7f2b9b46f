//! Checks the symbols of one crate.

use std::collections::{BTreeSet, HashSet};
use std::ptr;

use super::definitions::Definitions;
use super::leftovers::Compared;
use super::member::Crate;
use super::signatures::{at_its_trial, subject_of};
use super::symbols::Site;
use super::{Checked, Obstacle, Run};
use crate::declared::DeclaredError;
use crate::declared::c::{Header, Library};
use crate::declared::comparison::{Reference, check_matched};
use crate::declared::coverage::Functions;
use crate::declared::front_end::{FrontEnd, Scope};
use crate::declared::matching::{Author, Match, Matcher};
use crate::declared::unmatched::listed;
use crate::declared::verdict::Verdict;
use crate::finding::{Finding, Kind, Outcome, Rule, Sides};
use crate::model::{Result, format_err};
use crate::pair::Options;

impl<'a> Run<'a> {
    /// What is wrong with the crate or its C is an obstacle. A failure of a tool, or of wasm-abi, ends the run.
    pub(super) fn check_crate(&self, krate: &'a Crate<'a>, is_alone: bool) -> Result<Checked> {
        match self.compare(krate, is_alone) {
            Err(error) if error.is_of_input() => {
                let functions = Functions::of(krate.bindings.items(), &HashSet::new(), false);
                Ok(Checked { obstacle: Some(Obstacle::of(error.into())), functions, ..Checked::default() })
            }
            Err(error) if !is_alone => {
                Err(format_err!("while checking `{}`: {error}", krate.package.id.name))
            }
            checked => Ok(checked?),
        }
    }

    fn compare(&self, krate: &'a Crate<'a>, is_alone: bool) -> Result<Checked, DeclaredError> {
        let (bindings, mut outcome, mut matcher) =
            (&krate.bindings, Outcome::default(), Matcher::new(Author::User));
        let Library { headers: own, definitions, switched_off, .. } =
            self.own_headers(krate, &mut outcome)?;
        let mut references: Vec<Reference> =
            own.iter().map(|it| (it as _, matcher.matches(it, bindings))).collect();
        // What is imported from a module only shares its name with a function that C defines.
        for (header, matches) in &mut references {
            matches.retain(|it| {
                let (module, symbol) = bindings.items()[it.bindings].key();
                module.is_none()
                    || header.items()[it.reference].key().0.is_some()
                    || !self.symbols.is_in_object(symbol)
            });
        }
        let mut typed =
            HashSet::from_iter(references.iter().flat_map(|(_, matches)| matches).map(|it| it.bindings));

        let is_open = |position: &usize| {
            let has_rivals = !self.symbols.rivals_for(Site::Rust(krate, *position)).is_empty();
            bindings.is_for_c(*position) && (has_rivals || !typed.contains(position))
        };
        let open = Vec::from_iter(bindings.linked_items().map(|(position, _)| position).filter(is_open));
        let sites = Vec::from_iter(open.iter().map(|&position| Site::Rust(krate, position)));
        let others = self.other_headers(krate, &sites, &mut outcome)?;
        for header in &others {
            // A constant or a type of another crate's C only shares its name.
            let is_wanted = |it: &Match| {
                open.contains(&it.bindings) && header.items()[it.reference].scope != Scope::System
            };
            let matches = Vec::from_iter(matcher.matches(header, bindings).into_iter().filter(is_wanted));
            typed.extend(matches.iter().map(|it| it.bindings));
            references.push((header, matches));
        }
        let in_rust = self.definitions_in_rust(krate, &open, &mut typed);
        references.extend(in_rust.iter().map(|(definitions, matches)| (definitions as _, matches.clone())));

        let Verdict { outcome: of_types, mut checked, .. } =
            check_matched(&references, bindings, self.toolset, &self.options)?;
        outcome.merge(of_types);
        self.check_private_definitions(&definitions, krate, &mut outcome)?;
        let signed = self.check_signatures(krate, &typed, &mut outcome)?;
        checked.extend(signed.difference(&typed));
        let compared = Compared { krate, typed, signed };
        let obstacle = self.obstacle(&compared, !own.is_empty());
        if obstacle.is_none() {
            self.explain_the_rest(&compared, &references[..own.len()], &mut outcome);
            let explained = HashSet::from_iter(switched_off.values().flatten().map(String::as_str));
            outcome.remarks.extend(self.undefined(krate, &references[..own.len()], &explained));
        }
        outcome.remarks.extend(self.defined_twice(krate));
        outcome.findings.extend_from_slice(&bindings.warnings);
        if krate.note.has_wasi_libc {
            let (name, target) = (bindings.name(), self.clang.target());
            outcome.remarks.push(format!(
                "`{name}` does not build for {target}, where the `libc` crate is empty, so that was built as for WASI"
            ));
        }
        Ok(Checked { outcome, functions: Functions::of(bindings.items(), &checked, is_alone), obstacle })
    }

    /// A public header may promise more alignment than the private type has. All else about that type is private.
    /// Where no object has a definition's wasm signature, its source gives that too.
    fn check_private_definitions(
        &self,
        definitions: &[Header],
        krate: &'a Crate<'a>,
        outcome: &mut Outcome,
    ) -> Result<(), DeclaredError> {
        let (bindings, mut names) = (&krate.bindings, BTreeSet::new());
        for (has_object, opts) in
            [(true, &[][..]), (false, &self.options.opts[..self.options.opts.len().min(1)])]
        {
            let is_wanted = |it: &Match| {
                bindings.items()[it.bindings].is_linked()
                    && self.symbols.definitions_for(Site::Rust(krate, it.bindings)).is_empty() != has_object
            };
            let mut matcher = Matcher::new(Author::User);
            let mut references: Vec<Reference> =
                definitions.iter().map(|it| (it as _, matcher.matches(it, bindings))).collect();
            references.iter_mut().for_each(|(_, matches)| matches.retain(is_wanted));
            let matches = references.iter().flat_map(|(_, matches)| matches);
            names.extend(matches.map(|it| subject_of(Site::Rust(krate, it.bindings))));
            let found =
                check_matched(&references, bindings, self.toolset, &Options { opts, ..self.options })?;
            for mut finding in found.outcome.findings {
                let is_shown = |old: &Finding| {
                    (&old.subject, old.rule, &old.path) == (&finding.subject, finding.rule, &finding.path)
                };
                let counts = finding.rule == Rule::Alignment || finding.kind == Kind::Signature;
                if counts && !outcome.findings.iter().any(is_shown) {
                    let note = "C's type is that of the definition, which the public header does not show";
                    finding.notes.push(note.to_owned());
                    outcome.record(at_its_trial(finding, outcome));
                }
            }
        }
        if !names.is_empty() {
            outcome.remarks.push(format!(
                "{}: the definition does not include the header, and only its wasm signature and alignment were compared",
                listed(names)
            ));
        }
        Ok(())
    }

    /// For the declarations in `open`: each crate that defines some with C's ABI.
    fn definitions_in_rust(
        &self,
        krate: &'a Crate<'a>,
        open: &[usize],
        typed: &mut HashSet<usize>,
    ) -> Vec<(Definitions<'a>, Vec<Match>)> {
        let mut found = Vec::<(&Crate, Vec<Match>)>::new();
        for &position in open.iter().filter(|it| !Site::Rust(krate, **it).is_definition()) {
            for site in self.symbols.definitions_for(Site::Rust(krate, position)) {
                let Site::Rust(definer, defined) = site else { continue };
                if definer.bindings.is_for_c(defined) {
                    match found.iter_mut().find(|(other, _)| ptr::eq(*other, definer)) {
                        Some((_, matches)) => matches.push(Sides::new(defined, position)),
                        None => found.push((definer, vec![Sides::new(defined, position)])),
                    }
                }
            }
        }
        typed.extend(found.iter().flat_map(|(_, matches)| matches).map(|it| it.bindings));
        found.into_iter().map(|(definer, matches)| (Definitions::of(&definer.bindings), matches)).collect()
    }
}
