//! The methods of assemblies, as subjects of the gate.
//!
//! ```text
//! methods --> signatures --> one subject for each distinct one --> the gate --> a result for each method
//! ```
//!
//! An assembly has no text to point into, so locations are in a listing that has a line for each method.

mod signatures;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::{iter, path, slice};

use crate::assembly::{Assembly, Method};
use crate::finding::{Finding, Outcome, Trial};
use crate::model::{Location, Origin, Shape, Skipped, Source, Subject, Target};
use crate::render::counted;
use signatures::{Key, Signatures};

#[derive(Default)]
pub struct Methods {
    /// By the place of the first method, which is the subject that is checked.
    groups: HashMap<Place, Group>,
    skipped: Vec<Skipped>,
    remarks: Vec<String>,
}

/// Methods with equal signatures.
pub struct Group {
    /// The absolute path of their file.
    pub assembly: String,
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
    pub fn add(&mut self, assembly: &Assembly, target: Target) -> Vec<Subject> {
        let mut signatures = Signatures::new(assembly, target);
        let (mut listing, mut skips) = (String::new(), BTreeMap::<_, u64>::new());
        let (mut distinct, mut indices) = (Vec::new(), HashMap::new());
        for method in &assembly.methods {
            match signatures.of(method) {
                Ok(signature) => {
                    let index = *indices.entry(Key::of(&signature)).or_insert(distinct.len());
                    if index == distinct.len() {
                        distinct.push((signature, Vec::new()));
                    }
                    distinct[index].1.push((method, list(method, &mut listing)));
                }
                Err(skip) => {
                    *skips.entry(skip.summary).or_default() += 1;
                    self.skipped.push(Skipped { subject: subject_name(method), reason: skip.reason });
                }
            }
            listing.push('\n');
        }

        let name = assembly.path.file_name().unwrap_or_default().display();
        let gated = distinct.iter().map(|(_, methods)| methods.len() as u64).sum();
        let (gated, unlike) =
            (counted(gated, "method"), counted(distinct.len() as u64, "distinct signature"));
        self.remarks.push(format!("{name}: {gated} with {unlike}"));
        let remark = |(why, count)| format!("{name}: {} skipped: {why}", counted(count, "method"));
        self.remarks.extend(skips.into_iter().map(remark));

        let name = assembly.path.display().to_string();
        let file =
            path::absolute(&assembly.path).map_or_else(|_| name.clone(), |it| it.display().to_string());
        let source = Arc::new(Source { name, text: listing, origin: Origin::User });
        let mut subjects = Vec::new();
        for (signature, methods) in distinct {
            let member = |(method, span): (&Arc<Method>, _)| Member {
                name: subject_name(method),
                token: method.token,
                location: Location { source: source.clone(), span },
            };
            let members: Vec<_> = methods.into_iter().map(member).collect();
            let (name, location) = (members[0].name.clone(), members[0].location.clone());
            self.groups.insert(place(&location), Group { assembly: file.clone(), members });
            subjects.push(Subject { name, location, shape: Shape::Function(signature) });
        }
        subjects
    }

    /// `None` for a subject of a case file.
    pub fn group(&self, subject: &Subject) -> Option<&Group> {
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

fn subject_name(method: &Method) -> String {
    method.import.as_ref().map_or_else(|| method.to_string(), |import| import.entry_point.clone())
}

/// Writes the method much as C# declares it, and returns where its name stands.
fn list(method: &Method, listing: &mut String) -> std::ops::Range<usize> {
    let mut write = |text: String| {
        listing.extend(text.chars().map(|it| if it.is_control() { char::REPLACEMENT_CHARACTER } else { it }));
        listing.len()
    };
    let signature = &method.signature;
    let modifiers = match method.import {
        Some(_) => "static extern ",
        None if signature.has_this => "",
        None => "static ",
    };
    let params = iter::zip(&signature.params, &method.params);
    let params: Vec<_> = params.map(|(ty, it)| format!("{ty} {}", it.name).trim_end().to_owned()).collect();
    let name = write(format!("{modifiers}{} ", signature.result))..write(method.to_string());
    write(format!("({})", params.join(", ")));
    name
}

fn place(location: &Location) -> Place {
    (Arc::as_ptr(&location.source).addr(), location.span.start)
}
