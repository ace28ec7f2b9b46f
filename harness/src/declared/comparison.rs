//! The one driver: C's declarations against bindings in any language, with one toolchain on each side.

use std::collections::HashSet;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::c::Header;
use super::front_end::FrontEnd;
use super::matching::{self, Author, Match, Matcher};
use super::sides::Surveyed;
use super::verdict::{self, Verdict};
use super::{DeclaredError, unmatched};
use crate::finding::{Coverage, Outcome, Side, Sides};
use crate::pair::Options;
use crate::toolset::Toolset;

pub struct Comparison<'a> {
    /// Each text of bindings, with the headers that it stands for.
    pub groups: Vec<(Vec<Header>, Box<dyn FrontEnd + 'a>)>,
    pub author: Author,
}

/// C's declarations, or what stands in their place, with the bindings that they are matched with.
pub type Reference<'a> = (&'a dyn FrontEnd, Vec<Match>);

impl<'a> Comparison<'a> {
    pub fn with_users(headers: Vec<Header>, bindings: impl FrontEnd + 'a) -> Comparison<'a> {
        Comparison { groups: vec![(headers, Box::new(bindings))], author: Author::User }
    }

    /// Each header has bindings of its own.
    pub fn with_tools(pairs: impl IntoIterator<Item = (Header, impl FrontEnd + 'a)>) -> Comparison<'a> {
        let groups = pairs.into_iter().map(|(header, bindings)| (vec![header], Box::new(bindings) as _));
        Comparison { groups: groups.collect(), author: Author::Tool }
    }

    pub fn check(&self, toolset: &Toolset, options: &Options) -> Result<Outcome, DeclaredError> {
        let (mut matcher, mut outcome) = (Matcher::new(self.author), Outcome::default());
        for (headers, bindings) in &self.groups {
            let bindings = &**bindings;
            let matched =
                Vec::from_iter(headers.iter().map(|it| (it as &dyn FrontEnd, matcher.matches(it, bindings))));
            let Verdict { outcome: mut part, checked, .. } =
                check_matched(&matched, bindings, toolset, options)?;
            let coverage = match self.author {
                Author::User => {
                    part.merge(unmatched::of_bindings(&matched, bindings, &HashSet::new()));
                    bindings.coverage(&checked)
                }
                Author::Tool => {
                    part.skipped.extend(headers.iter().flat_map(|header| matcher.left_out(header, bindings)));
                    let items = matched
                        .iter()
                        .flat_map(|(_, matches)| matches)
                        .map(|it| &bindings.items()[it.bindings]);
                    Coverage {
                        declared: items.filter(|item| item.is_function()).count(),
                        checked: checked.len(),
                    }
                }
            };
            if headers.iter().all(|header| header.language() != bindings.language()) {
                part.coverage = Some(coverage);
            }
            outcome.merge(part);
        }
        Ok(outcome)
    }
}

pub fn check_matched(
    headers: &[Reference],
    bindings: &dyn FrontEnd,
    toolset: &Toolset,
    options: &Options,
) -> Result<Verdict, DeclaredError> {
    let (headers, mut all) =
        (Vec::from_iter(headers.iter().filter(|(_, matches)| !matches.is_empty())), Verdict::default());
    if headers.is_empty() {
        return Ok(all);
    }
    let bound = matching::items_of(headers.iter().flat_map(|(_, matches)| matches), Side::Bindings);
    let measure =
        |(header, matches): &&Reference| header.measure(&matching::items_of(matches, Side::Reference));
    let (of_bindings, of_headers): (_, Vec<_>) =
        rayon::join(|| bindings.measure(&bound), || headers.par_iter().map(measure).collect());
    let bindings = Surveyed { front_end: bindings, measured: &of_bindings? };
    for ((header, matches), measured) in headers.into_iter().zip(of_headers) {
        let reference = Surveyed { front_end: *header, measured: &measured? };
        all.merge(verdict::of(Sides { reference, bindings }, matches, toolset, options)?);
    }
    all.add_unreached_types();
    Ok(all)
}
