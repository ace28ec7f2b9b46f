//! A method's signature in the model's types, as CoreCLR passes it.
//!
//! Structs are handed over as they were declared, so that each encoder still works out their layouts.

use std::collections::HashMap;
use std::sync::Arc;

use super::entries::Entry;
use crate::assembly::{
    self, Arrangement, Assembly, Convention, Layout, LayoutError, NativeCall, Placed, Primitive, Runtime,
    Shape,
};
use crate::encoding::{Dialect, RaiseError, Raised, compiler};
use crate::model::{
    self, Attributes, Body, DotnetLayout, Field, Hidden, Lane, MethodTraits, Pointer, Scalar, Signature,
    Target, Type, scalar_size,
};
use crate::probe::Lowering;

const VECTORS: [&str; 5] = [
    "System.Numerics.Vector`1",
    "System.Runtime.Intrinsics.Vector64`1",
    "System.Runtime.Intrinsics.Vector128`1",
    "System.Runtime.Intrinsics.Vector256`1",
    "System.Runtime.Intrinsics.Vector512`1",
];

/// Bytes in the shortest vector that .NET passes as one.
const V128_BYTES: u64 = 16;

pub struct Signatures<'a> {
    layouts: assembly::Layouts<'a>,
    lowering: Lowering,
    structs: HashMap<(*const Layout, Peer), ConvertedType>,
}

/// Holding the layout keeps its address from being reused.
type ConvertedType = (Arc<Layout>, Result<Type, Skip>);

/// What is on the other side of a call. A managed method never meets C, so there the reference compiler is
/// given a type that it passes as .NET does, wherever C's own counterpart is known to differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Peer {
    Managed,
    Native,
}

#[derive(Clone)]
pub struct Skip {
    /// The same for every method that is skipped for this kind of reason.
    pub summary: &'static str,
    pub reason: String,
}

/// Equal for equal signatures that come about by the same rules, so that an outside encoder is asked about each
/// rule. Each struct is declared once, so its address stands for it.
#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    flags: [bool; 3],
    hidden: Hidden,
    method: MethodTraits,
    types: Vec<Result<Type, usize>>,
}

