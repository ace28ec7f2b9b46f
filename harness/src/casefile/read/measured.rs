//! Holds types against the limits. Each measure comes from those of the parts, so no type is walked.

use proc_macro2::Span;

use super::error::{SpannedError, Stop, skip};
use crate::model::limits::{Limit, MAX_FIELDS, MAX_NESTING, MAX_VALUE, MAX_WASM_PARAMS};
use crate::model::{Body, Layouts, Signature, Target, Type, View, format_err};

/// A type that has a layout in both views, and is nested no deeper than the limit.
#[derive(Clone)]
pub struct SizedType {
    pub ty: Type,
    /// The type of `Option<Self>`, if the null value can represent `None`.
    pub optional: Option<Type>,
    /// As the compilers see it.
    pub size: u64,
    pub align: u64,
    declared_size: u64,
    is_array: bool,
    depth: usize,
    fields: u64,
    /// How many wasm values it is passed as, or `None` if it is passed by pointer.
    slots: Option<u64>,
}

pub struct TypeSizer {
    declared: Layouts,
    compiled: Layouts,
}

impl TypeSizer {
    pub fn new(target: Target) -> TypeSizer {
        TypeSizer {
            declared: Layouts::new(target, View::Declared),
            compiled: Layouts::new(target, View::Compiled),
        }
    }

    /// `parts` are the element, or the fields and then the counterpart.
    pub fn measure(&mut self, ty: Type, parts: &[SizedType], span: Span) -> Result<SizedType, SpannedError> {
        let depth = parts.iter().map(|part| part.depth + 1).max().unwrap_or(0);
        if depth > MAX_NESTING {
            return Err(SpannedError::limit(span, "this type", Limit::Nesting));
        }
        let impossible = |error| SpannedError { error, span };
        let declared = self.declared.of(&ty).map_err(impossible)?;
        // .NET allows this, but a case's type may lie in a C struct or array, which cannot hold such a thing.
        if !declared.size.is_multiple_of(declared.align) {
            let (owner, size, align) = (ty.to_string(), declared.size, declared.align);
            return Err(impossible(format_err!(
                "`{owner}` declares a size of {size}, which is not a multiple of its alignment, {align}"
            )));
        }
        let compiled = self.compiled.of(&ty).map_err(impossible)?;
        let (size, align) = (compiled.size, compiled.align);
        let mut filled = parts.iter().filter(|part| part.size > 0);
        let slots = match &ty {
            _ if size == 0 => Some(0),
            Type::Scalar(_) | Type::Pointer(_) => Some(size.div_ceil(8)),
            // A nullable pointer or integer.
            _ if ty.library().is_some() && parts.is_empty() => Some(size.div_ceil(8)),
            Type::Vector { .. } => Some(size.div_ceil(16)),
            Type::Named(decl) if decl.attributes.counterpart.is_some() => {
                parts.last().and_then(|it| it.slots)
            }
            Type::Named(decl) if matches!(decl.body, Body::Enum(_)) => {
                filled.next().is_none().then_some(size.div_ceil(8).min(2))
            }
            Type::Named(_) | Type::Array { .. } => match (filled.next(), filled.next()) {
                (Some(only), None) if only.size == size => only.slots,
                _ => None,
            },
        };
        let fields = parts.iter().fold(0u64, |sum, part| sum.saturating_add(part.fields).saturating_add(1));
        let (declared_size, is_array) = (declared.size, declared.is_array() || compiled.is_array());
        Ok(SizedType { ty, optional: None, size, align, declared_size, is_array, depth, fields, slots })
    }
}

impl SizedType {
    /// Whether a `transparent` struct may hold it beside its one real field.
    pub fn is_trivial(&self) -> bool {
        self.size == 0 && self.declared_size == 0 && self.align == 1
    }

    /// Checks that it can be passed and returned. `span` is where `what` stands.
    pub fn check_passable(&self, what: &str, span: impl Fn() -> Span) -> Result<(), Stop> {
        let size = self.size.max(self.declared_size);
        if self.is_array {
            skip("C cannot pass or return an array, unless a `repr(C)` struct holds it")
        } else if size > MAX_VALUE {
            Err(SpannedError::limit(span(), format!("{what}, at {size} bytes,"), Limit::Value).into())
        } else if self.wasm_params() > MAX_WASM_PARAMS {
            Err(SpannedError::limit(span(), what, Limit::WasmParams).into())
        } else {
            self.check_fields(what, span)
        }
    }

    /// Checks that it can be written out in full.
    pub fn check_fields(&self, what: &str, span: impl Fn() -> Span) -> Result<(), Stop> {
        if self.fields > MAX_FIELDS {
            return Err(SpannedError::limit(span(), what, Limit::Fields).into());
        }
        Ok(())
    }

    /// Treats an array as a field of a struct, so that it is checked against the limits and not rejected for
    /// being an array.
    pub fn wrapped(self) -> SizedType {
        SizedType { is_array: false, ..self }
    }

    fn wasm_params(&self) -> u64 {
        self.slots.unwrap_or(1)
    }
}

pub fn wasm_params(signature: &Signature, params: &[SizedType], result: Option<&SizedType>) -> u64 {
    let buffer = result.is_some_and(|result| !matches!(result.slots, Some(0 | 1)));
    let Signature { hidden, managed, .. } = *signature;
    // A managed call has both a stack pointer and an entry point.
    let pointers = [buffer, hidden.this, hidden.context, hidden.continuation, managed, managed];
    params.iter().map(SizedType::wasm_params).chain(pointers.map(u64::from)).sum()
}
