//! A report by subject: one row for each, with one cell for each ordered pair of toolchains.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::human::{Group, grouped};
use crate::finding::{CheckKind, Tool};
use crate::known::{Judged, Report};
use crate::model::Location;

pub type ToolPair<'a> = [&'a Arc<Tool>; 2];

/// In order of severity: a cell or a row takes the worst that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowState {
    Pass,
    Skipped,
    Known,
    Warning,
    Failed,
}

#[derive(Default)]
pub struct Matrix<'a> {
    /// Each caller and callee. There are none if the suite tried no pairs.
    pub columns: Vec<ToolPair<'a>>,
    pub rows: Vec<Row<'a>>,
    indices: HashMap<(Option<&'a str>, &'a str), usize>,
}

#[derive(Default)]
pub struct Row<'a> {
    pub file: Option<&'a str>,
    pub subject: &'a str,
    pub findings: Vec<&'a Judged>,
    /// Why some or all of it was skipped.
    pub skips: Vec<&'a str>,
    /// By column. A pair that was not tried has no cell.
    pub cells: BTreeMap<usize, RowState>,
    pub is_tried: bool,
    /// What the subject is, if it was tried.
    pub noun: &'static str,
}

impl RowState {
    pub fn of(judged: &Judged) -> RowState {
        match judged {
            Judged { excused: true, .. } => RowState::Known,
            _ if judged.is_warning() => RowState::Warning,
            _ => RowState::Failed,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            RowState::Pass => "pass",
            RowState::Skipped => "skipped",
            RowState::Known => "known",
            RowState::Warning => "warning",
            RowState::Failed => "failed",
        }
    }
}

impl<'a> Row<'a> {
    /// Its findings by rule and cause, with those that fail first.
    pub fn causes(&self) -> Vec<Group<'a, Judged>> {
        let mut causes = grouped(self.findings.iter().copied(), |it| {
            (it.excused, it.level, it.finding.rule, &it.finding.cause)
        });
        causes.sort_by_key(|group| Reverse(RowState::of(group.first)));
        causes
    }

    pub fn state(&self) -> RowState {
        let no_pair_ran =
            !self.cells.is_empty() && self.cells.values().all(|cell| *cell == RowState::Skipped);
        let otherwise = if self.is_tried && !no_pair_ran { RowState::Pass } else { RowState::Skipped };
        self.findings.iter().map(|judged| RowState::of(judged)).max().unwrap_or(otherwise)
    }
}

impl<'a> Matrix<'a> {
    pub fn of(report: &'a Report) -> Matrix<'a> {
        let mut matrix = Matrix::default();
        for trial in report.trials.iter().filter(|trial| trial.check != CheckKind::Scan) {
            let tools = if trial.check == CheckKind::Pairs { &*trial.tools } else { &[] };
            let pairs = tools.iter().flat_map(|caller| tools.iter().map(move |callee| [caller, callee]));
            let cells: Vec<_> = pairs.map(|pair| (matrix.column(pair), RowState::Pass)).collect();
            let row = matrix.row(trial.location.as_ref(), &trial.subject);
            row.is_tried = true;
            row.noun = if row.noun == "type" { row.noun } else { trial.noun() };
            row.cells.extend(cells);
        }
        matrix.add_skips(report);
        report.findings.iter().for_each(|judged| matrix.add_finding(judged));
        matrix
    }

    /// A skip has no location, so it goes to every row of that name.
    fn add_skips(&mut self, report: &'a Report) {
        let mut by_name = HashMap::<&str, Vec<usize>>::new();
        self.rows
            .iter()
            .enumerate()
            .for_each(|(index, row)| by_name.entry(row.subject).or_default().push(index));
        for skipped in &report.skipped {
            match by_name.get(skipped.subject.as_str()) {
                Some(rows) => rows.iter().for_each(|&index| self.rows[index].skips.push(&skipped.reason)),
                None => self.row(None, &skipped.subject).skips.push(&skipped.reason),
            }
        }
        for (subject, [caller, callee]) in &report.untried {
            let column = self.column([caller, callee]);
            for &index in by_name.get(subject.as_str()).into_iter().flatten() {
                self.rows[index].cells.insert(column, RowState::Skipped);
            }
        }
    }

    fn add_finding(&mut self, judged: &'a Judged) {
        let finding = &judged.finding;
        let columns = match finding.tools.as_slice() {
            [caller, callee] if !self.columns.is_empty() => vec![self.column([caller, callee])],
            // A rejection applies to every pair that the compiler is in.
            tools => (self.columns.iter().enumerate())
                .filter(|(_, pair)| pair.iter().any(|tool| tools.contains(tool)))
                .map(|(column, _)| column)
                .collect(),
        };
        let (row, state) = (self.row(finding.location.as_ref(), &finding.subject), RowState::of(judged));
        row.findings.push(judged);
        for column in columns {
            match row.cells.get_mut(&column) {
                Some(cell) => *cell = state.max(*cell),
                None => row.cells.extend((finding.tools.len() == 2).then_some((column, state))),
            }
        }
    }

    fn column(&mut self, pair: ToolPair<'a>) -> usize {
        self.columns.iter().position(|column| *column == pair).unwrap_or_else(|| {
            self.columns.push(pair);
            self.columns.len() - 1
        })
    }

    fn row(&mut self, location: Option<&'a Location>, subject: &'a str) -> &mut Row<'a> {
        let file = location.map(|location| location.source.name.as_str());
        let index = *self.indices.entry((file, subject)).or_insert_with(|| {
            self.rows.push(Row { file, subject, ..Row::default() });
            self.rows.len() - 1
        });
        &mut self.rows[index]
    }
}
