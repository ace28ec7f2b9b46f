//! From the bytes of a file to an [`Assembly`]. Numbers such as II.22 are sections of ECMA-335.
//!
//! ```text
//! image --> tables --> names, signatures, attributes --> definitions and methods --> interop, delegates
//! ```

mod attributes;
mod code;
mod cursor;
mod delegates;
mod image;
mod instances;
mod interop;
mod marshal_as;
mod names;
pub mod pdb;
mod schema;
mod signatures;
mod tables;

use std::collections::HashMap;
use std::sync::Arc;

use super::{
    Arrangement, Assembly, Category, CharSet, Definition, Field, Import, MarshalAs, Method, OwnerKind,
    Parameter, Type, TypeName, framework,
};
use crate::model::{Result, bail};
use attributes::{Attribute, CustomAttributes};
use image::Image;
pub use image::is_native;
use names::TypeNames;
use schema::Table;
use signatures::Decoder;
use tables::{Metadata, Row, Token};

// Flags, from II.23.1.
const TYPE_LAYOUT: u32 = 0x18;
const TYPE_INTERFACE: u32 = 0x20;
const TYPE_CHAR_SET: u32 = 0x3_0000;
const TYPE_UNICODE: u32 = 0x1_0000;
const FIELD_STATIC: u32 = 0x10;
const METHOD_ABSTRACT: u32 = 0x400;
const METHOD_PRESERVE_SIG: u32 = 0x80;
const METHOD_ASYNC: u32 = 0x2000;
const IMPORT_CHAR_SET: u32 = 0x6;
const IMPORT_UNICODE: u32 = 0x4;
const PARAM_IN: u32 = 0x1;
const PARAM_OUT: u32 = 0x2;

struct Reader<'a> {
    metadata: &'a Metadata<'a>,
    names: TypeNames<'a>,
    attributes: CustomAttributes<'a>,
    /// The rows of the tables that describe other rows, by their table and what they describe.
    details: HashMap<(Table, Token), Row<'a>>,
    /// How many type parameters each generic type and method has.
    arities: HashMap<Token, usize>,
}

pub fn assembly(file: &[u8]) -> Result<Assembly> {
    let image = Image::new(file)?;
    let metadata = Metadata::new(image.metadata()?)?;
    let mut reader = Reader::new(&metadata)?;
    let has = |attribute| reader.attributes.has(Token(Table::Assembly, 1), attribute);
    if has(Attribute::ReferenceAssembly) {
        bail!(
            "it is a reference assembly, which leaves out private methods and fields; pass the one that is run"
        );
    }
    let mut assembly = Assembly {
        name: reader.names.assembly.clone(),
        disables_marshalling: has(Attribute::DisableRuntimeMarshalling),
        forwards: reader.names.forwards()?,
        embedded_pdb: image.embedded_pdb().unwrap_or_default().to_vec(),
        pdb_id: image.pdb_id().map(<[u8]>::to_vec),
        ..Assembly::default()
    };
    for row in metadata.rows(Table::TypeDef) {
        let (name, base) = (reader.names.of(row.token)?, reader.base(row)?);
        let kind = reader.owner_kind(row, &name, base.as_ref());
        let methods =
            row.children(5)?.map(|method| reader.method(method, row.token, &name, kind).map(Arc::new));
        let methods = methods.collect::<Result<Vec<_>, _>>()?;
        let definition = reader.definition(row, name.clone(), base, &methods)?;
        assembly.definitions.insert(name.full.clone(), Arc::new(definition));
        assembly.methods.extend(methods);
    }
    // Otherwise damage could hide a P/Invoke from every check.
    if assembly.imports().count() != metadata.count(Table::ImplMap) as usize {
        bail!("it is damaged: a P/Invoke belongs to no method");
    }
    let generic = reader.add_instantiations(&mut assembly)?;
    reader.add_interop(&mut assembly, &image, file.len(), generic)?;
    Ok(assembly)
}

