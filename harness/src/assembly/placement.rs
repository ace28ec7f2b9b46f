//! Where each runtime puts the fields of a struct, given their sizes.

use std::sync::Arc;

use super::{Arrangement, Definition, Layout, Pointee, Runtime, Shape};
use crate::model::{FieldKind, auto_layout};

/// The largest alignment that Mono's collector gives an object, as does CoreCLR's on a 32-bit target.
const OBJECT_ALIGN: u64 = 8;

pub struct Placer<'a> {
    pub runtime: Runtime,
    pub pointer_size: u64,
    pub is_marshalled: bool,
    pub definition: &'a Definition,
    /// One for each field of the definition.
    pub fields: &'a [Arc<Layout>],
    /// The fields that a class inherits, which come first.
    pub base: Option<&'a Layout>,
}

pub struct Placement {
    pub offsets: Vec<u64>,
    pub size: u64,
    pub align: u64,
}

impl Placer<'_> {
    pub fn place(&self) -> Placement {
        // Mono keeps the order of every struct. CoreCLR is free to change it if the struct holds a reference.
        let is_reordered = match self.definition.arrangement {
            _ if self.is_marshalled || self.runtime == Runtime::Mono => false,
            Arrangement::Sequential => self.holds_references(),
            arrangement => arrangement == Arrangement::Auto,
        };
        let placement = if is_reordered { self.reordered() } else { self.as_declared() };
        Placement { align: self.vector_align().unwrap_or(placement.align), ..placement }
    }

    fn as_declared(&self) -> Placement {
        let (start, mut align) = self.base.map_or((0, 1), |base| (base.size, self.packed(base)));
        let (mut offsets, mut end) = (Vec::new(), start);
        for (declared, field) in self.definition.fields.iter().zip(self.fields) {
            let offset = match declared.offset {
                Some(offset) if self.is_explicit() => start + offset,
                _ => end.next_multiple_of(self.packed(field)),
            };
            offsets.push(offset);
            (end, align) = (end.max(offset + field.size), align.max(self.packed(field)));
        }
        let stated = self.definition.size.map(|size| start + size);
        let size = match stated {
            Some(stated) if !self.rounds_stated_size(stated, end) => stated.max(end),
            _ => stated.unwrap_or(0).max(end).next_multiple_of(align),
        };
        Placement { offsets, size: size.max(1), align }
    }

    fn packed(&self, field: &Layout) -> u64 {
        let least = if field.contents.has_reference && !self.is_marshalled { self.pointer_size } else { 1 };
        field.align.min(self.definition.pack.unwrap_or(u64::MAX)).max(least)
    }

    /// A stated size is otherwise taken as it is, even if the alignment does not divide it.
    fn rounds_stated_size(&self, stated: u64, end: u64) -> bool {
        match (self.runtime, self.is_marshalled) {
            (Runtime::Mono, true) => stated < end || (self.is_explicit() && self.definition.pack.is_some()),
            (Runtime::CoreClr, false) => self.holds_references(),
            _ => false,
        }
    }

    fn reordered(&self) -> Placement {
        let kind = |field: &Layout| match field.shape {
            Shape::Struct(_) | Shape::Array { .. } => FieldKind::Struct,
            Shape::Pointer(Pointee::Object) => FieldKind::Reference,
            Shape::Pointer(_) | Shape::Scalar(_) => FieldKind::Primitive,
        };
        let fields = Vec::from_iter(self.fields.iter().map(|field| (kind(field), field.size, field.align)));
        let most = if self.pointer_size == 4 || self.holds_references() { OBJECT_ALIGN } else { u64::MAX };
        let (offsets, align) = auto_layout(&fields, self.pointer_size, most);
        let end =
            offsets.iter().zip(self.fields).map(|(offset, field)| offset + field.size).fold(1, u64::max);
        Placement { offsets, size: end.next_multiple_of(align), align }
    }

    /// CoreCLR aligns these as C does, whatever their fields.
    fn vector_align(&self) -> Option<u64> {
        match self.definition.name.full.as_str() {
            _ if self.runtime == Runtime::Mono || !self.definition.is_intrinsic => None,
            "System.Int128" | "System.UInt128" | "System.Numerics.Decimal128" => Some(16),
            "System.Numerics.Vector`1" | "System.Runtime.Intrinsics.Vector128`1" => Some(16),
            "System.Runtime.Intrinsics.Vector256`1" => Some(32),
            "System.Runtime.Intrinsics.Vector512`1" => Some(64),
            _ => None,
        }
    }

    fn is_explicit(&self) -> bool {
        self.definition.arrangement == Arrangement::Explicit
    }

    fn holds_references(&self) -> bool {
        self.fields.iter().any(|field| field.contents.has_reference)
    }
}
