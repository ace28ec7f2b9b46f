//! Source text as a list of declarations, so that a compiler is given only those that it needs.
//!
//! That keeps the cost of a probe independent of the size of the header, and makes reproducers small.
//! Dependencies are found by name alone, which may keep too much but never too little.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Outline {
    parts: Arc<Vec<Part>>,
    /// The parts that a mention of each name brings in.
    by_name: Arc<HashMap<String, Vec<usize>>>,
    always: Arc<Vec<usize>>,
    repairs: HashMap<usize, Repair>,
}

#[derive(Clone, Debug, Default)]
pub struct Part {
    /// Whole lines.
    pub text: String,
    /// What replaces the text if that does not compile, such as the same function with no body.
    pub fallback: Option<String>,
    pub declares: Vec<String>,
    /// A name that it does not declare but goes with, as an `impl` goes with its type.
    pub goes_with: Option<String>,
    pub mentions: Vec<String>,
    pub is_always_needed: bool,
}

#[derive(Clone)]
enum Repair {
    Fallback,
    /// With the error that began it.
    Removed(String),
}

/// Generated lines that use the declarations.
#[derive(Clone, Debug)]
pub struct Insertion {
    /// The part that it follows, and so whose scope it shares.
    pub after: usize,
    pub text: String,
    pub mentions: Vec<String>,
}

/// Where some lines of a rendered text came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineOrigin {
    Part(usize),
    Insertion(usize),
}

impl Part {
    pub fn always(text: impl Into<String>) -> Part {
        Part { text: text.into(), is_always_needed: true, ..Part::default() }
    }
}

