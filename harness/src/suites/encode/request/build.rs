//! From a signature to its request.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Body, Declaration, DotnetStruct, Field, Request, Type, Unboxing};
use crate::encoding::{Dialect, compiler};
use crate::model::{
    self, Decl, EnumRepr, Hidden, Lane, Layout, Layouts, Scalar, Signature, Target, View, scalar_size,
};

impl Request {
    pub(crate) fn new(subject: &str, signature: &Signature, target: Target, dialect: Dialect) -> Request {
        let layouts = Layouts::new(target, View::Declared);
        let mut table = Table { declarations: Vec::new(), indices: HashMap::new(), layouts, target };
        let Hidden { this, context, continuation } = signature.hidden;
        Request {
            subject: subject.to_owned(),
            dialect,
            pointer_size: target.pointer_size,
            managed: signature.managed,
            this,
            context,
            continuation,
            params: signature.params.iter().map(|ty| table.argument(ty)).collect(),
            result: signature.result.as_ref().map(|ty| table.argument(ty)),
            declarations: table.declarations,
            assembly: None,
            token: None,
            variant: None,
            unboxing: signature.unboxing_stub().map(|_| {
                match (context, signature.method.has_method_context) {
                    (false, _) => Unboxing::Plain,
                    (true, false) => Unboxing::Type,
                    (true, true) => Unboxing::Method,
                }
            }),
        }
    }
}

/// Lists each declaration once, however often it is used.
struct Table {
    declarations: Vec<Declaration>,
    /// By address, and by alignment for a restated struct. Holding the declaration keeps its address from
    /// being reused.
    indices: HashMap<(usize, Option<u64>), (Arc<Decl>, usize)>,
    layouts: Layouts,
    target: Target,
}

impl Table {
    fn argument(&mut self, ty: &model::Type) -> Type {
        self.ty(ty, Layout::argument_align)
    }

    fn part(&mut self, ty: &model::Type) -> Type {
        self.ty(ty, |layout| layout.align)
    }

    fn ty(&mut self, ty: &model::Type, align: fn(&Layout) -> u64) -> Type {
        match ty {
            model::Type::Scalar(scalar) => {
                let is_intrinsic = matches!(scalar, Scalar::I128 | Scalar::U128);
                let dotnet_name = dotnet_name(*scalar).filter(|_| is_intrinsic).map(str::to_owned);
                Type::Scalar { name: scalar.name().to_owned(), dotnet_name }
            }
            model::Type::Pointer(_) => Type::Pointer,
            &model::Type::Vector { lane, lanes } => {
                let dotnet_name = vector_name(lane, scalar_size(lane, self.target) * u64::from(lanes), None);
                Type::Vector { lane: lane.name().to_owned(), lanes, dotnet_name }
            }
            model::Type::Array { element, len } => {
                Type::Array { element: Box::new(self.part(element)), len: *len }
            }
            model::Type::Named(decl)
                if let Some(Lane::Scalar(lane)) = decl.attributes.lane
                    && let Some(layout) = self.layouts.of(ty).ok().filter(|it| compiler::is_simd(it)) =>
            {
                let lanes = (layout.size / scalar_size(lane, self.target)) as u32;
                let dotnet_name = vector_name(lane, layout.size, decl.attributes.dotnet_name.as_deref());
                Type::Vector { lane: lane.name().to_owned(), lanes, dotnet_name }
            }
            model::Type::Named(decl) => {
                let layout = decl.attributes.dotnet_layout.and_then(|_| self.layouts.of(ty).ok());
                Type::Named { index: self.index(decl, layout.as_deref().map(|it| (it, align(it)))) }
            }
        }
    }

    /// A struct with one of .NET's layouts comes with that layout, and the alignment to restate it with.
    fn index(&mut self, decl: &Arc<Decl>, restated: Option<(&Layout, u64)>) -> usize {
        let key = (Arc::as_ptr(decl).addr(), restated.map(|(_, align)| align));
        if let Some((_, index)) = self.indices.get(&key) {
            return *index;
        }
        let in_c = restated.map(|(layout, align)| layout.as_c_declaration(align));
        let model::Attributes { packed: pack, size, dotnet_layout, .. } = decl.attributes;
        let dotnet = dotnet_layout.map(|kind| DotnetStruct {
            layout: kind.name().to_owned(),
            pack,
            size,
            fields: self.fields(decl.fields()),
        });
        let dotnet_name = decl.attributes.dotnet_name.clone();
        let declaration =
            Declaration { dotnet, dotnet_name, ..self.declaration(in_c.as_ref().unwrap_or(decl)) };
        let index = self.declarations.len();
        self.declarations.push(declaration);
        self.indices.insert(key, (decl.clone(), index));
        index
    }

    fn declaration(&mut self, decl: &Decl) -> Declaration {
        let body = match &decl.body {
            model::Body::Struct(fields) => Body::Struct { fields: self.fields(fields) },
            model::Body::Union(fields) => Body::Union { fields: self.fields(fields) },
            model::Body::Enum(body) => Body::Enum {
                tag: body.tag().name().to_owned(),
                repr_c: !matches!(body.repr, EnumRepr::Primitive(_)),
                variants: body.variants.iter().map(|variant| self.fields(&variant.fields)).collect(),
            },
        };
        let model::Attributes { packed, align, size: declared_size, transparent, intrinsic, .. } =
            decl.attributes;
        let name = decl.name.clone();
        Declaration {
            name,
            body,
            packed,
            align,
            declared_size,
            transparent,
            intrinsic: intrinsic && decl.attributes.lane.is_none(),
            dotnet_name: None,
            dotnet: None,
        }
    }

    fn fields<'a>(&mut self, fields: impl IntoIterator<Item = &'a model::Field>) -> Vec<Field> {
        let field = |it: &model::Field| Field {
            name: it.name.clone(),
            ty: self.part(&it.ty),
            declared_offset: it.offset,
        };
        fields.into_iter().map(field).collect()
    }
}

/// `declared` tells a `Vector<T>` from the `Vector128<T>` that it is like.
fn vector_name(lane: Scalar, size: u64, declared: Option<&str>) -> Option<String> {
    let exists = (8..=64).contains(&size) && !matches!(lane, Scalar::I128 | Scalar::U128);
    let lane = dotnet_name(lane).filter(|_| exists)?;
    Some(match declared.is_some_and(|name| name.starts_with("System.Numerics.")) {
        true => format!("System.Numerics.Vector<{lane}>"),
        false => format!("System.Runtime.Intrinsics.Vector{}<{lane}>", size * 8),
    })
}

/// For the numbers that .NET has.
fn dotnet_name(scalar: Scalar) -> Option<&'static str> {
    Some(match scalar {
        Scalar::I8 | Scalar::CChar => "System.SByte",
        Scalar::U8 => "System.Byte",
        Scalar::I16 => "System.Int16",
        Scalar::U16 => "System.UInt16",
        Scalar::I32 => "System.Int32",
        Scalar::U32 => "System.UInt32",
        Scalar::I64 => "System.Int64",
        Scalar::U64 => "System.UInt64",
        Scalar::I128 => "System.Int128",
        Scalar::U128 => "System.UInt128",
        Scalar::Isize | Scalar::CLong => "System.IntPtr",
        Scalar::Usize | Scalar::CUlong => "System.UIntPtr",
        Scalar::F32 => "System.Single",
        Scalar::F64 => "System.Double",
        Scalar::Bool | Scalar::F128 | Scalar::BitInt { .. } => return None,
    })
}
