//! Every shape of up to N leaves, numbered so that any one can be made without those before it.
//!
//! A shape is a bare leaf, or a struct or union that is plain, `packed` or `align(16)`. Each of its
//! members is a leaf, a leaf in a one-element array or in a struct, or a plain struct or union of leaves.

use crate::model::{Attributes, Body, Field, Scalar, Type};

/// Beyond this a run would take years.
pub const MAX_LEAVES: u8 = 6;

const SOLID: [Type; 7] = [
    Type::Scalar(Scalar::U8),
    Type::Scalar(Scalar::I32),
    Type::Scalar(Scalar::I64),
    Type::Scalar(Scalar::F32),
    Type::Scalar(Scalar::F64),
    Type::Scalar(Scalar::I128),
    Type::Vector { lane: Scalar::I32, lanes: 4 },
];
const SOLIDS: u64 = SOLID.len() as u64;
/// The solid leaves, an empty struct, and an empty array of `i64`.
const LEAVES: u64 = SOLIDS + 2;
/// Struct or union, each in three ways.
const OUTERS: u64 = 6;

pub fn count(leaves: u8) -> u64 {
    SOLIDS + (1..=leaves.into()).map(|leaves| OUTERS * lists(leaves)).sum::<u64>()
}

/// The shapes come in order of their number of leaves.
pub fn shape(index: u64) -> Type {
    let Some(mut index) = index.checked_sub(SOLIDS) else { return leaf(index) };
    let mut leaves = 1;
    while index >= OUTERS * lists(leaves) {
        index -= OUTERS * lists(leaves);
        leaves += 1;
    }
    let attributes = match index % OUTERS / 2 {
        0 => Attributes::default(),
        1 => Attributes { packed: Some(1), ..Attributes::default() },
        _ => Attributes { align: Some(16), ..Attributes::default() },
    };
    aggregate(index, list(leaves, index / OUTERS), attributes)
}

/// How many lists of members have that many leaves in all.
fn lists(leaves: u32) -> u64 {
    if leaves == 0 { 1 } else { (1..=leaves).map(|first| members(first) * lists(leaves - first)).sum() }
}

fn list(leaves: u32, mut index: u64) -> Vec<Type> {
    for first in 1..=leaves {
        let these = members(first) * lists(leaves - first);
        if index < these {
            return [
                vec![member(first, index % members(first))],
                list(leaves - first, index / members(first)),
            ]
            .concat();
        }
        index -= these;
    }
    Vec::new()
}

fn members(leaves: u32) -> u64 {
    if leaves == 1 { LEAVES + 2 * SOLIDS } else { 2 * LEAVES.pow(leaves) }
}

fn member(leaves: u32, index: u64) -> Type {
    if leaves > 1 {
        let digits = (0..leaves).map(|place| leaf(index / 2 / LEAVES.pow(place) % LEAVES));
        return aggregate(index, digits.collect(), Attributes::default());
    }
    match index.checked_sub(LEAVES) {
        None => leaf(index),
        Some(index) if index < SOLIDS => Type::array(leaf(index), 1),
        Some(index) => Type::tuple("Inner", [leaf(index - SOLIDS)]),
    }
}

fn leaf(index: u64) -> Type {
    match SOLID.into_iter().nth(index as usize) {
        Some(solid) => solid,
        None if index == SOLIDS => Type::tuple("Empty", []),
        None => Type::array(Scalar::I64.into(), 0),
    }
}

fn aggregate(index: u64, parts: Vec<Type>, attributes: Attributes) -> Type {
    let fields = Field::numbered(parts);
    Type::named(
        "Shape",
        if index.is_multiple_of(2) { Body::Struct(fields) } else { Body::Union(fields) },
        attributes,
    )
}
