//! A type as a C header declares it, which is what a compiler classifies.
//!
//! Only leaves, arrays, structs and unions remain. An enum becomes its tag or the records of RFC 2195,
//! declared padding becomes an array of bytes, and a `transparent` wrapper becomes its field.

use std::collections::HashMap;
use std::ptr;

use crate::model::{
    Attributes, Body, Decl, EnumRepr, Field, Layout, Member, Parts, PlacedVariant, Scalar, Type, members,
};

#[derive(Default)]
pub struct CForms {
    /// Keyed by the address of a declaration, which the caller's `Layouts` keeps alive.
    done: HashMap<usize, Type>,
}

impl CForms {
    pub fn of(&mut self, layout: &Layout) -> Type {
        let layout = layout.unwrapped();
        match (&layout.parts, layout.integer(), layout.decl()) {
            (Parts::Array { element, len }, ..) => Type::array(self.of(element), *len),
            (_, Some(integer), _) => integer.into(),
            (.., None) => layout.ty.clone(),
            (.., Some(decl)) => {
                let address = ptr::from_ref::<Decl>(decl).addr();
                let in_c = self.done.get(&address).cloned().unwrap_or_else(|| self.record(decl, layout));
                self.done.entry(address).or_insert(in_c).clone()
            }
        }
    }

    fn record(&mut self, decl: &Decl, layout: &Layout) -> Type {
        let Attributes { packed, align, .. } = decl.attributes;
        let attributes = Attributes { packed, align, ..Attributes::default() };
        let (Body::Enum(body), Parts::Enum { tag, variants }) = (&decl.body, &layout.parts) else {
            let fields = Field::numbered(members(layout).into_iter().map(|member| match member {
                Member::Field(_, field) => self.of(&field.layout),
                Member::Padding(bytes) => Type::array(Scalar::U8.into(), bytes),
            }));
            let is_union = matches!(decl.body, Body::Union(_));
            return Type::named(
                "",
                if is_union { Body::Union(fields) } else { Body::Struct(fields) },
                attributes,
            );
        };
        let tag = self.of(tag);
        let tagged = |rest: Vec<Type>| {
            let fields = Field::numbered([tag.clone()].into_iter().chain(rest));
            Type::named("", Body::Struct(fields), attributes.clone())
        };
        let fields = |variant: &PlacedVariant| variant.fields.iter().map(|it| self.of(&it.layout)).collect();
        let variants = variants.iter().map(fields);
        match body.repr {
            _ if !body.has_fields() => tagged(Vec::new()),
            EnumRepr::Primitive(_) => union(variants.map(tagged)),
            _ => tagged(vec![union(variants.map(|fields: Vec<Type>| Type::tuple("", fields)))]),
        }
    }
}

fn union(members: impl Iterator<Item = Type>) -> Type {
    Type::named("", Body::Union(Field::numbered(members)), Attributes::default())
}