impl Outline {
    pub fn new(parts: Vec<Part>) -> Outline {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, part) in parts.iter().enumerate() {
            for name in part.declares.iter().chain(&part.goes_with) {
                by_name.entry(name.clone()).or_default().push(index);
            }
        }
        let always = (0..parts.len()).filter(|&index| parts[index].is_always_needed).collect();
        Outline {
            parts: Arc::new(parts),
            by_name: Arc::new(by_name),
            always: Arc::new(always),
            repairs: HashMap::new(),
        }
    }

    /// The insertions, each with its key, among the parts that they need.
    pub fn render<'a>(
        &self,
        insertions: impl IntoIterator<Item = (usize, &'a Insertion)>,
    ) -> Vec<(LineOrigin, String)> {
        let (mut following, mut mentions) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (key, insertion) in insertions {
            following
                .entry(insertion.after)
                .or_default()
                .push((LineOrigin::Insertion(key), insertion.text.clone()));
            mentions.extend(&insertion.mentions);
        }
        let needed = self.needed(mentions);
        let mut pieces = Vec::new();
        for index in BTreeSet::from_iter(needed.iter().chain(following.keys()).copied()) {
            let text = self.text(index).filter(|_| needed.contains(&index));
            pieces.extend(text.map(|text| (LineOrigin::Part(index), text.to_owned())));
            pieces.extend(following.remove(&index).unwrap_or_default());
        }
        pieces
    }

    /// One insertion, with all that it needs.
    pub fn text_with(&self, insertion: &Insertion) -> String {
        self.render([(0, insertion)]).into_iter().map(|(_, text)| text).collect()
    }

    /// The declarations of these names, with all that they need.
    pub fn text_for<'a>(&'a self, names: impl IntoIterator<Item = &'a String>) -> String {
        self.needed(names).into_iter().filter_map(|index| self.text(index)).collect()
    }

    fn needed<'a>(&'a self, names: impl IntoIterator<Item = &'a String>) -> BTreeSet<usize> {
        let mut needed = BTreeSet::from_iter(self.always.iter().copied());
        let mut pending: Vec<&String> = names.into_iter().collect();
        pending.extend(self.always.iter().flat_map(|&index| &self.parts[index].mentions));
        let mut seen = HashSet::new();
        while let Some(name) = pending.pop() {
            for &index in self.by_name.get(name).filter(|_| seen.insert(name)).into_iter().flatten() {
                if self.text(index).is_some() && needed.insert(index) {
                    pending.extend(&self.parts[index].mentions);
                }
            }
        }
        needed
    }

    fn text(&self, index: usize) -> Option<&str> {
        let part = self.parts.get(index)?;
        match self.repairs.get(&index) {
            None => Some(&part.text),
            Some(Repair::Fallback) => part.fallback.as_deref(),
            Some(Repair::Removed(_)) => None,
        }
    }

    /// Gives each of these parts its fallback, or else removes it with all that needs it.
    /// Returns the names that nothing declares any more, each with the message that began it.
    pub fn repair(&mut self, faulty: BTreeMap<usize, String>) -> HashMap<String, String> {
        let mut removed = Vec::new();
        for (index, message) in faulty {
            if self.parts[index].fallback.is_some() && !self.repairs.contains_key(&index) {
                self.repairs.insert(index, Repair::Fallback);
            } else {
                removed.push((index, message));
            }
        }
        self.remove_all(removed, Outline::declares)
    }

    /// Removes these parts, and all that mentions a name of theirs. Returns those names with the reasons.
    pub fn remove(&mut self, parts: impl Iterator<Item = (usize, String)>) -> HashMap<String, String> {
        self.remove_all(parts.collect(), |_, _| false)
    }

    fn remove_all(
        &mut self,
        mut removed: Vec<(usize, String)>,
        survives: fn(&Outline, &String) -> bool,
    ) -> HashMap<String, String> {
        if removed.is_empty() {
            return HashMap::new();
        }
        let parts = self.parts.clone();
        let mut users = HashMap::<&String, Vec<usize>>::new();
        for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.fallback.is_none()) {
            part.mentions.iter().for_each(|name| users.entry(name).or_default().push(index));
        }
        let mut lost = HashMap::new();
        while let Some((index, message)) = removed.pop() {
            if self.text(index).is_none() {
                continue;
            }
            self.repairs.insert(index, Repair::Removed(message.clone()));
            for name in parts[index].declares.iter().filter(|name| !survives(self, name)) {
                lost.insert(name.clone(), message.clone());
                removed.extend(users.get(name).into_iter().flatten().map(|&user| (user, message.clone())));
            }
        }
        lost
    }

    fn declares(&self, name: &String) -> bool {
        let mut candidates = self.by_name.get(name).into_iter().flatten();
        candidates.any(|&index| self.text(index).is_some() && self.parts[index].declares.contains(name))
    }

    /// The error for which a part that declares one of these names was removed.
    pub fn removal(&self, names: &[String]) -> Option<&str> {
        let mut indices = names.iter().filter_map(|name| self.by_name.get(name)).flatten();
        indices.find_map(|index| match self.repairs.get(index)? {
            Repair::Removed(message) if !self.parts[*index].declares.is_empty() => Some(message.as_str()),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Outline, Part};

    fn outline() -> Outline {
        let part = |name: &str, mentions: &[&str]| Part {
            text: format!("{name};"),
            declares: vec![name.to_owned()],
            mentions: mentions.iter().map(|it| (*it).to_owned()).collect(),
            ..Part::default()
        };
        Outline::new(vec![
            part("a", &["c"]),
            Part::always("pragma;"),
            part("b", &[]),
            part("c", &["a"]),
            part("d", &["c"]),
        ])
    }

    #[test]
    fn only_what_is_needed_is_kept_and_in_its_order() {
        assert_eq!(outline().text_for([&"d".to_owned()]), "a;pragma;c;d;");
        assert_eq!(outline().text_for([&"b".to_owned()]), "pragma;b;");
    }

    #[test]
    fn a_part_that_does_not_compile_takes_its_users_with_it() {
        let mut outline = outline();
        let lost = outline.repair([(0, "oops".to_owned())].into());
        assert_eq!((lost.len(), lost["d"].as_str()), (3, "oops"));
        assert_eq!(outline.text_for(&["b", "d"].map(String::from)), "pragma;b;");
    }
}
