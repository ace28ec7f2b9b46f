//! The functions of every probe in C: those of case files, of headers, and those that stand for .NET.

use std::fmt::Display;
use std::ops::Range;

use crate::probe::protocol::{BUFFER, Bitfield, Bodies, Syntax};
use crate::probe::{
    CONSUME, Function, LAYOUTS, Namespace, PEER, Place, callee_name, caller_name, import_name,
};

/// What `-fstack-protector` needs from libc.
const STACK_PROTECTOR: &str = r#"#if __SSP__ || __SSP_STRONG__ || __SSP_ALL__
__SIZE_TYPE__ wasm_abi_guard __asm__("__stack_chk_guard") = 0x600dcafe;
void wasm_abi_smashed(void) __asm__("__stack_chk_fail");
void wasm_abi_smashed(void) { __builtin_trap(); }
#endif
"#;

/// How a probe in C holds and passes one value.
#[derive(Clone, Debug)]
pub enum CValue {
    /// A type that can be assigned.
    Plain(String),
    /// A type of the user's. It is copied as bytes, since assignment would refuse a `const` member.
    Declared(String),
    /// An integer that has one type in the call and another in its place in memory.
    Converted { passed: String, stored: String },
    /// Bytes on the caller's stack, passed as a `void *`. As a result, it needs [`Function::buffer`].
    Indirect,
}

type Values<'a> = dyn Fn(&Place) -> CValue + 'a;

/// Writes the import, the callee and the caller of one function.
pub struct CWriter<'a> {
    pub namespace: Namespace,
    /// What the three names end in.
    pub number: usize,
    pub function: &'a Function,
    pub value: &'a Values<'a>,
    /// A function of the user's whose type the import takes, with its attributes.
    pub prototype: Option<&'a str>,
    pub has_callee: bool,
}

impl<'a> CWriter<'a> {
    pub fn new(namespace: Namespace, number: usize, function: &'a Function, value: &'a Values<'a>) -> Self {
        CWriter { namespace, number, function, value, prototype: None, has_callee: true }
    }

    /// What must come before any probe.
    pub fn prelude(namespace: Namespace) -> String {
        let (import, consume) = (import_attribute(CONSUME), namespace.identifier(CONSUME.1));
        format!("{import}\nvoid {consume}(__SIZE_TYPE__, void *, __SIZE_TYPE__);\n{STACK_PROTECTOR}")
    }

    /// Defines [`LAYOUTS`].
    pub fn layouts(namespace: Namespace, numbers: &str) -> String {
        let name = namespace.identifier(LAYOUTS);
        format!("const __SIZE_TYPE__ {name}[] __asm__(\"{LAYOUTS}\") = {{{numbers}}};\n")
    }

    /// The probe of the bitfield `name` in the type `owner`.
    pub fn bitfield(
        number: usize,
        [value, record]: [&Place; 2],
        bits: &Range<u64>,
        (owner, name): (&str, &str),
        is_cpp: bool,
    ) -> String {
        let field = Bitfield { value, record, bits, byte: |address| format!("*(unsigned char *){address}") };
        let value = &|place: &Place| match place.role == record.role {
            true => CValue::Indirect,
            false => CValue::Plain("long long".to_owned()),
        };
        let function = Function::EMPTY;
        let writer = CWriter::new(Namespace::User, number, &function, value);
        let member = format!("(({owner} *){})->{name}", record.seen());
        // C++ converts neither way between an `enum class` and an integer.
        let (to_field, to_number) =
            if is_cpp { (format!("(__decltype({member}))"), "(long long)") } else { (String::new(), "") };
        let set = format!("{member} = {to_field}{};", writer.sent(field.value));
        writer.functions(&field.bodies(&writer, number, vec![set], &format!("{to_number}{member}")))
    }

    pub fn write(&self) -> String {
        let CWriter { namespace, number, function, .. } = *self;
        let mut bodies = Bodies::of_call(self, namespace, number, function);
        if let Some(fixed) = function.fixed {
            let rest = namespace.identifier("rest");
            // C23 allows `...` alone, and then ignores the second argument.
            let last = fixed.checked_sub(1).map_or("0".to_owned(), |last| namespace.param(last));
            bodies.receive.push(format!("__builtin_va_list {rest}; __builtin_va_start({rest}, {last});"));
            for place in function.params.iter().skip(fixed) {
                let argument = format!("__builtin_va_arg({rest}, {})", self.ty(place));
                bodies.receive.push(self.show(place, &argument));
            }
            bodies.receive.push(format!("__builtin_va_end({rest});"));
        }
        self.functions(&bodies)
    }

