//! Splits preprocessed C into declarations, and finds the names in each.
//!
//! clang has already accepted the text, and it alone says what the types are. So this reads only as much
//! of the grammar as it takes to tell a declared name from the words around it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::keywords::{ASM, ATTRIBUTES, QUALIFIERS, TYPE_OPERATORS, TYPE_WORDS};
use super::mentions::{mentions, tag};
use super::tokens::{Class, Token, tokens};
use crate::declared::front_end::Param;
use crate::declared::outline::Part;

/// One declaration at file scope, or one pragma.
#[derive(Debug, Default)]
pub struct Declaration {
    /// A function's body is left out.
    pub part: Part,
    /// Where it starts in the text.
    pub offset: usize,
    pub names: Vec<Name>,
    /// The fields of the largest type that it defines, when that is written out in full.
    pub fields: u64,
}

/// A function, a variable or an enumerator.
#[derive(Debug, Default)]
pub struct Name {
    pub name: String,
    /// Where it stands in the text.
    pub offset: usize,
    pub role: Role,
    pub is_static: bool,
    pub is_initialised: bool,
    /// Whether it has a body or a value here.
    pub is_defined: bool,
    /// From `__asm__("...")`.
    pub label: Option<String>,
    /// From the attributes `import_name` and `export_name`.
    pub wasm_names: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    Function(Vec<Param>),
    #[default]
    Variable,
    Enumerator,
}

#[derive(Default)]
struct Specifiers {
    is_typedef: bool,
    is_static: bool,
    /// Of a function type that a typedef or `typeof` names.
    params: Option<Vec<Param>>,
    fields: u64,
}

#[derive(Default)]
struct Declarator {
    /// The index of its token.
    name: Option<usize>,
    is_pointer: bool,
    /// The index of the opening parenthesis, if it declares a function.
    params: Option<usize>,
    len: Option<u64>,
    label: Option<String>,
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    at: usize,
    /// The fields of each typedef and tag.
    types: HashMap<String, u64>,
    /// Functions, and typedefs of function types.
    functions: HashMap<&'a str, Vec<Param>>,
    current: Declaration,
}

pub fn declarations(text: &str) -> Vec<Declaration> {
    let (types, functions) = (HashMap::new(), HashMap::new());
    let mut parser =
        Parser { text, tokens: tokens(text), at: 0, types, functions, current: Declaration::default() };
    let (mut all, mut tags) = (Vec::new(), HashSet::new());
    while parser.at < parser.tokens.len() {
        let offset = parser.tokens[parser.at].span.start;
        let mut declaration = Declaration { offset, ..parser.top_level() };
        // The first mention of a tag declares it.
        let Part { declares, mentions, .. } = &mut declaration.part;
        declares.extend(
            mentions.iter().filter(|name| name.contains(' ') && tags.insert((*name).clone())).cloned(),
        );
        all.push(declaration);
    }
    all
}

impl Name {
    pub fn symbol(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }
}

impl<'a> Parser<'a> {
    fn top_level(&mut self) -> Declaration {
        let first = self.at;
        if self.tokens[first].class == Class::Pragma {
            self.at += 1;
            let text = format!("{}\n", self.word(first));
            return Declaration { part: Part::always(text), ..Declaration::default() };
        }
        let text = self.names().unwrap_or_else(|| format!("{}\n", self.slice(first..self.at)));
        let mut declaration = std::mem::take(&mut self.current);
        // `#pragma pack` reaches beyond the declaration that holds it.
        declaration.part.is_always_needed = text.contains("\n#pragma pack");
        (declaration.part.mentions, declaration.part.text) = (mentions(&text), text);
        declaration
    }

