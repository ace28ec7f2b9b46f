//! The findings of one subject, rule and cause: the first in full, and the rest listed.

use std::collections::HashMap;

use maud::{Markup, html};

use super::{block, bytes, line, prose};
use crate::finding::{Finding, Reproducer, SeenIn};
use crate::known::Judged;
use crate::render::human::rule_and_path;
use crate::render::matrix::RowState;
use crate::render::position::Positions;

const MAX_FILE_BYTES: usize = 64 << 10;
const MAX_LISTED: usize = 24;

#[derive(Default)]
pub struct Cards<'a> {
    written: usize,
    /// Many reproducers share files, and each text is written once.
    files: HashMap<&'a str, usize>,
}

impl<'a> Cards<'a> {
    pub fn card(&mut self, all: &[&'a Judged], id: Option<String>, positions: &mut Positions) -> Markup {
        let Some((&judged @ Judged { finding, entry, .. }, others)) = all.split_first() else {
            return html! {};
        };
        let (state, kind) = (RowState::of(judged).name(), finding.kind.to_string());
        let place = finding.location.as_ref().map(|location| positions.name(location));
        let text = line(&format!(
            "{} {} {} {}",
            finding.subject,
            finding.rule,
            place.as_deref().unwrap_or_default(),
            finding.cause
        ));
        self.written += 1;
        html! {
            details.card id=[id] data-state=(state) data-kinds=(kind) data-text=(text) open[self.written == 1] {
                summary { span class={ "badge " (state) } { (state) } span.kind { (kind) } span { (prose(&finding.message)) " " small { (setting(finding)) } } }
                div {
                    @if let Some(place) = place { p { small { (line(&place)) } } }
                    @if let Some((location, label)) = &finding.related { p { small { (line(&positions.name(location))) ": " (prose(label)) } } }
                    @if !finding.cause.is_empty() { p.cause { (prose(&finding.cause)) } }
                    @if let Some(entry) = entry { p.notice { b { "Known fault: " } (prose(&entry.reason)) } }
                    @if let Some(listing) = &finding.listing { pre { (block(listing)) } }
                    ul { @for note in &finding.notes { li { (prose(note)) } } li { (prose(&rule_and_path(finding))) } }
                    @if !finding.wasm_types.is_empty() {
                        h3 { "Wasm signatures" }
                        dl { @for (seen_in, ty) in &finding.wasm_types { dt { (label(*seen_in)) } dd { code { (ty.to_string()) } } } }
                    }
                    @if let Some(map) = &finding.byte_map { (bytes::draw(map, &finding.tools)) }
                    @if let Some(reproducer) = &finding.reproducer { (self.reproducer(reproducer)) }
                    @if !others.is_empty() {
                        details.others {
                            summary { "Other checks that fail this way (" (others.len()) ")" }
                            ul {
                                @for Judged { finding, .. } in others.iter().take(MAX_LISTED) {
                                    li { (prose(&finding.message)) " " small { (setting(finding)) } }
                                }
                                @if others.len() > MAX_LISTED { li { code { "--format json" } " lists the rest" } }
                            }
                        }
                    }
                }
            }
        }
    }

    fn reproducer(&mut self, reproducer: &'a Reproducer) -> Markup {
        html! {
            h3 { "Reproducer " small { "put these files in a folder, and run " code { "sh run.sh" } } }
            div.files { @for file in &reproducer.files {
                details { summary { code { (file.name) } } (self.file(&file.text)) }
            } }
        }
    }

    fn file(&mut self, text: &'a str) -> Markup {
        if let Some(number) = self.files.get(text) {
            return html! { pre data-copy={ "file-" (number) } { "The same as in an earlier finding." } };
        }
        let number = self.files.len();
        self.files.insert(text, number);
        let (shown, cut) = text.split_at(text.floor_char_boundary(MAX_FILE_BYTES));
        html! {
            pre id={ "file-" (number) } { (shown) @if !cut.is_empty() { "\n... and " (cut.len()) " more bytes" } }
        }
    }
}

fn label(seen_in: SeenIn) -> &'static str {
    match seen_in {
        SeenIn::Import => "the caller imports",
        SeenIn::Export => "the callee exports",
        SeenIn::SignatureString => "the string implies",
        SeenIn::Reference => "the compiler emits",
    }
}

/// Such as "in and out, -O2".
fn setting(finding: &Finding) -> String {
    let arrangement = finding.call.as_ref().and_then(|call| call.arrangement).map(|it| it.to_string());
    let parts: Vec<_> = arrangement.into_iter().chain(finding.opt.map(|opt| format!("-O{opt}"))).collect();
    parts.join(", ")
}
