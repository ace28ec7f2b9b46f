//! Constants: one name has one value.

use super::{At, Comparer};
use crate::declared::front_end::{Quantity, Value};
use crate::declared::graph::Ty;
use crate::finding::{Fact, Obstacle, Rule, Side, Sides};
use crate::model::Scalar;

/// Characters of a string that a message shows.
const MAX_SHOWN: usize = 60;

impl Comparer<'_> {
    /// Two integers agree if the bindings' value, cast to C's type, equals C's.
    pub(super) fn constants(&mut self, at: &At, types: Sides<Ty>, values: Sides<Option<&Value>>) {
        let Some(values) = values.both() else {
            let side = if values.reference.is_none() { Side::Reference } else { Side::Bindings };
            return self.give_up(at, Obstacle::NoValue(side));
        };
        let is_single = types.any(|ty| ty.unwrapped().scalar() == Some(Scalar::F32));
        let floats_agree = |one: f64, other: f64| {
            one == other || (one.is_nan() && other.is_nan()) || (is_single && one as f32 == other as f32)
        };
        let mut evidence = None;
        let agree = match values.split() {
            (Value::Integer(one), Value::Integer(other)) => {
                evidence = (*one as u32 != *other as u32).then(|| Sides::from_fn(|_| Quantity::Value));
                (one ^ other) << (128 - 8 * types.reference.size().clamp(1, 16)) == 0
            }
            (Value::Float(one), Value::Float(other)) => floats_agree(*one, *other),
            (Value::Float(float), Value::Integer(integer))
            | (Value::Integer(integer), Value::Float(float)) => floats_agree(*float, *integer as f64),
            (Value::Text(one), Value::Text(other)) => one == other,
            (Value::Text(_), _) | (_, Value::Text(_)) => false,
        };
        if !agree {
            let at = at.in_stand_in_if(types.reference.is_stand_in());
            self.report(&at, Rule::ConstantValue, values.map(fact)).evidence = evidence;
        }
    }
}

fn fact(value: &Value) -> Fact {
    Fact::Text(match value {
        Value::Integer(number) => return Fact::Number(*number),
        Value::Float(number) => format!("{number:?}"),
        Value::Text(bytes) if bytes.len() > MAX_SHOWN => {
            format!("\"{}…\"", bytes[..MAX_SHOWN].escape_ascii())
        }
        Value::Text(bytes) => format!("\"{}\"", bytes.escape_ascii()),
    })
}
