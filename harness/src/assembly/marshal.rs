//! Types as native code sees them, once .NET's marshaller has converted them. The rules are those off Windows.

use std::sync::Arc;

use super::layout::{Laid, View, array};
use super::{
    Arrangement, Category, CharSet, Convention, Definition, Layout, LayoutError, Layouts, MarshalAs, Method,
    Named, NativeType, Pointee, Primitive, Runtime, Signature, Type,
};
use crate::model::Scalar;
use crate::model::limits::{Limit, MAX_NESTING};

/// Generic structs that CoreCLR passes in no P/Invoke.
const REFUSED_GENERICS: [&str; 6] = [
    "System.Nullable`1",
    "System.Numerics.Vector`1",
    "System.Runtime.Intrinsics.Vector64`1",
    "System.Runtime.Intrinsics.Vector128`1",
    "System.Runtime.Intrinsics.Vector256`1",
    "System.Runtime.Intrinsics.Vector512`1",
];

/// The function that native code must have, for a P/Invoke or a callback.
#[derive(Clone, Debug, Default)]
pub struct NativeCall {
    /// Under `PreserveSig = false`, a pointer to the declared result comes last.
    pub params: Vec<Arc<Layout>>,
    pub result: Option<Arc<Layout>>,
}

/// All that decides how a type is marshalled, beside the type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Usage {
    position: UsageSite,
    marshal_as: Option<MarshalAs>,
    char_set: CharSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum UsageSite {
    /// A parameter, a result, or the target of a `ref`
    Parameter,
    /// A field, or an element of an array
    Field,
}

/// What the marshaller makes of a class.
pub(super) enum MarshalledClass {
    Handle,
    Text,
    /// `Delegate` itself, which may be any function
    AnyDelegate,
    Delegate(Arc<Definition>),
    Fields,
}

