//! A quick look at a crate as rustc prints it, which spares most crates of a graph from being parsed.

use crate::package::rustc_run::is_wasm_bindgen_glue;

/// For source text, in which a macro may keep `extern` apart from its block.
pub fn has_words_of_symbols(source: &str) -> bool {
    let is_of_abi = |rest: &str| !rest.starts_with(char::is_alphabetic) && !rest.starts_with(" crate ");
    after(source, "extern").any(is_of_abi)
        || ["no_mangle", "export_name"].iter().any(|it| source.contains(it))
}

/// False only if it declares no foreign item and exports none, apart from wasm-bindgen's glue.
pub fn may_have_symbols(text: &str) -> bool {
    let blocks = after(text, "extern").filter_map(|rest| {
        let abi = |rest| Some(str::split_once(str::strip_prefix(rest, '"')?, '"')?.1);
        let rest = rest.trim_start();
        abi(rest).unwrap_or(rest).trim_start().strip_prefix('{')
    });
    // A block of wasm-bindgen's has no brace in it. In another, the first name is enough.
    let declared = blocks
        .flat_map(|block| names(block).take(1).chain(names(block.split('}').next().unwrap_or_default())));
    let exported =
        after(text, "no_mangle").chain(after(text, "export_name")).filter_map(|it| names(it).next());
    declared.chain(exported).any(|name| !is_wasm_bindgen_glue(name))
}

/// The names in its `#[link]` attributes.
pub fn linked_libraries(text: &str) -> Vec<String> {
    let attributes = after(text, "#[link(").filter_map(|rest| Some(rest.split_once(")]")?.0));
    let settings = attributes.flat_map(|it| it.split(',')).filter_map(|it| it.split_once('='));
    let names = settings.filter(|(key, _)| key.trim() == "name");
    names.map(|(_, name)| name.trim().trim_matches('"').to_owned()).collect()
}

/// The text that follows each use of `word`, outside documentation.
fn after<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = &'a str> {
    let is_code = |at: usize| {
        let line = text[..at].rsplit('\n').next().unwrap_or_default().trim_start();
        !["///", "//!"].iter().any(|start| line.starts_with(start))
    };
    text.match_indices(word).filter(move |(at, _)| is_code(*at)).map(|(at, _)| &text[at + word.len()..])
}

/// Those that follow `fn` or `static`.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = || text.split_whitespace().filter(|word| *word != "mut");
    words().zip(words().skip(1)).filter(|(keyword, _)| ["fn", "static"].contains(keyword)).map(|it| it.1)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("extern \"C\" {\n    fn f();\n}", true)]
    #[case("unsafe extern\n{ #[doc = \"{}\"] pub static mut x: i32; }", true)]
    #[case("extern \"C\" { fn __wbg_f(); fn g(); }", true)]
    #[case("#[unsafe(no_mangle)]\npub extern \"C\" fn f() {}", true)]
    #[case("#[export_name = \"g\"] static X: u8 = 0;", true)]
    #[case("extern crate core; extern \"C\" fn f() {}", false)]
    #[case("/// extern \"C\" {\n/// #[no_mangle]\nfn f() {}", false)]
    #[case("extern \"C\" { fn __wbg_f(); }\nfn f() {}", false)]
    #[case("#[export_name = \"f\"] fn __wasm_bindgen_generated_f() {}", false)]
    fn a_crate_is_parsed_unless_it_has_no_symbols(#[case] text: &str, #[case] is_parsed: bool) {
        assert_eq!(super::may_have_symbols(text), is_parsed);
    }

    #[rstest]
    #[case("wrap!(extern);", true)]
    #[case("extern{}", true)]
    #[case("macro_rules! m { () => { #[no_mangle] fn f() {} } }", true)]
    #[case("extern crate alloc; // external\n/// extern {}", false)]
    fn a_crate_is_expanded_unless_no_macro_can_make_a_symbol(
        #[case] source: &str,
        #[case] is_expanded: bool,
    ) {
        assert_eq!(super::has_words_of_symbols(source), is_expanded);
    }

    #[test]
    fn only_the_name_of_a_link_attribute_is_a_library() {
        let text = "#[link(kind = \"static\", name =\n\"z\")] #[link(wasm_import_module = \"m\")] #[link_name = \"f\"]";
        assert_eq!(super::linked_libraries(text), ["z"]);
    }
}
