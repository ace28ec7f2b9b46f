//! Makes failures as small as they will go. It knows nothing but a predicate.
//!
//! Asking the predicate may mean starting compilers, which costs about the same for one candidate as for
//! hundreds. So all the failures shrink in step, and each question holds candidates from every one.

/// Something that has smaller forms.
pub trait Shrink: Sized {
    /// The most promising first. No chain of them may go on for ever.
    fn smaller(&self) -> Vec<Self>;
}

/// Bounds the work of [`shrink`].
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// About how many candidates go into one question.
    pub width: usize,
    pub questions: usize,
}

/// Shrinks each failure until none of its smaller forms fails, or the budget is spent.
/// `fail` answers for each candidate whether it still fails.
pub fn shrink<T: Shrink, E>(
    failures: Vec<T>,
    budget: Budget,
    mut fail: impl FnMut(&[T]) -> Result<Vec<bool>, E>,
) -> Result<Vec<T>, E> {
    let mut states: Vec<_> = failures.into_iter().map(|best| (best.smaller().into_iter(), best)).collect();
    for _ in 0..budget.questions {
        let unfinished = states.iter().filter(|(untried, _)| untried.len() > 0).count();
        if unfinished == 0 {
            break;
        }
        let (mut owners, mut candidates) = (Vec::new(), Vec::new());
        for (owner, (untried, _)) in states.iter_mut().enumerate() {
            candidates.extend(untried.take(budget.width.div_ceil(unfinished)));
            owners.resize(candidates.len(), owner);
        }
        let answers = fail(&candidates)?;
        let failing =
            owners.into_iter().zip(candidates).zip(answers).filter_map(|(it, fails)| fails.then_some(it));
        let mut failing: Vec<_> = failing.collect();
        failing.dedup_by_key(|(owner, _)| *owner);
        for (owner, best) in failing {
            if let Some(state) = states.get_mut(owner) {
                *state = (best.smaller().into_iter(), best);
            }
        }
    }
    Ok(states.into_iter().map(|(_, best)| best).collect())
}

/// `items` less each one in turn.
pub fn without_one<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).map(|index| [&items[..index], &items[index + 1..]].concat())
}

/// `items` with each one in turn replaced by each of its forms.
pub fn with_one_changed<T: Clone>(items: &[T], forms: impl Fn(&T) -> Vec<T>) -> impl Iterator<Item = Vec<T>> {
    items.iter().enumerate().flat_map(move |(index, item)| {
        forms(item).into_iter().map(move |form| [&items[..index], &[form], &items[index + 1..]].concat())
    })
}

#[cfg(test)]
mod tests {
    use super::{Budget, Shrink, shrink};

    impl Shrink for Vec<u8> {
        fn smaller(&self) -> Vec<Self> {
            (0..self.len()).map(|index| [&self[..index], &self[index + 1..]].concat()).collect()
        }
    }

    fn shrunk(budget: Budget) -> Vec<Vec<u8>> {
        let has_pair = |list: &Vec<u8>| list.contains(&7) && list.contains(&3);
        let failures = vec![vec![1, 7, 2, 2, 3, 9], vec![3, 7], vec![3, 0, 7]];
        shrink(failures, budget, |lists| Ok::<_, ()>(lists.iter().map(has_pair).collect())).unwrap()
    }

    #[test]
    fn stops_where_nothing_more_can_go_at_any_width() {
        for width in [1, 2, 100] {
            assert_eq!(shrunk(Budget { width, questions: 100 }), [[7, 3], [3, 7], [3, 7]]);
        }
    }

    #[test]
    fn a_spent_budget_leaves_something_that_still_fails() {
        assert_eq!(shrunk(Budget { width: 100, questions: 1 }), [&[7, 2, 2, 3, 9][..], &[3, 7], &[3, 7]]);
    }
}
