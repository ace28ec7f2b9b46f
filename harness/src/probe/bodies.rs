//! What a caller and a callee do, which is the same in every language. Parameters are named `a0`, `a1`, ...

use super::{Function, Place, import_name};
use crate::model::Layout;

/// How a language writes the few things that a body needs. Statements come with their semicolons.
pub struct Syntax {
    /// The value of a type that lies at an address, to read or to assign to.
    pub at: fn(ty: &str, address: u64) -> String,
    pub local: fn(name: &str, ty: &str, value: &str) -> String,
    /// Calls [`CONSUME`](super::CONSUME) on a parameter.
    pub consume: fn(name: &str, ty: &str, to: u64) -> String,
    /// A value as it is passed through `...`.
    pub variadic: fn(layout: &Layout, value: String) -> String,
    /// Declares `pointer`, which leads to the imported function in a way that no optimiser sees through.
    pub pointer: fn(import: &str, function: &Function) -> String,
    pub buffer: BufferSyntax,
}

/// A result buffer that is written out: the caller's variable `out`, and the callee's pointer `out`.
pub struct BufferSyntax {
    pub declare: fn(ty: &str) -> String,
    pub address: &'static str,
    pub read: &'static str,
    pub pointee: &'static str,
}

/// Indented lines.
pub struct Bodies {
    /// The callee shows its named parameters,
    pub receive: String,
    /// and then gives the result.
    pub reply: String,
    pub caller: String,
}

impl Syntax {
    pub fn bodies(&self, index: usize, function: &Function, ty: impl Fn(&Place) -> String) -> Bodies {
        let at = |place: &Place, address: u64| (self.at)(&ty(place), address);
        let (mut receive, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new());
        for (n, place) in function.named().iter().enumerate() {
            let name = format!("a{n}");
            if place.tests_copy {
                receive.push((self.consume)(&name, &ty(place), place.seen()));
                before.push((self.local)(&name, &ty(place), &at(place, place.sent)));
                after.push(format!("{} = {name};", at(place, place.kept())));
            } else {
                receive.push(format!("{} = {name};", at(place, place.seen())));
            }
        }
        let argument = |n, place: &Place| match at(place, place.sent) {
            _ if place.tests_copy => format!("a{n}"),
            value if n >= function.named().len() => (self.variadic)(&place.layout, value),
            value => value,
        };
        let import = import_name(index);
        before.extend(function.is_callback.then(|| (self.pointer)(&import, function)));
        let called = if function.is_callback { "pointer" } else { &import };
        let call = format!("{called}({})", function.list(argument, |_| self.buffer.address.to_owned()));
        let (reply, call) = match &function.result {
            None => (None, format!("{call};")),
            Some(place) => {
                let (sent, seen) = (at(place, place.sent), at(place, place.seen()));
                let BufferSyntax { declare, read, pointee, .. } = self.buffer;
                match function.buffer {
                    None => (Some(format!("return {sent};")), format!("{seen} = {call};")),
                    Some(_) => (
                        Some(format!("{pointee} = {sent};")),
                        format!("{} {call}; {seen} = {read};", declare(&ty(place))),
                    ),
                }
            }
        };
        Bodies {
            receive: lines(receive),
            reply: lines(reply),
            caller: lines(before.into_iter().chain([call]).chain(after)),
        }
    }
}

fn lines(statements: impl IntoIterator<Item = String>) -> String {
    statements.into_iter().fold(String::new(), |text, statement| text + "    " + &statement + "\n")
}
