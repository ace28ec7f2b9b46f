//! Probes in C that use the header's own types and prototypes.
//!
//! Every name starts with `wasm_abi_`, since any other may be taken.

use std::ops::Range;

use super::mentions::mentions;
use super::{Header, marked};
use crate::declared::front_end::{ProbeRequest, Probed, Quantity, Written, bitfield_places, spelling};
use crate::declared::graph::{Arity, Ty, Types};
use crate::declared::outline::Insertion;
use crate::model::{Scalar, Type};
use crate::probe::{
    CONSUME, Function, LAYOUTS, PEER, Place, Role, STACK_PROTECTOR, callee_name, caller_name, import_name,
};

pub fn prelude() -> String {
    let (module, consume) = CONSUME;
    format!(
        r#"__attribute__((import_module("{module}"), import_name("{consume}")))
void wasm_abi_consume(__SIZE_TYPE__, void *, __SIZE_TYPE__);
{STACK_PROTECTOR}"#
    )
}

pub fn write(header: &Header, types: &Types, request: &ProbeRequest) -> Result<Written, String> {
    let ProbeRequest { number, item, probed, function } = *request;
    let text = match probed {
        Probed::Function(ty) => {
            let name = &header.items[item].name;
            // Nothing would follow a call through the type of a function that is `noreturn`.
            let own_type = Some(name.as_str()).filter(|_| !header.outline.mentions_nearby(name, "noreturn"));
            call(number, function, types.get(*ty), own_type)?
        }
        Probed::Callback(ty) => call(number, function, types.get(*ty), None)?,
        Probed::Bitfield { record, name, bits } => {
            let has_it = |ty: &Ty| ty.fields().iter().any(|field| field.name == *name);
            let mut layers = std::iter::successors(Some(types.get(*record)), |ty| ty.wrapped());
            let owner = layers.find(has_it).ok_or("in C it is not a bitfield")?;
            bitfield(number, function, spelling(owner)?, name, bits)?
        }
    };
    let insertion = Insertion { after: header.last_declaration, mentions: mentions(&text), text };
    Ok(Written { insertion, has_callee: true })
}

pub fn excerpt(
    header: &Header,
    types: &Types,
    item: usize,
    quantity: Option<&Quantity>,
) -> Option<Insertion> {
    let (name, is_constant) = (&header.items[item].name, header.items[item].is_constant());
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
        Some(Quantity::Offset(ty, field)) => Some(format!("__builtin_offsetof({}, {field})", spelled(*ty)?)),
        Some(Quantity::Value) => Some(format!("(unsigned)({name})")),
    };
    let define =
        |number| format!("const __SIZE_TYPE__ wasm_abi_number[] __asm__(\"{LAYOUTS}\") = {{ {number} }};\n");
    let text = number.map(define).unwrap_or_default();
    let mentions = [mentions(&text), vec![name.clone()], Vec::from_iter(is_constant.then(|| marked(name)))];
    let after = if is_constant { header.last_macro } else { header.last_declaration };
    Some(Insertion { after, text, mentions: mentions.concat() })
}

