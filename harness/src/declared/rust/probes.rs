//! Probes in Rust that use the bindings' own types.
//!
//! Every name starts with `wasm_abi`, since any other may be taken. The text compiles in every edition.

use std::ops::Range;

use super::Bindings;
use super::items::{Form, Signature};
use super::text::mentions;
use crate::declared::compare::base_name;
use crate::declared::front_end::{ProbeRequest, Probed, Quantity, Written, bitfield_places, spelling};
use crate::declared::graph::{Arity, Ty, Types};
use crate::declared::outline::Insertion;
use crate::model::Type;
use crate::probe::{Function, LAYOUTS, PEER, Place, Role, callee_name, caller_name, import_name};

/// Opens a module. Values are moved with `load` and `store`, since their types need not be `Copy`.
pub const PRELUDE: &str = r#"mod wasm_abi {
extern crate core;
pub use self::core::mem::{align_of, forget, offset_of, size_of};
#[link(wasm_import_module = "host")] unsafe extern "C" { pub fn consume(to: usize, from: usize, bytes: usize); }
pub unsafe fn load<T>(from: usize) -> T { (from as *const T).read() }
pub unsafe fn store<T>(to: usize, value: T) { (to as *mut T).write(value) }
pub unsafe fn copy(from: usize, to: usize, bytes: usize) { (to as *mut u8).copy_from(from as *const u8, bytes) }
pub unsafe fn copy_bits(from: usize, mut source: usize, to: usize, mut bit: usize, end: usize) {
    while bit < end {
        let (value, old) = (load::<u8>(from + source / 8) >> source % 8 & 1, load::<u8>(to + bit / 8));
        store(to + bit / 8, old & !(1 << bit % 8) | value << bit % 8);
        source += 1;
        bit += 1;
    }
}
"#;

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
    let ProbeRequest { number, item, probed, function } = *request;
    let own = &bindings.spellings[item];
    let text = match (probed, &own.form) {
        (Probed::Function(_), Form::Function(signature)) => call(number, function, signature),
        (Probed::Function(_), _) => return Err("in Rust it is not a function".to_owned()),
        (Probed::Callback(ty), _) => call(number, function, &callback(types.get(*ty))?),
        (Probed::Bitfield { record, name, bits }, _) => {
            let Some((owner, offset, getter)) = accessor(bindings, types.get(*record), name) else {
                return Ok(None);
            };
            let setters = [format!("set_{name}"), format!("set_{getter}")];
            let setter = setters.iter().find(|setter| has_method(bindings, owner, setter));
            bitfield(number, function, (spelling(owner)?, offset), (&getter, setter), bits)?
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
    let define = |number| {
        format!("#[unsafe(export_name = \"{LAYOUTS}\")] static WASM_ABI: [usize; 1] = [{number}];\n")
    };
    let text = number.map(define).unwrap_or_default();
    let value = if let Form::Constant { value, .. } = &own.form { value } else { name };
    Some(Insertion { after: own.part, mentions: mentions(&format!("{text} {value}")), text })
}

fn callback(ty: Ty) -> Result<Signature, String> {
    let prototype = ty.prototype().ok_or("in Rust it is not a function")?;
    let spell = |id: &_| spelling(ty.to(*id)).map(str::to_owned);
    Ok(Signature {
        abi: r#"extern "C""#.to_owned(),
        params: prototype.params.iter().map(spell).collect::<Result<_, _>>()?,
        result: prototype.result.as_ref().map(spell).transpose()?,
        is_variadic: prototype.arity == Arity::Variadic,
    })
}

fn call(number: usize, function: &Function, signature: &Signature) -> String {
    let (buffer, params) =
        signature.params.split_at(usize::from(function.buffer.is_some()).min(signature.params.len()));
    let ty = |place: &Place| match place.role {
        Role::Argument(n) => params.get(n).cloned().unwrap_or_else(|| promoted(place).to_owned()),
        _ => signature.result.clone().unwrap_or_default(),
    };
    let address = |variable: &str| format!("&raw mut {variable} as usize");
    let (mut receive, mut before, mut after) = (String::new(), String::new(), String::new());
    for (n, place) in function.params.iter().enumerate() {
        let (variable, size) = (format!("wasm_abi_a{n}"), place.layout.size);
        if place.tests_copy {
            receive += &format!(
                "    consume({}, {}, {size}); forget({variable});\n",
                place.seen(),
                address(&variable)
            );
            before += &format!("    let mut {variable}: {} = load({});\n", ty(place), place.sent);
            after += &format!("    store({}, {variable});\n", place.kept());
        } else {
            receive += &format!("    store({}, {variable});\n", place.seen());
        }
    }
    let argument = |n, place: &Place| match place.tests_copy {
        true => format!("load({})", address(&format!("wasm_abi_a{n}"))),
        false if n >= function.named().len() => format!("load::<{}>({})", ty(place), place.sent),
        false => format!("load({})", place.sent),
    };
    let arguments = function.list(argument, |_| format!("load({})", address("wasm_abi_out")));
    let mut statement = format!("wasm_abi_{}({arguments})", import_name(number));
    let mut returns = String::new();
    if let Some(place) = function.returned() {
        receive += &format!("    load({})\n", place.sent);
        (returns, statement) =
            (format!(" -> {}", ty(place)), format!("store({}, {statement})", place.seen()));
    } else if let Some(place) = &function.result {
        receive +=
            &format!("    copy({}, load({}), {});\n", place.sent, address("wasm_abi_out"), place.layout.size);
        before += &format!("    let mut wasm_abi_out: usize = {};\n", place.seen());
    }
    let head = |prefix: &str| {
        let params = function.declaration(
            |n, place| format!("{prefix}wasm_abi_a{n}: {}", ty(place)),
            |_| format!("{prefix}wasm_abi_out: {}", buffer.concat()),
        );
        format!("({}){returns}", params.trim_start_matches(", "))
    };
    let callee = function.fixed.is_none().then(|| (head("mut "), receive));
    pair(number, &signature.abi, &head(""), callee, &format!("{before}    {statement};\n{after}"))
}

/// `owner` is the type that has the methods, with its offset in the record.
fn bitfield(
    number: usize,
    function: &Function,
    (owner, offset): (&str, u64),
    (getter, setter): (&str, Option<&String>),
    Range { start, end }: &Range<u64>,
) -> Result<String, String> {
    let [value, record] = bitfield_places(function)?;
    let (sent, seen, size) = (record.sent, record.seen(), record.layout.size);
    let owner = format!("(*({} as *mut {owner}))", seen + offset);
    let set = match setter {
        Some(setter) => format!("{owner}.{setter}(load({}))", value.sent),
        None => format!("copy_bits({}, 0, {seen}, {start}, {end})", value.sent),
    };
    let send =
        format!("    copy({sent}, {seen}, {size});\n    {set};\n    wasm_abi_{}();\n", import_name(number));
    let receive = format!(
        "    store({}, {owner}.r#{getter}() as i64);\n    copy_bits({sent}, {start}, {seen}, {start}, {end});\n",
        value.seen()
    );
    Ok(pair(number, r#"extern "C""#, "()", Some(("()".to_owned(), receive)), &send))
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

/// A head is a list of parameters and a result. The callee comes with its own head and its body.
fn pair(number: usize, abi: &str, head: &str, callee: Option<(String, String)>, send: &str) -> String {
    let import = import_name(number);
    let define = |name: String, abi: &str, head: &str, body: &str| {
        let helpers = "use crate::wasm_abi::{consume, copy, copy_bits, forget, load, store};";
        format!(
            "#[unsafe(export_name = \"{name}\")] unsafe {abi} fn wasm_abi_{name}{head} {{\n    {helpers}\n{body}}}\n"
        )
    };
    format!(
        "#[link(wasm_import_module = \"{PEER}\")]\nunsafe {abi} {{ #[link_name = \"{import}\"] fn wasm_abi_{import}{head}; }}\n{}{}",
        callee.map(|(head, body)| define(callee_name(number), abi, &head, &body)).unwrap_or_default(),
        define(caller_name(number), r#"extern "C""#, "()", send),
    )
}

/// The type of a variadic argument.
fn promoted(place: &Place) -> &'static str {
    if let Type::Scalar(scalar) = place.layout.ty { scalar.name() } else { "*mut u8" }
}
