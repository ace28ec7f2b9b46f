//! Explicit instantiations of templates, whose functions have symbols that bindings can name.
//!
//! libclang shows none of those functions. So the text is parsed once more, with each instantiated function
//! written as a specialisation, and with a class that names each member of an instantiated class.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use clang::{Entity, EntityKind, EntityVisitResult};

use super::cpp::{declarations_in, flattened, is_block, is_class};
use super::declarations::{Declared, Presence, Reader, offset, range};

/// A macro for `template<>`. It is as long as `template`, so no offset moves.
const SPECIALISE: &str = "wasm_abi";

#[derive(Default)]
pub struct Instantiations {
    /// Where the word `template` stands in those of functions.
    functions: HashSet<usize>,
    /// Those of classes, each with the source that names its members.
    classes: Vec<(Range<usize>, String)>,
}

impl Instantiations {
    /// The standard library's are left out, which spares most headers the second parse.
    pub fn find(&mut self, text: &str, block: Range<usize>, members: &[Entity]) {
        let mut done = block.start;
        for (member, range) in members.iter().filter_map(|&member| Some((member, range(member)?))) {
            self.find_between(text, done..range.start);
            done = done.max(range.end);
            if is_block(member) && member.get_name().is_none_or(|name| name != "std") {
                self.find(text, range, &declarations_in(member));
            } else if is_class(member) && text.get(range.clone()).is_some_and(is_instantiation) {
                self.classes.extend(naming_members(member, self.classes.len()).map(|source| (range, source)));
            }
        }
        self.find_between(text, done..block.end);
    }

    fn find_between(&mut self, text: &str, gap: Range<usize>) {
        let words = text.get(gap.clone()).unwrap_or_default().match_indices("template");
        self.functions
            .extend(words.map(|(at, _)| gap.start + at).filter(|&at| is_instantiation(&text[at..])));
    }

    /// The text and the flags of the second parse, if one is needed.
    pub fn rewritten(&self, text: &str) -> Option<(String, [String; 2])> {
        let mut text = (!self.functions.is_empty() || !self.classes.is_empty()).then(|| text.to_owned())?;
        for &at in &self.functions {
            text.replace_range(at..at + SPECIALISE.len(), SPECIALISE);
            if let Some(start) = text[..at].trim_end().strip_suffix("extern").map(str::len) {
                text.replace_range(start..at, &" ".repeat(at - start));
            }
        }
        text.extend(self.classes.iter().map(|(_, source)| source.as_str()));
        Some((text, [format!("-D{SPECIALISE}=template<>"), "-fno-access-control".to_owned()]))
    }

    /// `entities` are those of the second parse.
    pub fn declarations<'tu>(&self, entities: Vec<Entity<'tu>>, mut reader: Reader<'tu>) -> Vec<Declared> {
        let mut found = Vec::new();
        for entity in flattened(entities) {
            let number =
                entity.get_name().and_then(|name| name.strip_prefix("wasm_abi_members_")?.parse().ok());
            if let Some((range, _)) = number.and_then(|number: usize| self.classes.get(number)) {
                let mut declared = Declared { range: range.clone(), ..Declared::default() };
                members_named_in(entity).into_iter().for_each(|member| reader.add(member, &mut declared));
                declared.names.iter_mut().for_each(|name| name.offset = range.start);
                found.push(declared);
            } else if self.functions.contains(&offset(entity.get_range().map(|it| it.get_start()))) {
                found.extend(reader.declaration(entity));
            }
        }
        let names = found.iter_mut().flat_map(|declared| &mut declared.names);
        names.filter(|it| it.presence == Presence::Inline).for_each(|it| it.presence = Presence::Present);
        found
    }
}

/// Whether it starts with `template` or `extern template`, and no parameters follow.
fn is_instantiation(text: &str) -> bool {
    let rest = text.strip_prefix("extern").unwrap_or(text).trim_start().strip_prefix("template");
    rest.is_some_and(|rest| rest.starts_with(char::is_whitespace) && !rest.trim_start().starts_with('<'))
}

fn naming_members(class: Entity, number: usize) -> Option<String> {
    let (ty, alias) =
        (class.get_type()?.get_canonical_type().get_display_name(), format!("wasm_abi_class_{number}"));
    let members = class.get_template()?.get_definition()?.get_children();
    let named = members.iter().filter(|it| matches!(it.get_kind(), EntityKind::Method | EntityKind::VarDecl));
    let names = BTreeSet::from_iter(named.filter_map(Entity::get_name).chain([alias.clone()]));
    let usings = String::from_iter(names.iter().map(|name| format!("using {alias}::{name}; ")));
    Some(format!(
        "\ntypedef {ty} {alias};\n\
         struct wasm_abi_members_{number} : {alias} {{ {usings}static void wasm_abi_end({alias} *it) {{ it->~{alias}(); }} }};\n"
    ))
}

/// Those that the template declares, and not those that the compiler adds.
fn members_named_in(class: Entity<'_>) -> Vec<Entity<'_>> {
    let mut members = Vec::new();
    class.visit_children(|child, _| {
        match child.get_kind() {
            EntityKind::OverloadedDeclRef => {
                members.extend(child.get_overloaded_declarations().unwrap_or_default())
            }
            EntityKind::MemberRefExpr => members.extend(child.get_reference()),
            _ => {}
        }
        EntityVisitResult::Recurse
    });
    members.retain(|member| member.get_template().is_some());
    members
}
