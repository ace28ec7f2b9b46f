//! Parses a text in the worker.

use std::collections::HashMap;

use clang::diagnostic::Severity;
use clang::{Clang, Entity, EvaluationResult, Index, TranslationUnit, Unsaved};
use serde::{Deserialize, Serialize};

use super::declarations::{Declared, Reader, offset};
use super::instantiations::Instantiations;
use super::{Input, Loaded, worker};

const FILE: &str = "preprocessed.h";

/// How the variables start that hold the expansions of macros.
const EXPANSION: &str = "wasm_abi_expansion_";

#[derive(Default, Serialize, Deserialize)]
pub struct Macros {
    /// Lines of `#define`.
    pub definitions: String,
    /// Macros without parameters.
    pub to_expand: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Parsed {
    pub libclang: Loaded,
    /// Those at file scope. Their ranges overlap where one declares several things.
    pub declarations: Vec<Declared>,
    /// Each with its offset in the text.
    pub errors: Vec<(usize, String)>,
    /// By the name of the macro.
    pub expansions: HashMap<String, String>,
}

pub fn run(clang: &Clang, input: &Input, skips_bodies: bool, macros: &Macros) -> Result<Parsed, String> {
    let index = Index::new(clang, false, false);
    let unit = parse(&index, &(input.text.clone() + &quoting(macros)), &input.all_flags(), skips_bodies)?;
    let is_in_text = |entity: &Entity| offset(entity.get_location()) < input.text.len();
    let (own, appended): (Vec<_>, Vec<_>) =
        unit.get_entity().get_children().into_iter().partition(is_in_text);

    let mut instantiations = Instantiations::default();
    if input.is_cpp {
        instantiations.find(&input.text, 0..input.text.len(), &own);
    }
    let mut declarations = Reader::new(input).all(own);
    if let Some((text, flags)) = instantiations.rewritten(&input.text) {
        let unit = parse(&index, &text, &[input.all_flags(), flags.into()].concat(), false)?;
        declarations
            .extend(instantiations.declarations(unit.get_entity().get_children(), Reader::new(input)));
    }

    let errors = unit.get_diagnostics().into_iter().filter(|it| it.get_severity() >= Severity::Error);
    let errors = errors.map(|it| (offset(Some(it.get_location())), it.get_text()));
    Ok(Parsed {
        libclang: worker::loaded(),
        declarations,
        errors: errors.filter(|(offset, _)| *offset <= input.text.len()).collect(),
        expansions: appended.into_iter().filter_map(expansion).collect(),
    })
}

fn parse<'i>(
    index: &'i Index,
    text: &str,
    flags: &[String],
    skips_bodies: bool,
) -> Result<TranslationUnit<'i>, String> {
    let ours = ["-ferror-limit=0", "-fno-spell-checking"];
    let arguments = Vec::from_iter(flags.iter().map(String::as_str).chain(ours));
    // libclang is given a C string, and clang reads a null character as a space.
    let mut parser = index.parser(FILE);
    parser.arguments(&arguments).unsaved(&[Unsaved::new(FILE, text.replace('\0', " "))]);
    parser.skip_function_bodies(skips_bodies).keep_going(true).parse().map_err(|error| error.to_string())
}

/// Source that turns the expansion of each macro into a string.
fn quoting(Macros { definitions, to_expand }: &Macros) -> String {
    let quoted =
        to_expand.iter().map(|name| format!("wasm_abi_text {EXPANSION}{name} = wasm_abi_expand({name});\n"));
    format!(
        "\ntypedef const char *wasm_abi_text;\n{definitions}\
         #define wasm_abi_quote(...) #__VA_ARGS__\n\
         #define wasm_abi_expand(...) wasm_abi_quote(__VA_ARGS__)\n{}",
        String::from_iter(quoted)
    )
}

fn expansion(variable: Entity) -> Option<(String, String)> {
    let name = variable.get_name()?.strip_prefix(EXPANSION)?.to_owned();
    let EvaluationResult::String(text) = variable.evaluate()? else { return None };
    Some((name, text.into_string().ok()?))
}
