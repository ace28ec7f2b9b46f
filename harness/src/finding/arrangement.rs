//! The generated calls in which a type, or a variant of a declared function, is checked.

use std::fmt;

/// Reports show it in words, such as "in and out". `probe` builds the signature of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    Alone,
    AsResult,
    InAndOut,
    BetweenNarrowNeighbours,
    Repeated,
    AmongManyArguments,
    WrappedOnce,
    InAnArray,
    BesideAnotherField,
    /// The managed call that `encode` lists for a type.
    InAFrame,
    /// A declared variadic function, with an `int` ahead of its variadic arguments.
    AfterALeadingInt,
}

impl fmt::Display for Arrangement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Arrangement::Alone => "alone",
            Arrangement::AsResult => "as result",
            Arrangement::InAndOut => "in and out",
            Arrangement::BetweenNarrowNeighbours => "between narrow neighbours",
            Arrangement::Repeated => "repeated",
            Arrangement::AmongManyArguments => "among many arguments",
            Arrangement::WrappedOnce => "wrapped once",
            Arrangement::InAnArray => "in an array",
            Arrangement::BesideAnotherField => "beside another field",
            Arrangement::InAFrame => "in a frame",
            Arrangement::AfterALeadingInt => "after a leading int",
        })
    }
}
