//! The full names of the types that an assembly defines or refers to.

use std::collections::HashMap;
use std::sync::Arc;

use super::schema::Table;
use super::tables::{Metadata, Row, Token};
use crate::assembly::TypeName;
use crate::model::limits::{Limit, MAX_NESTING};
use crate::model::{Result, bail, format_err};

pub struct TypeNames<'a> {
    metadata: &'a Metadata<'a>,
    pub assembly: Arc<str>,
    enclosing: HashMap<Token, Token>,
    known: HashMap<Token, Arc<TypeName>>,
}

impl<'a> TypeNames<'a> {
    pub fn new(metadata: &'a Metadata<'a>) -> Result<TypeNames<'a>> {
        let assembly = metadata.rows(Table::Assembly).next();
        let assembly = assembly
            .ok_or_else(|| format_err!("it has a module without an assembly, which is not supported"))?
            .text(7)?
            .into();
        let enclosing = metadata.rows(Table::NestedClass).map(|row| Ok((row.link(0)?, row.link(1)?)));
        Ok(TypeNames {
            metadata,
            assembly,
            enclosing: enclosing.collect::<Result<_>>()?,
            known: HashMap::new(),
        })
    }

    /// Of a `TypeDef` or a `TypeRef`.
    pub fn of(&mut self, token: Token) -> Result<Arc<TypeName>> {
        self.nested(token, 0)
    }

    /// The type in which a `TypeDef` is nested.
    pub fn enclosing(&self, token: Token) -> Option<Token> {
        self.enclosing.get(&token).copied()
    }

    /// The assembly to which each type is forwarded.
    pub fn forwards(&self) -> Result<HashMap<String, Arc<str>>> {
        let mut forwards = HashMap::new();
        for row in self.metadata.rows(Table::ExportedType) {
            if let target @ Token(Table::AssemblyRef, _) = row.link(4)? {
                forwards.insert(qualified(row, 2)?, self.metadata.row(target)?.text(6)?.into());
            }
        }
        Ok(forwards)
    }

    fn nested(&mut self, token: Token, depth: usize) -> Result<Arc<TypeName>> {
        if let Some(known) = self.known.get(&token) {
            return Ok(known.clone());
        }
        if depth > MAX_NESTING {
            bail!("it has a type with more than {}, which is past the limit", Limit::Nesting);
        }
        let row = self.metadata.row(token)?;
        let scope = match token.0 {
            Table::TypeDef => self.enclosing(token),
            Table::TypeRef => Some(row.link(0)?),
            _ => bail!("it is damaged: a signature has a type with no name"),
        };
        let own = qualified(row, 1)?;
        let name = match scope {
            Some(outer @ Token(Table::TypeDef | Table::TypeRef, _)) => {
                let outer = self.nested(outer, depth + 1)?;
                self.metadata.charge(outer.full.len())?;
                TypeName { assembly: outer.assembly.clone(), full: format!("{}+{own}", outer.full) }
            }
            Some(other @ Token(Table::AssemblyRef, _)) => {
                TypeName { assembly: self.metadata.row(other)?.text(6)?.into(), full: own }
            }
            _ => TypeName { assembly: self.assembly.clone(), full: own },
        };
        Ok(self.known.entry(token).or_insert(Arc::new(name)).clone())
    }
}

/// A name, and the namespace in the next column.
fn qualified(row: Row, column: usize) -> Result<String> {
    let (name, namespace) = (row.text(column)?, row.text(column + 1)?);
    Ok(if namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") })
}
