//! The stored description of a runtime.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use crate::model::{Error, Location, Origin, Result, Source, format_err};
use crate::stored;

/// The newest format that this release reads.
const FORMAT: u64 = 1;
const ASSEMBLYSCRIPT: &str = include_str!("../../../../profiles/assemblyscript.toml");

/// A function's name or a snippet of wat, with its place in the file.
pub type Text = Spanned<String>;

#[derive(Debug)]
pub struct Profile {
    source: Arc<Source>,
    pub(super) runtime: RuntimeProfile,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuntimeProfile {
    #[serde(rename = "format")]
    _format: Option<u64>,
    #[serde(default)]
    pub exempt: Patterns,
    /// Exports to call first, where the module has them.
    #[serde(default)]
    pub start: Vec<String>,
    pub alloc: Alloc,
    pub collect: Spanned<Collect>,
    pub free: Option<Free>,
    #[serde(default)]
    pub object: Fields,
    #[serde(default, rename = "hook")]
    pub hooks: Vec<Spanned<Hook>>,
    #[serde(default)]
    pub imports: Imports,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alloc {
    pub function: Text,
    /// The argument that holds the size.
    pub size: Option<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Collect {
    pub function: Option<Text>,
    pub code: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Free {
    pub function: Text,
    /// The argument that holds the pointer.
    #[serde(default)]
    pub pointer: u32,
    /// From that pointer to the one that the allocation returned.
    #[serde(default)]
    pub offset: i32,
    /// What runs in place of the function.
    pub instead: Option<Text>,
}

/// Where an object's 32-bit header fields lie, from the pointer that its allocation returned.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    pub size_at: Option<i32>,
    pub class_at: Option<i32>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    pub before: Option<Text>,
    pub after: Option<Text>,
    pub code: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Imports {
    pub abort: Patterns,
    pub message: Option<Spanned<Message>>,
    pub ignore: Patterns,
}

/// What the first argument of an abort points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Message {
    #[serde(rename = "c-string")]
    CString,
    #[serde(rename = "utf-16")]
    Utf16,
}

/// Names, of which one that ends in `*` stands for all that start so.
#[derive(Debug, Default, Deserialize)]
pub struct Patterns(Vec<String>);

impl Patterns {
    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|it| it.strip_suffix('*').map_or(it == name, |prefix| name.starts_with(prefix)))
    }
}

impl Profile {
    /// A built-in profile by its name, or else a file.
    pub fn load(name: &Path) -> Result<Profile> {
        if name == Path::new("assemblyscript") {
            return Profile::parse("profiles/assemblyscript.toml", ASSEMBLYSCRIPT);
        }
        Profile::read(
            Source::load(name)
                .map_err(|error| format_err!("{error}; the built-in profile is `assemblyscript`"))?,
        )
    }

    /// `name` is what errors call the text.
    pub fn parse(name: &str, text: &str) -> Result<Profile> {
        Profile::read(Arc::new(Source {
            name: name.to_owned(),
            text: text.to_owned(),
            origin: Origin::BuiltIn,
        }))
    }

    fn read(source: Arc<Source>) -> Result<Profile> {
        let runtime: RuntimeProfile = stored::parse(&source, FORMAT)?;
        match runtime.flaw() {
            Some((problem, span)) => Err(problem.at(Location { source, span })),
            None => Ok(Profile { source, runtime }),
        }
    }

    pub(super) fn locate(&self, text: &Text) -> Location {
        Location { source: self.source.clone(), span: text.span() }
    }
}

impl RuntimeProfile {
    fn flaw(&self) -> Option<(Error, Range<usize>)> {
        let Collect { function, code } = self.collect.get_ref();
        if function.is_some() == code.is_some() {
            return Some((
                format_err!("this needs either `function` or `code`, and not both"),
                self.collect.span(),
            ));
        }
        let is_misplaced = |hook: &Hook| hook.before.is_some() == hook.after.is_some();
        if let Some(hook) = self.hooks.iter().find(|hook| is_misplaced(hook.get_ref())) {
            return Some((format_err!("this needs either `before` or `after`, and not both"), hook.span()));
        }
        match (&self.free, &self.imports.message) {
            (Some(free), _) if self.alloc.size.is_none() && self.object.size_at.is_none() => Some((
                format_err!("`[free]` needs the object's size: give `alloc.size` or `object.size_at`"),
                free.function.span(),
            )),
            (None, _) if !self.snippets().any(|code| code.get_ref().contains("$quarantine")) => Some((
                format_err!(
                    "nothing is ever quarantined: add `[free]`, or a `[[hook]]` that calls `$quarantine`"
                ),
                self.collect.span(),
            )),
            (_, Some(message)) if *message.get_ref() == Message::Utf16 && self.object.size_at.is_none() => {
                Some((format_err!("a UTF-16 message needs its size: give `object.size_at`"), message.span()))
            }
            _ => None,
        }
    }

    /// The functions that the profile hooks.
    pub fn hooked(&self) -> impl Iterator<Item = &Text> {
        let hooks = self.hooks.iter().map(Spanned::get_ref);
        std::iter::once(&self.alloc.function)
            .chain(&self.collect.get_ref().function)
            .chain(self.free.iter().map(|free| &free.function))
            .chain(hooks.flat_map(|hook| hook.before.iter().chain(&hook.after)))
    }

    pub fn snippets(&self) -> impl Iterator<Item = &Text> {
        (self.collect.get_ref().code.iter())
            .chain(self.free.iter().flat_map(|free| &free.instead))
            .chain(self.hooks.iter().map(|hook| &hook.get_ref().code))
    }
}
