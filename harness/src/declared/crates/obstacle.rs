//! Why a package was not checked, and how the report says so.

use super::Run;
use crate::finding::{Finding, Outcome, Rule};
use crate::model::{Error, format_err};
use crate::package::Package;

/// Packages that a reason names.
const MAX_NAMED: usize = 3;

pub enum Obstacle {
    /// `error` would end the run, were the package checked alone.
    Fatal { reason: String, error: Error },
    /// Nobody can do anything about it, so it is no warning.
    Harmless(&'static str),
}

impl Obstacle {
    /// The lines after the second only give advice.
    pub fn of(error: Error) -> Obstacle {
        let reason = Vec::from_iter(error.to_string().lines().take(2)).join(": ");
        Obstacle::Fatal { reason, error }
    }
}

impl Run<'_> {
    /// For a package whose crates Cargo has not built as they are meant to be.
    pub(super) fn unbuilt(&self, package: &Package) -> Obstacle {
        let failed =
            self.graph.packages.iter().filter(|it| it.has_failed()).map(|it| format!("`{}`", it.id.name));
        let complaint = self.graph.complaint.as_deref();
        let reason = match (package.script_failure(), Vec::from_iter(failed.take(MAX_NAMED)).join(", ")) {
            (Some(reason), _) => format!("its build script fails: {reason}"),
            (_, failed) if failed.is_empty() => {
                format!(
                    "Cargo did not get to it: {}",
                    complaint.and_then(|it| it.lines().next()).unwrap_or_default()
                )
            }
            (_, failed) => format!("Cargo did not get to it, after a failure in {failed}"),
        };
        let (name, target) = (&package.id.name, self.clang.target());
        let error = format_err!(
            "Cargo cannot build `{name}` for {target}\n{}\n{}",
            complaint.unwrap_or(&reason),
            self.advice(package)
        );
        Obstacle::Fatal { reason, error }
    }

    fn advice(&self, package: &Package) -> String {
        let target = self.clang.target();
        match self.rustc.has_partial_std() && package.script_failure().is_none() {
            true => format!(
                "rustc has only parts of `std` for this target; run `rustup target add {target}`, or {}",
                package.advice(target)
            ),
            false => package.advice(target),
        }
    }

    /// For a crate that rustc, or wasm-abi's parser, has refused.
    pub(super) fn unreadable(&self, package: &Package, error: &Error) -> Obstacle {
        match package.has_failed() {
            true => {
                Obstacle::of(format_err!("{error}\n{}", self.advice(package)).at(error.location().cloned()))
            }
            false => Obstacle::of(error.clone()),
        }
    }

    /// Returns the reason, for the package's row.
    pub(super) fn report(&self, package: &Package, obstacle: Obstacle, outcome: &mut Outcome) -> String {
        let name = &package.id.name;
        match obstacle {
            Obstacle::Harmless(reason) => {
                outcome.skip(name, reason);
                reason.to_owned()
            }
            Obstacle::Fatal { reason, error } => {
                outcome.record(Finding {
                    cause: reason.clone(),
                    notes: Vec::from_iter(package.has_failed().then(|| self.advice(package))),
                    location: error.location().cloned(),
                    ..Finding::new(name, Rule::UncheckedPackage, format!("`{name}` was not checked"))
                });
                self.graph.paths.in_sentence(&reason, &package.id.folder)
            }
        }
    }
}