    fn functions(&self, bodies: &Bodies) -> String {
        let CWriter { namespace, number, function, .. } = *self;
        let returns = function.returned().map_or("void".to_owned(), |place| self.ty(place));
        let params = function.parameter_list(
            |position, place| format!("{} {}", self.ty(place), namespace.param(position)),
            |place| format!("{}{}", self.buffer_type(place), namespace.identifier(BUFFER)),
        );
        let params = if params.is_empty() { "void" } else { &params };
        let export = |name: String, returns: &str, params: &str, body: String| {
            let head = format!("{returns} {}({params})", namespace.identifier(&name));
            format!("__attribute__((export_name(\"{name}\"))) {head} {{\n{body}}}\n")
        };

        let import = import_name(number);
        let declaration = match (self.prototype, namespace.identifier(&import)) {
            (Some(prototype), identifier) => format!("__typeof__({prototype}) {identifier}"),
            (None, identifier) => format!("{returns} {identifier}({params})"),
        };
        let mut text = format!("{} {declaration};\n", import_attribute((PEER, &import)));
        if self.has_callee {
            text += &export(callee_name(number), &returns, params, bodies.callee());
        }
        text + &export(caller_name(number), "void", "void", bodies.caller())
    }

    /// The type in the function's signature.
    fn ty(&self, place: &Place) -> String {
        match (self.value)(place) {
            CValue::Plain(ty) | CValue::Declared(ty) | CValue::Converted { passed: ty, .. } => ty,
            CValue::Indirect => "void *".to_owned(),
        }
    }

    fn buffer_type(&self, place: &Place) -> String {
        if matches!((self.value)(place), CValue::Indirect) { self.ty(place) } else { self.ty(place) + " *" }
    }

    /// The address and the size of the bytes that a variable stands for.
    fn bytes_of(&self, place: &Place, variable: &str) -> (String, String) {
        match (self.value)(place) {
            CValue::Indirect => (variable.to_owned(), place.layout.size.to_string()),
            _ => (format!("&{variable}"), format!("sizeof {variable}")),
        }
    }
}

impl Syntax for CWriter<'_> {
    fn sent(&self, place: &Place) -> String {
        match (self.value)(place) {
            CValue::Plain(ty) | CValue::Declared(ty) | CValue::Converted { stored: ty, .. } => {
                format!("*({ty} *){}", place.sent)
            }
            CValue::Indirect => memcpy(stack_space(place), place.sent, place.layout.size),
        }
    }

    fn local(&self, place: &Place, variable: &str) -> String {
        format!("{} {variable} = {};", self.ty(place), self.sent(place))
    }

    fn copy_of(&self, place: &Place, variable: &str) -> String {
        match (self.value)(place) {
            CValue::Indirect => memcpy(stack_space(place), variable, place.layout.size),
            _ => variable.to_owned(),
        }
    }

    fn store(&self, place: &Place, address: u64, variable: &str) -> String {
        match (self.value)(place) {
            CValue::Plain(ty) | CValue::Converted { stored: ty, .. } => {
                format!("*({ty} *){address} = {variable};")
            }
            CValue::Declared(_) | CValue::Indirect => {
                let (from, size) = self.bytes_of(place, variable);
                memcpy(address, from, size) + ";"
            }
        }
    }

    fn show(&self, place: &Place, expression: &str) -> String {
        let CValue::Declared(ty) = (self.value)(place) else {
            return self.store(place, place.seen(), expression);
        };
        let value = self.namespace.identifier("value");
        format!("{{ {ty} {value} = {expression}; {} }}", self.store(place, place.seen(), &value))
    }

    fn consume(&self, place: &Place, variable: &str) -> String {
        let (from, size) = self.bytes_of(place, variable);
        format!("{}({}, (void *){from}, {size});", self.namespace.identifier(CONSUME.1), place.seen())
    }

    fn opaque_pointer(&self, variable: &str, import: &str) -> String {
        format!("__typeof__({import}) *volatile {variable} = {import};")
    }

    fn buffer(&self, place: &Place) -> String {
        format!("({}){}", self.buffer_type(place), place.seen())
    }

    fn fill(&self, place: &Place, pointer: &str) -> String {
        match (self.value)(place) {
            CValue::Indirect => memcpy(pointer, place.sent, place.layout.size) + ";",
            _ => format!("*{pointer} = {};", self.sent(place)),
        }
    }
}

fn import_attribute((module, name): (&str, &str)) -> String {
    format!(r#"__attribute__((import_module("{module}"), import_name("{name}")))"#)
}

/// An expression, whose value is `to`.
fn memcpy(to: impl Display, from: impl Display, bytes: impl Display) -> String {
    format!("__builtin_memcpy((void *){to}, (void *){from}, {bytes})")
}

/// Room for a value in the current frame. The builtin takes the alignment in bits.
fn stack_space(place: &Place) -> String {
    format!("__builtin_alloca_with_align({}, {})", place.layout.size, 8 * place.layout.align.max(16))
}
