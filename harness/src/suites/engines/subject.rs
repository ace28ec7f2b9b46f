//! A case in words, which is the subject of its finding. Known divergences name it, so the words must not change.

use std::fmt;

use super::case::{Case, Held, Nesting, Operand, Route, TYPES, ValueSource};
use super::exit::Exit;
use super::script::spaced;
use crate::model::{ValueType, WasmType};

const EDGE_VALUES: &str = "with edge values";

/// Parts that have their default value are left out.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let WasmType { params, results } = &self.signature;
        write!(f, "{} -> {}", ValueType::list(params), ValueType::list(results))?;
        let (live, dropped) = (listed("over", &self.live), listed("dropping", &self.dropped));
        let values = if self.edge_values { EDGE_VALUES } else { "" };
        let (route, source, nesting) = (route(self.route), source(self.source), nesting(self.nesting));
        let parts = [route, source, nesting, self.exit.words(), &live, &dropped, values];
        parts.iter().filter(|part| !part.is_empty()).try_for_each(|part| write!(f, ", {part}"))
    }
}

impl Case {
    /// The case that prints as `subject`, if there is one.
    pub fn named(subject: &str) -> Option<Case> {
        let parts: Vec<_> = subject.split(", ").collect();
        let (params, results) = parts.first()?.split_once(" -> ")?;
        let operands = |verb| {
            let list = parts.iter().find_map(|part| part.strip_prefix(verb)).unwrap_or_default();
            let all = Held::ALL.map(|held| TYPES.map(|ty| Operand { ty, held }));
            items(list, all.as_flattened())
        };
        let case = Case {
            signature: WasmType { params: items(params, &TYPES), results: items(results, &TYPES) },
            route: mentioned(&parts, &Route::ALL, route),
            source: mentioned(&parts, &ValueSource::ALL, source),
            nesting: mentioned(&parts, &Nesting::ALL, nesting),
            exit: mentioned(&parts, &Exit::ALL, Exit::words),
            live: operands("over "),
            dropped: operands("dropping "),
            edge_values: parts.contains(&EDGE_VALUES),
        };
        Some(case.tidied()).filter(|case| case.to_string() == subject)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held = match self.held {
            Held::Constant => "constant",
            Held::Local => "local",
            Held::Loaded => "loaded",
            Held::Returned => "returned",
        };
        write!(f, "{held}:{}", self.ty)
    }
}

fn route(route: Route) -> &'static str {
    match route {
        Route::FromHost => "",
        Route::Direct => "called directly",
        Route::Table => "called through a table",
        Route::AcrossModules => "called across modules",
        Route::IntoHost => "called into the host",
    }
}

fn source(source: ValueSource) -> &'static str {
    match source {
        ValueSource::Constants => "",
        ValueSource::Parameters => "from parameters",
        ValueSource::Memory => "from memory",
    }
}

fn nesting(nesting: Nesting) -> &'static str {
    match nesting {
        Nesting::None => "",
        Nesting::Permuted => "permuted by a second call",
        Nesting::Forwarded => "forwarded by a second call",
    }
}

fn listed(verb: &str, operands: &[Operand]) -> String {
    if operands.is_empty() { String::new() } else { format!("{verb} ({})", spaced(operands).trim_start()) }
}

fn mentioned<T: Copy + Default>(parts: &[&str], all: &[T], words: fn(T) -> &'static str) -> T {
    all.iter().copied().find(|&choice| parts.contains(&words(choice))).unwrap_or_default()
}

fn items<T: Copy + fmt::Display>(list: &str, all: &[T]) -> Vec<T> {
    let item = |word| all.iter().copied().find(|item| item.to_string() == word);
    list.split(['(', ' ', ')']).filter_map(item).collect()
}
