//! Calls that differ only in the names of their types, or in which of their pointers are hidden parameters.
//! A compiler gives them the same code, so one build serves them all. An assembly's generic methods have thousands.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Attributes, Body, Decl, Type};
use crate::probe::Function;

/// Equal for twins.
#[derive(PartialEq, Eq, Hash)]
pub struct Outline {
    params: Vec<usize>,
    result: Option<usize>,
    buffer: Option<usize>,
}

/// Numbers types by their structure. The signatures outlive it, so no address is reused.
#[derive(Default)]
pub struct Outlines {
    by_address: HashMap<*const Decl, usize>,
    numbers: HashMap<Structure, usize>,
}

/// Its parts are given by their numbers.
#[derive(PartialEq, Eq, Hash)]
enum Structure {
    Leaf(Type),
    Array(usize, u64),
    Struct {
        fields: Vec<(usize, Option<u64>)>,
        counterpart: Option<usize>,
        attributes: Attributes,
    },
    /// No assembly has one.
    UnionOrEnum(*const Decl),
}

impl Outlines {
    pub fn of(&mut self, function: &Function) -> Outline {
        Outline {
            params: function.params.iter().map(|place| self.number(&place.layout.ty)).collect(),
            result: function.result.as_ref().map(|place| self.number(&place.layout.ty)),
            buffer: function.buffer,
        }
    }

    fn number(&mut self, ty: &Type) -> usize {
        let structure = match ty {
            Type::Named(decl) => return self.declared(decl),
            Type::Array { element, len } => Structure::Array(self.number(element), *len),
            leaf => Structure::Leaf(leaf.clone()),
        };
        self.intern(structure)
    }

    fn declared(&mut self, decl: &Arc<Decl>) -> usize {
        if let Some(&number) = self.by_address.get(&Arc::as_ptr(decl)) {
            return number;
        }
        let structure = match &decl.body {
            Body::Struct(fields) => Structure::Struct {
                fields: fields.iter().map(|field| (self.number(&field.ty), field.offset)).collect(),
                counterpart: decl.attributes.counterpart.as_ref().map(|ty| self.number(ty)),
                attributes: Attributes { counterpart: None, dotnet_name: None, ..decl.attributes.clone() },
            },
            Body::Union(_) | Body::Enum(_) => Structure::UnionOrEnum(Arc::as_ptr(decl)),
        };
        let number = self.intern(structure);
        self.by_address.insert(Arc::as_ptr(decl), number);
        number
    }

    fn intern(&mut self, structure: Structure) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(structure).or_insert(next)
    }
}
