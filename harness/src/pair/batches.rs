//! Which functions are built together.

use crate::probe::Function;

/// Each check scans the batch's whole memory, so larger calls get batches of their own.
const SMALL_CALL_BYTES: u64 = 4096;

/// Fewer are not worth starting a compiler for.
const MIN_FUNCTIONS: usize = 128;

/// Enough to make a compiler's start-up small, and to hold one round of a search.
const MAX_FUNCTIONS: usize = 1200;

/// Batches of even size.
pub fn batches<T>(items: impl IntoIterator<Item = T>, function: impl Fn(&T) -> &Function) -> Vec<Vec<T>> {
    let (small, large): (Vec<T>, Vec<T>) =
        items.into_iter().partition(|it| function(it).bytes() <= SMALL_CALL_BYTES);
    let mut batches = Vec::new();
    for class in [small, large] {
        // A batch keeps two compilers busy, so there should be one for every two cores.
        let wanted = (rayon::current_num_threads() / 2).min(class.len() / MIN_FUNCTIONS);
        let size = class.len().div_ceil(class.len().div_ceil(MAX_FUNCTIONS).max(wanted).max(1));
        let mut items = class.into_iter().peekable();
        while items.peek().is_some() {
            batches.push(items.by_ref().take(size).collect());
        }
    }
    batches
}
