//! From a compiler's types to the layouts that the host fills with values.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::compare::base_name;
use super::graph::{self, Kind, Member, Record, Ty, TypeId};
use crate::model::limits::{Limit, MAX_FIELDS, MAX_NESTING, MAX_VALUE};
use crate::model::{
    Attributes, Body, Enum, EnumRepr, Field, Layout, Parts, Placed, PlacedVariant, Pointer, Scalar, Target,
    Type, Variant, scalar_size,
};

/// Converts the types of one side, each once.
pub struct LayoutConverter {
    target: Target,
    done: HashMap<TypeId, Converted>,
}

#[derive(Clone)]
struct Converted {
    layout: Arc<Layout>,
    /// When it is written out in full.
    fields: u64,
    height: usize,
}

impl LayoutConverter {
    pub fn new(target: Target) -> LayoutConverter {
        LayoutConverter { target, done: HashMap::new() }
    }

    pub fn of(&mut self, ty: Ty) -> Result<Arc<Layout>, Limit> {
        if ty.size() > MAX_VALUE {
            return Err(Limit::Value);
        }
        Ok(self.convert(ty, 0)?.layout)
    }

    /// A scalar or a pointer.
    pub fn leaf(&self, ty: &Type) -> Arc<Layout> {
        let size = match ty {
            Type::Scalar(scalar) => scalar_size(*scalar, self.target),
            _ => self.target.pointer_size,
        };
        // A wide `_BitInt` is aligned to 8, and too low an alignment can raise no alarm.
        Arc::new(Layout { ty: ty.clone(), size, align: size.min(8), parts: Parts::Leaf })
    }

    /// An integer that has only values which fit in `bits`.
    pub fn narrowed(&self, integer: Scalar, bits: u64, is_signed: bool) -> Arc<Layout> {
        let spare = 128 - bits.clamp(1, 64);
        let fit = |pattern: u128| match is_signed {
            true => (pattern << spare).cast_signed() >> spare,
            false => (pattern << spare >> spare).cast_signed(),
        };
        let top = 1 << (127 - spare);
        let values =
            BTreeSet::from([0, 1, top - 1, top, u128::MAX / 3, u128::MAX / 3 * 2, u128::MAX].map(fit));
        let variants =
            Vec::from_iter(values.into_iter().enumerate().map(|(n, value)| (format!("V{n}"), value)));
        self.one_of(&format!("Bits{bits}"), integer, &variants)
    }

    pub fn one_of(&self, name: &str, tag: Scalar, variants: &[(String, i128)]) -> Arc<Layout> {
        let (declared, placed) = variants.iter().map(variant).unzip();
        let body = Body::Enum(Enum { repr: EnumRepr::Primitive(tag), variants: declared });
        let (ty, tag) =
            (Type::named(name.to_owned(), body, Attributes::default()), self.leaf(&Type::Scalar(tag)));
        Arc::new(Layout {
            ty,
            size: tag.size,
            align: tag.align,
            parts: Parts::Enum { tag, variants: placed },
        })
    }

    fn convert(&mut self, ty: Ty, depth: usize) -> Result<Converted, Limit> {
        if let Some(done) = self.done.get(&ty.id) {
            return Ok(done.clone());
        }
        if depth > MAX_NESTING {
            return Err(Limit::Nesting);
        }
        let (mut fields, mut height) = (1u64, 0);
        let mut inner = |layouts: &mut LayoutConverter, id| {
            let inner = layouts.convert(ty.to(id), depth + 1)?;
            (fields, height) = (fields.saturating_add(inner.fields), height.max(inner.height + 1));
            Ok(inner.layout)
        };
        let named = |body| Type::named(base_name(ty).to_owned(), body, Attributes::default());
        let whole = |shape, parts| {
            Arc::new(Layout { ty: shape, size: ty.size(), align: ty.node().align.unwrap_or(1), parts })
        };
        let layout = match ty.kind() {
            Kind::Scalar(scalar) => self.leaf(&Type::Scalar(*scalar)),
            Kind::Pointer(_) => self.leaf(&Type::Pointer(Pointer::Raw)),
            Kind::Enum(graph::Enum { tag, variants, .. }) if variants.is_empty() => {
                self.leaf(&Type::Scalar(*tag))
            }
            Kind::Enum(graph::Enum { tag, variants, .. }) => self.one_of(base_name(ty), *tag, variants),
            Kind::Array { element, len, is_vector } => {
                let element = inner(self, *element)?;
                let shape = match (&element.ty, u32::try_from(*len)) {
                    (Type::Scalar(lane), Ok(lanes)) if *is_vector => {
                        Type::Vector { lane: *lane, lanes: lanes.next_power_of_two() }
                    }
                    _ => Type::array(element.ty.clone(), *len),
                };
                whole(shape, Parts::Array { element, len: *len })
            }
            Kind::Record(Record { is_union, members, .. }) => {
                let place = |member: &Member| {
                    let layout = match member.width {
                        Some(_) => self.bytes(member.bytes(ty).count() as u64, 1),
                        None => inner(self, member.ty)?,
                    };
                    Ok(Placed { name: member.name.clone(), offset: member.offset(), layout })
                };
                let placed: Vec<Placed> = members.iter().map(place).collect::<Result<_, _>>()?;
                let field =
                    |it: &Placed| Field { name: it.name.clone(), ty: it.layout.ty.clone(), offset: None };
                let declared = placed.iter().map(field).collect();
                match *is_union && !placed.is_empty() {
                    true => whole(named(Body::Union(declared)), Parts::Union(placed)),
                    false => whole(named(Body::Struct(declared)), Parts::Struct(placed)),
                }
            }
            // No value is known to be valid, so none of its bytes is compared.
            _ => whole(named(Body::Struct(Vec::new())), Parts::Struct(Vec::new())),
        };
        if height > MAX_NESTING || fields > MAX_FIELDS {
            return Err(if fields > MAX_FIELDS { Limit::Fields } else { Limit::Nesting });
        }
        Ok(self.done.entry(ty.id).or_insert(Converted { layout, fields, height }).clone())
    }

    /// Any bits are a valid bitfield. The union keeps a message from naming one of the bytes.
    pub fn bytes(&self, len: u64, align: u64) -> Arc<Layout> {
        let element = self.leaf(&Type::Scalar(Scalar::U8));
        let ty = Type::array(element.ty.clone(), len);
        let layout =
            Arc::new(Layout { ty: ty.clone(), size: len, align: 1, parts: Parts::Array { element, len } });
        let parts = Parts::Union(vec![Placed { name: String::new(), offset: 0, layout }]);
        let ty = Type::tuple("bits", [ty]);
        Arc::new(Layout { ty, size: len, align, parts })
    }
}

fn variant((name, discriminant): &(String, i128)) -> (Variant, PlacedVariant) {
    let discriminant = *discriminant;
    (
        Variant { name: name.clone(), discriminant, fields: Vec::new() },
        PlacedVariant { discriminant, fields: Vec::new() },
    )
}
