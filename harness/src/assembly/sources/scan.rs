//! Finds the declarations of P/Invokes and exports in C#. It knows only brackets, comments and strings, and reads
//! every branch of an `#if`.

use std::ops::Range;

use crate::assembly::{CSharpMethod, Primitive};
use crate::model::limits::MAX_BRACKETS;

/// The compiler puts top-level statements, and their local functions, in this class.
const TOP_LEVEL_CLASS: &str = "Program";

#[derive(Debug)]
pub struct Declared {
    pub form: Form,
    /// Of its name.
    pub span: Range<usize>,
    /// All before its name, without spaces.
    head: String,
    /// Each type without spaces, and each name.
    pub params: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Extern,
    /// The half of a `LibraryImport` method that the user writes
    Partial,
    Export,
}

/// A word, or one character of punctuation.
#[derive(Clone, Copy)]
struct Token<'t> {
    text: &'t str,
    start: usize,
    /// The round and square brackets around it. A bracket is not within itself.
    depth: usize,
}

/// Each with the full name of its type.
pub fn declarations(text: &str) -> Vec<(String, Declared)> {
    let (mut found, mut statement) = (Vec::new(), Vec::new());
    // What each open brace declares, if that is a type or a namespace.
    let mut scopes = Vec::<Option<String>>::new();
    for token in tokens(text) {
        if token.depth > 0 || !["{", "}", ";"].contains(&token.text) {
            statement.push(token);
            continue;
        }
        if let Some(declared) = method(&statement, token.text == ";") {
            let owner = Vec::from_iter(scopes.iter().flatten().cloned()).join(".");
            found.push((if owner.is_empty() { TOP_LEVEL_CLASS.to_owned() } else { owner }, declared));
        }
        match token.text {
            "}" => drop(scopes.pop()),
            "{" if scopes.len() > MAX_BRACKETS => break,
            "{" => scopes.push(scope_name(&statement)),
            _ if statement.first().is_some_and(|it| it.text == "namespace") => {
                scopes.push(scope_name(&statement))
            }
            _ => {}
        }
        statement.clear();
    }
    found
}

impl Declared {
    /// How many of its types and names are those of a compiled method.
    pub fn likeness(&self, compiled: &CSharpMethod) -> usize {
        let params =
            self.params.iter().zip(&compiled.params).map(|((ty, name), (spelled, compiled_name))| {
                2 * usize::from(*ty == spelled.ty.replace(' ', ""))
                    + usize::from(name == compiled_name.trim_start_matches('@'))
            });
        params.sum::<usize>() + usize::from(self.head.ends_with(&compiled.result.ty))
    }
}

fn scope_name(statement: &[Token]) -> Option<String> {
    let is_keyword = |it: &&str| ["class", "struct", "interface", "record", "namespace"].contains(it);
    let head = statement.iter().filter(|it| it.depth == 0).map(|it| it.text).take_while(|&it| it != "(");
    let mut rest = head.skip_while(|it| !is_keyword(it)).skip_while(is_keyword);
    let mut name = rest.next()?.to_owned();
    while let (Some("."), Some(part)) = (rest.next(), rest.next()) {
        name.extend([".", part]);
    }
    Some(name)
}

fn method(statement: &[Token], has_no_body: bool) -> Option<Declared> {
    let open = statement.iter().position(|it| it.text == "(" && it.depth == 0)?;
    let (name, head) = statement[..open].split_last()?;
    let has = |word: &str| head.iter().any(|it| it.text == word);
    let form = match (has("extern"), has("partial")) {
        _ if has("UnmanagedCallersOnly") || has("UnmanagedCallersOnlyAttribute") => Form::Export,
        (true, false) => Form::Extern,
        (false, true) if has_no_body => Form::Partial,
        _ => return None,
    };
    let list = Vec::from_iter(statement[open + 1..].iter().take_while(|it| it.depth > 0).copied());
    let mut angles = 0_usize;
    let params = list.split(|it| {
        angles = (angles + usize::from(it.text == "<")).saturating_sub(usize::from(it.text == ">"));
        it.text == "," && it.depth == 1 && angles == 0
    });
    let span = name.start..name.start + name.text.len();
    Some(Declared { form, span, head: spelled(head), params: params.filter_map(parameter).collect() })
}

fn parameter(tokens: &[Token]) -> Option<(String, String)> {
    let start = tokens.iter().position(|it| it.depth == 1 && !["[", "]"].contains(&it.text))?;
    let (name, ty) = tokens[start..].split(|it| it.text == "=").next()?.split_last()?;
    Some((spelled(ty), name.text.to_owned()))
}

/// As a type is displayed: without namespaces and `?`, and with keywords for the types that have them.
fn spelled(tokens: &[Token]) -> String {
    let is_qualifier = |index: usize| tokens.get(index + 1).is_some_and(|next| next.text == ".");
    let kept = tokens
        .iter()
        .enumerate()
        .filter(|&(index, it)| !is_qualifier(index) && ![".", "?"].contains(&it.text));
    let keyword = |word: &str| match word {
        "String" => Some("string"),
        _ => Primitive::ALL.into_iter().find(|it| it.type_name() == word).map(Primitive::keyword),
    };
    kept.map(|(_, it)| keyword(it.text).unwrap_or(it.text)).collect()
}

