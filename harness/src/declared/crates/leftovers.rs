//! The symbols of a crate that were not compared in full, each with the reason.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::member::Crate;
use super::signatures::subject_of;
use super::symbols::Site;
use super::{Obstacle, Run};
use crate::declared::DeclaredError;
use crate::declared::comparison::Reference;
use crate::declared::front_end::{Absence, FrontEnd, Scope};
use crate::declared::unmatched::{self, listed};
use crate::finding::{Finding, Outcome, PATH_SEPARATOR, Rule};
use crate::package::PackageId;

const OF_HOST: &str =
    "its functions are imported from the host or the compiler, and the build defines none of them";

/// What a crate's items were compared with, by their positions.
pub struct Compared<'a> {
    pub krate: &'a Crate<'a>,
    /// With a declaration that has types.
    pub typed: HashSet<usize>,
    /// With a wasm signature.
    pub signed: HashSet<usize>,
}

impl<'a> Run<'a> {
    /// For a crate whose own library is not there. A few functions of the C library's do not make up for that.
    pub(super) fn obstacle(&self, compared: &Compared<'a>, has_headers: bool) -> Option<Obstacle> {
        let Compared { krate, signed, .. } = compared;
        let is_of_libc = |position: &&usize| {
            self.symbols
                .definitions_for(Site::Rust(krate, **position))
                .iter()
                .all(|it| it.package().is_none())
        };
        let (of_libc, left) = (signed.iter().filter(is_of_libc).count(), Vec::from_iter(compared.left()));
        let is_of_c = |position: &&usize| {
            krate.bindings.is_for_c(**position) && krate.bindings.items()[**position].scope == Scope::Declared
        };
        let has_function = left.iter().any(|position| krate.bindings.items()[*position].is_function());
        if has_headers || !compared.typed.is_empty() || signed.len() > of_libc || !has_function {
            None
        } else if left.iter().filter(is_of_c).count() > of_libc {
            let cause = self.lack_of_c(krate.package);
            Some(Obstacle::Fatal { reason: cause.clone(), error: DeclaredError::NoCSide { cause }.into() })
        } else {
            signed.is_empty().then_some(Obstacle::Harmless(OF_HOST))
        }
    }

    /// Names all that was not compared in full.
    pub(super) fn explain_the_rest(&self, compared: &Compared<'a>, own: &[Reference], outcome: &mut Outcome) {
        let Compared { krate, typed, signed } = compared;
        let (package, bindings, site) =
            (krate.package, &krate.bindings, |position| Site::Rust(krate, position));
        for &position in BTreeSet::from_iter(signed.difference(typed)) {
            let is_in_object = self
                .symbols
                .definitions_for(site(position))
                .iter()
                .any(|it| matches!(it, Site::Object(Some(_), _)));
            let advice = if is_in_object { "; name its header to compare its types too" } else { "" };
            outcome.skip(subject_of(site(position)), format!("only its wasm signature was compared{advice}"));
        }
        outcome.skipped.extend_from_slice(&package.native.unread);
        for name in &package.changed_sources {
            let cause = "the build changes or removes it or an include after compiling it";
            outcome.skip(name, format!("its types were not read, since {cause}"));
        }

        let mut explained = HashSet::from_iter(typed.union(signed).copied());
        explained.extend(self.switched_off(compared, own, outcome));
        // Where a dependency has no C, what is left is the host's to define, and not the user's to mend.
        let is_users = !own.is_empty() || package.is_selected || package.may_have_c();
        for position in compared.left().filter(|it| !is_users || !bindings.is_for_c(*it)) {
            explained.insert(position);
            outcome.skip(subject_of(site(position)), "nothing in the build defines it");
        }
        // A function that C defines itself needs no export from Rust, whose function only wraps it.
        let defined = package.native.symbols.iter().filter(|it| it.is_defined).map(|it| it.name.as_str());
        let defined = HashSet::<&str>::from_iter(defined);
        let unlinked = bindings.items().iter().enumerate().filter(|(_, item)| !item.is_linked());
        explained.extend(
            unlinked.filter(|(_, it)| it.is_function() && defined.contains(&*it.name)).map(|it| it.0),
        );
        if own.is_empty() {
            explained.extend(
                bindings.linked_items().filter(|(_, item)| item.scope == Scope::Exported).map(|it| it.0),
            );
        }
        outcome.merge(unmatched::of_bindings(own, bindings, &explained));
    }

