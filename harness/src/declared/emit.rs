//! Probes that spell no type of their own: each uses the declarations that its side was given.
//!
//! Every name starts with `wasm_abi_`, since any other may be taken.

use super::bindings::RustFunction;
use super::types::{Kind, Prototype, Types};
use super::unit::CFunction;
use crate::model::{Scalar, Type};
use crate::probe::{CONSUME, Function, PEER, Place, Reading, Role, callee_name, caller_name, import_name};

/// A function's places, and an expression for each of its readings.
pub struct Call<'a> {
    pub index: usize,
    pub function: &'a Function,
    pub readers: &'a [String],
}

impl Call<'_> {
    /// The statements that read the bitfields of the result, or else those of the arguments.
    fn readings(&self, of_result: bool, statement: impl Fn(&Reading, &str) -> String) -> String {
        let readings = self.function.readings.iter().zip(self.readers);
        let own = readings.filter(|(reading, _)| (reading.role == Role::Result) == of_result);
        own.map(|(reading, reader)| statement(reading, reader)).collect()
    }
}

pub fn c_prelude(header: &str) -> String {
    let (module, consume) = CONSUME;
    format!(
        r#"{header}
__attribute__((import_module("{module}"), import_name("{consume}")))
void wasm_abi_consume(__SIZE_TYPE__, void *, __SIZE_TYPE__);
"#
    )
}

/// The name that a C probe gives the type of a place.
pub fn c_type(index: usize, role: Role) -> String {
    match role {
        Role::Argument(n) => format!("wasm_abi_{index}_{n}"),
        _ => format!("wasm_abi_{index}_result"),
    }
}

pub fn c(call: &Call, declared: &CFunction, types: &Types, prototype: &Prototype) -> String {
    let Call { index, function, .. } = *call;
    let ty = |place: &Place| c_type(index, place.role);
    let at = |place: &Place, address: u64| format!("*({} *){address}", ty(place));
    // Assignment would refuse a type with a `const` member.
    let store = |place: &Place, address: u64, variable: &str| {
        format!("    __builtin_memcpy((void *){address}, (void *)&{variable}, sizeof({}));\n", ty(place))
    };
    let (mut aliases, mut receive, mut before, mut after) =
        (String::new(), String::new(), String::new(), String::new());
    for (n, place) in function.params.iter().enumerate() {
        let spelling = match (prototype.params.get(n).map(|&id| types.get(id).kind()), declared.params.get(n))
        {
            // Its spelling may name another parameter, as in `int (*rows)[width]`.
            (Some(Kind::Pointer(_)), _) => "void *",
            (Some(_), Some(spelling)) => spelling,
            _ => promoted(place).0,
        };
        aliases += &format!("typedef __typeof__({spelling}) {};\n", ty(place));
        let variable = format!("wasm_abi_a{n}");
        if n >= function.named().len() {
            receive += &format!("    {0} {variable} = __builtin_va_arg(wasm_abi_rest, {0});\n", ty(place));
        }
        if place.tests_copy {
            receive +=
                &format!("    wasm_abi_consume({}, (void *)&{variable}, sizeof {variable});\n", place.seen());
            before += &format!("    {} {variable} = {};\n", ty(place), at(place, place.sent));
            after += &store(place, place.kept(), &variable);
        } else {
            receive += &store(place, place.seen(), &variable);
        }
    }
    if let Some(fixed) = function.fixed {
        let last = fixed.checked_sub(1).map_or("0".to_owned(), |last| format!("wasm_abi_a{last}"));
        let start =
            format!("    __builtin_va_list wasm_abi_rest; __builtin_va_start(wasm_abi_rest, {last});\n");
        receive.insert_str(0, &start);
    }
    let read = |reading: &Reading, reader: &str| format!("    *(long long *){} = {reader};\n", reading.cell);
    receive += &call.readings(false, read);

    let (import, callee, caller) = (import_name(index), callee_name(index), caller_name(index));
    let returns = c_type(index, Role::Result);
    let params = function.declaration(|n, place| format!("{} wasm_abi_a{n}", ty(place)), |_| String::new());
    let params = if params.is_empty() { "void" } else { params.trim_start_matches(", ") };
    let any_arguments = function.list(|_, place| at(place, place.sent), |_| String::new());
    let argument =
        |n, place: &Place| if place.tests_copy { format!("wasm_abi_a{n}") } else { at(place, place.sent) };
    let mut statement = format!("wasm_abi_{import}({});\n", function.list(argument, |_| String::new()));
    if let Some(place) = &function.result {
        receive += &format!("    return {};\n", at(place, place.sent));
        statement = format!("{returns} wasm_abi_result = {statement}");
        statement += &(store(place, place.seen(), "wasm_abi_result") + &call.readings(true, read));
    }
    let name = &declared.name;
    let declaration = match declared.never_returns || prototype.params.is_empty() {
        true => format!("{returns} wasm_abi_{import}({params})"),
        false => format!("__typeof__({name}) wasm_abi_{import}"),
    };
    format!(
        r#"{aliases}typedef __typeof__(({name})({any_arguments})) {returns};
__attribute__((import_module("{PEER}"), import_name("{import}"))) {declaration};
__attribute__((export_name("{callee}"))) {returns} wasm_abi_{callee}({params}) {{
{receive}}}
__attribute__((export_name("{caller}"))) void wasm_abi_{caller}(void) {{
{before}    {statement}{after}}}
"#
    )
}

