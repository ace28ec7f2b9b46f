//! The attributes that bear on a layout or a call: custom ones (II.23.3), and `MarshalAs` (II.23.4).

use std::collections::HashMap;

use super::cursor::Cursor;
use super::names::TypeNames;
use super::schema::Table;
use super::tables::{Metadata, Token};
use crate::assembly::{CharSet, MarshalAs, NativeType};
use crate::model::Result;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Attribute {
    DisableRuntimeMarshalling,
    InlineArray,
    Intrinsic,
    IsByRefLike,
    ReferenceAssembly,
    UnmanagedCallersOnly,
    UnmanagedFunctionPointer,
}

/// The arguments of each attribute, by what it is applied to.
pub struct CustomAttributes<'a>(HashMap<(Token, Attribute), Cursor<'a>>);

impl<'a> CustomAttributes<'a> {
    pub fn new(metadata: &'a Metadata<'a>, names: &mut TypeNames<'a>) -> Result<CustomAttributes<'a>> {
        let mut owners = HashMap::new();
        for owner in metadata.rows(Table::TypeDef) {
            owners.extend(owner.children(5)?.map(|method| (method.token, owner.token)));
        }
        for member in metadata.rows(Table::MemberRef) {
            if let owner @ Token(Table::TypeDef | Table::TypeRef, _) = member.link(0)? {
                owners.insert(member.token, owner);
            }
        }
        let mut found = HashMap::new();
        for row in metadata.rows(Table::CustomAttribute) {
            let Some(&class) = owners.get(&row.link(1)?) else { continue };
            let Some(attribute) = Attribute::named(&names.of(class)?.full) else { continue };
            let mut arguments = row.blob(2, "an attribute")?;
            // Skips the two-byte prolog, which an attribute without arguments may lack.
            arguments.rest = arguments.rest.get(2..).unwrap_or_default();
            found.insert((row.link(0)?, attribute), arguments);
        }
        Ok(CustomAttributes(found))
    }

    pub fn has(&self, target: Token, attribute: Attribute) -> bool {
        self.0.contains_key(&(target, attribute))
    }

    pub fn inline_len(&self, target: Token) -> Result<Option<u64>> {
        let arguments = self.0.get(&(target, Attribute::InlineArray)).copied();
        arguments.map(|mut it| it.u32().map(u64::from)).transpose()
    }

    pub fn delegate_char_set(&self, target: Token) -> Result<CharSet> {
        const BOOLEAN: u8 = 0x02;
        const UNICODE: u32 = 3;
        let Some(mut arguments) = self.0.get(&(target, Attribute::UnmanagedFunctionPointer)).copied() else {
            return Ok(CharSet::Ansi);
        };
        let _convention = arguments.u32()?;
        // `CharSet` is the only named argument that is not a `bool`.
        for _ in 0..arguments.u16()? {
            let (_is_field, ty) = (arguments.u8()?, arguments.u8()?);
            skip_string(&mut arguments)?;
            if ty != BOOLEAN {
                skip_string(&mut arguments)?;
                return Ok(if arguments.u32()? == UNICODE { CharSet::Unicode } else { CharSet::Ansi });
            }
            arguments.u8()?;
        }
        Ok(CharSet::Ansi)
    }
}

impl Attribute {
    fn named(full: &str) -> Option<Attribute> {
        Some(match full.strip_prefix("System.Runtime.")?.strip_suffix("Attribute")? {
            "CompilerServices.DisableRuntimeMarshalling" => Attribute::DisableRuntimeMarshalling,
            "CompilerServices.InlineArray" => Attribute::InlineArray,
            "CompilerServices.Intrinsic" => Attribute::Intrinsic,
            "CompilerServices.IsByRefLike" => Attribute::IsByRefLike,
            "CompilerServices.ReferenceAssembly" => Attribute::ReferenceAssembly,
            "InteropServices.UnmanagedCallersOnly" => Attribute::UnmanagedCallersOnly,
            "InteropServices.UnmanagedFunctionPointer" => Attribute::UnmanagedFunctionPointer,
            _ => return None,
        })
    }
}

fn skip_string(arguments: &mut Cursor) -> Result<()> {
    let length = arguments.compressed()?;
    arguments.take(length.into()).map(drop)
}

pub fn marshal_as(mut blob: Cursor) -> Result<MarshalAs> {
    const UNSPECIFIED: u32 = 0x50;
    let native = native_type(blob.compressed()?);
    let mut next = || (!blob.rest.is_empty()).then(|| blob.compressed()).transpose();
    let (len, element) = match native {
        NativeType::ByValTStr | NativeType::ByValArray => (next()?, next()?),
        NativeType::LPArray => (None, next()?),
        _ => (None, None),
    };
    let element = element.filter(|&code| code != UNSPECIFIED).map(native_type);
    Ok(MarshalAs { native, element, len: len.unwrap_or(0) })
}

/// The numbers are those of the enum `UnmanagedType`.
fn native_type(code: u32) -> NativeType {
    match code {
        2 => NativeType::Bool,
        3..=10 => NativeType::Integer { size: 1 << ((code - 3) / 2), is_signed: code % 2 == 1 },
        11 => NativeType::Float { size: 4 },
        12 => NativeType::Float { size: 8 },
        20 | 35 | 48 => NativeType::Text(CharSet::Ansi),
        19 | 21 | 22 | 36 => NativeType::Text(CharSet::Unicode),
        23 => NativeType::ByValTStr,
        27 => NativeType::Struct,
        30 => NativeType::ByValArray,
        31 | 32 => NativeType::NativeInteger,
        37 => NativeType::VariantBool,
        38 => NativeType::FunctionPtr,
        40 | 44 => NativeType::Opaque,
        42 => NativeType::LPArray,
        43 => NativeType::LPStruct,
        45 => NativeType::Integer { size: 4, is_signed: true },
        _ => NativeType::Other,
    }
}
