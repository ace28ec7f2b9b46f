//! Imports go one way, through the layers in the table of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use rstest::rstest;

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// A path from the crate's root.
type ModulePath = Vec<String>;

/// The modules that are compiled outside tests, each with the paths that it mentions.
struct Imports<'a> {
    /// A file, and a line to append to it.
    planted: Option<(&'a str, &'a str)>,
    by_module: BTreeMap<ModulePath, BTreeSet<ModulePath>>,
}

impl Imports<'_> {
    fn read_file(&mut self, module: &[String]) {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/src");
        let stem = if module.is_empty() { "lib".to_owned() } else { module.join("/") };
        let names = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
        let name = names.iter().find(|name| root.join(name).exists()).expect(&stem);
        let mut text = fs::read_to_string(root.join(name)).unwrap();
        text.extend(self.planted.filter(|(file, _)| file == name).map(|(_, line)| line));
        self.read_items(module, &syn::parse_file(&text).unwrap().items);
    }

    fn read_items(&mut self, module: &[String], items: &[syn::Item]) {
        let mut paths = BTreeSet::new();
        for item in items.iter().filter(|item| !is_for_tests(item)) {
            let syn::Item::Mod(child) = item else {
                find_paths(item.to_token_stream(), &[], &mut |path| paths.extend(resolve(module, path)));
                continue;
            };
            let path = [module, &[child.ident.to_string()]].concat();
            match &child.content {
                Some((_, items)) => self.read_items(&path, items),
                None => self.read_file(&path),
            }
        }
        self.by_module.insert(module.to_vec(), paths);
    }
}

/// Whether `#[cfg(test)]` or `#[cfg(all(test, ..))]` is among the item's own attributes.
fn is_for_tests(item: &syn::Item) -> bool {
    let tokens = Vec::from_iter(item.to_token_stream());
    let mut attributes = tokens.chunks(2).take_while(|pair| pair[0].to_string() == "#");
    attributes.any(|pair| {
        let text = pair[1].to_string().replace(' ', "");
        text == "[cfg(test)]" || text.starts_with("[cfg(all(test,")
    })
}

/// Finds every `a::b` and expands `a::{b, c}`. It reads tokens, so it also sees into macros' arguments.
fn find_paths(tokens: TokenStream, prefix: &[String], found: &mut dyn FnMut(&[String])) {
    let (mut path, mut colons) = (Vec::new(), 0);
    for token in tokens {
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => {
                colons += 1;
                continue;
            }
            TokenTree::Group(group) if colons == 2 && group.delimiter() == Delimiter::Brace => {
                find_paths(group.stream(), &std::mem::take(&mut path), found);
            }
            _ if colons == 2 => path.push(token.to_string()),
            _ => {
                found(&std::mem::take(&mut path));
                match &token {
                    TokenTree::Group(group) => find_paths(group.stream(), &[], found),
                    TokenTree::Ident(name) => path = [prefix, &[name.to_string()]].concat(),
                    _ => {}
                }
            }
        }
        colons = 0;
    }
    found(&path);
}

/// `None` for a path that does not start with `crate::` or `super::`.
fn resolve(module: &[String], path: &[String]) -> Option<ModulePath> {
    let supers = path.iter().take_while(|name| *name == "super").count();
    match path {
        [] | [_] => None,
        [first, rest @ ..] if first == "crate" => Some(rest.to_vec()),
        _ if supers > 0 => Some([&module[..module.len().saturating_sub(supers)], &path[supers..]].concat()),
        _ => None,
    }
}

/// The layer of each module, from the rows that start with a number.
fn layers(document: &str) -> BTreeMap<&str, u32> {
    let rows =
        document.lines().filter_map(|line| match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
            ["", layer, module, ..] => Some((module.trim_matches('`'), layer.parse().ok()?)),
            _ => None,
        });
    rows.collect()
}

fn violations(document: &str, planted: Option<(&str, &str)>) -> BTreeSet<String> {
    let mut imports = Imports { planted, by_module: BTreeMap::new() };
    imports.read_file(&[]);
    let (modules, layers) = (imports.by_module, layers(document));
    let mut found = BTreeSet::new();
    for name in layers.keys().filter(|name| !modules.contains_key(&[(**name).to_owned()][..])) {
        found.insert(format!("the table has `{name}`, which is no module"));
    }

    let mut among_suites = BTreeSet::new();
    for (module, paths) in &modules {
        let Some(from) = module.first() else { continue };
        let Some(layer) = layers.get(from.as_str()) else {
            found.insert(format!("the table lacks `{from}`"));
            continue;
        };
        for path in paths {
            let to = path.first().map_or("*", String::as_str);
            if to != from && layers.get(to).is_none_or(|other| other >= layer) {
                found.insert(format!(
                    "`{}` imports `{to}`, which is not in an earlier layer",
                    module.join("::")
                ));
            }
            if let ([_, one, ..], [_, other, ..], "suites", "suites") = (&module[..], &path[..], &**from, to)
            {
                among_suites.extend((one != other).then_some((one, other)));
            }
        }
    }

    // A cycle is what remains after dropping every import of a suite that imports no other, and the reverse.
    loop {
        let before = among_suites.clone();
        among_suites.retain(|(from, to)| {
            before.iter().any(|(importer, _)| importer == to)
                && before.iter().any(|(_, imported)| imported == from)
        });
        if among_suites == before {
            break;
        }
    }
    found.extend(
        among_suites.iter().map(|(from, to)| format!("`{from}` imports `{to}` in a cycle of suites")),
    );
    found
}

#[test]
fn every_import_is_from_an_earlier_layer() {
    assert_eq!(violations(ARCHITECTURE, None), BTreeSet::new(), "see docs/architecture.md");
}

#[rstest]
#[case::plain("model/mod.rs", "use crate::cli::main;", "`model` imports `cli`")]
#[case::in_a_group(
    "model/types.rs",
    "use crate::{model::Type, pair::{self}};",
    "`model::types` imports `pair`"
)]
#[case::through_super("model/types.rs", "use super::super::render;", "`model::types` imports `render`")]
#[case::in_a_macro("shrink.rs", "fn f() { vec![crate::known::X]; }", "`shrink` imports `known`")]
#[case::same_layer("render/mod.rs", "use crate::call::Engine;", "`render` imports `call`")]
#[case::re_export("shrink.rs", "use crate::Gate;", "`shrink` imports `Gate`")]
#[case::cycle("suites/encode/mod.rs", "use super::search::run;", "`encode` imports `search` in a cycle")]
#[case::new_module("lib.rs", "mod novel {}", "the table lacks `novel`")]
fn a_planted_import_is_caught(#[case] file: &str, #[case] line: &str, #[case] expected: &str) {
    let found = violations(ARCHITECTURE, Some((file, line)));
    assert!(found.iter().any(|it| it.starts_with(expected)), "{found:#?}");
}

#[test]
fn a_row_for_no_module_is_caught() {
    let found = violations(&format!("{ARCHITECTURE}| 1 | `gone` | |"), None);
    assert!(found.contains("the table has `gone`, which is no module"), "{found:#?}");
}