pub fn rust_prelude(bindings: &str) -> String {
    let (module, consume) = CONSUME;
    format!(
        r#"{bindings}
#[link(wasm_import_module = "{module}")]
extern "C" {{ #[link_name = "{consume}"] fn wasm_abi_consume(to: usize, from: *mut u8, bytes: usize); }}
"#
    )
}

/// Values are moved with `read` and `write`, since the types need not be `Copy`.
pub fn rust(call: &Call, declared: &RustFunction) -> String {
    let Call { index, function, .. } = *call;
    let ty = |place: &Place| match place.role {
        Role::Argument(n) => declared.params.get(n).map_or(promoted(place).1, String::as_str),
        _ => declared.result.as_deref().unwrap_or_default(),
    };
    let load = |place: &Place| format!("({} as *const {}).read()", place.sent, ty(place));
    let store = |place: &Place, address: u64, value: &str| {
        format!("    ({address} as *mut {}).write({value});\n", ty(place))
    };
    let (mut receive, mut before, mut after) = (String::new(), String::new(), String::new());
    for (n, place) in function.params.iter().enumerate() {
        let variable = format!("wasm_abi_a{n}");
        if place.tests_copy {
            let (seen, size) = (place.seen(), place.layout.size);
            receive += &format!("    wasm_abi_consume({seen}, &raw mut {variable} as _, {size});\n");
            receive += &format!("    ::core::mem::forget({variable});\n");
            before += &format!("    let {variable} = {};\n", load(place));
            after += &store(place, place.kept(), &variable);
        } else {
            receive += &store(place, place.seen(), &variable);
        }
    }
    let read =
        |reading: &Reading, reader: &str| format!("    *({} as *mut i64) = {reader} as i64;\n", reading.cell);
    receive += &call.readings(false, read);

    let (import, callee, caller) = (import_name(index), callee_name(index), caller_name(index));
    let argument = |n, place: &Place| match place.tests_copy {
        true => format!("(&raw const wasm_abi_a{n}).read()"),
        false => load(place),
    };
    let invocation = format!("wasm_abi_{import}({})", function.list(argument, |_| String::new()));
    let (returns, statement) = match &function.result {
        Some(place) => {
            receive += &format!("    {}\n", load(place));
            (
                format!(" -> {}", ty(place)),
                store(place, place.seen(), &invocation) + &call.readings(true, read),
            )
        }
        None => (String::new(), format!("    {invocation};\n")),
    };
    let params = |prefix: &str| {
        let params = function
            .declaration(|n, place| format!("{prefix}wasm_abi_a{n}: {}", ty(place)), |_| String::new());
        params.trim_start_matches(", ").to_owned()
    };
    let (abi, import_params, callee_params) = (&declared.abi, params(""), params("mut "));
    let callee = match function.fixed {
        Some(_) => String::new(),
        None => format!(
            "#[export_name = \"{callee}\"] unsafe {abi} fn wasm_abi_{callee}({callee_params}){returns} {{\n{receive}}}\n"
        ),
    };
    format!(
        r#"#[link(wasm_import_module = "{PEER}")]
{abi} {{ #[link_name = "{import}"] fn wasm_abi_{import}({import_params}){returns}; }}
{callee}#[export_name = "{caller}"] unsafe extern "C" fn wasm_abi_{caller}() {{
{before}{statement}{after}}}
"#
    )
}

/// The type of a variadic argument, in C and in Rust.
fn promoted(place: &Place) -> (&'static str, &'static str) {
    match place.layout.ty {
        Type::Scalar(Scalar::I32) => ("int", "i32"),
        Type::Scalar(Scalar::U32) => ("unsigned", "u32"),
        Type::Scalar(Scalar::I64) => ("long long", "i64"),
        Type::Scalar(Scalar::F64) => ("double", "f64"),
        _ => ("void *", "*mut u8"),
    }
}
