//! The runtime's own functions, whose accesses are not checked.

use std::collections::HashSet;

use super::profile::Profile;
use super::program::Program;
use super::verdict::Functions;
use crate::model::{Result, format_err};

pub struct Exemptions<'a> {
    program: &'a Program<'a>,
    profile: &'a Profile,
    hooked: HashSet<u32>,
}

impl<'a> Exemptions<'a> {
    pub fn new(program: &'a Program<'a>, profile: &'a Profile) -> Exemptions<'a> {
        let hooked = profile.runtime.hooked().filter_map(|name| Some(program.function(name.get_ref())?.0));
        Exemptions { program, profile, hooked: hooked.collect() }
    }

    pub fn covers(&self, function: u32) -> bool {
        let name = self.program.function_names.get(&function);
        self.hooked.contains(&function) || name.is_some_and(|name| self.profile.runtime.exempt.matches(name))
    }

    /// Refuses to run an export whose own accesses would go unchecked.
    pub fn expect_checked(&self, export: &str) -> Result<()> {
        let Some(&exported) = self.program.exports.get(export) else { return Ok(()) };
        // wasm-ld may export a wrapper, and leave the name with the function inside it.
        let named = self.program.function(export).map(|(function, _)| function);
        match [exported].into_iter().chain(named).find(|&function| self.covers(function)) {
            None => Ok(()),
            Some(function) if self.hooked.contains(&function) => Err(format_err!(
                "`{export}` cannot be checked, because the profile hooks it, which makes it exempt; invoke a function that calls it"
            )),
            Some(function) => Err(format_err!(
                "`{export}` cannot be checked, because the profile's `exempt` matches its function `{}`; rename \
                 that function, or narrow the pattern",
                self.program.name(function)
            )),
        }
    }

    pub fn functions(&self) -> Functions {
        let all = self.program.bodies.iter().map(|body| body.function.index);
        let (exempt, checked): (Vec<_>, Vec<_>) = all.partition(|&function| self.covers(function));
        Functions {
            checked: checked.len(),
            exempt: exempt.into_iter().map(|it| self.program.name(it)).collect(),
        }
    }
}
