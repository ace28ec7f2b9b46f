//! Holds the table of rules to its examples and to the docs.

use std::path::Path;
use std::{env, fs};

use libtest_mimic::{Failed, Trial};
use serde::Deserialize;

use crate::RULES;
use crate::workspace::answer;

const PAGE: &str = "docs/rules.md";
/// All that follows it on the page is generated.
const MARKER: &str = "<!-- The tests write the rest of this page from the table of rules. -->\n";

#[derive(Deserialize)]
struct Rule {
    id: String,
    group: String,
    level: String,
    summary: String,
    fix: String,
}

pub fn trials() -> [Trial; 2] {
    [
        Trial::test("rule_table::every_rule_has_a_fix_and_an_example", every_rule_has_a_fix_and_an_example),
        Trial::test("rule_table::the_docs_list_every_rule", the_docs_list_every_rule),
    ]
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

fn the_docs_list_every_rule() -> Result<(), Failed> {
    let page = fs::read_to_string(PAGE)?.replace("\r\n", "\n");
    let (introduction, _) = page.split_once(MARKER).ok_or("the page has lost its marker")?;
    let mut due = format!("{introduction}{MARKER}");
    for rules in all().chunk_by(|a, b| a.group == b.group) {
        due += &format!("\n## {}\n\n| Rule | Level | Reported when |\n|---|---|---|\n", rules[0].group);
        for Rule { id, level, summary, .. } in rules {
            due += &format!("| [`{id}`](../{RULES}/{id}) | {level} | {}. |\n", summary.replace('|', "\\|"));
        }
    }
    if due == page {
        Ok(())
    } else if env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        Ok(fs::write(PAGE, due)?)
    } else {
        Err(format!("{PAGE} differs from the table of rules; run this test with INSTA_UPDATE=always").into())
    }
}
