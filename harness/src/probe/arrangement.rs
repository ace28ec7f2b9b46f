//! The calls in which a type is tried when no function of its file uses it.

use super::Lowering;
use crate::shape::limits::MAX_VALUE;
use crate::shape::{Scalar, Signature, Type};

/// The first is the simplest, so that it leads a group of findings.
pub fn standard(ty: &Type, lowering: &mut Lowering) -> Vec<(&'static str, Signature)> {
    let it = || ty.clone();
    let [i8, u8, u16, i32, i64, f32, f64] =
        [Scalar::I8, Scalar::U8, Scalar::U16, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64]
            .map(Type::from);
    let takes = |params: Vec<Type>| Signature::native(params, None);
    let echoes = |ty: Type| Signature::native([ty.clone()], Some(ty));
    // More than an engine has registers for.
    let crowd = || [&i32, &f64, &i64, &f32].into_iter().cycle().take(20).cloned();
    let mut arrangements = vec![
        ("alone", takes(vec![it()])),
        ("as result", Signature::native([], Some(it()))),
        ("in and out", echoes(it())),
        ("between narrow neighbours", takes(vec![i8, it(), u16])),
        ("repeated", takes(vec![it(), it(), it()])),
        ("among many arguments", takes(crowd().chain([it()]).chain(crowd().take(2)).collect())),
        ("wrapped once", echoes(Type::tuple("Wrapped", [it()]))),
        ("in an array", echoes(Type::tuple("InArray", [Type::array(it(), 2)]))),
        ("beside another field", echoes(Type::tuple("Beside", [u8, it()]))),
    ];
    let mut can_pass = |ty: &Type| {
        lowering.compiled.of(ty).is_ok_and(|layout| !layout.is_array() && layout.size <= MAX_VALUE)
    };
    arrangements.retain(|(_, signature)| signature.types().all(&mut can_pass));
    arrangements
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
