//! The instantiations that an assembly's code names, in its `TypeSpec`, `MemberRef` and `MethodSpec` tables.

use std::collections::HashMap;
use std::sync::Arc;

use super::Reader;
use super::schema::Table;
use super::tables::Token;
use crate::assembly::{Assembly, Instance, Method, OwnerKind, Type};
use crate::model::{Result, bail};

/// Generic methods and those of generic types, by each token with which code names them.
pub type GenericMethods = HashMap<u32, Arc<Method>>;

impl Reader<'_> {
    pub(super) fn add_instantiations(&mut self, assembly: &mut Assembly) -> Result<GenericMethods> {
        let metadata = self.metadata;
        let mut owners = HashMap::new();
        for row in metadata.rows(Table::TypeSpec) {
            let mut decoder = self.decoder(row, 0)?;
            let length = decoder.blob.rest.len();
            if decoder.is_generic_instance()
                && let Type::Named(named) = decoder.ty(0)?
            {
                assembly.named_types.push(named.clone());
                owners.insert(row.token, (named, length));
            }
        }

        // Every `MemberRef` to a method gets the same `Method`, which is its definition if that is here.
        let generic = assembly.methods.iter().filter(|method| method.arity != (0, 0));
        let identity = |it: &Method| (it.owner.clone(), it.name.clone(), it.signature.clone(), it.arity);
        let mut known: HashMap<_, _> = generic.clone().map(|it| (identity(it), it.clone())).collect();
        let mut methods: HashMap<_, _> =
            generic.map(|it| (it.token, (it.clone(), Arc::from([]), 0))).collect();
        for row in metadata.rows(Table::MemberRef) {
            let (parent, mut decoder) = (row.link(0)?, self.decoder(row, 2)?);
            let (owner, length) =
                owners.get(&parent).map_or((None, 0), |(owner, length)| (Some(owner), *length));
            if decoder.is_field() {
                continue;
            }
            let arity = (owner.map_or(0, |owner| owner.arguments.len()), decoder.arity()?);
            if arity == (0, 0)
                || (owner.is_none() && !matches!(parent, Token(Table::TypeDef | Table::TypeRef, _)))
            {
                continue;
            }
            let signature = Arc::new(decoder.signature(0)?);
            let name = owner.map_or_else(|| self.names.of(parent), |owner| Ok(owner.name.clone()))?;
            let owner_kind = match owner {
                Some(owner) if owner.is_value_type => OwnerKind::Struct { can_be_boxed: false },
                _ => OwnerKind::Class,
            };
            let token = row.token.number();
            let method =
                Method { token, owner_kind, arity, ..Method::referred_to(name, row.text(1)?, signature) };
            let method = known.entry(identity(&method)).or_insert_with(|| Arc::new(method)).clone();
            let type_arguments: Arc<[Type]> =
                owner.iter().flat_map(|it| it.arguments.iter().cloned()).collect();
            // Each use repeats the owner's arguments.
            metadata.charge(length)?;
            if arity.1 == 0 && method.owner.assembly != assembly.name {
                let (method, type_arguments) = (method.clone(), type_arguments.clone());
                assembly.named_methods.push(Instance {
                    method,
                    type_arguments,
                    method_arguments: Arc::from([]),
                });
            }
            methods.insert(token, (method, type_arguments, length));
        }

        let mut named: GenericMethods = methods.iter().map(|(&token, it)| (token, it.0.clone())).collect();
        for row in metadata.rows(Table::MethodSpec) {
            let Some((method, type_arguments, length)) = methods.get(&row.link(0)?.number()).cloned() else {
                bail!("it is damaged: it instantiates a method that is not generic");
            };
            metadata.charge(length)?;
            let method_arguments = self.decoder(row, 1)?.instantiation()?.into();
            named.insert(row.token.number(), method.clone());
            assembly.named_methods.push(Instance { method, type_arguments, method_arguments });
        }
        Ok(named)
    }
}
