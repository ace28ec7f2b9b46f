//! Constants: one name has one value.

use super::{Difference, Severity};
use crate::declared::front_end::{Quantity, Value};
use crate::declared::graph::Ty;
use crate::model::Scalar;

/// Characters of a string that a message shows.
const MAX_SHOWN: usize = 60;

/// Two integers agree if the bindings' value, cast to C's type, equals C's.
pub fn constants(types: [Ty; 2], values: [Option<&Value>; 2], [c, other]: [&str; 2]) -> Option<Difference> {
    let [Some(ours), Some(theirs)] = values else {
        let side = if values[0].is_none() { c } else { other };
        return Some(Difference::new(
            Severity::Unchecked,
            format!("in {side} it is not a number or a string"),
        ));
    };
    let is_single = types.iter().any(|ty| ty.unwrapped().scalar() == Some(Scalar::F32));
    let floats_agree = |one: f64, other: f64| {
        one == other || (one.is_nan() && other.is_nan()) || (is_single && one as f32 == other as f32)
    };
    let mut evidence = None;
    let agree = match (ours, theirs) {
        (Value::Integer(one), Value::Integer(other)) => {
            evidence = (*one as u32 != *other as u32).then_some([Quantity::Value, Quantity::Value]);
            (one ^ other) << (128 - 8 * types[0].size().clamp(1, 16)) == 0
        }
        (Value::Float(one), Value::Float(other)) => floats_agree(*one, *other),
        (Value::Float(float), Value::Integer(integer)) | (Value::Integer(integer), Value::Float(float)) => {
            floats_agree(*float, *integer as f64)
        }
        (Value::Text(one), Value::Text(other)) => one == other,
        (Value::Text(_), _) | (_, Value::Text(_)) => false,
    };
    let text = format!("its value is {} in {c} and {} in {other}", shown(ours), shown(theirs));
    (!agree).then_some(Difference { evidence, ..Difference::error(text) })
}

fn shown(value: &Value) -> String {
    match value {
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(bytes) if bytes.len() > MAX_SHOWN => {
            format!("\"{}…\"", bytes[..MAX_SHOWN].escape_ascii())
        }
        Value::Text(bytes) => format!("\"{}\"", bytes.escape_ascii()),
    }
}