    /// Reads one declaration at file scope. For a function's definition, returns that without its code.
    fn names(&mut self) -> Option<String> {
        let first = self.at;
        if matches!(self.peek(), "_Static_assert" | "static_assert") || ASM.contains(&self.peek()) {
            self.skip_to(&[";"]);
        }
        let specifiers = self.specifiers();
        let shared = first..self.at;
        while !self.eat(";") && self.at < self.tokens.len() {
            let start = self.at;
            let declarator = self.declarator();
            let (end, is_initialised) = (self.at, self.peek() == "=");
            let has_prototype = matches!(self.peek(), "=" | "," | ";" | "{");
            if let Some(name) = declarator.name {
                let own = declarator.params.filter(|_| has_prototype).map(|open| self.params(open));
                let inherited = specifiers.params.clone().filter(|_| !declarator.is_pointer);
                let params = own.or(declarator.params.map(|_| Vec::new())).or(inherited);
                self.functions.extend(params.clone().map(|params| (self.word(name), params)));
                self.current.part.declares.push(self.word(name).to_owned());
                if specifiers.is_typedef {
                    self.types.insert(
                        self.word(name).to_owned(),
                        if declarator.is_pointer { 1 } else { specifiers.fields },
                    );
                } else {
                    self.current.names.push(Name {
                        is_static: specifiers.is_static,
                        is_initialised,
                        is_defined: is_initialised || self.peek() == "{" || !has_prototype,
                        label: declarator.label,
                        wasm_names: self.wasm_names(shared.clone().chain(start..end)),
                        ..self.name(name, params.map_or(Role::Variable, Role::Function))
                    });
                }
            }
            match declarator.params {
                // In the style of K&R, the parameters' types stand before the body.
                Some(_) if self.peek() == "{" || !has_prototype => {
                    self.skip_to(&["{"]);
                    let head = self.slice(first..self.at);
                    self.skip();
                    return Some(format!("{head}{}\n", if has_prototype { ";" } else { " {}" }));
                }
                _ => self.skip_to(&[",", ";"]),
            }
            self.eat(",");
        }
        None
    }

    fn specifiers(&mut self) -> Specifiers {
        let (mut found, mut has_type) = (Specifiers { fields: 1, ..Specifiers::default() }, false);
        loop {
            self.skip_attributes();
            let (word, next) = (self.peek(), self.word(self.at + 1));
            match word {
                "typedef" => found.is_typedef = true,
                "static" | "constexpr" => found.is_static = true,
                "struct" | "union" | "enum" => {
                    (found.fields, has_type) = (self.tagged(), true);
                    continue;
                }
                _ if next == "(" && TYPE_OPERATORS.contains(&word) => {
                    let operand = Some(self.word(self.at + 2)).filter(|_| self.word(self.at + 3) == ")");
                    (found.params, has_type) = (operand.and_then(|it| self.functions.get(it)).cloned(), true);
                    self.skip();
                }
                _ if QUALIFIERS.contains(&word) => {}
                _ if TYPE_WORDS.contains(&word) => has_type = true,
                _ if has_type || !self.is_word(self.at) => return found,
                // A type that clang has built in is no known typedef, and old C may have no type at all.
                _ if self.types.contains_key(word)
                    || word.starts_with("__")
                    || word == "bool"
                    || !matches!(next, "(" | ";" | "," | "=" | "[") =>
                {
                    found.fields = self.types.get(word).copied().unwrap_or(1);
                    (found.params, has_type) = (self.functions.get(word).cloned(), true);
                }
                _ => return found,
            }
            self.skip();
        }
    }

    /// A struct, union or enum. Returns its fields.
    fn tagged(&mut self) -> u64 {
        let is_enum = self.peek() == "enum";
        self.skip();
        self.skip_attributes();
        let name = self.is_word(self.at).then(|| tag(self.peek()));
        self.at += usize::from(name.is_some());
        if is_enum && self.peek() == ":" && self.is_word(self.at + 1) {
            self.skip_to(&["{", ";"]);
        }
        if self.peek() != "{" {
            self.current.part.declares.extend(name.clone().filter(|_| self.peek() == ";"));
            return name.and_then(|name| self.types.get(&name).copied()).unwrap_or(1);
        }
        let end = self.tokens[self.at].next;
        self.at += 1;
        let mut fields = 1u64;
        while self.at < end - 1 {
            fields = fields.saturating_add(if is_enum { self.enumerator() } else { self.member() });
        }
        self.at = end;
        self.current.fields = self.current.fields.max(fields);
        self.current.part.declares.extend(name.clone());
        self.types.extend(name.map(|name| (name, fields)));
        fields
    }

