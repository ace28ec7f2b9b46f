//! The blobs that hold types and signatures (II.23.2).

use std::sync::Arc;

use super::cursor::Cursor;
use super::names::TypeNames;
use super::schema::TYPE_DEF_OR_REF;
use super::tables::Token;
use crate::assembly::{Convention, Primitive, Signature, Type, TypeName, framework};
use crate::model::limits::{Limit, MAX_NESTING};
use crate::model::{Result, bail};

const FIELD: u8 = 0x06;
const INSTANTIATION: u8 = 0x0a;
const GENERIC_INSTANCE: u8 = 0x15;
const GENERIC: u8 = 0x10;
const HAS_THIS: u8 = 0x20;

const VALUE_TYPE: u8 = 0x11;
const CLASS: u8 = 0x12;
const MODIFIERS: [u8; 2] = [0x1f, 0x20];

pub struct Decoder<'a, 'b> {
    pub names: &'b mut TypeNames<'a>,
    pub blob: Cursor<'a>,
}

impl Decoder<'_, '_> {
    pub fn field(mut self) -> Result<Type> {
        if self.blob.u8()? != FIELD {
            bail!("it is damaged: a field has the signature of something else");
        }
        self.ty(0)
    }

    pub fn is_field(&self) -> bool {
        self.blob.rest.starts_with(&[FIELD])
    }

    pub fn is_generic_instance(&self) -> bool {
        self.blob.rest.starts_with(&[GENERIC_INSTANCE])
    }

    /// The type arguments of a `MethodSpec`.
    pub fn instantiation(mut self) -> Result<Vec<Type>> {
        if self.blob.u8()? != INSTANTIATION {
            bail!("it is damaged: an instantiation has the signature of something else");
        }
        let count = self.blob.compressed()?;
        self.types(count, 0)
    }

    /// How many type parameters the method has whose signature comes next.
    pub fn arity(&self) -> Result<usize> {
        let mut blob = self.blob;
        Ok(if blob.u8()? & GENERIC == 0 { 0 } else { blob.compressed()? as usize })
    }

    pub fn signature(&mut self, depth: usize) -> Result<Signature> {
        let flags = self.blob.u8()?;
        let convention = match flags & 0x0f {
            0 => Convention::Managed,
            5 => Convention::Variadic,
            1..=4 | 9 => Convention::Unmanaged,
            _ => bail!("it is damaged: a method has the signature of something else"),
        };
        if flags & GENERIC != 0 {
            self.blob.compressed()?;
        }
        let (count, result) = (self.blob.compressed()?, self.ty(depth)?);
        Ok(Signature {
            convention,
            has_this: flags & HAS_THIS != 0,
            params: self.types(count, depth)?,
            result,
        })
    }

    pub fn ty(&mut self, depth: usize) -> Result<Type> {
        if depth > MAX_NESTING {
            bail!("it has a signature with more than {}, which is past the limit", Limit::Nesting);
        }
        let mut code = self.blob.u8()?;
        // Modifiers, such as `volatile`, change no layout.
        while MODIFIERS.contains(&code) {
            self.blob.compressed()?;
            code = self.blob.u8()?;
        }
        Ok(match code {
            0x01 => Type::Void,
            0x02..=0x0d => Type::Primitive(Primitive::ALL[usize::from(code - 2)]),
            0x0e => Type::String,
            0x0f => Type::Pointer(Arc::new(self.ty(depth + 1)?)),
            0x10 => Type::ByRef(Arc::new(self.ty(depth + 1)?)),
            VALUE_TYPE | CLASS => Type::named(self.name()?, code == VALUE_TYPE, Vec::new()),
            0x13 => Type::TypeParameter(self.blob.compressed()?),
            0x14 => self.array_of_dimensions(depth + 1)?,
            GENERIC_INSTANCE => {
                let (kind, name, count) = (self.blob.u8()?, self.name()?, self.blob.compressed()?);
                Type::named(name, kind == VALUE_TYPE, self.types(count, depth + 1)?)
            }
            0x16 => Type::named(framework::name("System.TypedReference"), true, Vec::new()),
            0x18 => Type::Primitive(Primitive::NInt),
            0x19 => Type::Primitive(Primitive::NUInt),
            0x1b => Type::FunctionPointer(Arc::new(self.signature(depth + 1)?)),
            0x1c => Type::Object,
            0x1d => Type::Array(Arc::new(self.ty(depth + 1)?)),
            0x1e => Type::MethodParameter(self.blob.compressed()?),
            _ => bail!("it is damaged: a signature has the unknown type {code:#04x}"),
        })
    }

    fn types(&mut self, count: u32, depth: usize) -> Result<Vec<Type>> {
        (0..count).map(|_| self.ty(depth)).collect()
    }

    fn name(&mut self) -> Result<Arc<TypeName>> {
        self.names.of(Token::decode(TYPE_DEF_OR_REF, self.blob.compressed()?)?)
    }

    fn array_of_dimensions(&mut self, depth: usize) -> Result<Type> {
        let (element, _rank) = (self.ty(depth)?, self.blob.compressed()?);
        for _sizes_then_bounds in 0..2 {
            for _ in 0..self.blob.compressed()? {
                self.blob.compressed()?;
            }
        }
        Ok(Type::Array(Arc::new(element)))
    }
}
