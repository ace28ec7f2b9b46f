//! The types and prototypes of a header, as its probes spell them.

use super::Header;
use crate::declared::dwarf::BASE;
use crate::declared::front_end::{ProbeRequest, Probed, Quantity, Written, bitfield_places, spelling};
use crate::declared::graph::{Arity, Ty, Types};
use crate::declared::outline::Insertion;
use crate::model::Type;
use crate::probe::{C, CValue, CWriter, Function, Namespace, Place, Role};

pub fn write(header: &Header, types: &Types, request: &ProbeRequest) -> Result<Written, String> {
    let ProbeRequest { number, item, probed, function, .. } = *request;
    let text = match probed {
        Probed::Function(ty) => {
            let operand = &header.items.operands[item];
            // clang would drop the caller's statements after a call through a `noreturn` type.
            let declared = Some(operand.text.as_str()).filter(|_| !operand.is_noreturn && !header.is_cpp);
            call(header, number, function, types.get(*ty), declared)?
        }
        Probed::Callback(ty) => call(header, number, function, types.get(*ty), None)?,
        Probed::Bitfield { record, name, bits } => {
            let has_it = |ty: &Ty| ty.fields().iter().any(|field| field.name == *name);
            let mut layers = std::iter::successors(Some(types.get(*record)), |ty| ty.wrapped());
            let owner = layers.find(has_it).ok_or("in C it is not a bitfield")?;
            CWriter::bitfield(
                number,
                bitfield_places(function)?,
                bits,
                (spelling(owner)?, name),
                header.is_cpp,
            )
        }
    };
    Ok(Written { insertion: header.after_declarations(text), has_callee: true })
}

pub fn excerpt(
    header: &Header,
    types: &Types,
    item: usize,
    quantity: Option<&Quantity>,
) -> Option<Insertion> {
    let operand = &header.items.operands[item].text;
    let spelled = |id| {
        let ty = types.get(id);
        let array = || {
            Some(format!(
                "{}[{}]",
                spelling(ty.element()?).ok()?,
                ty.size().checked_div(ty.element()?.size())?
            ))
        };
        spelling(ty).ok().map(str::to_owned).or_else(array)
    };
    let number = match quantity {
        None => None,
        Some(Quantity::Size(ty)) => Some(format!("sizeof({})", spelled(*ty)?)),
        Some(Quantity::Align(ty)) => Some(format!("_Alignof({})", spelled(*ty)?)),
        Some(Quantity::Offset(_, field))
            if header.is_cpp && (field.starts_with(BASE) || field == "vtable_") =>
        {
            return None;
        }
        Some(Quantity::Offset(ty, field)) => Some(format!("__builtin_offsetof({}, {field})", spelled(*ty)?)),
        Some(Quantity::Value) => Some(format!("(unsigned)({operand})")),
    };
    let linkage = if header.is_cpp { "extern " } else { "" };
    let text =
        number.map(|it| format!("{linkage}{}", CWriter::layouts(Namespace::User, &it))).unwrap_or_default();
    Some(header.using(item, text))
}

/// `declared` names a function of the header through whose prototype the call goes.
fn call(
    header: &Header,
    number: usize,
    function: &Function,
    ty: Ty,
    declared: Option<&str>,
) -> Result<String, String> {
    let prototype = ty.prototype().ok_or("in C it is not a function")?;
    let params = prototype.params.get(usize::from(function.buffer.is_some())..).unwrap_or_default();
    // Each type gets an alias, because a spelling with attributes means something else in a cast.
    let alias = |place: &Place| match place.role {
        Role::Argument(n) => format!("wasm_abi_{number}_{n}"),
        _ => format!("wasm_abi_{number}_result"),
    };
    let mut aliases = String::new();
    for place in function.params.iter().chain(function.returned()) {
        let id = if let Role::Argument(n) = place.role { params.get(n).copied() } else { prototype.result };
        let spelled = match (id, &place.layout.ty) {
            (Some(id), Type::Pointer(_)) if ty.to(id).node().is_passed_by_address => "void *".to_owned(),
            (Some(id), _) if header.is_cpp && ty.to(id).is_record() => {
                format!("wasm_abi_passed<{}>::type", spelling(ty.to(id))?)
            }
            (Some(id), _) => spelling(ty.to(id))?.to_owned(),
            // The arguments that are passed through `...`.
            (None, Type::Scalar(scalar)) => C::scalar(*scalar),
            (None, _) => "void *".to_owned(),
        };
        aliases += &format!("typedef {spelled} {};\n", alias(place));
    }
    let value = &|place: &Place| match place.role {
        Role::Result if function.buffer.is_some() => CValue::Indirect,
        _ => CValue::Declared(alias(place)),
    };
    let prototype = declared.filter(|_| prototype.arity != Arity::Unspecified);
    Ok(aliases + &CWriter { prototype, ..CWriter::new(Namespace::User, number, function, value) }.write())
}