impl Layouts<'_> {
    /// For a P/Invoke, or a method that native code calls.
    pub fn native_call(&mut self, method: &Method) -> Result<NativeCall, LayoutError> {
        let import = method.import.as_ref();
        let char_set = import.map(|it| it.char_set).unwrap_or_default();
        let is_marshalled = import.is_some() && !self.loader.input.disables_marshalling;
        let call = self.method_call(method, is_marshalled.then_some(char_set))?;
        Ok(match import.and_then(|it| it.library_import.as_ref()?.caller.as_ref()) {
            Some(own) => self.as_written(own, char_set, call),
            None => call,
        })
    }

    pub fn delegate_call(&mut self, delegate: &Definition) -> Result<NativeCall, LayoutError> {
        let Category::Delegate(invoke) = &delegate.category else {
            let ty = Type::named(delegate.name.clone(), false, Vec::new());
            return Err(LayoutError::Invalid { ty, why: "it is not a delegate" });
        };
        let input = self.loader.input;
        let is_marshalled = !(input.disables_marshalling && delegate.name.assembly == input.name);
        self.method_call(invoke, is_marshalled.then_some(delegate.char_set))
    }

    /// Through a `delegate* unmanaged`.
    pub fn indirect_call(&mut self, signature: &Signature) -> Result<NativeCall, LayoutError> {
        let char_set = (!self.loader.input.disables_marshalling).then_some(CharSet::Ansi);
        let params = signature.params.iter().map(|ty| self.passed(ty, None, char_set));
        let params = params.collect::<Result<_, _>>()?;
        let result = Some(&signature.result).filter(|ty| **ty != Type::Void);
        Ok(NativeCall { params, result: result.map(|ty| self.passed(ty, None, char_set)).transpose()? })
    }

    /// With no `char_set`, nothing is marshalled.
    fn method_call(&mut self, method: &Method, char_set: Option<CharSet>) -> Result<NativeCall, LayoutError> {
        let (signature, preserves_signature) = (&method.signature, method.preserves_signature());
        if signature.convention == Convention::Variadic {
            let ty = Type::named(super::framework::name("__arglist"), false, Vec::new());
            return Err(refused(&ty, ".NET supports it only on Windows"));
        }
        let params = signature.params.iter().zip(&method.params);
        let params = params.map(|(ty, param)| self.passed(ty, param.marshal_as, char_set));
        let mut params = params.collect::<Result<Vec<_>, _>>()?;
        let result = match &signature.result {
            Type::Void => None,
            ty if preserves_signature => Some(self.passed(ty, method.result.marshal_as, char_set)?),
            ty => {
                params.push(self.passed(
                    &Type::ByRef(Arc::new(ty.clone())),
                    method.result.marshal_as,
                    char_set,
                )?);
                None
            }
        };
        let hresult = || Arc::new(self.scalar(&Type::Primitive(Primitive::Int), Scalar::I32));
        Ok(NativeCall { params, result: if preserves_signature { result } else { Some(hresult()) } })
    }

    fn passed(&mut self, ty: &Type, marshal_as: Option<MarshalAs>, char_set: Option<CharSet>) -> Laid {
        let usage =
            |char_set| View::Marshalled(Usage { position: UsageSite::Parameter, marshal_as, char_set });
        let layout = self.of(ty, char_set.map_or(View::Managed, usage))?;
        let is_core = self.runtime == Runtime::CoreClr;
        let why = match layout.contents {
            contents if char_set.is_none() && (contents.has_reference || matches!(ty, Type::ByRef(_))) => {
                "it is or holds a reference, and runtime marshalling is disabled"
            }
            contents if char_set.is_none() && contents.has_auto_layout => "it has `LayoutKind.Auto`",
            contents if is_core && contents.has_int128 => "CoreCLR passes no `Int128` or `UInt128` by value",
            _ if is_core && ty.full_name().is_some_and(|name| REFUSED_GENERICS.contains(&name)) => {
                "CoreCLR does not pass this generic type"
            }
            _ => return Ok(layout),
        };
        Err(refused(ty, why))
    }

    pub(super) fn lay_out_marshalled(&mut self, ty: &Type, usage: Usage) -> Laid {
        let (native, is_field) = (usage.marshal_as.map(|it| it.native), usage.position == UsageSite::Field);
        let pointee = match (ty, native) {
            (Type::ByRef(_), _) if is_field => return Err(refused(ty, "it is a `ref` field")),
            (Type::ByRef(target), _) => {
                // What a `ref` points to is checked now, since the call throws if that cannot be marshalled.
                if let Err(error @ LayoutError::Unmarshallable { .. }) =
                    self.of(target, View::Marshalled(usage))
                {
                    return Err(error);
                }
                Pointee::Value((**target).clone(), View::Marshalled(usage))
            }
            (_, Some(NativeType::Opaque)) => Pointee::Anything,
            (_, Some(NativeType::Other)) => {
                let why = "has a `MarshalAs` for COM or Windows";
                return Err(LayoutError::Unsupported { ty: ty.clone(), why });
            }
            (Type::Primitive(primitive), _) => return self.primitive(ty, *primitive, usage),
            (Type::String, Some(NativeType::ByValTStr)) => {
                return self.inline(ty, &Type::Primitive(Primitive::Char), usage);
            }
            (Type::String, _) => text(usage, self.runtime),
            (Type::Array(element), Some(NativeType::ByValArray)) => return self.inline(ty, element, usage),
            (Type::Array(_), _) if is_field && self.runtime == Runtime::CoreClr => {
                return Err(refused(ty, "a field that is an array needs `UnmanagedType.ByValArray`"));
            }
            (Type::Array(element), _) => Pointee::Elements((**element).clone(), usage.of_elements()),
            (Type::Object, _) => return Err(refused(ty, "it needs COM")),
            (Type::Named(named), _) if named.is_value_type => return self.marshalled_value(ty, named, usage),
            (Type::Named(named), _) => match self.class(named) {
                Ok(MarshalledClass::Handle | MarshalledClass::AnyDelegate) => Pointee::Anything,
                Ok(MarshalledClass::Text) => text(usage, self.runtime),
                Ok(MarshalledClass::Delegate(definition)) => Pointee::Delegate(definition),
                Ok(MarshalledClass::Fields) if is_field => {
                    return Ok(converted((*self.of(ty, View::MarshalledFields)?).clone()));
                }
                Ok(MarshalledClass::Fields) => Pointee::Value(ty.clone(), View::MarshalledFields),
                Err(error) if is_field || matches!(error, LayoutError::Unmarshallable { .. }) => {
                    return Err(error);
                }
                Err(error) => Pointee::Unknown(error),
            },
            _ => return self.managed(ty),
        };
        Ok(converted(self.pointer(ty, pointee)))
    }

    pub(super) fn lay_out_marshalled_fields(&mut self, ty: &Type) -> Laid {
        let Type::Named(named) = ty else { return Err(refused(ty, "it has no fields")) };
        let definition = self.loader.definition(named)?;
        if definition.arrangement == Arrangement::Auto {
            return Err(refused(ty, "it has `LayoutKind.Auto`"));
        }
        let base = definition
            .base
            .as_ref()
            .map(|base| self.of(&base.instantiate(&named.arguments)?, View::MarshalledFields));
        // A base without fields takes no room.
        let base = base.transpose()?.filter(|base| !base.fields().is_empty());
        let fields = definition.fields.iter().map(|field| {
            let usage = Usage {
                position: UsageSite::Field,
                marshal_as: field.marshal_as,
                char_set: definition.char_set,
            };
            self.of(&field.ty.instantiate(&named.arguments)?, View::Marshalled(usage))
        });
        let fields: Vec<_> = fields.collect::<Result<_, _>>()?;
        self.structure(named, definition, fields, base, View::MarshalledFields)
    }

    fn primitive(&mut self, ty: &Type, primitive: Primitive, usage: Usage) -> Laid {
        let own = self.managed(ty)?;
        let scalar = match (primitive, usage.marshal_as.map(|it| it.native)) {
            (Primitive::Bool, None | Some(NativeType::Bool)) => Scalar::I32,
            (Primitive::Bool, Some(NativeType::VariantBool)) if self.runtime == Runtime::Mono => Scalar::I16,
            (Primitive::Bool | Primitive::Char, Some(NativeType::Integer { size: 1, .. })) => Scalar::U8,
            (Primitive::Char, None) if usage.char_set == CharSet::Ansi => Scalar::U8,
            (Primitive::Char, None | Some(NativeType::Integer { size: 2, .. })) => return Ok(own),
            (Primitive::Bool, Some(NativeType::Integer { size: 4, .. })) if self.runtime == Runtime::Mono => {
                Scalar::I32
            }
            (Primitive::Bool | Primitive::Char, Some(_)) => {
                return Err(refused(ty, "its `MarshalAs` does not suit it"));
            }
            // Mono ignores the attribute on a number.
            (_, Some(native)) if self.runtime == Runtime::CoreClr && !suits(native, primitive, own.size) => {
                return Err(refused(ty, "its `MarshalAs` does not suit it"));
            }
            _ => return Ok(own),
        };
        Ok(converted(self.scalar(ty, scalar)))
    }

    fn marshalled_value(&mut self, ty: &Type, named: &Arc<Named>, usage: Usage) -> Laid {
        let is_parameter = usage.position == UsageSite::Parameter;
        match (named.name.full.as_str(), usage.marshal_as.map(|it| it.native)) {
            ("System.Runtime.InteropServices.HandleRef", _) => {
                Ok(converted(self.pointer(ty, Pointee::Anything)))
            }
            // An OLE date
            ("System.DateTime", _) => Ok(converted(self.scalar(ty, Scalar::F64))),
            (_, Some(NativeType::LPStruct)) if is_parameter => {
                Ok(converted(self.pointer(ty, Pointee::Value(ty.clone(), View::MarshalledFields))))
            }
            _ if matches!(self.loader.definition(named)?.category, Category::Enum(_)) => self.managed(ty),
            _ => match self.of(ty, View::MarshalledFields)? {
                layout
                    if is_parameter
                        && self.runtime == Runtime::CoreClr
                        && layout.contents.is_converted
                        && !named.arguments.is_empty() =>
                {
                    Err(refused(ty, "it is generic and not blittable"))
                }
                layout => Ok(layout),
            },
        }
    }

    /// `ByValArray` or `ByValTStr`.
    fn inline(&mut self, ty: &Type, element: &Type, usage: Usage) -> Laid {
        let len =
            usage.marshal_as.map(|it| it.len).filter(|&len| len > 0 && usage.position == UsageSite::Field);
        let len = len.ok_or_else(|| refused(ty, "only a field with a `SizeConst` can be held inline"))?;
        Ok(converted(array(ty.clone(), self.of(element, usage.of_elements())?, len.into())?))
    }

    pub(super) fn class(&mut self, named: &Arc<Named>) -> Result<MarshalledClass, LayoutError> {
        let (ty, mut ancestor) = (Type::Named(named.clone()), named.clone());
        match named.name.full.as_str() {
            "System.Text.StringBuilder" => return Ok(MarshalledClass::Text),
            "System.Delegate" | "System.MulticastDelegate" => return Ok(MarshalledClass::AnyDelegate),
            name if name.starts_with("System.Action`") || name.starts_with("System.Func`") => {
                return Err(refused(&ty, "it is a generic delegate"));
            }
            _ => {}
        }
        for _ in 0..MAX_NESTING {
            if let "System.Runtime.InteropServices.SafeHandle"
            | "System.Runtime.InteropServices.CriticalHandle" = ancestor.name.full.as_str()
            {
                return Ok(MarshalledClass::Handle);
            }
            let definition = self.loader.definition(&ancestor)?;
            match (&definition.category, &definition.base) {
                (Category::Delegate(_), _) if named.arguments.is_empty() => {
                    return Ok(MarshalledClass::Delegate(definition));
                }
                (Category::Delegate(_), _) => return Err(refused(&ty, "it is a generic delegate")),
                _ if definition.arrangement != Arrangement::Auto => return Ok(MarshalledClass::Fields),
                (_, Some(Type::Named(base))) => ancestor = base.clone(),
                _ => return Err(refused(&ty, "it is a class without a `StructLayout`, or an interface")),
            }
        }
        Err(LayoutError::PastLimit(Limit::Nesting))
    }
}