/// `own_type` names a function through whose prototype the call goes.
fn call(number: usize, function: &Function, ty: Ty, own_type: Option<&str>) -> Result<String, String> {
    let prototype = ty.prototype().ok_or("in C it is not a function")?;
    let alias = |place: &Place| match place.role {
        Role::Argument(n) => format!("wasm_abi_{number}_{n}"),
        _ => format!("wasm_abi_{number}_result"),
    };
    let declared_params = prototype.params.get(usize::from(function.buffer.is_some())..).unwrap_or_default();
    let mut aliases = String::new();
    for place in function.params.iter().chain(function.returned()) {
        let declared = if let Role::Argument(n) = place.role {
            declared_params.get(n).copied()
        } else {
            prototype.result
        };
        let spelled = declared.map_or(Ok(promoted(place)), |id| spelling(ty.to(id)))?;
        aliases += &format!("typedef {spelled} {};\n", alias(place));
    }

    let at = |place: &Place| format!("*({} *){}", alias(place), place.sent);
    // Assignment would refuse a type with a `const` member.
    let store = |address: u64, variable: &str| {
        format!("    __builtin_memcpy((void *){address}, (void *)&{variable}, sizeof {variable});\n")
    };
    let (mut callee, mut before, mut after) = (String::new(), String::new(), String::new());
    if let Some(fixed) = function.fixed {
        let last = fixed.checked_sub(1).map_or("0".to_owned(), |last| format!("wasm_abi_a{last}"));
        callee +=
            &format!("    __builtin_va_list wasm_abi_rest; __builtin_va_start(wasm_abi_rest, {last});\n");
    }
    for (n, place) in function.params.iter().enumerate() {
        let (variable, ty) = (format!("wasm_abi_a{n}"), alias(place));
        if n >= function.named().len() {
            callee += &format!("    {ty} {variable} = __builtin_va_arg(wasm_abi_rest, {ty});\n");
        }
        if place.tests_copy {
            callee +=
                &format!("    wasm_abi_consume({}, (void *)&{variable}, sizeof {variable});\n", place.seen());
            before += &format!("    {ty} {variable} = {};\n", at(place));
            after += &store(place.kept(), &variable);
        } else {
            callee += &store(place.seen(), &variable);
        }
    }

    let argument = |n, place: &Place| if place.tests_copy { format!("wasm_abi_a{n}") } else { at(place) };
    let arguments = function.list(argument, |place| format!("(void *){}", place.seen()));
    let mut statement = format!("wasm_abi_{}({arguments});\n", import_name(number));
    let returns = function.returned().map_or("void".to_owned(), alias);
    if let Some(place) = function.returned() {
        callee += &format!("    return {};\n", at(place));
        statement =
            format!("{returns} wasm_abi_result = {statement}{}", store(place.seen(), "wasm_abi_result"));
    } else if let Some(place) = &function.result {
        callee +=
            &format!("    __builtin_memcpy(wasm_abi_out, (void *){}, {});\n", place.sent, place.layout.size);
    }
    let param = |n, place: &Place| format!("{} wasm_abi_a{n}", alias(place));
    let params = function.declaration(param, |_| "void *wasm_abi_out".to_owned());
    let params = if params.is_empty() { "void" } else { params.trim_start_matches(", ") };
    let own_type = own_type.filter(|_| prototype.arity != Arity::Unspecified);
    Ok(aliases
        + &pair(number, (&returns, params), own_type, &callee, &format!("{before}    {statement}{after}")))
}

fn bitfield(
    number: usize,
    function: &Function,
    ty: &str,
    name: &str,
    bits: &Range<u64>,
) -> Result<String, String> {
    let [value, record] = bitfield_places(function)?;
    let (sent, seen, Range { start, end }) = (record.sent, record.seen(), bits);
    let field = format!("(({ty} *){seen})->{name}");
    let caller = format!(
        "    __builtin_memcpy((void *){seen}, (void *){sent}, {});
    {field} = *(long long *){};
    wasm_abi_{}();\n",
        record.layout.size,
        value.sent,
        import_name(number),
    );
    let callee = format!(
        "    *(long long *){} = {field};
    for (unsigned char *from = (void *){sent}, *to = (void *){seen}, n = 0; n < {}; n++) {{
        unsigned bit = {start} + n;
        to[bit / 8] ^= (to[bit / 8] ^ from[bit / 8]) & 1 << bit % 8;
    }}\n",
        value.seen(),
        end - start,
    );
    Ok(pair(number, ("void", "void"), None, &callee, &caller))
}

fn pair(
    number: usize,
    (returns, params): (&str, &str),
    own_type: Option<&str>,
    receive: &str,
    send: &str,
) -> String {
    let (import, callee, caller) = (import_name(number), callee_name(number), caller_name(number));
    let declaration = match own_type {
        Some(name) => format!("__typeof__({name}) wasm_abi_{import}"),
        None => format!("{returns} wasm_abi_{import}({params})"),
    };
    format!(
        r#"__attribute__((import_module("{PEER}"), import_name("{import}"))) {declaration};
__attribute__((export_name("{callee}"))) {returns} wasm_abi_{callee}({params}) {{
{receive}}}
__attribute__((export_name("{caller}"))) void wasm_abi_{caller}(void) {{
{send}}}
"#
    )
}

/// The type of a variadic argument.
fn promoted(place: &Place) -> &'static str {
    match place.layout.ty {
        Type::Scalar(Scalar::I32) => "int",
        Type::Scalar(Scalar::U32) => "unsigned",
        Type::Scalar(Scalar::I64) => "long long",
        Type::Scalar(Scalar::F64) => "double",
        _ => "void *",
    }
}