/// Without comments, directives and literals.
fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut end, mut depth) = (0, 0_usize);
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (end, &text[end..]);
            let first = rest.chars().next()?;
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            if let Some(length) = ignored(rest) {
                end += length;
                continue;
            }
            end += if is_word(first) {
                rest.find(|c| !is_word(c)).unwrap_or(rest.len())
            } else {
                first.len_utf8()
            };
            if first.is_whitespace() || first == '@' {
                continue;
            }
            depth = depth.saturating_sub(usize::from(matches!(first, ')' | ']')));
            let token = Token { text: &text[start..end], start, depth };
            depth += usize::from(matches!(first, '(' | '['));
            return Some(token);
        }
    })
}

/// The length of the comment, directive or literal with which the text starts.
fn ignored(text: &str) -> Option<usize> {
    let through =
        |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    Some(match text.as_bytes() {
        [b'/', b'/', ..] | [b'#', ..] => through(0, "\n"),
        [b'/', b'*', ..] => through(2, "*/"),
        [b'"', b'"', b'"', ..] => {
            let quotes = text.len() - text.trim_start_matches('"').len();
            through(quotes, &text[..quotes])
        }
        [b'$', b'"', rest @ ..] if !rest.starts_with(b"\"\"") => interpolated(text),
        [b'@', b'"', ..] | [b'@', b'$', b'"', ..] => {
            let mut end = through(through(0, "\""), "\"");
            while text[end..].starts_with('"') {
                end = through(end + 1, "\"");
            }
            end
        }
        &[quote @ (b'"' | b'\''), ref rest @ ..] => {
            let mut is_escaped = false;
            let ends = |&byte: &u8| {
                let is_last = byte == b'\n' || (byte == quote && !is_escaped);
                is_escaped = byte == b'\\' && !is_escaped;
                is_last
            };
            rest.iter().position(ends).map_or(text.len(), |at| at + 2)
        }
        _ => return None,
    })
}

/// The length of the `$"…"` with which the text starts. Its holes may hold strings.
fn interpolated(text: &str) -> usize {
    let (mut end, mut holes) = (2, 0_usize);
    loop {
        end += match (&text.as_bytes()[end..], holes) {
            ([], _) => return end,
            ([b'"' | b'\n', ..], 0) => return end + 1,
            ([b'\\', _, ..] | [b'{', b'{', ..], 0) => 2,
            ([b'"' | b'\'', ..], 1..) => ignored(&text[end..]).unwrap_or(1),
            ([byte, ..], _) => {
                holes = (holes + usize::from(*byte == b'{')).saturating_sub(usize::from(*byte == b'}'));
                1
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use super::declarations;

    const TEXT: &str = r#"namespace A.B;
        // static extern void comment();
        record struct Pair(int X) { const string S = "}\"", V = @"\""}", R = """ " } """; const char C = '}'; }
        static partial class Outer<T> where T : class {
            string Text(int a) => $"{(a > 0 ? "}" : "}")} {{ \"é {a:N} '";
            class Inner : I.J {
                [DllImport("a")] /* { */ static extern System.IntPtr @f([In, MarshalAs(1)] Int32[] é, int b = 1);
            }
        #if X // {
            [LibraryImport("a")] private static partial void g(delegate* unmanaged[Cdecl]<int, void> a);
        #endif
            private static partial void g(int a) { Run(() => { a++; }); static extern void local(); }
            [UnmanagedCallersOnly(CallConvs = new[] { typeof(C) })] static int h(ref string? a) => k(a);
        }"#;

    #[test]
    fn declarations_are_found_among_comments_strings_and_code() {
        let found = declarations(TEXT).into_iter();
        let found =
            found.map(|(owner, it)| format!("{owner} {:?} {} {:?}", it.form, &TEXT[it.span], it.params));
        assert_eq!(
            Vec::from_iter(found),
            [
                r#"A.B.Outer.Inner Extern f [("int[]", "é"), ("int", "b")]"#,
                r#"A.B.Outer Partial g [("delegate*unmanaged[Cdecl]<int,void>", "a")]"#,
                "A.B.Outer Extern local []",
                r#"A.B.Outer Export h [("refstring", "a")]"#,
            ]
        );
    }

    #[test]
    fn a_top_level_function_is_in_the_class_that_the_compiler_makes() {
        let found = declarations("f(); [DllImport(\"a\")] static extern void f();");
        assert_eq!(Vec::from_iter(found.iter().map(|(owner, _)| owner)), ["Program"]);
    }

    #[test]
    fn any_start_or_end_of_a_text_is_read() {
        for (at, _) in TEXT.char_indices() {
            assert!(declarations(&TEXT[..at]).len() <= 4 && declarations(&TEXT[at..]).len() <= 5);
        }
    }
}
