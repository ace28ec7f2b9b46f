//! Draws one diagnostic. Text comes from users' files and from compilers, so all of it is cut to
//! size and cleared of control characters here.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::position::Positions;
use crate::finding::SUGGESTION_START;
use crate::model::Location;

/// Characters of a source line kept on each side of a span's start. The renderer trims further.
const CONTEXT: usize = 1000;
const MAX_LINE: usize = 600;
const MAX_LINES: usize = 40;

pub struct Diagnostic<'a> {
    pub level: Level<'a>,
    /// Shown in brackets after the level.
    pub code: Option<String>,
    pub title: String,
    pub location: Option<&'a Location>,
    /// A second snippet, with its label.
    pub related: Option<&'a (Location, String)>,
    pub notes: Vec<String>,
}

impl<'a> Diagnostic<'a> {
    pub fn new(level: Level<'a>, title: impl Into<String>) -> Diagnostic<'a> {
        Diagnostic {
            level,
            code: None,
            title: title.into(),
            location: None,
            related: None,
            notes: Vec::new(),
        }
    }
}

pub struct Printer<'a> {
    pub out: &'a mut dyn Write,
    renderer: Renderer,
    positions: Positions,
}

impl<'a> Printer<'a> {
    pub fn new(out: &'a mut dyn Write, colour: bool) -> Printer<'a> {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        Printer { out, renderer, positions: Positions::default() }
    }

    pub fn print(&mut self, diagnostic: Diagnostic<'_>) -> io::Result<()> {
        let mut title = diagnostic.level.primary_title(printable(&diagnostic.title));
        if let Some(code) = diagnostic.code {
            title = title.id(code);
        }
        let mut group = Group::with_title(title);
        if let Some(location) = diagnostic.location {
            group = self.show(group, location, AnnotationKind::Primary, None);
        }
        if let Some((location, label)) = diagnostic.related {
            group = self.show(group, location, AnnotationKind::Context, Some(printable_line(label)));
        }
        let notes = diagnostic.notes.iter().map(|note| Level::NOTE.no_name().message(printable(note)));
        writeln!(self.out, "{}", self.renderer.render(&[group.elements(notes)]))
    }

    fn show<'g>(
        &mut self,
        group: Group<'g>,
        location: &Location,
        kind: AnnotationKind,
        label: Option<String>,
    ) -> Group<'g> {
        let at = self.positions.of(location);
        let path = printable_line(&location.source.name);
        if at.column > CONTEXT {
            // A snippet counts the column itself, so it cannot start within its line.
            let group = group.element(Origin::path(path).line(at.line).char_column(at.column));
            return group.elements(label.map(|label| Level::NOTE.no_name().message(label)));
        }
        let (text, span) = excerpt(location);
        let snippet = Snippet::source(text).path(path).line_start(at.line);
        group.element(snippet.annotation(kind.span(span).label(label)))
    }
}

/// The line in which the span starts, without a long tail, and the span within it.
fn excerpt(location: &Location) -> (String, Range<usize>) {
    let text = &location.source.text;
    let (before, after) = text.split_at(text.floor_char_boundary(location.span.start));
    let mut shown: String =
        before.rsplit('\n').next().unwrap_or_default().chars().map(printable_char).collect();
    let mut after = after.chars().take_while(|c| !matches!(c, '\n' | '\r')).fuse();
    let (mut span, mut remaining) = (shown.len()..shown.len(), location.span.len());
    for c in after.by_ref().take(CONTEXT) {
        shown.push(printable_char(c));
        if remaining > 0 {
            (span.end, remaining) = (shown.len(), remaining.saturating_sub(c.len_utf8()));
        }
    }
    shown.extend(after.next().map(|_| "..."));
    // Without its end, an empty line would be no line at all.
    shown.push('\n');
    (shown, span)
}

fn printable(text: &str) -> String {
    let limit = if text.starts_with(SUGGESTION_START) { usize::MAX } else { MAX_LINES };
    let mut lines = printable_lines(text);
    let mut shown = Vec::from_iter(lines.by_ref().take(limit));
    shown.extend(lines.next().map(|_| "...".to_owned()));
    shown.join("\n")
}

/// The indented lines of a suggestion are to be pasted, so they stay whole.
pub fn printable_lines(text: &str) -> impl Iterator<Item = String> {
    let mut is_suggested = false;
    text.lines().map(move |line| {
        is_suggested =
            line.trim_start().starts_with(SUGGESTION_START) || (is_suggested && line.starts_with("    "));
        if is_suggested { line.chars().map(printable_char).collect() } else { printable_line(line) }
    })
}

/// A long line loses its middle, since a message often ends in what matters.
pub fn printable_line(line: &str) -> String {
    if line.len() <= MAX_LINE {
        return line.chars().map(printable_char).collect();
    }
    let head = &line[..line.floor_char_boundary(MAX_LINE / 2)];
    let tail = &line[line.ceil_char_boundary(line.len() - MAX_LINE / 2)..];
    head.chars().chain("...".chars()).chain(tail.chars()).map(printable_char).collect()
}

/// Replaces what a terminal would obey: controls, and marks that reorder text.
fn printable_char(c: char) -> char {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if reorders || (c.is_control() && c != '\t') { char::REPLACEMENT_CHARACTER } else { c }
}