    /// A remark on what a header declares and no object defines, apart from what is `explained` already.
    pub(super) fn undefined(
        &self,
        krate: &'a Crate<'a>,
        own: &[Reference],
        explained: &HashSet<&str>,
    ) -> Option<String> {
        let (package, native) = (krate.package, &krate.package.native);
        let is_complete = package.hidden_error().is_none() && !native.is_empty() && native.unread.is_empty();
        let in_headers = own.iter().flat_map(|(header, matches)| {
            matches.iter().filter(|it| header.items()[it.reference].scope == Scope::Declared)
        });
        let is_undefined = |site: &Site<'a>| {
            let is_declared =
                site.item().is_some_and(|item| item.is_linked() && item.scope == Scope::Declared);
            is_declared && !explained.contains(site.key().1) && self.symbols.definitions_for(*site).is_empty()
        };
        let sites = in_headers.map(|it| Site::Rust(krate, it.bindings)).filter(is_undefined);
        let names = Some(listed(BTreeSet::from_iter(sites.map(subject_of))))
            .filter(|it| is_complete && !it.is_empty())?;
        Some(format!("the build does not define {names}, so only the header was compared"))
    }

    /// Remarks on the symbols that several packages of a program define.
    pub(super) fn defined_twice(&self, krate: &'a Crate<'a>) -> Vec<String> {
        let mut by_rivals = BTreeMap::<_, BTreeSet<&str>>::new();
        for site in Site::all_in(krate).filter(|it| !it.is_definition()) {
            by_rivals.entry(self.symbols.rivals_for(site)).or_default().insert(subject_of(site));
        }
        by_rivals.retain(|rivals, _| !rivals.is_empty());
        let remark = |(rivals, names): (BTreeSet<&PackageId>, _)| {
            let rivals = Vec::from_iter(rivals.iter().map(|it| format!("{} {}", it.name, it.version)));
            format!(
                "{} each define {}; the linker may take any, so all were compared",
                rivals.join(" and "),
                listed(names)
            )
        };
        by_rivals.into_iter().map(remark).collect()
    }

    /// One warning for all the functions that a condition hides from the build. Returns their positions.
    fn switched_off(&self, compared: &Compared<'a>, own: &[Reference], outcome: &mut Outcome) -> Vec<usize> {
        let (name, symbol) =
            (&compared.krate.package.id.name, |position| Site::Rust(compared.krate, position).key().1);
        let left = || compared.left().filter(|it| Site::Rust(compared.krate, *it).key().0.is_none());
        let symbols = HashSet::from_iter(left().map(symbol));
        let mut absences: HashMap<String, Absence> =
            own.iter().flat_map(|(header, _)| header.absences(&symbols)).collect();
        absences.retain(|_, absence| absence.is_conditional && !compared.krate.package.c_files.is_empty());
        let names = BTreeSet::from_iter(absences.keys().map(String::as_str));
        if let Some((first, absence)) = names.first().and_then(|first| absences.get_key_value(*first)) {
            let message =
                format!("`{name}` declares what its C build switches off: {}", listed(names.iter().copied()));
            outcome.record(Finding {
                path: Vec::from_iter(names.iter().copied()).join(PATH_SEPARATOR),
                cause: "a use of one does not link, and there is nothing to compare it with".to_owned(),
                notes: vec![format!("for `{first}`, {}", absence.cause)],
                location: Some(absence.location.clone()),
                tools: vec![self.clang.tool.clone()],
                ..Finding::new(name, Rule::SwitchedOff, message)
            });
        }
        left().filter(|position| absences.contains_key(symbol(*position))).collect()
    }
}

impl Compared<'_> {
    /// The declarations that have no counterpart.
    fn left(&self) -> impl Iterator<Item = usize> {
        let declared = self.krate.bindings.linked_items().filter(|(_, item)| item.scope != Scope::Exported);
        declared
            .map(|(position, _)| position)
            .filter(|it| !self.typed.contains(it) && !self.signed.contains(it))
    }
}
