//! Probes in C that make the wasm calls that .NET makes. No struct appears in them: each value is a scalar, or
//! bytes behind a pointer.

use crate::assembly::Method;
use crate::declared::front_end::{ProbeRequest, Probed, Quantity, Written};
use crate::declared::graph::{Ty, Types};
use crate::declared::outline::Insertion;
use crate::model::Scalar;
use crate::probe::{C, CONSUME, LAYOUTS, PEER, Place, callee_name, caller_name, import_name};

/// One value of a call.
struct Value<'a> {
    place: &'a Place,
    ty: Ty<'a>,
}

pub fn prelude() -> String {
    let (module, consume) = CONSUME;
    format!(
        r#"// These functions follow .NET's rules for a native call.
__attribute__((import_module("{module}"), import_name("{consume}")))
void {consume}(__SIZE_TYPE__, void *, __SIZE_TYPE__);
"#
    )
}

pub fn spell(scalar: Scalar) -> String {
    C::scalar(if scalar == Scalar::Bool { Scalar::U8 } else { scalar })
}

pub fn write(types: &Types, request: &ProbeRequest) -> Result<Option<Written>, String> {
    let ProbeRequest { number, probed, function, .. } = *request;
    // C never calls a P/Invoke, and C# has no bitfields.
    let (ty, has_callee) = match probed {
        Probed::Function(ty) => (types.get(*ty), false),
        Probed::Callback(ty) => (types.get(*ty), true),
        Probed::Bitfield { .. } => return Ok(None),
    };
    let prototype = ty.prototype().ok_or("in C# it is not a function")?;
    let value = |place, id| Value { place, ty: types.get(id) };
    let declared = prototype.params.iter().skip(usize::from(function.buffer.is_some()));

    let (mut params, mut arguments) = (Vec::new(), Vec::new());
    let (mut before, mut after, mut receive) = (String::new(), String::new(), String::new());
    // An empty place stands for a parameter of C's that C# leaves out.
    let places = function.params.iter().filter(|place| place.layout.size > 0);
    for (n, it) in places.zip(declared).map(|(place, &id)| value(place, id)).enumerate() {
        let (name, place) = (format!("a{n}"), it.place);
        params.push(format!("{} {name}", it.scalar().unwrap_or("void *")));
        before += &it.local(&name, true);
        if place.tests_copy {
            // The callee gets a copy, so the caller's own value stays as it was.
            after += &copy(place.kept(), place.sent, it.ty.size());
            receive +=
                &format!("    {}({}, {}, {});\n", CONSUME.1, place.seen(), it.address(&name), it.ty.size());
        } else {
            receive += &it.store(&name);
        }
        arguments.push(name);
    }

    let (mut returns, mut assignment) = ("void", String::new());
    match (&function.result, prototype.result.zip(function.returned()).map(|(id, it)| value(it, id))) {
        (_, Some(it)) if let Some(scalar) = it.scalar() => {
            (returns, assignment) = (scalar, format!("{scalar} result = "));
            after += &it.store("result");
            receive += &format!("{}    return result;\n", it.local("result", true));
        }
        (Some(place), it) => {
            params.insert(0, "void *result".to_owned());
            arguments
                .insert(0, it.as_ref().map_or(format!("(void *){}", place.seen()), |_| "result".to_owned()));
            if let Some(it) = it {
                before += &it.local("result", false);
                after += &it.store("result");
            }
            receive += &copy("result", place.sent, place.layout.size);
        }
        (None, _) => {}
    }

    let (import, callee, caller) = (import_name(number), callee_name(number), caller_name(number));
    let (params, arguments) =
        (if params.is_empty() { "void".to_owned() } else { params.join(", ") }, arguments.join(", "));
    let mut text = format!(
        r#"__attribute__((import_module("{PEER}"), import_name("{import}"))) {returns} {import}({params});
__attribute__((export_name("{caller}"))) void {caller}(void) {{
{before}    {assignment}{import}({arguments});
{after}}}
"#
    );
    if has_callee {
        text += &format!(
            "__attribute__((export_name(\"{callee}\"))) {returns} {callee}({params}) {{\n{receive}}}\n"
        );
    }
    Ok(Some(Written { insertion: Insertion { after: 0, text, mentions: Vec::new() }, has_callee }))
}

/// The number is the one that .NET's rules give.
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
    text.extend(number.map(|number| format!("const __SIZE_TYPE__ {LAYOUTS}[] = {{ {number} }};\n")));
    Some(Insertion { after: 0, text, mentions: Vec::new() })
}

impl<'a> Value<'a> {
    /// What is passed in its place, unless it goes by pointer.
    fn scalar(&self) -> Option<&'a str> {
        self.ty.node().spelling.as_deref()
    }

    fn address(&self, name: &str) -> String {
        format!("{}{name}", if self.scalar().is_some() { "&" } else { "" })
    }

    /// Declares a variable, which `is_sent` fills with what the host sends.
    fn local(&self, name: &str, is_sent: bool) -> String {
        let (sent, size) = (self.place.sent, self.ty.size());
        match self.scalar() {
            // A `bool` has the size of the integer that it meets in C.
            Some(scalar) if self.ty.scalar() == Some(Scalar::Bool) => {
                format!(
                    "    {scalar} {name} = 0;\n{}",
                    copy(format!("&{name}"), sent, self.place.layout.size.min(size))
                )
            }
            Some(scalar) => format!("    {scalar} {name} = *({scalar} *){sent};\n"),
            None => {
                let align = self.ty.node().align.unwrap_or(1).max(16);
                let filling = if is_sent { copy(name, sent, size) } else { String::new() };
                format!("    _Alignas({align}) char {name}[{size}];\n{filling}")
            }
        }
    }

    /// Shows the host what arrived.
    fn store(&self, name: &str) -> String {
        let (seen, size) = (self.place.seen(), self.place.layout.size);
        match self.scalar() {
            Some(_) if size > self.ty.size() => {
                format!("    *(unsigned _BitInt({}) *){seen} = {name};\n", 8 * size)
            }
            _ => copy(seen, self.address(name), size),
        }
    }
}

fn copy(to: impl std::fmt::Display, from: impl std::fmt::Display, bytes: u64) -> String {
    format!("    __builtin_memcpy((void *){to}, (void *){from}, {bytes});\n")
}
