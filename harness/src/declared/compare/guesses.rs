//! What cannot be known from the declarations. A guess lowers an error to a warning under a rule of its own, and
//! never to nothing.

use std::borrow::Cow;

use super::{At, Comparer, Flow, Found};
use crate::finding::{Rule, Step};

impl At {
    /// Errors from here on are reported as this warning, unless an earlier guess has lowered them.
    pub(super) fn guessing_if(&self, condition: bool, rule: Rule) -> Cow<'_, At> {
        match self.guess {
            None if condition => Cow::Owned(At { guess: Some(rule), ..self.clone() }),
            _ => Cow::Borrowed(self),
        }
    }
}

impl<'a> Comparer<'a> {
    /// Whether a comparison would find the same layout on both sides. It follows no pointer and reports nothing.
    ///
    /// Within a trial every further trial succeeds, since nested unions would otherwise take exponential time.
    pub(super) fn would_fit(&self, compare: impl FnOnce(&mut Comparer<'a>, &At)) -> bool {
        if self.is_trial {
            return true;
        }
        let mut trial = Comparer { is_trial: true, ..Comparer::blank(self.graphs, self.idioms) };
        trial.declaration(Step::Variable, |this, at| compare(this, &At { flow: Flow::ToC, ..at.clone() }));
        !trial.has_error_since(0)
    }

    /// An error that is lowered still counts, unless it is in what may be padding: the other fields must then agree.
    pub(super) fn has_error_since(&self, count: usize) -> bool {
        self.differences[count..].iter().any(|Found { difference, link, .. }| {
            let is_lowered = difference.lowered_to.is_some_and(|rule| rule != Rule::PaddingName);
            (difference.is_error() || is_lowered) && !link.is_behind_pointer
        })
    }
}
