//! `LibraryImport` methods. Generated code converts their values, and passes them to a P/Invoke of bare numbers and
//! pointers. That P/Invoke says how each value is held, and the user's method what it means.

use std::sync::Arc;

use super::marshal::{MarshalledClass, Usage};
use super::{
    CharSet, Layout, Layouts, Method, NativeCall, NativeType, Parameter, Pointee, Primitive, Shape, Type,
    View,
};

impl Layouts<'_> {
    /// `call` is that of the generated P/Invoke.
    pub(super) fn as_written(&mut self, own: &Method, char_set: CharSet, call: NativeCall) -> NativeCall {
        let mut retyped = |ty, param, passed| self.retyped(ty, is_utf16(param, char_set), passed);
        let params = own.signature.params.iter().zip(&own.params).zip(call.params);
        let params = params.map(|((ty, param), passed)| retyped(ty, param, passed)).collect();
        NativeCall { params, result: call.result.map(|it| retyped(&own.signature.result, &own.result, it)) }
    }

    /// What a custom marshaller makes of a value is left as it is.
    fn retyped(&mut self, own: &Type, is_utf16: bool, passed: Arc<Layout>) -> Arc<Layout> {
        let pointee = match (own, &passed.shape) {
            (Type::Primitive(Primitive::Bool | Primitive::Char), Shape::Scalar(_)) => {
                return Arc::new(Layout { ty: own.clone(), ..(*passed).clone() });
            }
            (Type::String, Shape::Pointer(Pointee::Value(unit @ Type::Primitive(_), view))) => {
                Pointee::Elements(unit.clone(), *view)
            }
            (Type::ByRef(target), Shape::Pointer(Pointee::Value(ty, view))) => {
                let (ty, view) = held(target, is_utf16, ty, *view);
                Pointee::Value(ty, view)
            }
            (_, Shape::Pointer(Pointee::Value(ty, view))) if let Some(element) = own.element() => {
                let (ty, view) = held(element, is_utf16, ty, *view);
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

/// Whether the strings in a parameter are.
fn is_utf16(param: &Parameter, char_set: CharSet) -> bool {
    match param.marshal_as.map(|it| it.element.unwrap_or(it.native)) {
        Some(NativeType::Text(char_set)) => char_set == CharSet::Unicode,
        Some(NativeType::LPTStr) => true,
        _ => char_set == CharSet::Unicode && !param.names_marshaller(),
    }
}

/// A byte or an `nint` behind a pointer may stand for anything, so a `bool` or text there must be known as such.
fn held(own: &Type, is_utf16: bool, passed: &Type, view: View) -> (Type, View) {
    match (own, passed) {
        (Type::String, _) if is_utf16 => (Type::String, View::Marshalled(Usage::UTF16)),
        (Type::Primitive(Primitive::Char), Type::Primitive(Primitive::UShort)) => {
            (own.clone(), View::Managed)
        }
        (Type::Primitive(Primitive::Bool), Type::Primitive(Primitive::Byte | Primitive::SByte)) => {
            (own.clone(), View::Marshalled(Usage::ONE_BYTE))
        }
        _ => (passed.clone(), view),
    }
}
