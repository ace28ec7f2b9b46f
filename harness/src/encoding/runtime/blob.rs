//! The binary form of a signature: what was declared, and no computed size, offset or alignment.
//!
//! A blob is a sequence of unsigned LEB128 numbers. `x*` is a count and then that many `x`.
//!
//! ```text
//! blob      = entry* managed this context continuation traits result parameter*
//! entry     = primitive
//!           | VECTOR primitive lanes
//!           | ARRAY type length
//!           | (STRUCT | UNION) intrinsic packed align size (type offset)*
//!           | GENERIC_VECTOR element type
//!           | SEQUENTIAL packed size type*
//!           | EXPLICIT blittable packed size (type offset)*
//!           | AUTO type*
//!           | (TAG_THEN_UNION | UNION_OF_TAGGED) primitive align (type*)*
//! primitive = INT8 | INT16 | INT32 | INT64 | INT128 | NATIVE_INT | FLOAT32 | FLOAT64 | FLOAT128
//! result    = 0 | 1 type
//! parameter = type
//! ```
//!
//! - A `type` is the index of an *earlier* entry. So no type contains itself, and one pass reads the table.
//! - `managed`, `this`, `context`, `continuation`, `intrinsic` and `blittable` are 0 or 1.
//! - `packed`, `align`, `size` and `offset` are 0 unless declared. `size` and `offset` are lower bounds,
//!   except that an `EXPLICIT` field lies at its `offset`.
//! - `traits` is a sum of [`traits`], and `element` is ECMA-335's element type of the vector's type argument.
//! - An enum's `primitive` is its tag, and each inner list holds the fields of one variant.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{
    Attributes, Body, Decl, DotnetLayout, Enum, EnumRepr, Field, Hidden, Lane, Scalar, Signature, Type,
};

/// The number that an entry starts with.
pub mod code {
    pub const INT8: u64 = 1;
    pub const INT16: u64 = 2;
    pub const INT32: u64 = 3;
    pub const INT64: u64 = 4;
    pub const INT128: u64 = 5;
    /// A pointer, or an integer as wide as one.
    pub const NATIVE_INT: u64 = 6;
    pub const FLOAT32: u64 = 7;
    pub const FLOAT64: u64 = 8;
    pub const FLOAT128: u64 = 9;
    pub const VECTOR: u64 = 16;
    pub const ARRAY: u64 = 17;
    pub const STRUCT: u64 = 18;
    pub const UNION: u64 = 19;
    /// A `repr(C)` or `repr(C, u8)` enum.
    pub const TAG_THEN_UNION: u64 = 20;
    /// A `repr(u8)` enum.
    pub const UNION_OF_TAGGED: u64 = 21;
    /// A struct with one of .NET's three layouts.
    pub const SEQUENTIAL: u64 = 22;
    pub const EXPLICIT: u64 = 23;
    pub const AUTO: u64 = 24;
    /// An earlier struct, as an instance of `Vector128<T>` or the like.
    pub const GENERIC_VECTOR: u64 = 25;
}

/// What the runtime knows of a method beside its signature.
pub mod traits {
    pub const STRING_CONSTRUCTOR: u64 = 1;
    pub const ASYNC: u64 = 2;
    pub const RETURNS_TASK: u64 = 4;
    pub const ASYNC_VARIANT: u64 = 8;
    pub const UNBOXING_STUB: u64 = 16;
    pub const METHOD_CONTEXT: u64 = 32;
}

/// Each byte of a number holds one digit in this base, lowest first, plus the base if more follow.
pub const RADIX: u8 = 128;

/// The blob of a signature and of every type it reaches.
pub fn serialise(signature: &Signature) -> Vec<u8> {
    let Hidden { this, context, continuation } = signature.hidden;
    let (method, asynchrony) = (signature.method, signature.method.asynchrony.unwrap_or_default());
    let flags = [signature.managed, this, context, continuation && method.asynchrony.is_none()];
    let traits = [
        (method.is_string_constructor, traits::STRING_CONSTRUCTOR),
        (asynchrony.has_flag, traits::ASYNC),
        (asynchrony.returns_task, traits::RETURNS_TASK),
        (asynchrony.is_variant, traits::ASYNC_VARIANT),
        (method.is_unboxing_stub, traits::UNBOXING_STUB),
        (method.has_method_context, traits::METHOD_CONTEXT),
    ];
    let mut table = Table::default();
    let mut call = flags.map(u64::from).to_vec();
    call.push(traits.iter().map(|&(is_set, bit)| u64::from(is_set) * bit).sum());
    call.push(signature.result.is_some().into());
    call.extend(signature.result.iter().map(|ty| table.index_of(ty)));
    call.push(signature.params.len() as u64);
    call.extend(signature.params.iter().map(|ty| table.index_of(ty)));
    leb128([table.entries.len() as u64].into_iter().chain(table.numbers).chain(call))
}

pub fn leb128(numbers: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let radix = u64::from(RADIX);
    let mut bytes = Vec::new();
    for mut number in numbers {
        for _ in 0..number.checked_ilog(radix).unwrap_or(0) {
            bytes.push((number % radix) as u8 + RADIX);
            number /= radix;
        }
        bytes.push(number as u8);
    }
    bytes
}

#[derive(Default)]
struct Table {
    /// The entries, end to end.
    numbers: Vec<u64>,
    /// The index of each, so that equal entries are written once.
    entries: HashMap<Vec<u64>, u64>,
    /// Without this, a graph of shared declarations would be walked as an exponentially larger tree.
    visited: HashMap<*const Decl, u64>,
}

