//! `LibraryImport` methods. Generated code converts their values, and passes them to a P/Invoke of bare numbers and
//! pointers. That P/Invoke says how each value is held, and the user's method what it means.

use std::sync::Arc;

use super::marshal::{MarshalledClass, Usage};
use super::{Layout, Layouts, Method, NativeCall, Pointee, Primitive, Shape, Type, View};

impl Layouts<'_> {
    /// `call` is that of the generated P/Invoke.
    pub(super) fn as_written(&mut self, own: &Method, call: NativeCall) -> NativeCall {
        let params =
            own.signature.params.iter().zip(call.params).map(|(ty, passed)| self.retyped(ty, passed));
        let params = params.collect();
        NativeCall { params, result: call.result.map(|passed| self.retyped(&own.signature.result, passed)) }
    }

    /// What a custom marshaller makes of a value is left as it is.
    fn retyped(&mut self, own: &Type, passed: Arc<Layout>) -> Arc<Layout> {
        let pointee = match (own, &passed.shape) {
            (Type::Primitive(Primitive::Bool | Primitive::Char), Shape::Scalar(_)) => {
                return Arc::new(Layout { ty: own.clone(), ..(*passed).clone() });
            }
            (Type::String, Shape::Pointer(Pointee::Value(unit @ Type::Primitive(_), view))) => {
                Pointee::Elements(unit.clone(), *view)
            }
            (Type::ByRef(target), Shape::Pointer(Pointee::Value(ty, view))) => {
                let (ty, view) = held(target, ty, *view);
                Pointee::Value(ty, view)
            }
            (_, Shape::Pointer(Pointee::Value(ty, view))) if let Some(element) = own.element() => {
                let (ty, view) = held(element, ty, *view);
                Pointee::Elements(ty, view)
            }
            (Type::Named(named), Shape::Scalar(_))
                if !named.is_value_type
                    && let Ok(MarshalledClass::Delegate(definition)) = self.class(named) =>
            {
                Pointee::Delegate(definition)
            }
            _ => return passed,
        };
        Arc::new(self.pointer(own, pointee))
    }
}

/// A byte behind a pointer may stand for anything, so one that holds a `bool` must be known as such.
fn held(own: &Type, passed: &Type, view: View) -> (Type, View) {
    match (own, passed) {
        (Type::Primitive(Primitive::Bool), Type::Primitive(Primitive::Byte | Primitive::SByte)) => {
            (own.clone(), View::Marshalled(Usage::ONE_BYTE))
        }
        _ => (passed.clone(), view),
    }
}
