//! Why a header that seems to declare a function does not.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::declared::front_end::Absence;
use crate::model::{Location, Source};

/// Searches the files, as they were before preprocessing, for `symbols`, of which none is declared.
pub fn explain(files: &[Arc<Source>], symbols: &HashSet<&str>) -> HashMap<String, Absence> {
    let mut found = HashMap::new();
    for source in files.iter().filter(|_| !symbols.is_empty()) {
        let (mut conditions, mut start) = (Vec::<String>::new(), 0);
        for line in source.text.split_inclusive('\n') {
            let directive = line.trim().strip_prefix('#').map(str::trim_start);
            follow(&mut conditions, directive.unwrap_or_default());
            if let Some((column, name)) = declarator(line).filter(|(_, name)| symbols.contains(name)) {
                let cause = match (directive, conditions.last()) {
                    (Some(directive), _) if directive.starts_with("define") => {
                        Some("in C it is a macro, so a use of it does not link".to_owned())
                    }
                    (None, Some(innermost)) => Some(format!(
                        "the preprocessor leaves out its declaration, which is within {innermost}"
                    )),
                    _ => None,
                };
                let span = start + column..start + column + name.len();
                if let Some(cause) = cause {
                    let location = Location { source: source.clone(), span };
                    found.entry(name.to_owned()).or_insert(Absence {
                        location,
                        cause,
                        is_conditional: directive.is_none(),
                    });
                }
            }
            start += line.len();
        }
    }
    found
}

/// Keeps the stack of open conditions.
fn follow(conditions: &mut Vec<String>, directive: &str) {
    let text = directive.split("/*").next().unwrap_or(directive).trim_end_matches([' ', '\t', '\\']);
    if text.starts_with("if") {
        conditions.push(format!("`#{text}`"));
    } else if text.starts_with("endif") {
        conditions.pop();
    } else if let Some(innermost) = conditions.last_mut() {
        if text.starts_with("elif") {
            *innermost = format!("`#{text}`");
        } else if text.starts_with("else") {
            *innermost = format!("the `#else` of {innermost}");
        }
    }
}

/// The word before the line's first parenthesis, with its column, unless the line is in a comment.
fn declarator(line: &str) -> Option<(usize, &str)> {
    let before = line.split_once('(')?.0.trim_end();
    let column = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
    let is_comment = before.trim_start().starts_with('*') || before.contains("//") || before.contains("/*");
    (!is_comment).then(|| (column, &before[column..]))
}
