//! The custom attributes that bear on a layout or a call (II.23.3).

use std::collections::HashMap;

use super::cursor::Cursor;
use super::names::TypeNames;
use super::schema::Table;
use super::tables::{Metadata, Token};
use crate::assembly::CharSet;
use crate::model::Result;

// The types of named arguments.
const BOOLEAN: u8 = 0x02;
const STRING: u8 = 0x0e;
const ARRAY: u8 = 0x1d;
const ENUM: u8 = 0x55;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Attribute {
    DisableRuntimeMarshalling,
    InlineArray,
    Intrinsic,
    IsByRefLike,
    LibraryImport,
    MarshalUsing,
    MonoPInvokeCallback,
    ReferenceAssembly,
    SupportedOSPlatform,
    UnmanagedCallersOnly,
    UnmanagedFunctionPointer,
    UnsupportedOSPlatform,
}

/// The arguments of each attribute, by what it is applied to.
pub struct CustomAttributes<'a>(HashMap<(Token, Attribute), Vec<Cursor<'a>>>);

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
        let mut found = HashMap::<_, Vec<_>>::new();
        for row in metadata.rows(Table::CustomAttribute) {
            let Some(&class) = owners.get(&row.link(1)?) else { continue };
            let Some(attribute) = Attribute::named(&names.of(class)?.full) else { continue };
            let mut arguments = row.blob(2, "an attribute")?;
            // Skips the two-byte prolog, which an attribute without arguments may lack.
            arguments.rest = arguments.rest.get(2..).unwrap_or_default();
            found.entry((row.link(0)?, attribute)).or_default().push(arguments);
        }
        Ok(CustomAttributes(found))
    }

    pub fn has(&self, target: Token, attribute: Attribute) -> bool {
        self.0.contains_key(&(target, attribute))
    }

    pub fn inline_len(&self, target: Token) -> Result<Option<u64>> {
        let arguments = self.all(target, Attribute::InlineArray).next();
        arguments.map(|mut it| it.u32().map(u64::from)).transpose()
    }

    pub fn delegate_char_set(&self, target: Token) -> Result<CharSet> {
        const UNICODE: u32 = 3;
        let Some(mut arguments) = self.all(target, Attribute::UnmanagedFunctionPointer).next() else {
            return Ok(CharSet::Ansi);
        };
        let _convention = arguments.u32()?;
        Ok(if named_enum(arguments)? == Some(UNICODE) { CharSet::Unicode } else { CharSet::Ansi })
    }

    /// What a `LibraryImport` has as its `StringMarshalling`.
    pub fn library_import_char_set(&self, method: Token) -> Result<CharSet> {
        const UTF16: u32 = 2;
        let Some(mut arguments) = self.all(method, Attribute::LibraryImport).next() else {
            return Ok(CharSet::Ansi);
        };
        let _library = arguments.string()?;
        Ok(if named_enum(arguments)? == Some(UTF16) { CharSet::Unicode } else { CharSet::Ansi })
    }

    /// The first argument of each such attribute.
    pub fn first_strings(&self, target: Token, attribute: Attribute) -> Result<Vec<&'a str>> {
        self.all(target, attribute).map(|mut arguments| arguments.string()).collect()
    }

    /// The `EntryPoint` of an `UnmanagedCallersOnly`.
    pub fn entry_point(&self, method: Token) -> Result<Option<&'a str>> {
        let arguments = self.all(method, Attribute::UnmanagedCallersOnly).find(|it| !it.rest.is_empty());
        let Some(mut arguments) = arguments else { return Ok(None) };
        // The only other named argument is `CallConvs`, an array of types.
        for _ in 0..arguments.u16()? {
            let (_is_field, ty) = (arguments.u8()?, arguments.u8()?);
            if ty != ARRAY {
                arguments.string()?;
                return Ok(Some(arguments.string()?).filter(|name| !name.is_empty()));
            }
            let (_element, _name, len) = (arguments.u8()?, arguments.string()?, arguments.u32()?);
            // -1 stands for `null`.
            for _ in 0..len.cast_signed() {
                arguments.string()?;
            }
        }
        Ok(None)
    }

    /// Each `MarshalUsing`, as C# writes it.
    pub fn marshal_using(&self, param: Token) -> Result<Vec<String>> {
        let text = |mut blob: Cursor| {
            let mut arguments = Vec::new();
            // Without a type, the count of named arguments comes first, and its high byte is 0.
            if blob.rest.get(1) != Some(&0) {
                let name = blob.string()?.split([',', '[']).next().unwrap_or_default().replace('+', ".");
                arguments.push(format!("typeof({})", name.replace("`1", "<>").replace("`2", "<,>")));
            }
            for _ in 0..blob.u16()? {
                let (_is_field, ty, name) = (blob.u8()?, blob.u8()?, blob.string()?);
                let value =
                    if ty == STRING { format!("{:?}", blob.string()?) } else { blob.u32()?.to_string() };
                arguments.push(format!("{name} = {value}"));
            }
            Ok(format!("MarshalUsing({})", arguments.join(", ")))
        };
        self.all(param, Attribute::MarshalUsing).map(text).collect()
    }

    fn all(&self, target: Token, attribute: Attribute) -> impl Iterator<Item = Cursor<'a>> {
        self.0.get(&(target, attribute)).into_iter().flatten().copied()
    }
}

/// The value of the first named argument that is an enum. The others must be `bool`s, strings or types.
fn named_enum(mut arguments: Cursor) -> Result<Option<u32>> {
    for _ in 0..arguments.u16()? {
        let (_is_field, ty) = (arguments.u8()?, arguments.u8()?);
        arguments.string()?;
        if ty == BOOLEAN {
            arguments.u8()?;
            continue;
        }
        // An enum's type comes before the name.
        arguments.string()?;
        if ty == ENUM {
            return arguments.u32().map(Some);
        }
    }
    Ok(None)
}

impl Attribute {
    fn named(full: &str) -> Option<Attribute> {
        // The framework lacks this one, so each project declares its own.
        if full.rsplit(['.', '+']).next() == Some("MonoPInvokeCallbackAttribute") {
            return Some(Attribute::MonoPInvokeCallback);
        }
        Some(match full.strip_prefix("System.Runtime.")?.strip_suffix("Attribute")? {
            "CompilerServices.DisableRuntimeMarshalling" => Attribute::DisableRuntimeMarshalling,
            "CompilerServices.InlineArray" => Attribute::InlineArray,
            "CompilerServices.Intrinsic" => Attribute::Intrinsic,
            "CompilerServices.IsByRefLike" => Attribute::IsByRefLike,
            "CompilerServices.ReferenceAssembly" => Attribute::ReferenceAssembly,
            "InteropServices.LibraryImport" => Attribute::LibraryImport,
            "InteropServices.Marshalling.MarshalUsing" => Attribute::MarshalUsing,
            "InteropServices.UnmanagedCallersOnly" => Attribute::UnmanagedCallersOnly,
            "InteropServices.UnmanagedFunctionPointer" => Attribute::UnmanagedFunctionPointer,
            "Versioning.SupportedOSPlatform" => Attribute::SupportedOSPlatform,
            "Versioning.UnsupportedOSPlatform" => Attribute::UnsupportedOSPlatform,
            _ => return None,
        })
    }
}
