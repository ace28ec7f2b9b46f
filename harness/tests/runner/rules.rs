//! Holds the table of rules to its examples.

use std::path::Path;

use libtest_mimic::{Failed, Trial};
use serde::Deserialize;

use crate::RULES;
use crate::workspace::answer;

#[derive(Deserialize)]
struct Rule {
    id: String,
    summary: String,
    fix: String,
}

pub fn trial() -> Trial {
    Trial::test("rule_table::every_rule_has_a_fix_and_an_example", every_rule_has_a_fix_and_an_example)
}

fn all() -> Vec<Rule> {
    serde_json::from_value(answer(&["rules"])["rules"].take()).unwrap()
}

fn every_rule_has_a_fix_and_an_example() -> Result<(), Failed> {
    let mut faults = Vec::new();
    for Rule { id, summary, fix, .. } in all() {
        if summary.is_empty() || fix.is_empty() {
            faults.push(format!("the row of `{id}` needs a `summary` and a `fix`"));
        }
        if !Path::new(RULES).join(&id).is_dir() {
            faults.push(format!("`{id}` needs an example in {RULES}/{id}/"));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}
