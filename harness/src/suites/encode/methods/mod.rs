//! The methods of assemblies, as subjects of the gate.
//!
//! ```text
//! methods --> entries --> signatures --> one subject for each distinct one --> the gate --> a result for each entry
//! ```
//!
//! An assembly has no text to point into, so locations are in a listing that has a line for each entry.

mod entries;
mod signatures;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::{iter, path, slice};

use super::csharp::BUILT_IN_NAMESPACE;
use super::request::Request;
use crate::assembly::Assembly;
use crate::finding::{Finding, Outcome, Trial};
use crate::model::{Location, Origin, Result, Shape, Skipped, Source, Subject, Target, bail};
use crate::render::counted;
use entries::Entry;
use signatures::{Key, Signatures};

/// Bytes in a listing. That of `System.Private.CoreLib.dll` has under a twentieth of this.
const MAX_LISTING: usize = 256 << 20;

#[derive(Default)]
pub struct Methods {
    /// By the place of the first method, which is the subject that is checked.
    groups: HashMap<Place, Arc<Group>>,
    skipped: Vec<Skipped>,
    remarks: Vec<String>,
}

/// Entries with equal signatures.
pub struct Group {
    /// The absolute path of their file.
    assembly: Arc<str>,
    /// The one that an outside encoder is asked about.
    first: Entry,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: String,
    pub token: u32,
    location: Location,
}

/// The address of a listing, and an offset in it.
type Place = (usize, usize);

impl Methods {
    /// Returns a subject for each distinct signature.
    pub fn add(&mut self, assembly: &Assembly, target: Target) -> Result<Vec<Subject>> {
        let mut signatures = Signatures::new(assembly, target);
        let (mut listing, mut counts) = (String::new(), BTreeMap::<_, u64>::new());
        let (mut distinct, mut indices) = (Vec::new(), HashMap::new());
        for entry in Entry::all_of(assembly)? {
            let index = signatures.of(&entry).and_then(|signature| {
                let add = || {
                    signatures.check_limits(&signature)?;
                    distinct.push((signature.clone(), entry.clone(), Vec::new()));
                    Ok(distinct.len() - 1)
                };
                indices.entry(Key::of(&signature, &entry)).or_insert_with(add).clone()
            });
            *counts.entry((index.as_ref().err().map(|skip| skip.summary), entry.noun())).or_default() += 1;
            let method = &entry.instance.method;
            let name = method.import.as_ref().map_or_else(|| entry.to_string(), |it| it.entry_point.clone());
            let span = list(&entry, &mut listing);
            match index {
                Ok(index) => {
                    distinct[index].2.push((name, method.token, span));
                }
                Err(skip) => self.skipped.push(Skipped { subject: name, reason: skip.reason }),
            }
            if listing.len() > MAX_LISTING {
                bail!("its list of methods is past the limit of {} MiB", MAX_LISTING >> 20);
            }
        }

        let name = assembly.path.file_name().unwrap_or_default().display();
        let checked = |noun| counts.get(&(None, noun)).map(|&count| counted(count, noun));
        let methods = checked("method").unwrap_or_else(|| counted(0, "method"));
        let mut remark =
            format!("{name}: {methods} with {}", counted(distinct.len() as u64, "distinct signature"));
        let others = Vec::from_iter(["instantiation", "async variant"].into_iter().filter_map(checked));
        if !others.is_empty() {
            remark += &format!(", counting those of {}", others.join(" and "));
        }
        self.remarks.push(remark);
        for ((why, noun), count) in counts {
            self.remarks.extend(why.map(|why| format!("{name}: {} skipped: {why}", counted(count, noun))));
        }

        let name = assembly.path.display().to_string();
        let file: Arc<str> = path::absolute(&assembly.path)
            .map_or_else(|_| name.clone(), |it| it.display().to_string())
            .into();
        listing.shrink_to_fit();
        let source = Arc::new(Source { name, text: listing, origin: Origin::User });
        let built_in = LazyCell::new(|| {
            Arc::new(Source { name: source.name.clone(), text: source.text.clone(), origin: Origin::BuiltIn })
        });
        let member = |(name, token, span): (String, _, _)| {
            let is_built_in = name.strip_prefix(BUILT_IN_NAMESPACE).is_some_and(|rest| rest.starts_with('.'));
            let source = if is_built_in { Arc::clone(&built_in) } else { source.clone() };
            Member { name, token, location: Location { source, span } }
        };
        let mut subjects = Vec::new();
        for (signature, first, members) in distinct {
            let members: Vec<_> = members.into_iter().map(member).collect();
            let (name, location) = (members[0].name.clone(), members[0].location.clone());
            self.groups.insert(place(&location), Arc::new(Group { assembly: file.clone(), first, members }));
            subjects.push(Subject { name, location, shape: Shape::Function(signature) });
        }
        Ok(subjects)
    }

