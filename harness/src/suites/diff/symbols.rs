//! Compares each symbol with the definition that it gets.

use std::collections::{HashMap, HashSet};

use wasmparser::FuncType;

use super::cause::{Comparison, compare, compare_across_modules, path, type_text};
use super::recorder::Recorder;
use super::resolve::{Resolution, SymbolResolver};
use super::site::Site;
use super::wasi;
use crate::finding::Rule;
use crate::wasm::{demangle, one_line};

/// `exports` are the names that .NET assemblies define. Calls of those are compared with the C#.
pub fn check(resolver: &SymbolResolver<'_>, exports: &HashSet<&str>, recorder: &mut Recorder) {
    let mut checker = SymbolChecker { resolver, recorder, first_uses: HashMap::new() };
    let mut bindings = resolver.bindings();
    // The program comes first, so that its uses of a name are compared with each other.
    bindings.sort_by_key(|binding| resolver.is_left_out(binding.from.position));
    for Resolution { from, to } in bindings {
        match (to, from.import()) {
            (Some(to), _) => checker.check_defined(from, to),
            (None, Some(import)) if import.module == wasi::MODULE => checker.check_wasi(from, import.name),
            (None, _) if exports.contains(from.symbol.name) => checker.check_against_first_use(from),
            (None, _) => checker.check_undefined(from),
        }
    }
}

struct SymbolChecker<'a, 'r> {
    resolver: &'r SymbolResolver<'a>,
    recorder: &'r mut Recorder,
    /// Of each symbol that stays undefined.
    first_uses: HashMap<&'a str, Site<'a>>,
}

impl<'a> SymbolChecker<'a, '_> {
    fn check_defined(&mut self, from: Site<'a>, to: Site<'a>) {
        if !from.symbol.is_defined
            && !self.resolver.is_left_out(from.position)
            && self.resolver.is_left_out(to.position)
        {
            self.check_against_first_use(from);
        }
        let is_compared = from.signature().is_some() && (from.symbol.is_called || !from.symbol.is_defined);
        if !is_compared && from.is_like(to) {
            return;
        }
        let comparison = match from.signature().zip(to.signature()) {
            Some((_, callee)) if may_be_placeholder_for(from, callee) => return self.skip_placeholder(from),
            Some((caller, callee)) if from.unit.is_object && to.unit.is_object => compare(caller, callee),
            Some((caller, callee)) => compare_across_modules(caller, callee),
            None => Comparison::Different(
                "two different things have one name, or one is declared wrongly".to_owned(),
            ),
        };
        self.record(from, comparison, || format!("defined as {}", to.described()), to.signature(), Some(to));
    }

    fn check_wasi(&mut self, from: Site<'a>, name: &str) {
        match from.signature().zip(wasi::signature(name, from.unit.sections.has_memory64)) {
            None => self.recorder.skip(name, "WASI preview 1 has no function of this name"),
            Some((_, callee)) if may_be_placeholder_for(from, &callee) => self.skip_placeholder(from),
            Some((caller, callee)) => {
                let other = || format!("WASI defines `{name}` as {}", type_text(&callee));
                self.record(from, compare_across_modules(caller, &callee), other, Some(&callee), None);
            }
        }
    }

    fn check_undefined(&mut self, from: Site<'a>) {
        if from.signature().is_some() {
            self.recorder.skip(from.symbol.name, "no input defines it for its importer");
        }
        self.check_against_first_use(from);
    }

    /// The linker makes one import or stub for a symbol that stays undefined, so all that use it must agree.
    fn check_against_first_use(&mut self, from: Site<'a>) {
        if !from.unit.is_object || (from.signature().is_some() && !from.symbol.is_called) {
            return;
        }
        let first = *self.first_uses.entry(from.symbol.name).or_insert(from);
        if !from.is_like(first) {
            let cause =
                "their declarations differ; wasm-ld cannot give an undefined symbol both types".to_owned();
            let other = || format!("{} as {}", verb(first), first.described());
            self.record(from, Comparison::Different(cause), other, first.signature(), Some(first));
        }
    }

    fn skip_placeholder(&mut self, from: Site<'a>) {
        let reason = "only its address is taken, and a type without parameters may be a placeholder";
        self.recorder.skip(from.symbol.name, reason);
    }

    /// `other` says what the other side has.
    fn record(
        &mut self,
        from: Site<'a>,
        comparison: Comparison,
        other: impl Fn() -> String,
        other_type: Option<&FuncType>,
        to: Option<Site<'a>>,
    ) {
        let name = from.symbol.name;
        let tools = [&from.unit.producers[..], to.map_or(&[], |to| &to.unit.producers)].concat();
        match comparison {
            Comparison::Equal => {}
            Comparison::Unknown => return self.recorder.skip(name, "its signature refers to types by index"),
            Comparison::Different(cause) => {
                let message = format!(
                    "`{}` is {} as {}, but {}",
                    one_line(&demangle(name)),
                    verb(from),
                    from.described(),
                    other()
                );
                let mut notes = vec![format!("likely cause: {cause}")];
                let is_left_out = |site: &Site<'_>| self.resolver.is_left_out(site.position);
                let left_out = [from].into_iter().chain(to).find(is_left_out).filter(|_| from.unit.is_object);
                notes.extend(left_out.map(|member| {
                    format!(
                        "no object file pulls in {}, so this matters only to a program that uses it",
                        member.unit.file
                    )
                }));
                // As linked, a weak symbol is null or keeps its own definition, and the program is sound.
                let is_latent = from.symbol.is_weak
                    && !is_left_out(&from)
                    && to.is_some_and(|to| to.symbol.is_defined && is_left_out(&to));
                let rule = if is_latent { Rule::WeakSignature } else { Rule::LinkSignature };
                let path = from.signature().zip(other_type).map(|(own, other)| path(own, other));
                self.recorder.report(name, rule, path.unwrap_or_default(), message, notes, &tools);
            }
        }
        self.recorder.checked(name, tools.into());
    }
}

/// Clang gives no parameters to a function that has no prototype, or one with an incomplete type, unless it is called.
/// In the second case it gives it no result either.
fn may_be_placeholder_for(site: Site<'_>, definition: &FuncType) -> bool {
    let stands_in = |ty: &FuncType| {
        ty != definition
            && ty.params().is_empty()
            && (ty.results().is_empty() || ty.results() == definition.results())
    };
    !site.symbol.is_defined && !site.symbol.is_called && site.signature().is_some_and(stands_in)
}

/// What its unit does with it.
fn verb(site: Site<'_>) -> &'static str {
    let symbol = site.symbol;
    match (symbol.is_defined, symbol.is_called) {
        _ if !site.unit.is_object => "imported",
        (false, true) => "called",
        (false, false) if site.signature().is_some() => "used through a pointer",
        (false, false) => "used",
        (true, _) if !symbol.is_weak => "defined",
        (true, true) => "weakly defined and called",
        (true, false) => "weakly defined",
    }
}