impl<'a> Reader<'a> {
    fn new(metadata: &'a Metadata<'a>) -> Result<Reader<'a>> {
        let mut names = TypeNames::new(metadata)?;
        let attributes = CustomAttributes::new(metadata, &mut names)?;
        let mut details = HashMap::new();
        for (table, parent) in [
            (Table::ClassLayout, 2),
            (Table::Constant, 1),
            (Table::FieldLayout, 1),
            (Table::FieldMarshal, 0),
            (Table::ImplMap, 1),
        ] {
            for row in metadata.rows(table) {
                details.insert((table, row.link(parent)?), row);
            }
        }
        let mut arities = HashMap::new();
        for row in metadata.rows(Table::GenericParam) {
            *arities.entry(row.link(2)?).or_default() += 1;
        }
        Ok(Reader { metadata, names, attributes, details, arities })
    }

    fn owner_kind(&self, row: Row<'a>, name: &TypeName, base: Option<&Type>) -> OwnerKind {
        match base.and_then(Type::full_name) {
            _ if row.number(0) & TYPE_INTERFACE != 0 => OwnerKind::Interface,
            Some("System.ValueType") if name.full != "System.Enum" => {
                OwnerKind::Struct { can_be_boxed: !self.attributes.has(row.token, Attribute::IsByRefLike) }
            }
            Some("System.MulticastDelegate") => OwnerKind::Delegate,
            _ => OwnerKind::Class,
        }
    }

    fn definition(
        &mut self,
        row: Row<'a>,
        name: Arc<TypeName>,
        base: Option<Type>,
        methods: &[Arc<Method>],
    ) -> Result<Definition> {
        let flags = row.number(0);
        let invoke = methods.iter().find(|method| method.name == "Invoke");
        let category = match (base.as_ref().and_then(Type::full_name), invoke) {
            (Some("System.Enum"), _) => Category::Enum(self.enumerators(row)?),
            (Some("System.ValueType"), _) if name.full != "System.Enum" => Category::Struct,
            (Some("System.MulticastDelegate"), Some(invoke)) => Category::Delegate(invoke.clone()),
            _ => Category::Class,
        };
        let layout = self.detail(Table::ClassLayout, row);
        let stated = |column| layout.map(|it| u64::from(it.number(column))).filter(|&number| number != 0);
        let (pack, size) = (stated(0), stated(1));
        let instance_fields = row.children(4)?.filter(|field| field.number(0) & FIELD_STATIC == 0);
        Ok(Definition {
            name,
            base: base
                .filter(|it| matches!(category, Category::Class) && it.full_name() != Some("System.Object")),
            arrangement: match flags & TYPE_LAYOUT {
                0x00 => Arrangement::Auto,
                0x08 => Arrangement::Sequential,
                0x10 => Arrangement::Explicit,
                _ => Arrangement::Extended,
            },
            pack,
            size,
            char_set: match category {
                Category::Delegate(_) => self.attributes.delegate_char_set(row.token)?,
                _ => char_set(flags & TYPE_CHAR_SET == TYPE_UNICODE),
            },
            inline_len: self.attributes.inline_len(row.token)?,
            is_intrinsic: self.attributes.has(row.token, Attribute::Intrinsic)
                && *self.names.assembly == *framework::CORE_LIBRARY,
            fields: instance_fields.map(|field| self.field(field)).collect::<Result<_, _>>()?,
            category,
        })
    }

    fn base(&mut self, row: Row<'a>) -> Result<Option<Type>> {
        Ok(match row.link(3)? {
            Token(_, 0) => None,
            generic @ Token(Table::TypeSpec, _) => Some(self.decoder(self.metadata.row(generic)?, 0)?.ty(0)?),
            plain => Some(Type::named(self.names.of(plain)?, false, Vec::new())),
        })
    }

    fn enumerators(&self, row: Row<'a>) -> Result<Vec<(String, i128)>> {
        let mut enumerators = Vec::new();
        for field in row.children(4)? {
            let Some(constant) = self.detail(Table::Constant, field) else { continue };
            let mut value = constant.blob(2, "a constant")?;
            let value = match constant.number(0) & 0xff {
                0x04 => value.u8()?.cast_signed().into(),
                0x02 | 0x05 => value.u8()?.into(),
                0x06 => value.u16()?.cast_signed().into(),
                0x03 | 0x07 => value.u16()?.into(),
                0x08 => value.u32()?.cast_signed().into(),
                0x09 => value.u32()?.into(),
                0x0a => value.u64()?.cast_signed().into(),
                0x0b => value.u64()?.into(),
                _ => continue,
            };
            enumerators.push((field.text(1)?.to_owned(), value));
        }
        Ok(enumerators)
    }

    fn field(&mut self, row: Row<'a>) -> Result<Field> {
        Ok(Field {
            name: row.text(1)?.to_owned(),
            ty: self.decoder(row, 2)?.field()?,
            offset: self.detail(Table::FieldLayout, row).map(|it| it.number(0).into()),
            marshal_as: self.marshal_as(row)?,
        })
    }

    fn method(
        &mut self,
        row: Row<'a>,
        owner: Token,
        owner_name: &Arc<TypeName>,
        owner_kind: OwnerKind,
    ) -> Result<Method> {
        let signature = self.decoder(row, 4)?.signature(0)?;
        let (mut params, mut result) =
            (vec![Parameter::default(); signature.params.len()], Parameter::default());
        for param in row.children(5)? {
            // The result is number 0.
            match param.number(1).checked_sub(1).map(|index| params.get_mut(index as usize)) {
                None => result = self.parameter(param)?,
                Some(Some(it)) => *it = self.parameter(param)?,
                Some(None) => {}
            }
        }
        let arity = |token| self.arities.get(&token).copied().unwrap_or(0);
        // The shared form of each method has an argument for each.
        self.metadata.charge(arity(owner))?;
        Ok(Method {
            token: row.token.number(),
            owner: owner_name.clone(),
            name: row.text(3)?.to_owned(),
            owner_kind,
            arity: (arity(owner), arity(row.token)),
            is_async: row.number(1) & METHOD_ASYNC != 0,
            is_abstract: row.number(2) & METHOD_ABSTRACT != 0,
            is_called_by_native_code: self.attributes.has(row.token, Attribute::UnmanagedCallersOnly),
            signature: Arc::new(signature),
            params,
            result,
            import: self.detail(Table::ImplMap, row).map(|map| self.import(row, map)).transpose()?,
            export: self.attributes.entry_point(row.token)?.map(str::to_owned),
            absent_from: self.absent_from(row.token, owner)?,
        })
    }

    fn parameter(&self, row: Row<'a>) -> Result<Parameter> {
        let (flags, mut attributes) = (row.number(0), self.attributes.marshal_using(row.token)?);
        if let Some(detail) = self.detail(Table::FieldMarshal, row) {
            attributes.push(marshal_as::text(detail.blob(1, "a `MarshalAs`")?)?);
        }
        Ok(Parameter {
            name: row.text(2)?.to_owned(),
            is_in: flags & PARAM_IN != 0,
            is_out: flags & PARAM_OUT != 0,
            marshal_as: self.marshal_as(row)?,
            attributes,
        })
    }

    fn import(&self, method: Row<'a>, map: Row<'a>) -> Result<Import> {
        let entry_point = match map.text(2)? {
            "" => method.text(3)?,
            name => name,
        };
        Ok(Import {
            library: self.metadata.row(map.link(3)?)?.text(0)?.to_owned(),
            entry_point: entry_point.to_owned(),
            char_set: char_set(map.number(0) & IMPORT_CHAR_SET == IMPORT_UNICODE),
            preserves_signature: method.number(1) & METHOD_PRESERVE_SIG != 0,
            library_import: None,
        })
    }

    fn marshal_as(&self, row: Row<'a>) -> Result<Option<MarshalAs>> {
        let detail = self.detail(Table::FieldMarshal, row);
        detail.map(|it| marshal_as::meaning(it.blob(1, "a `MarshalAs`")?)).transpose()
    }

    fn detail(&self, table: Table, of: Row<'a>) -> Option<Row<'a>> {
        self.details.get(&(table, of.token)).copied()
    }

    fn decoder(&mut self, row: Row<'a>, column: usize) -> Result<Decoder<'a, '_>> {
        Ok(Decoder { names: &mut self.names, blob: row.blob(column, "a signature")? })
    }
}

fn char_set(is_unicode: bool) -> CharSet {
    if is_unicode { CharSet::Unicode } else { CharSet::Ansi }
}