    /// `None` for a subject of a case file.
    pub fn group(&self, subject: &Subject) -> Option<&Arc<Group>> {
        self.groups.get(&place(&subject.location))
    }

    /// The name of each method that the subject stands for, or else its own.
    pub fn names<'a>(&'a self, subject: &'a Subject) -> Vec<&'a str> {
        match self.group(subject) {
            Some(group) => group.members.iter().map(|member| &*member.name).collect(),
            None => vec![&subject.name],
        }
    }

    /// Repeats each finding and trial for the other methods of its group, and adds what was left out.
    pub fn complete(&self, outcome: &mut Outcome) {
        let others = |location: &Option<Location>| {
            let group = location.as_ref().and_then(|location| self.groups.get(&place(location)));
            group.map_or(slice::Iter::default(), |group| group.members[1..].iter())
        };
        for finding in std::mem::take(&mut outcome.findings) {
            let copies: Vec<_> = others(&finding.location).map(|member| member.sharing(&finding)).collect();
            // Each finding stands for a check.
            outcome.checks += copies.len() as u64;
            outcome.findings.extend(iter::once(finding).chain(copies));
        }
        for trial in std::mem::take(&mut outcome.trials) {
            let copy = |member: &Member| Trial {
                subject: member.name.clone(),
                location: Some(member.location.clone()),
                ..trial.clone()
            };
            outcome.trials.extend(iter::once(trial.clone()).chain(others(&trial.location).map(copy)));
        }
        outcome.skipped.extend(self.skipped.iter().cloned());
        outcome.remarks.splice(..0, self.remarks.iter().cloned());
    }
}

impl Group {
    /// Adds what an adapter needs to load the method.
    pub fn locate(&self, request: Request) -> Request {
        let (assembly, token) = (self.assembly.to_string(), self.first.instance.method.token);
        match self.first.is_plain() {
            true => Request { assembly: Some(assembly), token: Some(token), ..request },
            false => Request { variant: Some(self.first.variant(&assembly)), ..request },
        }
    }
}

impl Member {
    fn sharing(&self, finding: &Finding) -> Finding {
        let (first, own) = (format!("`{}`", finding.subject), format!("`{}`", self.name));
        let mut copy = finding.clone();
        for text in iter::once(&mut copy.message).chain(copy.notes.first_mut()) {
            *text = text.replacen(&first, &own, 1);
        }
        Finding { subject: self.name.clone(), location: Some(self.location.clone()), ..copy }
    }
}

/// Writes the method much as C# declares it, and returns where its name stands.
fn list(entry: &Entry, listing: &mut String) -> std::ops::Range<usize> {
    let mut write = |text: String| {
        listing.extend(text.chars().map(|it| if it.is_control() { char::REPLACEMENT_CHARACTER } else { it }));
        listing.len()
    };
    let method = &entry.instance.method;
    let signature = &method.signature;
    let modifiers = match method.import {
        Some(_) => "static extern ",
        None if signature.has_this => "",
        None => "static ",
    };
    let params = iter::zip(&signature.params, &method.params);
    let params: Vec<_> = params.map(|(ty, it)| format!("{ty} {}", it.name).trim_end().to_owned()).collect();
    let name = write(format!("{modifiers}{} ", signature.result))..write(entry.to_string());
    write(format!("({})", params.join(", ")));
    listing.push('\n');
    name
}

fn place(location: &Location) -> Place {
    (Arc::as_ptr(&location.source).addr(), location.span.start)
}
