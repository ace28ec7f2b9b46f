//! The calls in which a type is tried when no function of its file uses it.

use super::{Lowering, abi};
use crate::finding::Arrangement;
use crate::model::limits::{MAX_VALUE, MAX_WASM_PARAMS};
use crate::model::{Scalar, Signature, Type};

/// The simplest call comes first, because a report shows the first finding of each group.
pub fn standard(ty: &Type, lowering: &mut Lowering) -> Vec<(Arrangement, Signature)> {
    let it = || ty.clone();
    let [i8, u8, u16, i32, i64, f32, f64] =
        [Scalar::I8, Scalar::U8, Scalar::U16, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64]
            .map(Type::from);
    let takes = |params: Vec<Type>| Signature::native(params, None);
    let echoes = |ty: Type| Signature::native([ty.clone()], Some(ty));
    // More than an engine has registers for.
    let crowd = || [&i32, &f64, &i64, &f32].into_iter().cycle().take(20).cloned();
    let mut arrangements = vec![
        (Arrangement::Alone, takes(vec![it()])),
        (Arrangement::AsResult, Signature::native([], Some(it()))),
        (Arrangement::InAndOut, echoes(it())),
        (Arrangement::BetweenNarrowNeighbours, takes(vec![i8, it(), u16])),
        (Arrangement::Repeated, takes(vec![it(), it(), it()])),
        (Arrangement::AmongManyArguments, takes(crowd().chain([it()]).chain(crowd().take(2)).collect())),
        (Arrangement::WrappedOnce, echoes(Type::tuple("Wrapped", [it()]))),
        (Arrangement::InAnArray, echoes(Type::tuple("InArray", [Type::array(it(), 2)]))),
        (Arrangement::BesideAnotherField, echoes(Type::tuple("Beside", [u8, it()]))),
    ];
    arrangements.retain(|(_, signature)| is_within_limits(signature, lowering));
    arrangements
}

/// A type that is within the size and parameter limits may exceed them when it is repeated or wrapped.
fn is_within_limits(signature: &Signature, lowering: &mut Lowering) -> bool {
    let mut slots = |ty: &Type| {
        let layout = lowering.compiled.of(ty).ok().filter(|it| !it.is_array() && it.size <= MAX_VALUE)?;
        Some(abi::parameter_count(&layout))
    };
    let buffer = signature.result.iter().map(|ty| slots(ty).map(|_| 1)).sum::<Option<u64>>();
    let params = signature.params.iter().map(slots).sum::<Option<u64>>();
    buffer.zip(params).is_some_and(|(buffer, params)| buffer + params <= MAX_WASM_PARAMS)
}

/// A variadic call with an `int` ahead of its other arguments, if it has none. The first argument is
/// aligned for any type, so only a later one can show that two sides pad differently.
pub fn after_an_int(signature: &Signature) -> Option<Signature> {
    let int = Type::from(Scalar::I32);
    let fixed =
        signature.fixed.filter(|&fixed| signature.params.get(fixed).is_some_and(|first| *first != int))?;
    let mut shifted = signature.clone();
    shifted.params.insert(fixed, int);
    Some(shifted)
}
