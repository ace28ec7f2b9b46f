//! Size and alignment, worked out from declarations.
//!
//! Every aggregate is built from two moves: placing one extent after another, and laying one over
//! another. Sums saturate, so a type too large to exist cannot cause a panic.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Body, Decl, DotnetLayout, Enum, EnumRepr, Field, Scalar, Target, Type};

/// The size of the largest primitive, and so the strictest alignment that auto layout gives a struct.
const LONG_BYTES: u64 = 8;

/// The room that a value takes.
#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

impl Extent {
    const EMPTY: Extent = Extent { size: 0, align: 1 };
    /// The least that a .NET struct takes.
    const BYTE: Extent = Extent { size: 1, align: 1 };

    fn self_aligned(size: u64) -> Extent {
        Extent { size, align: size }
    }

    /// Adds `next` at `offset`, or else at the first place past the end that suits it.
    fn then(self, next: Extent, offset: Option<u64>) -> Extent {
        let start = offset.unwrap_or(round_up(self.size, next.align));
        Extent { size: start.saturating_add(next.size), align: self.align.max(next.align) }
    }

    fn overlay(self, other: Extent) -> Extent {
        Extent { size: self.size.max(other.size), align: self.align.max(other.align) }
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

/// Measures the types of one signature, each declaration once.
pub struct Measurer {
    target: Target,
    /// Keyed by address, since hashing a declaration would walk all that it shares. The signature
    /// outlives the measurer, so no address is reused.
    measured: HashMap<*const Decl, Extent>,
}

impl Measurer {
    pub fn new(target: Target) -> Measurer {
        Measurer { target, measured: HashMap::new() }
    }

    pub fn measure(&mut self, ty: &Type) -> Extent {
        match ty {
            Type::Scalar(scalar) => self.scalar(*scalar),
            Type::Pointer(_) => Extent::self_aligned(self.target.pointer_size),
            Type::Vector { lane, lanes } => {
                Extent::self_aligned(self.scalar(*lane).size.saturating_mul(u64::from(*lanes)))
            }
            Type::Array { element, len } => {
                let Extent { size, align } = self.measure(element);
                Extent { size: size.saturating_mul(*len), align }
            }
            Type::Named(decl) => {
                if let Some(&extent) = self.measured.get(&Arc::as_ptr(decl)) {
                    return extent;
                }
                let extent = self.declaration(decl);
                self.measured.insert(Arc::as_ptr(decl), extent);
                extent
            }
        }
    }

    fn scalar(&self, scalar: Scalar) -> Extent {
        Extent::self_aligned(match scalar {
            Scalar::Bool | Scalar::I8 | Scalar::U8 | Scalar::CChar => 1,
            Scalar::I16 | Scalar::U16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
            // The format has no `BitInt`, and the gate asks about none.
            Scalar::I128 | Scalar::U128 | Scalar::F128 | Scalar::BitInt { .. } => 16,
            Scalar::Isize | Scalar::Usize | Scalar::CLong | Scalar::CUlong => self.target.pointer_size,
        })
    }

    fn declaration(&mut self, decl: &Decl) -> Extent {
        let attributes = &decl.attributes;
        let content = match &decl.body {
            Body::Struct(fields) if let Some(kind) = attributes.dotnet_layout => {
                let Extent { size, align } = self.value_type(kind, fields, attributes.packed);
                return Extent {
                    size: attributes.size.map_or(round_up(size, align), |it| it.max(size)),
                    align,
                };
            }
            Body::Struct(fields) => self.sequence(Extent::EMPTY, fields, attributes.packed),
            Body::Union(members) => members
                .iter()
                .map(|member| self.field(member, attributes.packed))
                .fold(Extent::EMPTY, Extent::overlay),
            Body::Enum(body) => self.enumeration(body),
        };
        let align = content.align.max(attributes.align.unwrap_or(1));
        Extent { size: attributes.size.unwrap_or(round_up(content.size, align)), align }
    }

    /// The fields of a .NET struct, without tail padding.
    fn value_type(&mut self, kind: DotnetLayout, fields: &[Field], packed: Option<u64>) -> Extent {
        match kind {
            DotnetLayout::Sequential => self.sequence(Extent::EMPTY, fields, packed).overlay(Extent::BYTE),
            DotnetLayout::Explicit { .. } => fields
                .iter()
                .map(|field| Extent::EMPTY.then(self.field(field, packed), field.offset))
                .fold(Extent::BYTE, Extent::overlay),
            DotnetLayout::Auto => self.reordered(fields),
        }
    }

    /// The primitives from the widest to the narrowest, and then the structs as they were declared.
    fn reordered(&mut self, fields: &[Field]) -> Extent {
        let word = self.target.pointer_size;
        let widths: Vec<_> = fields.iter().map(|field| self.primitive_width(&field.ty)).collect();
        let mut content = Extent::EMPTY;
        for wanted in [Some(LONG_BYTES), Some(4), Some(2), Some(1), None] {
            for (field, width) in fields.iter().zip(&widths).filter(|(_, width)| **width == wanted) {
                content = content.then(self.measure(&field.ty), None);
                content.align = content.align.max(width.map_or(1, |_| word));
            }
        }
        if content.size > word {
            Extent { align: content.align.min(LONG_BYTES), ..content }
        } else {
            Extent::self_aligned(content.size.next_power_of_two())
        }
    }

    /// `None` for what reflection calls a struct.
    fn primitive_width(&mut self, ty: &Type) -> Option<u64> {
        let size = self.measure(ty).size;
        let is_primitive = match ty {
            Type::Scalar(_) | Type::Pointer(_) => true,
            Type::Named(decl) => {
                matches!(&decl.body, Body::Enum(it) if !it.has_fields() && self.scalar(it.tag()).size == size)
            }
            Type::Vector { .. } | Type::Array { .. } => false,
        };
        (is_primitive && size <= LONG_BYTES).then_some(size)
    }

    /// The variants need no tail padding of their own: the enum's covers it.
    fn enumeration(&mut self, body: &Enum) -> Extent {
        let tag = self.scalar(body.tag());
        let mut variants_after = |start| {
            let variants = body.variants.iter().map(|variant| self.sequence(start, &variant.fields, None));
            variants.fold(Extent::EMPTY, Extent::overlay)
        };
        match body.repr {
            EnumRepr::C | EnumRepr::CWithTag(_) => tag.then(variants_after(Extent::EMPTY), None),
            EnumRepr::Primitive(_) => variants_after(tag),
        }
    }

    /// `start` and then `fields`, without tail padding.
    fn sequence(&mut self, start: Extent, fields: &[Field], packed: Option<u64>) -> Extent {
        fields.iter().fold(start, |placed, field| placed.then(self.field(field, packed), field.offset))
    }

    fn field(&mut self, field: &Field, packed: Option<u64>) -> Extent {
        let Extent { size, align } = self.measure(&field.ty);
        Extent { size, align: packed.map_or(align, |limit| align.min(limit)) }
    }
}
