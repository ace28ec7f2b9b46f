//! The bindings that bindgen makes of a header.

use std::collections::HashMap;

use super::Header;
use super::macros::marked;
use super::mentions::{mentions, tag};
use crate::declared::DeclaredError;
use crate::declared::front_end::{Item, Scope};
use crate::declared::outline::Outline;
use crate::libclang::{Failure, Input};
use crate::model::limits::Limit;
use crate::toolchain::libclang_error;

/// Runs of bindgen that may be spent on finding the items on which it fails.
const MAX_SEARCH_RUNS: usize = 200;

pub struct Generated {
    pub text: String,
    /// The items that it cannot have, by their positions, each with the reason.
    pub withheld: HashMap<usize, String>,
}

struct Bindgen<'a> {
    header: &'a Header,
    outline: Outline,
}

/// bindgen's output, or what it said as it failed.
type Attempt = Result<String, String>;

impl Header {
    /// For the items outside system headers. bindgen sees only the declarations that those need.
    pub fn bindgen(&self) -> Result<Generated, DeclaredError> {
        let mut outline = self.outline.clone();
        outline.remove((0..self.first_declaration).map(|prelude| (prelude, String::new())));
        // libclang writes a type out in full to find an offset, which for these would never end.
        let reason = format!("it reaches a type that is past the limit of {}", Limit::Fields);
        let lost = outline.remove(self.monsters.iter().map(|&part| (part, reason.clone())));
        let items = &self.items.list;
        let mut own = Vec::from_iter((0..items.len()).filter(|&item| items[item].scope == Scope::Declared));
        let reason = |item: usize| names(&items[item]).iter().find_map(|name| lost.get(name));
        let reasons = own.iter().filter_map(|&item| Some((item, reason(item)?.clone())));
        let mut withheld = HashMap::from_iter(reasons);

        let bindgen = Bindgen { header: self, outline };
        let failed = |message| DeclaredError::Bindgen { name: self.name.clone(), message };
        let text = match bindgen.run(&own)? {
            Ok(text) => text,
            Err(message) => {
                // No item is to blame for a bad flag.
                bindgen.run(&[])?.map_err(failed)?;
                withheld.extend(bindgen.culprits(&own, message)?);
                own.retain(|item| !withheld.contains_key(item));
                bindgen.run(&own)?.map_err(failed)?
            }
        };
        let inline = own.into_iter().filter(|&item| self.items.operands[item].is_inline);
        withheld.extend(inline.map(|item| (item, "it is inline, so it has no symbol to call".to_owned())));
        Ok(Generated { text, withheld })
    }
}

/// What the outline may know an item by.
fn names(item: &Item) -> Vec<String> {
    let other = if item.is_type() { tag(&item.name) } else { marked(&item.name) };
    [mentions(&item.name), vec![other]].concat()
}

impl Bindgen<'_> {
    /// Halves `items`, on which bindgen fails with `message`, until the failures are found.
    fn culprits(&self, items: &[usize], message: String) -> Result<Vec<(usize, String)>, DeclaredError> {
        let (mut culprits, mut failing, mut runs) = (Vec::new(), vec![(items, message)], 0);
        while let Some((items, message)) = failing.pop() {
            if let [item] = items {
                culprits.push((*item, format!("bindgen fails on it: {message}")));
            } else if runs >= MAX_SEARCH_RUNS {
                let reason = format!("bindgen fails on it, or on a declaration near it: {message}");
                culprits.extend(items.iter().map(|&item| (item, reason.clone())));
            } else {
                for half in <[_; 2]>::from(items.split_at(items.len() / 2)) {
                    failing.extend(self.run(half)?.err().map(|message| (half, message)));
                    runs += 1;
                }
            }
        }
        Ok(culprits)
    }

    fn run(&self, items: &[usize]) -> Result<Attempt, DeclaredError> {
        let Header { libclang, libclang_flags, is_cpp, items: all, .. } = self.header;
        let names = Vec::from_iter(items.iter().flat_map(|&item| names(&all.list[item])));
        let input =
            Input { text: self.outline.text_for(&names), flags: libclang_flags.clone(), is_cpp: *is_cpp };
        match libclang.bindgen(input) {
            Ok(text) => Ok(Ok(text)),
            Err(Failure::Input(message)) => Ok(Err(message.lines().next().unwrap_or_default().to_owned())),
            Err(failure) => Err(libclang_error(libclang, failure).into()),
        }
    }
}