    fn enumerator(&mut self) -> u64 {
        self.skip_attributes();
        if self.is_word(self.at) {
            self.current.part.declares.push(self.peek().to_owned());
            self.current.names.push(self.name(self.at, Role::Enumerator));
        }
        self.skip_to(&[",", "}"]);
        self.at += 1;
        0
    }

    /// Returns the fields that it adds.
    fn member(&mut self) -> u64 {
        let (each, mut fields) = (self.specifiers().fields, 0u64);
        loop {
            fields = fields.saturating_add(if self.declarator().is_pointer { 1 } else { each });
            self.skip_to(&[",", ";", "}"]);
            self.at += 1;
            if self.word(self.at - 1) != "," {
                return fields;
            }
        }
    }

    fn declarator(&mut self) -> Declarator {
        let (mut found, mut depth) = (Declarator::default(), 0usize);
        // How many parentheses hold the name and no `*`.
        let mut plain = 0;
        loop {
            self.skip_attributes();
            match self.peek() {
                "*" | "^" => (found.is_pointer, plain) = (true, 0),
                "(" => (depth, plain) = (depth + 1, plain + 1),
                word if QUALIFIERS.contains(&word) => {}
                _ => break,
            }
            self.at += 1;
        }
        if self.is_word(self.at) && !TYPE_WORDS.contains(&self.peek()) {
            found.name = Some(self.at);
            self.at += 1;
            self.skip_attributes();
            let suffix = self.at + (0..plain).take_while(|n| self.word(self.at + n) == ")").count();
            found.params = (self.word(suffix) == "(").then_some(suffix);
            found.len = (self.word(suffix) == "[").then(|| self.length(suffix)).flatten();
        }
        loop {
            self.skip_attributes();
            match self.peek() {
                ")" if depth > 0 => depth -= 1,
                "(" | "[" => {}
                word if ASM.contains(&word) => {
                    self.at += 1;
                    found.label = Some(self.string_in(self.at));
                }
                _ if depth > 0 && self.at < self.tokens.len() => {}
                _ => return found,
            }
            self.skip();
        }
    }

    /// The number in `[4]`, `[(4)]` or `[static 4]`.
    fn length(&self, open: usize) -> Option<u64> {
        let inner = (open + 1..self.tokens[open].next - 1).map(|index| self.word(index));
        let mut inner =
            inner.filter(|word| !matches!(*word, "(" | ")" | "static") && !QUALIFIERS.contains(word));
        inner.next().filter(|_| inner.next().is_none())?.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok()
    }

    fn params(&mut self, open: usize) -> Vec<Param> {
        // What a parameter list defines is not seen outside it.
        let (resume, outer) = (self.at, std::mem::take(&mut self.current));
        let (end, mut params) = (self.tokens[open].next - 1, Vec::new());
        let is_void = end == open + 2 && self.word(open + 1) == "void";
        self.at = if is_void { end } else { open + 1 };
        while self.at < end {
            self.specifiers();
            let Declarator { name, len, .. } = self.declarator();
            params.push(Param { name: name.map_or("", |name| self.word(name)).to_owned(), len });
            self.skip_to(&[",", ")"]);
            self.at += 1;
        }
        (self.at, self.current) = (resume, outer);
        params
    }

    fn wasm_names(&self, tokens: impl Iterator<Item = usize>) -> Vec<String> {
        let is_attribute = |&index: &usize| {
            matches!(self.word(index).trim_matches('_'), "import_name" | "export_name")
                && self.word(index + 2).starts_with('"')
        };
        tokens.filter(is_attribute).map(|index| self.string_in(index + 1)).collect()
    }

