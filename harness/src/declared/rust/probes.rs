//! The types and methods of Rust bindings, as their probes spell them.

use super::Bindings;
use super::items::{Form, Signature};
use super::text::mentions;
use crate::declared::compare::base_name;
use crate::declared::front_end::{ProbeRequest, Probed, Quantity, Written, bitfield_places, spelling};
use crate::declared::graph::{Arity, Ty, Types};
use crate::declared::outline::Insertion;
use crate::model::Type;
use crate::probe::{Function, Namespace, Place, Role, RustWriter};

/// Stands in for the `libc` crate in a file of bindings. The integers are those of wasi-libc.
pub const LIBC: &str = "\
pub use ::core::ffi::{c_char, c_double, c_float, c_int, c_long, c_longlong, c_schar, c_short};
pub use ::core::ffi::{c_uchar, c_uint, c_ulong, c_ulonglong, c_ushort, c_void};
pub use ::core::primitive::{i8 as int8_t, i16 as int16_t, i32 as int32_t, i64 as int64_t};
pub use ::core::primitive::{u8 as uint8_t, u16 as uint16_t, u32 as uint32_t, u64 as uint64_t};
pub use ::core::primitive::{isize as ssize_t, isize as intptr_t, isize as ptrdiff_t};
pub use ::core::primitive::{usize as size_t, usize as uintptr_t, i64 as intmax_t, u64 as uintmax_t};
pub use ::core::primitive::{i32 as wchar_t, i32 as pid_t, u32 as mode_t, i64 as off_t, i64 as time_t};
pub enum FILE {}
";

pub fn write(bindings: &Bindings, types: &Types, request: &ProbeRequest) -> Result<Option<Written>, String> {
    let ProbeRequest { number, item, probed, function, omitted } = *request;
    let own = &bindings.spellings[item];
    let text = match (probed, &own.form) {
        (Probed::Function(_), Form::Function(signature)) => call(number, function, signature, omitted),
        (Probed::Function(_), _) => return Err("in Rust it is not a function".to_owned()),
        (Probed::Callback(ty), _) => call(number, function, &callback(types.get(*ty))?, omitted),
        (Probed::Bitfield { record, name, bits }, _) => {
            let Some((owner, offset, getter)) = accessor(bindings, types.get(*record), name) else {
                return Ok(None);
            };
            let setters = [format!("set_{name}"), format!("set_{getter}")];
            let setter = setters.iter().find(|setter| has_method(bindings, owner, setter));
            let places @ [_, record] = bitfield_places(function)?;
            let owner = format!("(*({} as *mut {}))", record.seen() + offset, spelling(owner)?);
            let setter = setter.map(|setter| format!("{owner}.{setter}"));
            RustWriter::bitfield(number, places, bits, &format!("{owner}.r#{getter}"), setter)
        }
    };
    let insertion = Insertion { after: own.part, mentions: mentions(&text), text };
    Ok(Some(Written { insertion, has_callee: function.fixed.is_none() }))
}

pub fn excerpt(
    bindings: &Bindings,
    types: &Types,
    item: usize,
    quantity: Option<&Quantity>,
) -> Option<Insertion> {
    let (own, name) = (&bindings.spellings[item], &bindings.items[item].name);
    let spelled = |id| spelling(types.get(id)).ok();
    let number = match (quantity, &own.form) {
        (None, _) => None,
        (Some(Quantity::Size(ty)), _) => Some(format!("crate::wasm_abi::size_of::<{}>()", spelled(*ty)?)),
        (Some(Quantity::Align(ty)), _) => Some(format!("crate::wasm_abi::align_of::<{}>()", spelled(*ty)?)),
        (Some(Quantity::Offset(ty, field)), _) => {
            types.get(*ty).members().iter().find(|member| member.name == *field)?;
            Some(format!("crate::wasm_abi::offset_of!({}, r#{field})", spelled(*ty)?))
        }
        (Some(Quantity::Value), Form::Constant { value, .. }) => Some(format!("{value} as u32 as usize")),
        (Some(Quantity::Value), _) => return None,
    };
    let define = |number| RustWriter::layouts(Namespace::User, "[usize; 1]", &format!("[{number}]"));
    let text = number.map(define).unwrap_or_default();
    let value = if let Form::Constant { value, .. } = &own.form { value } else { name };
    Some(Insertion { after: own.part, mentions: mentions(&format!("{text} {value}")), text })
}

fn callback(ty: Ty) -> Result<Signature, String> {
    let prototype = ty.prototype().ok_or("in Rust it is not a function")?;
    let spell = |id: &_| spelling(ty.to(*id)).map(str::to_owned);
    Ok(Signature {
        abi: RustWriter::C_ABI.to_owned(),
        params: prototype.params.iter().map(spell).collect::<Result<_, _>>()?,
        result: prototype.result.as_ref().map(spell).transpose()?,
        is_variadic: prototype.arity == Arity::Variadic,
    })
}

fn call(number: usize, function: &Function, signature: &Signature, omitted: &[usize]) -> String {
    let (buffer, params) =
        signature.params.split_at(usize::from(function.buffer.is_some()).min(signature.params.len()));
    let mut params = params.to_vec();
    for &position in omitted {
        params.insert(position.min(params.len()), "()".to_owned());
    }
    let ty = &|place: &Place| match (place.role, &place.layout.ty) {
        (Role::Argument(n), _) if n < params.len() => params[n].clone(),
        // The arguments that are passed through `...`.
        (Role::Argument(_), Type::Scalar(scalar)) => scalar.name().to_owned(),
        (Role::Argument(_), _) => "*mut u8".to_owned(),
        _ => buffer.first().or(signature.result.as_ref()).cloned().unwrap_or_default(),
    };
    RustWriter { namespace: Namespace::User, number, function, abi: &signature.abi, ty }.write()
}

/// The type within `record` that has a getter for a bitfield, with its offset and the getter's name.
fn accessor<'a>(bindings: &Bindings, record: Ty<'a>, name: &str) -> Option<(Ty<'a>, u64, String)> {
    let mut pending = vec![(record, 0)];
    while let Some((ty, offset)) = pending.pop() {
        // bindgen puts an underscore after a keyword.
        if let Some(getter) =
            [name.to_owned(), format!("{name}_")].into_iter().find(|it| has_method(bindings, ty, it))
        {
            return Some((ty, offset, getter));
        }
        let anonymous = ty.members().iter().filter(|member| member.name.is_empty());
        match ty.wrapped() {
            Some(inner) => pending.push((inner, offset)),
            None => pending.extend(anonymous.map(|member| (ty.to(member.ty), offset + member.offset()))),
        }
    }
    None
}

fn has_method(bindings: &Bindings, ty: Ty, name: &str) -> bool {
    bindings.methods.contains(&(base_name(ty).to_owned(), name.to_owned()))
}
