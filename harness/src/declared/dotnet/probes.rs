//! Probes in C that make the wasm calls that .NET makes. No struct appears in them: each value is a scalar, or
//! bytes behind a pointer.

use std::collections::HashMap;

use crate::assembly::Method;
use crate::declared::front_end::{ProbeRequest, Probed, Quantity, Written};
use crate::declared::graph::{Ty, Types};
use crate::declared::outline::Insertion;
use crate::model::Scalar;
use crate::probe::{C, CValue, CWriter, Namespace, Place, Role};

pub fn prelude() -> String {
    format!(
        "// These functions follow .NET's rules for a native call.\n{}",
        CWriter::prelude(Namespace::Generated)
    )
}

pub fn spell(scalar: Scalar) -> String {
    C::scalar(if scalar == Scalar::Bool { Scalar::U8 } else { scalar })
}

pub fn write(types: &Types, request: &ProbeRequest, is_export: bool) -> Result<Option<Written>, String> {
    let ProbeRequest { number, probed, function, .. } = *request;
    // C never calls a P/Invoke, and C# has no bitfields.
    let (ty, has_callee) = match probed {
        Probed::Function(ty) => (types.get(*ty), is_export),
        Probed::Callback(ty) => (types.get(*ty), true),
        Probed::Bitfield { .. } => return Ok(None),
    };
    let prototype = ty.prototype().ok_or("in C# it is not a function")?;
    let mut function = function.clone();
    // An empty place stands for a parameter of C's that C# leaves out.
    function.params.retain(|place| place.layout.size > 0);
    let params = prototype.params.iter().skip(usize::from(function.buffer.is_some()));
    let typed = function.params.iter().zip(params).chain(function.returned().zip(prototype.result.as_ref()));
    let values: HashMap<Role, CValue> =
        typed.map(|(place, &id)| (place.role, value(place, types.get(id)))).collect();
    let value = &|place: &Place| values.get(&place.role).cloned().unwrap_or(CValue::Indirect);
    if matches!(function.returned().map(value), Some(CValue::Indirect)) {
        function.buffer = Some(0);
    }
    let text = CWriter { has_callee, ..CWriter::new(Namespace::Generated, number, &function, value) }.write();
    Ok(Some(Written { insertion: Insertion { after: 0, text, mentions: Vec::new() }, has_callee }))
}

/// A type's spelling is the scalar that .NET passes for it. One without a spelling is passed by pointer.
fn value(place: &Place, ty: Ty) -> CValue {
    let Some(passed) = ty.node().spelling.clone() else { return CValue::Indirect };
    if ty.scalar() != Some(Scalar::Bool) && place.layout.size <= ty.size() {
        return CValue::Plain(passed);
    }
    // The place of a `bool` or of a truncated result has the size of the integer that C declares there.
    CValue::Converted { passed, stored: format!("unsigned _BitInt({})", 8 * place.layout.size.max(1)) }
}

/// No compiler can be asked for a quantity in C#, so the excerpt holds the number that .NET's rules give.
pub fn excerpt(method: &Method, types: &Types, quantity: Option<&Quantity>) -> Option<Insertion> {
    let number = match quantity {
        None => None,
        Some(Quantity::Size(ty)) => Some(types.get(*ty).size()),
        Some(Quantity::Align(ty)) => Some(types.get(*ty).node().align?),
        Some(Quantity::Offset(ty, name)) => {
            Some(types.get(*ty).fields().iter().find(|it| it.name == *name)?.offset())
        }
        Some(Quantity::Value) => return None,
    };
    // A name in an assembly may hold anything, such as the end of a line.
    let mut text = format!("// In C#: {:?}\n", method.declaration().to_string());
    text.extend(number.map(|number| CWriter::layouts(Namespace::Generated, &number.to_string())));
    Some(Insertion { after: 0, text, mentions: Vec::new() })
}
