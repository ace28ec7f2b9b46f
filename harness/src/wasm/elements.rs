//! The functions that an element segment puts in a table.

use wasmparser::{ConstExpr, ElementItems, Operator, Result};

/// `None` for a slot that is empty, or whose function is not known before the module runs.
pub fn element_functions(items: ElementItems<'_>) -> Result<Vec<Option<u32>>> {
    let function_of = |item: ConstExpr<'_>| match only_operator(&item) {
        Some(Operator::RefFunc { function_index }) => Some(function_index),
        _ => None,
    };
    match items {
        ElementItems::Functions(items) => items.into_iter().map(|item| item.map(Some)).collect(),
        ElementItems::Expressions(_, items) => items.into_iter().map(|item| item.map(function_of)).collect(),
    }
}

pub fn only_operator<'a>(expression: &ConstExpr<'a>) -> Option<Operator<'a>> {
    let mut operators = expression.get_operators_reader();
    operators.read().ok().filter(|_| operators.is_end_then_eof())
}