impl<'a> Signatures<'a> {
    pub fn new(assembly: &'a Assembly, target: Target) -> Signatures<'a> {
        let layouts = assembly::Layouts::new(assembly, Runtime::CoreClr, target.pointer_size);
        Signatures { layouts, lowering: Lowering::new(target), structs: HashMap::new() }
    }

    pub fn of(&mut self, entry: &Entry) -> Result<Signature, Skip> {
        let method = &*entry.instance.method;
        if method.signature.convention == Convention::Variadic {
            return Err(Skip::plain("signature strings cannot represent a variadic call"));
        }
        let (peer, NativeCall { params, result }) = match method.is_native() {
            true => (Peer::Native, self.native_call(entry)?),
            false => (Peer::Managed, self.as_declared(entry)?),
        };
        Ok(Signature {
            params: params.iter().map(|layout| self.ty(layout, peer)).collect::<Result<_, _>>()?,
            result: result.map(|layout| self.ty(&layout, peer)).transpose()?,
            managed: peer == Peer::Managed,
            hidden: entry.hidden(),
            method: entry.traits(),
            ..Signature::default()
        })
    }

    /// The gate would skip such a signature too, but under the name of only one of its methods.
    pub fn check_limits(&mut self, signature: &Signature) -> Result<(), Skip> {
        let target = self.lowering.target;
        let string = compiler::encode(signature, target, Dialect::default()).ok();
        let unraised =
            string.and_then(|string| Raised::parse(&string, target).err()).filter(RaiseError::is_limit);
        let unlowered = || self.lowering.lower(signature).err().map(|error| error.to_string());
        let reason = unraised.map(|error| error.flaw.to_string()).or_else(unlowered);
        reason.map_or(Ok(()), |reason| Err(Skip { summary: "it is past a limit", reason }))
    }

    fn as_declared(&mut self, entry: &Entry) -> Result<NativeCall, LayoutError> {
        let mut lay_out = |ty| self.layouts.managed(&entry.instance.resolve(ty)?);
        Ok(NativeCall {
            params: entry
                .instance
                .method
                .signature
                .params
                .iter()
                .map(&mut lay_out)
                .collect::<Result<_, _>>()?,
            result: entry.result().map(lay_out).transpose()?,
        })
    }

    /// The runtime refuses to call a P/Invoke that passes an `Int128` or a vector, but an encoder is still
    /// asked about it. If none of its structs needs converting, its declaration gives its string.
    fn native_call(&mut self, entry: &Entry) -> Result<NativeCall, LayoutError> {
        let method = &*entry.instance.method;
        self.layouts.native_call(method).or_else(|error| {
            let LayoutError::Unmarshallable { ty, .. } = &error else { return Err(error) };
            let is_wide =
                self.layouts.managed(ty).is_ok_and(|it| it.contents.has_int128 || it.is_intrinsic());
            let call = self.as_declared(entry)?;
            let is_unconverted = method.import.as_ref().is_none_or(|import| {
                import.preserves_signature
                    && call.params.iter().chain(&call.result).all(|layout| self.is_blittable(layout))
            });
            if is_wide && is_unconverted { Ok(call) } else { Err(error) }
        })
    }

    /// True of all but a struct that the marshaller converts or refuses.
    fn is_blittable(&mut self, layout: &Layout) -> bool {
        layout.fields().is_empty()
            || self
                .layouts
                .of(&layout.ty, assembly::View::MarshalledFields)
                .is_ok_and(|it| !it.contents.is_converted)
    }

    fn ty(&mut self, layout: &Arc<Layout>, peer: Peer) -> Result<Type, Skip> {
        match &layout.shape {
            Shape::Scalar(scalar) => Ok((*scalar).into()),
            Shape::Pointer(_) => Ok(Type::Pointer(Pointer::Raw)),
            Shape::Array { element, len } => Ok(Type::array(self.ty(element, peer)?, *len)),
            Shape::Struct(fields) => {
                let key = (Arc::as_ptr(layout), peer);
                if let Some((_, known)) = self.structs.get(&key) {
                    return known.clone();
                }
                let ty = self.structure(layout, fields, peer).and_then(|ty| self.confirmed(ty, layout));
                self.structs.insert(key, (layout.clone(), ty.clone()));
                ty
            }
        }
    }

    fn structure(&mut self, layout: &Layout, placed: &[Placed], peer: Peer) -> Result<Type, Skip> {
        let definition = layout.definition.clone().unwrap_or_default();
        let is_explicit = definition.arrangement == Arrangement::Explicit;
        let field = |it: &Placed| {
            let offset = Some(it.offset).filter(|&offset| is_explicit && offset > 0);
            Ok(Field { name: it.name.clone(), ty: self.ty(&it.layout, peer)?, offset })
        };
        let fields: Vec<_> = placed.iter().map(field).collect::<Result<_, Skip>>()?;

        let kind = match definition.arrangement {
            // After marshalling, a converted struct is blittable.
            Arrangement::Explicit => DotnetLayout::Explicit {
                is_blittable: layout.contents.is_converted || self.is_blittable(layout),
            },
            Arrangement::Sequential if !layout.contents.has_reference => DotnetLayout::Sequential,
            _ => DotnetLayout::Auto,
        };
        let mut attributes =
            Attributes { dotnet_name: Some(format!("{:#}", layout.ty)), ..Attributes::default() };
        if layout.is_intrinsic() && kind == DotnetLayout::Sequential && !fields.is_empty() {
            // The runtime aligns some intrinsics more strictly than their fields, as C aligns the
            // corresponding type.
            let is_raised = placed.iter().all(|field| field.layout.align < layout.align);
            attributes.intrinsic = true;
            attributes.align = is_raised.then_some(layout.align);
            attributes.lane = lane_of(layout);
            attributes.counterpart = match attributes.lane {
                Some(lane) => self.vector_in_c(lane, layout.size, peer),
                None => (is_raised && layout.size == 16).then_some(Scalar::I128.into()),
            };
        } else {
            attributes.dotnet_layout = Some(kind);
            if kind != DotnetLayout::Auto {
                (attributes.packed, attributes.size) = (definition.pack, definition.size);
            }
            if fields.is_empty() && layout.size == 1 && peer == Peer::Managed {
                attributes.counterpart = Some(byte_by_pointer());
            }
        }
        Ok(Type::named(layout.ty.to_string(), Body::Struct(fields), attributes))
    }

    /// C has vectors only of numbers.
    fn vector_in_c(&self, lane: Lane, size: u64, peer: Peer) -> Option<Type> {
        let Lane::Scalar(lane) = lane else { return None };
        let lanes = u32::try_from(size / scalar_size(lane, self.lowering.target)).ok()?;
        let is_vector =
            lane != Scalar::Bool && lanes.is_power_of_two() && (size >= V128_BYTES || peer == Peer::Native);
        is_vector.then_some(Type::Vector { lane, lanes })
    }

    /// A struct that the model lays out otherwise than the runtime would be checked as something that it is not.
    fn confirmed(&mut self, ty: Type, layout: &Layout) -> Result<Type, Skip> {
        let is_same = |ours: Arc<model::Layout>| {
            let offsets = || layout.fields().iter().map(|field| field.offset);
            (ours.size, ours.align) == (layout.size, layout.align)
                && (ours.dotnet_layout().is_none_or(|kind| kind == DotnetLayout::Auto)
                    || ours.fields().map(|field| field.offset).eq(offsets()))
        };
        if self.lowering.declared.of(&ty).is_ok_and(is_same) {
            return Ok(ty);
        }
        let reason = format!("the encoders have no rule for the layout of `{}`", layout.ty);
        Err(Skip { summary: "the encoders have no rule for a type's layout", reason })
    }
}

/// For a generic vector, whose fields are only integers.
fn lane_of(layout: &Layout) -> Option<Lane> {
    let assembly::Type::Named(named) = &layout.ty else { return None };
    VECTORS.contains(&&*named.name.full).then(|| match named.arguments[..] {
        [assembly::Type::Primitive(lane)] if lane != Primitive::Char => Lane::Scalar(lane.scalar()),
        _ => Lane::Other,
    })
}

/// The only type of one byte that C passes by pointer.
fn byte_by_pointer() -> Type {
    Type::named(
        "Empty",
        Body::Union(Field::numbered([Scalar::U8.into(), Scalar::U8.into()])),
        Attributes::default(),
    )
}

impl Skip {
    fn plain(summary: &'static str) -> Skip {
        Skip { summary, reason: summary.to_owned() }
    }
}

impl From<LayoutError> for Skip {
    fn from(error: LayoutError) -> Skip {
        Skip { summary: error.summary(), reason: error.to_string() }
    }
}

impl Key {
    pub fn of(signature: &Signature, entry: &Entry) -> Key {
        let part = |ty: &Type| match ty {
            Type::Named(decl) => Err(Arc::as_ptr(decl).addr()),
            other => Ok(other.clone()),
        };
        let flags = [signature.managed, signature.result.is_some(), entry.instance.is_shared()];
        Key {
            flags,
            hidden: signature.hidden,
            method: signature.method,
            types: signature.types().map(part).collect(),
        }
    }
}