impl Usage {
    /// As `[MarshalAs(UnmanagedType.U1)]` asks.
    pub(super) const ONE_BYTE: Usage = Usage {
        position: UsageSite::Parameter,
        marshal_as: Some(MarshalAs {
            native: NativeType::Integer { size: 1, is_signed: false },
            element: None,
            len: 0,
        }),
        char_set: CharSet::Ansi,
    };

    pub(super) const UTF16: Usage =
        Usage { position: UsageSite::Parameter, marshal_as: None, char_set: CharSet::Unicode };

    fn of_elements(self) -> View {
        let marshal_as = self.marshal_as.and_then(|it| it.element).map(MarshalAs::from);
        View::Marshalled(Usage { position: UsageSite::Field, marshal_as, ..self })
    }
}

fn text(usage: Usage, runtime: Runtime) -> Pointee {
    let char_set = match usage.marshal_as.map(|it| it.native) {
        Some(NativeType::Text(char_set)) => char_set,
        Some(NativeType::LPTStr) if runtime == Runtime::Mono => CharSet::Ansi,
        Some(NativeType::LPTStr) => CharSet::Unicode,
        _ => usage.char_set,
    };
    let unit = if char_set == CharSet::Unicode { Primitive::Char } else { Primitive::Byte };
    Pointee::Elements(Type::Primitive(unit), View::Managed)
}

/// Whether the attribute leaves a number as it is.
fn suits(native: NativeType, primitive: Primitive, own_size: u64) -> bool {
    match (native, primitive) {
        (_, Primitive::NInt | Primitive::NUInt) => native == NativeType::NativeInteger,
        (NativeType::Float { size }, _) => primitive.scalar().is_float() && u64::from(size) == own_size,
        (NativeType::Integer { size, .. }, _) => {
            !primitive.scalar().is_float() && u64::from(size) == own_size
        }
        _ => false,
    }
}

fn converted(mut layout: Layout) -> Arc<Layout> {
    layout.contents.is_converted = true;
    Arc::new(layout)
}

fn refused(ty: &Type, why: &'static str) -> LayoutError {
    LayoutError::Unmarshallable { ty: ty.clone(), why }
}