impl Table {
    fn index_of(&mut self, ty: &Type) -> u64 {
        let entry = match ty {
            Type::Scalar(scalar) => vec![primitive(*scalar)],
            Type::Pointer(_) => vec![code::NATIVE_INT],
            Type::Vector { lane, lanes } => vec![code::VECTOR, primitive(*lane), u64::from(*lanes)],
            Type::Array { element, len } => vec![code::ARRAY, self.index_of(element), *len],
            Type::Named(decl) => return self.index_of_declared(decl),
        };
        self.intern(entry)
    }

    fn index_of_declared(&mut self, decl: &Arc<Decl>) -> u64 {
        if let Some(&index) = self.visited.get(&Arc::as_ptr(decl)) {
            return index;
        }
        let entry = match &decl.body {
            Body::Struct(fields) if let Some(kind) = decl.attributes.dotnet_layout => {
                self.value_type(kind, fields, &decl.attributes)
            }
            Body::Struct(fields) => self.record(code::STRUCT, fields, &decl.attributes),
            Body::Union(members) => self.record(code::UNION, members, &decl.attributes),
            Body::Enum(body) => self.enumeration(body, &decl.attributes),
        };
        let mut index = self.intern(entry);
        if let Some(lane) = decl.attributes.lane {
            index = self.intern(vec![code::GENERIC_VECTOR, element_type(lane), index]);
        }
        self.visited.insert(Arc::as_ptr(decl), index);
        index
    }

    fn record(&mut self, kind: u64, fields: &[Field], attributes: &Attributes) -> Vec<u64> {
        let mut entry = vec![kind, u64::from(attributes.intrinsic && attributes.lane.is_none())];
        entry.extend([attributes.packed, attributes.align, attributes.size].map(Option::unwrap_or_default));
        entry.push(fields.len() as u64);
        for field in fields {
            entry.extend([self.index_of(&field.ty), field.offset.unwrap_or_default()]);
        }
        entry
    }

    fn value_type(&mut self, kind: DotnetLayout, fields: &[Field], attributes: &Attributes) -> Vec<u64> {
        let [packed, size] = [attributes.packed, attributes.size].map(Option::unwrap_or_default);
        let mut entry = match kind {
            DotnetLayout::Sequential => vec![code::SEQUENTIAL, packed, size],
            DotnetLayout::Explicit { is_blittable } => {
                vec![code::EXPLICIT, is_blittable.into(), packed, size]
            }
            DotnetLayout::Auto => vec![code::AUTO],
        };
        entry.push(fields.len() as u64);
        for field in fields {
            entry.push(self.index_of(&field.ty));
            if matches!(kind, DotnetLayout::Explicit { .. }) {
                entry.push(field.offset.unwrap_or_default());
            }
        }
        entry
    }

    fn enumeration(&mut self, body: &Enum, attributes: &Attributes) -> Vec<u64> {
        let kind = match body.repr {
            EnumRepr::C | EnumRepr::CWithTag(_) => code::TAG_THEN_UNION,
            EnumRepr::Primitive(_) => code::UNION_OF_TAGGED,
        };
        let align = attributes.align.unwrap_or_default();
        let mut entry = vec![kind, primitive(body.tag()), align, body.variants.len() as u64];
        for variant in &body.variants {
            entry.push(variant.fields.len() as u64);
            entry.extend(variant.fields.iter().map(|field| self.index_of(&field.ty)));
        }
        entry
    }

    fn intern(&mut self, entry: Vec<u64>) -> u64 {
        let next = self.entries.len() as u64;
        *self.entries.entry(entry).or_insert_with_key(|entry| {
            self.numbers.extend(entry);
            next
        })
    }
}

/// The numbers of ECMA-335 II.23.1.16, without regard to sign.
fn element_type(lane: Lane) -> u64 {
    const BOOLEAN: u64 = 0x02;
    const VALUE_TYPE: u64 = 0x11;
    match lane {
        Lane::Other => VALUE_TYPE,
        Lane::Scalar(Scalar::Bool) => BOOLEAN,
        Lane::Scalar(scalar) => match primitive(scalar) {
            code::INT8 => 0x04,
            code::INT16 => 0x06,
            code::INT32 => 0x08,
            code::INT64 => 0x0a,
            code::FLOAT32 => 0x0c,
            code::FLOAT64 => 0x0d,
            code::NATIVE_INT => 0x18,
            _ => VALUE_TYPE,
        },
    }
}

/// Signedness has no bearing on a string, so the blob does not record it.
fn primitive(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Bool | Scalar::I8 | Scalar::U8 | Scalar::CChar => code::INT8,
        Scalar::I16 | Scalar::U16 => code::INT16,
        Scalar::I32 | Scalar::U32 => code::INT32,
        Scalar::I64 | Scalar::U64 => code::INT64,
        // The format has no `BitInt`, and the gate asks about none.
        Scalar::I128 | Scalar::U128 | Scalar::BitInt { .. } => code::INT128,
        Scalar::Isize | Scalar::Usize | Scalar::CLong | Scalar::CUlong => code::NATIVE_INT,
        Scalar::F32 => code::FLOAT32,
        Scalar::F64 => code::FLOAT64,
        Scalar::F128 => code::FLOAT128,
    }
}
