//! What wasmparser's own list of operators says about each, so that no access can be left off a list of ours.

use wasmparser::{MemArg, Operator};

macro_rules! memarg_among {
    () => { None };
    (memarg $value:ident $($rest:tt)*) => { Some(*$value) };
    ($other:ident $value:ident $($rest:tt)*) => { memarg_among!($($rest)*) };
}

macro_rules! define_describe {
    ($(@$proposal:ident $op:ident $({ $($field:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {
        #[allow(unused_variables, reason = "each field is bound, and one is wanted")]
        fn describe(operator: &Operator) -> (&'static str, Option<MemArg>) {
            match operator {
                $(Operator::$op $({ $($field),* })? => {
                    (stringify!($visit), memarg_among!($($($field $field)*)?))
                })*
                _ => ("", None),
            }
        }
    };
}

wasmparser::for_each_operator!(define_describe);

/// For a load, a store or an atomic access. It touches `1 << max_align` bytes.
pub fn memarg(operator: &Operator) -> Option<MemArg> {
    describe(operator).1
}

/// The name of a memory instruction in the text format, such as `i32.atomic.rmw8.add_u`.
pub fn name(operator: &Operator) -> String {
    let name = describe(operator).0.trim_start_matches("visit_");
    let dots = 1 + usize::from(name.contains("_atomic_")) + usize::from(name.contains("_rmw"));
    name.replacen('_', ".", dots)
}

pub fn is_atomic(operator: &Operator) -> bool {
    describe(operator).0.contains("_atomic_")
}
