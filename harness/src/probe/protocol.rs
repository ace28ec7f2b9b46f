//! The protocol between a probe and the host: what a probe exports and imports, and what its caller and its
//! callee do. Each language's writer supplies only the [`Syntax`].

use std::ops::Range;

use super::{Function, Place};

/// The module that callers import from.
pub const PEER: &str = "peer";

/// The module and name of `consume(to, from, size)`, which copies a parameter out and then overwrites
/// it. It is imported so that no optimiser can drop the overwriting.
pub const CONSUME: (&str, &str) = ("host", "consume");

/// The exported array of `usize`s in which a module reports sizes, alignments and offsets.
pub const LAYOUTS: &str = "layouts";

/// The parameter that points to an explicit result buffer.
pub(super) const BUFFER: &str = "out";

pub fn callee_name(number: usize) -> String {
    format!("callee_{number}")
}

pub fn caller_name(number: usize) -> String {
    format!("caller_{number}")
}

pub fn import_name(number: usize) -> String {
    format!("peer_{number}")
}

/// The source file that a probe is written into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    /// wasm-abi writes the whole file.
    Generated,
    /// The file also holds the user's declarations, which may have any name.
    User,
}

impl Namespace {
    /// The identifier in the source. Names in the wasm module are the same in both namespaces.
    pub(super) fn identifier(self, name: &str) -> String {
        if self == Namespace::User { format!("wasm_abi_{name}") } else { name.to_owned() }
    }

    pub(super) fn param(self, position: usize) -> String {
        self.identifier(&format!("a{position}"))
    }
}

/// How a language writes each step of a call. Statements include their semicolons.
pub(super) trait Syntax {
    /// An expression for the value that the host sent.
    fn sent(&self, place: &Place) -> String;

    /// The same, as an argument that is passed through `...`.
    fn sent_as_variadic(&self, place: &Place) -> String {
        self.sent(place)
    }

    /// Declares a variable that holds the value that the host sent.
    fn local(&self, place: &Place, variable: &str) -> String;

    /// An expression that passes a variable by value and leaves it usable.
    fn copy_of(&self, _: &Place, variable: &str) -> String {
        variable.to_owned()
    }

    /// Writes a variable to an address.
    fn store(&self, place: &Place, address: u64, variable: &str) -> String;

    /// Writes the value of any expression to the place's `seen`.
    fn show(&self, place: &Place, expression: &str) -> String {
        self.store(place, place.seen(), expression)
    }

    /// Calls [`CONSUME`] on a parameter.
    fn consume(&self, place: &Place, variable: &str) -> String;

    /// Declares a pointer to the import that no optimiser can turn back into a direct call.
    fn opaque_pointer(&self, variable: &str, import: &str) -> String;

    /// The place's `seen`, as the argument for an explicit result buffer.
    fn buffer(&self, place: &Place) -> String;

    /// Writes the value that the host sent through the parameter that points to that buffer.
    fn fill(&self, place: &Place, pointer: &str) -> String;
}

/// The statements of a probe's two functions.
#[derive(Default)]
pub(super) struct Bodies {
    pub caller: Vec<String>,
    /// The callee first shows the host what it received. This covers the parameters before any `...`.
    pub receive: Vec<String>,
    /// The callee's last statement, which gives the result.
    pub reply: Option<String>,
}

impl Bodies {
    pub fn of_call(syntax: &impl Syntax, namespace: Namespace, number: usize, function: &Function) -> Bodies {
        let (mut bodies, mut arguments, mut after_call) = (Bodies::default(), Vec::new(), Vec::new());
        for (position, place) in function.params.iter().enumerate() {
            let variable = namespace.param(position);
            if position >= function.named().len() {
                arguments.push(syntax.sent_as_variadic(place));
            } else if place.tests_copy {
                bodies.caller.push(syntax.local(place, &variable));
                arguments.push(syntax.copy_of(place, &variable));
                bodies.receive.push(syntax.consume(place, &variable));
                after_call.push(syntax.store(place, place.kept(), &variable));
            } else {
                arguments.push(syntax.sent(place));
                bodies.receive.push(syntax.store(place, place.seen(), &variable));
            }
        }
        if let (Some(position), Some(place)) = (function.buffer, &function.result) {
            arguments.insert(position, syntax.buffer(place));
            bodies.reply = Some(syntax.fill(place, &namespace.identifier(BUFFER)));
        }

        let mut called = namespace.identifier(&import_name(number));
        if function.is_callback {
            let pointer = namespace.identifier("pointer");
            bodies.caller.push(syntax.opaque_pointer(&pointer, &called));
            called = pointer;
        }
        let call = format!("{called}({})", arguments.join(", "));
        if let Some(place) = function.returned() {
            bodies.caller.push(syntax.show(place, &call));
            bodies.reply = Some(format!("return {};", syntax.sent(place)));
        } else {
            bodies.caller.push(call + ";");
        }
        bodies.caller.extend(after_call);
        bodies
    }

    pub fn callee(&self) -> String {
        indented(self.receive.iter().chain(&self.reply))
    }

    pub fn caller(&self) -> String {
        indented(&self.caller)
    }
}

/// The probe of a bitfield, whose two functions share memory and pass nothing.
///
/// The caller copies the record to `seen`, and sets the field there to the number. The callee shows what it reads
/// in the field, and then restores the bits that C gives it, so that the host sees a change to any other bit.
pub(super) struct Bitfield<'a> {
    /// The 64-bit number that the field is set to.
    pub value: &'a Place,
    pub record: &'a Place,
    /// Where C puts the field, counted from the start of the record.
    pub bits: &'a Range<u64>,
    /// Spells the byte at an address, to read or to assign to.
    pub byte: fn(u64) -> String,
}

impl Bitfield<'_> {
    pub fn bodies(&self, syntax: &impl Syntax, number: usize, set: Vec<String>, get: &str) -> Bodies {
        let copy = syntax.show(self.record, &syntax.sent(self.record));
        let call = format!("{}();", Namespace::User.identifier(&import_name(number)));
        let restore = self.overwrite(|offset| (self.byte)(self.record.sent + offset));
        let receive = [vec![syntax.show(self.value, get)], restore].concat();
        Bodies { caller: [vec![copy], set, vec![call]].concat(), receive, reply: None }
    }

    /// Replaces the field's bits in the record at `seen`. `source` gives the new byte for an offset in the record.
    pub fn overwrite(&self, source: impl Fn(u64) -> String) -> Vec<String> {
        let statement = |offset: u64| {
            let bits = (0..8).filter(|bit| self.bits.contains(&(8 * offset + bit)));
            let mask: u8 = bits.map(|bit| 1 << bit).sum();
            let byte = (self.byte)(self.record.seen() + offset);
            format!("{byte} = ({byte} & {:#04x}) | ({} & {mask:#04x});", !mask, source(offset))
        };
        (self.bits.start / 8..self.bits.end.div_ceil(8)).map(statement).collect()
    }
}

fn indented<'a>(statements: impl IntoIterator<Item = &'a String>) -> String {
    statements.into_iter().flat_map(|statement| ["    ", statement, "\n"]).collect()
}
