//! What a .NET method is beyond its parameters, as far as that bears on its strings.

use super::Signature;

/// A [`Signature`] has the call that results from these. The encoders apply them again on their own, so a
/// mistake on either side shows as a wasm type that the reference compiler does not emit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MethodTraits {
    /// Its `this` is a struct that can be boxed.
    pub is_of_struct: bool,
    /// Its context is that of a generic method, and not that of a generic type.
    pub has_method_context: bool,
    /// The call goes to its unboxing stub, so an encoder gives the stub's key in place of a string.
    pub is_unboxing_stub: bool,
    /// It has no `this`, and returns the string.
    pub is_string_constructor: bool,
    /// For a method of an assembly. A case file states the continuation itself.
    pub asynchrony: Option<Asynchrony>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Asynchrony {
    /// Implementation flag 0x2000
    pub has_flag: bool,
    /// It is declared to return a `Task` or a `ValueTask`.
    pub returns_task: bool,
    /// The call goes to the second entry of such a method, which returns the awaited result.
    pub is_variant: bool,
}

impl Signature {
    /// The same call through a box, if the method has a stub for that. The stub supplies any context itself.
    pub fn unboxing_stub(&self) -> Option<Signature> {
        let method = MethodTraits { is_unboxing_stub: true, ..self.method };
        (self.managed && self.hidden.this && method.is_of_struct)
            .then(|| Signature { method, ..self.clone() })
    }
}