    /// The string literals within these parentheses, joined.
    fn string_in(&self, open: usize) -> String {
        let words = (open..self.tokens.get(open).map_or(open, |it| it.next)).map(|index| self.word(index));
        words.filter_map(|word| word.strip_prefix('"')?.strip_suffix('"')).collect()
    }

    fn name(&self, token: usize, role: Role) -> Name {
        Name {
            name: self.word(token).to_owned(),
            offset: self.tokens[token].span.start,
            role,
            ..Name::default()
        }
    }

    fn skip_attributes(&mut self) {
        loop {
            match (self.peek(), self.word(self.at + 1)) {
                (word, "(") if ATTRIBUTES.contains(&word) => self.at += 1,
                ("[", "[") => {}
                (word, _) if word.starts_with('#') => {}
                _ => return,
            }
            self.skip();
        }
    }

    fn skip_to(&mut self, stops: &[&str]) {
        while self.at < self.tokens.len() && !stops.contains(&self.peek()) {
            self.skip();
        }
    }

    /// One token, or all that is in one pair of brackets.
    fn skip(&mut self) {
        self.at = self.tokens.get(self.at).map_or(self.at, |token| token.next);
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.peek() == word;
        self.at += usize::from(is_next);
        is_next
    }

    fn peek(&self) -> &'a str {
        self.word(self.at)
    }

    /// Empty past the end.
    fn word(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &self.text[token.span.clone()])
    }

    fn is_word(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.class == Class::Word)
    }

    fn slice(&self, tokens: Range<usize>) -> &'a str {
        let tokens = &self.tokens[tokens.start..tokens.end.min(self.tokens.len())];
        tokens
            .first()
            .zip(tokens.last())
            .map_or("", |(first, last)| &self.text[first.span.start..last.span.end])
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{Role, declarations};

    #[rstest]
    #[case("int f(int a, char *b), *v, (g)(void);", "f(a,b) v g()")]
    #[case("typedef int t; typedef t fn(t n); fn f, *p; t (*q)(int), (*h(int x))(int y);", "f(n) p q h(x)")]
    #[case("struct s { enum { A = 1, B } e; int (*m)(int); } s(void);", "A B s()")]
    #[case("static inline int f(void) { int local; return '}'; } int v[] = { 1, 2 };", "f() v")]
    #[case("int old(a) short a; { return a; } int f(int (int), int n);", "old() f(,n)")]
    #[case("__attribute__((x)) __builtin_va_list [[y]] f(void) __asm__(\"g\"); __typeof__(f) h;", "f() h()")]
    #[case("_Static_assert(sizeof(int) == 4, \";\");\n#pragma pack(1)\nenum e : short { A };;", "A")]
    #[case("f(); _Atomic(int) a; unsigned _BitInt(7) const b;", "f() a b")]
    fn every_declared_name_is_found(#[case] text: &str, #[case] expected: &str) {
        let names =
            declarations(text).into_iter().flat_map(|declaration| declaration.names).map(|it| {
                match it.role {
                    Role::Function(params) => {
                        format!(
                            "{}({})",
                            it.name,
                            params.into_iter().map(|it| it.name).collect::<Vec<_>>().join(",")
                        )
                    }
                    _ => it.name,
                }
            });
        assert_eq!(names.collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn a_definition_keeps_only_its_prototype() {
        let all = declarations("int f(int a) { return g(); } int old(a) short a; { return a; }");
        assert_eq!([&all[0].part.text, &all[1].part.text], ["int f(int a);\n", "int old(a) short a; {}\n"]);
    }

    #[test]
    fn fields_are_counted_by_value_and_not_through_pointers() {
        let all = declarations("typedef struct { int a, b; } S; struct T { union { S a, b; } u; S *p; };");
        assert_eq!([all[0].fields, all[1].fields], [3, 9]);
    }
}
