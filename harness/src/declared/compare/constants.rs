//! Constants: one name has one value.

use super::{At, Comparer};
use crate::declared::front_end::{ConstantValue, Quantity};
use crate::declared::graph::Ty;
use crate::finding::{Fact, Obstacle, Rule, Side, Sides};
use crate::model::Scalar;

/// Characters of a string that a message shows.
const MAX_SHOWN: usize = 60;

impl Comparer<'_> {
    /// Two integers agree if the bindings' value, cast to C's type, equals C's.
    pub(super) fn constants(&mut self, at: &At, types: Sides<Ty>, values: Sides<Option<&ConstantValue>>) {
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
            (ConstantValue::Integer(one), ConstantValue::Integer(other)) => {
                evidence = (*one as u32 != *other as u32).then(|| Sides::from_fn(|_| Quantity::Value));
                (one ^ other) << (128 - 8 * types.reference.size().clamp(1, 16)) == 0
            }
            (ConstantValue::Float(one), ConstantValue::Float(other)) => floats_agree(*one, *other),
            (ConstantValue::Float(float), ConstantValue::Integer(integer))
            | (ConstantValue::Integer(integer), ConstantValue::Float(float)) => {
                floats_agree(*float, *integer as f64)
            }
            (ConstantValue::Text(one), ConstantValue::Text(other)) => one == other,
            (ConstantValue::Text(_), _) | (_, ConstantValue::Text(_)) => false,
        };
        if !agree {
            let at = at.in_stand_in_if(types.reference.is_stand_in());
            self.report(&at, Rule::ConstantValue, values.map(fact)).evidence = evidence;
        }
    }
}

fn fact(value: &ConstantValue) -> Fact {
    Fact::Text(match value {
        ConstantValue::Integer(number) => return Fact::Number(*number),
        ConstantValue::Float(number) => format!("{number:?}"),
        ConstantValue::Text(bytes) if bytes.len() > MAX_SHOWN => {
            format!("\"{}…\"", bytes[..MAX_SHOWN].escape_ascii())
        }
        ConstantValue::Text(bytes) => format!("\"{}\"", bytes.escape_ascii()),
    })
}
