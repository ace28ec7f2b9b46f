//! How two function types differ, and what usually makes them differ so.

use wasmparser::{FuncType, ValType};

use crate::wording::wasm_positions;

const WITHOUT_BIGINT: &str = "as Emscripten links without WASM_BIGINT; remove -sWASM_BIGINT=0, \
                              or add -sWASM_BIGINT before Emscripten 4";

pub enum Comparison {
    Equal,
    /// Equal as far as can be told: a type index means nothing outside its own binary.
    Unknown,
    /// With the likely cause.
    Different(String),
}

pub fn compare(caller: &FuncType, callee: &FuncType) -> Comparison {
    if !alike(caller.params(), callee.params()) || !alike(caller.results(), callee.results()) {
        Comparison::Different(likely_cause(caller, callee))
    } else if caller.params().iter().chain(caller.results()).any(is_indexed) {
        Comparison::Unknown
    } else {
        Comparison::Equal
    }
}

/// As [`compare`], for a call that passes through the host. Only there may an `i64` have been split for JavaScript.
pub fn compare_across_modules(caller: &FuncType, callee: &FuncType) -> Comparison {
    let sides = [(caller, callee, "the caller"), (callee, caller, "the definition")];
    match sides.into_iter().find(|(split, whole, _)| split != whole && is_split_form(split, whole)) {
        None => compare(caller, callee),
        Some((split, whole, side)) if split.params() == whole.params() => Comparison::Different(format!(
            "{side} has an i32 for an i64 result: the declarations differ, or it has only the low half, \
             {WITHOUT_BIGINT}"
        )),
        Some((.., side)) => {
            Comparison::Different(format!("{side} has each i64 split into two i32s, {WITHOUT_BIGINT}"))
        }
    }
}

/// Whether `split` has two `i32`s for each `i64` parameter of `whole`, and one for an `i64` result.
fn is_split_form(split: &FuncType, whole: &FuncType) -> bool {
    let with = |types: &[ValType], count| -> Vec<_> {
        types
            .iter()
            .flat_map(|&ty| if ty == ValType::I64 { vec![ValType::I32; count] } else { vec![ty] })
            .collect()
    };
    split.params() == with(whole.params(), 2) && split.results() == with(whole.results(), 1)
}

/// The path of a finding about two types that differ.
pub fn path(caller: &FuncType, callee: &FuncType) -> String {
    let comparable =
        |types: &[ValType]| Vec::from_iter(types.iter().map(|&ty| (!is_indexed(&ty)).then_some(ty)));
    let [a, b, c, d] = [caller.params(), callee.params(), caller.results(), callee.results()].map(comparable);
    wasm_positions([&a[..], &b], [&c[..], &d])
}

/// Such as `(i32 externref) -> i64`.
pub fn type_text(ty: &FuncType) -> String {
    let text = |ty: &ValType| match ty
        .as_reference_type()
        .and_then(|it| Some((it, it.type_index()?.as_module_index()?)))
    {
        Some((reference, index)) => {
            format!("(ref {}{index})", if reference.is_nullable() { "null " } else { "" })
        }
        None => ty.to_string(),
    };
    let list = |types: &[ValType]| types.iter().map(text).collect::<Vec<_>>().join(" ");
    match ty.results() {
        [only] => format!("({}) -> {}", list(ty.params()), text(only)),
        results => format!("({}) -> ({})", list(ty.params()), list(results)),
    }
}

fn likely_cause(caller: &FuncType, callee: &FuncType) -> String {
    let mut sides = [(caller, "the caller"), (callee, "the definition")];
    sides.sort_by_key(|(ty, _)| ty.params().len());
    let [(short, short_side), (long, long_side)] = sides;
    let extra = long.params().len() - short.params().len();
    let vectors = |ty: &FuncType| ty.params().iter().filter(|&&it| it == ValType::V128).count();
    let has_buffer = long.results().is_empty()
        && !short.results().is_empty()
        && long.params().first().is_some_and(is_integer);

    if extra > 0 && vectors(short) > vectors(long) {
        format!("{long_side} takes a vector by lanes and {short_side} whole; enable simd128 on both sides")
    } else if extra > 0 && has_buffer {
        format!("{long_side} uses a result buffer, and {short_side} a direct result")
    } else if extra > 0 && pointer_became_fields(short.params(), long.params()) {
        format!("{long_side} has a flattened struct where {short_side} has a pointer to it")
    } else if extra > 0 {
        let (few, many) = (short.params().len(), long.params().len());
        let may_be_flat = short.params().contains(&ValType::I32);
        format!(
            "different parameter counts, {few} for {short_side} and {many} for {long_side}: \
             an outdated declaration{}",
            if may_be_flat {
                ", a `...` on one side, or a flattened struct"
            } else {
                " or a `...` on one side"
            }
        )
    } else if caller.results().len() != callee.results().len() {
        let (expected, returned) = (caller.results().len(), callee.results().len());
        format!("different result counts, {expected} for the caller and {returned} for the definition")
    } else {
        first_difference(caller, callee)
    }
}

/// Whether, between a common start and end, `short` has a pointer that `long` has replaced.
fn pointer_became_fields(short: &[ValType], long: &[ValType]) -> bool {
    let start = short.iter().zip(long).take_while(|(a, b)| a == b).count();
    let end = short.iter().skip(start).rev().zip(long.iter().rev()).take_while(|(a, b)| a == b).count();
    short.get(start..short.len() - end).is_some_and(|middle| middle.contains(&ValType::I32))
}

/// Of two types with equal counts.
fn first_difference(caller: &FuncType, callee: &FuncType) -> String {
    let params = (0..).zip(caller.params().iter().zip(callee.params())).map(|(at, pair)| (Some(at), pair));
    let results = caller.results().iter().zip(callee.results()).map(|pair| (None::<usize>, pair));
    let describe = |(at, (a, b)): (Option<usize>, (&ValType, &ValType))| {
        let place = at.map_or("the result".to_owned(), |at| format!("parameter {at}"));
        let hint = match (a, b) {
            _ if is_integer(a) && is_integer(b) => "C's `long`, `size_t` and pointers have 32 bits on wasm32",
            (ValType::Ref(_), _) | (_, ValType::Ref(_)) => "a reference type must be the same on both sides",
            (ValType::F32 | ValType::F64, ValType::F32 | ValType::F64) => {
                "`float` on one side is `double` on the other"
            }
            _ => {
                "the declarations differ, or one side passes a struct of one field as a pointer or an integer"
            }
        };
        format!("{a} versus {b} in {place}; {hint}")
    };
    params.chain(results).find(|(_, (a, b))| !is_alike(a, b)).map(describe).unwrap_or_default()
}

fn alike(a: &[ValType], b: &[ValType]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_alike(a, b))
}

fn is_alike(a: &ValType, b: &ValType) -> bool {
    a == b || (is_indexed(a) && is_indexed(b))
}

fn is_indexed(ty: &ValType) -> bool {
    ty.as_reference_type().is_some_and(|ty| ty.is_concrete_type_ref())
}

fn is_integer(ty: &ValType) -> bool {
    matches!(ty, ValType::I32 | ValType::I64)
}
