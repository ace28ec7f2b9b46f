//! The columns of every table (II.22), and of those of a portable PDB. Even a table that is never read must be
//! sized, to find the next one.

use Column::{Blob, Coded, Guid, Index, Text, U16, U32};

/// In the order of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    Module,
    TypeRef,
    TypeDef,
    FieldPtr,
    Field,
    MethodPtr,
    MethodDef,
    ParamPtr,
    Param,
    InterfaceImpl,
    MemberRef,
    Constant,
    CustomAttribute,
    FieldMarshal,
    DeclSecurity,
    ClassLayout,
    FieldLayout,
    StandAloneSig,
    EventMap,
    EventPtr,
    Event,
    PropertyMap,
    PropertyPtr,
    Property,
    MethodSemantics,
    MethodImpl,
    ModuleRef,
    TypeSpec,
    ImplMap,
    FieldRva,
    EncLog,
    EncMap,
    Assembly,
    AssemblyProcessor,
    AssemblyOs,
    AssemblyRef,
    AssemblyRefProcessor,
    AssemblyRefOs,
    File,
    ExportedType,
    ManifestResource,
    NestedClass,
    GenericParam,
    MethodSpec,
    GenericParamConstraint,
    Unassigned45,
    Unassigned46,
    Unassigned47,
    Document,
    MethodDebugInformation,
    LocalScope,
    LocalVariable,
    LocalConstant,
    ImportScope,
    StateMachineMethod,
    CustomDebugInformation,
}

#[derive(Clone, Copy)]
pub enum Column {
    U16,
    U32,
    /// An offset into the heap of strings
    Text,
    Guid,
    Blob,
    /// A row of this table
    Index(Table),
    /// A row of one of these tables, which its low bits choose (II.24.2.6)
    Coded(&'static [Table]),
}

pub const TYPE_DEF_OR_REF: &[Table] = &[Table::TypeDef, Table::TypeRef, Table::TypeSpec];
const HAS_CONSTANT: &[Table] = &[Table::Field, Table::Param, Table::Property];
const HAS_CUSTOM_ATTRIBUTE: &[Table] = HAS_CUSTOM_DEBUG_INFORMATION.split_at(22).0;
const HAS_CUSTOM_DEBUG_INFORMATION: &[Table] = &[
    Table::MethodDef,
    Table::Field,
    Table::TypeRef,
    Table::TypeDef,
    Table::Param,
    Table::InterfaceImpl,
    Table::MemberRef,
    Table::Module,
    Table::DeclSecurity,
    Table::Property,
    Table::Event,
    Table::StandAloneSig,
    Table::ModuleRef,
    Table::TypeSpec,
    Table::Assembly,
    Table::AssemblyRef,
    Table::File,
    Table::ExportedType,
    Table::ManifestResource,
    Table::GenericParam,
    Table::GenericParamConstraint,
    Table::MethodSpec,
    Table::Document,
    Table::LocalScope,
    Table::LocalVariable,
    Table::LocalConstant,
    Table::ImportScope,
];
const HAS_FIELD_MARSHAL: &[Table] = &[Table::Field, Table::Param];
const HAS_DECL_SECURITY: &[Table] = &[Table::TypeDef, Table::MethodDef, Table::Assembly];
const MEMBER_REF_PARENT: &[Table] =
    &[Table::TypeDef, Table::TypeRef, Table::ModuleRef, Table::MethodDef, Table::TypeSpec];
const HAS_SEMANTICS: &[Table] = &[Table::Event, Table::Property];
const METHOD_DEF_OR_REF: &[Table] = &[Table::MethodDef, Table::MemberRef];
const MEMBER_FORWARDED: &[Table] = &[Table::Field, Table::MethodDef];
const IMPLEMENTATION: &[Table] = &[Table::File, Table::AssemblyRef, Table::ExportedType];
/// `Module`, which has a single row, is a placeholder for the unused tags.
const CUSTOM_ATTRIBUTE_TYPE: &[Table] =
    &[Table::Module, Table::Module, Table::MethodDef, Table::MemberRef, Table::Module];
const RESOLUTION_SCOPE: &[Table] = &[Table::Module, Table::ModuleRef, Table::AssemblyRef, Table::TypeRef];
const TYPE_OR_METHOD_DEF: &[Table] = &[Table::TypeDef, Table::MethodDef];

pub const SCHEMA: [(Table, &[Column]); 56] = [
    (Table::Module, &[U16, Text, Guid, Guid, Guid]),
    (Table::TypeRef, &[Coded(RESOLUTION_SCOPE), Text, Text]),
    (
        Table::TypeDef,
        &[U32, Text, Text, Coded(TYPE_DEF_OR_REF), Index(Table::Field), Index(Table::MethodDef)],
    ),
    (Table::FieldPtr, &[Index(Table::Field)]),
    (Table::Field, &[U16, Text, Blob]),
    (Table::MethodPtr, &[Index(Table::MethodDef)]),
    (Table::MethodDef, &[U32, U16, U16, Text, Blob, Index(Table::Param)]),
    (Table::ParamPtr, &[Index(Table::Param)]),
    (Table::Param, &[U16, U16, Text]),
    (Table::InterfaceImpl, &[Index(Table::TypeDef), Coded(TYPE_DEF_OR_REF)]),
    (Table::MemberRef, &[Coded(MEMBER_REF_PARENT), Text, Blob]),
    (Table::Constant, &[U16, Coded(HAS_CONSTANT), Blob]),
    (Table::CustomAttribute, &[Coded(HAS_CUSTOM_ATTRIBUTE), Coded(CUSTOM_ATTRIBUTE_TYPE), Blob]),
    (Table::FieldMarshal, &[Coded(HAS_FIELD_MARSHAL), Blob]),
    (Table::DeclSecurity, &[U16, Coded(HAS_DECL_SECURITY), Blob]),
    (Table::ClassLayout, &[U16, U32, Index(Table::TypeDef)]),
    (Table::FieldLayout, &[U32, Index(Table::Field)]),
    (Table::StandAloneSig, &[Blob]),
    (Table::EventMap, &[Index(Table::TypeDef), Index(Table::Event)]),
    (Table::EventPtr, &[Index(Table::Event)]),
    (Table::Event, &[U16, Text, Coded(TYPE_DEF_OR_REF)]),
    (Table::PropertyMap, &[Index(Table::TypeDef), Index(Table::Property)]),
    (Table::PropertyPtr, &[Index(Table::Property)]),
    (Table::Property, &[U16, Text, Blob]),
    (Table::MethodSemantics, &[U16, Index(Table::MethodDef), Coded(HAS_SEMANTICS)]),
    (Table::MethodImpl, &[Index(Table::TypeDef), Coded(METHOD_DEF_OR_REF), Coded(METHOD_DEF_OR_REF)]),
    (Table::ModuleRef, &[Text]),
    (Table::TypeSpec, &[Blob]),
    (Table::ImplMap, &[U16, Coded(MEMBER_FORWARDED), Text, Index(Table::ModuleRef)]),
    (Table::FieldRva, &[U32, Index(Table::Field)]),
    (Table::EncLog, &[U32, U32]),
    (Table::EncMap, &[U32]),
    (Table::Assembly, &[U32, U16, U16, U16, U16, U32, Blob, Text, Text]),
    (Table::AssemblyProcessor, &[U32]),
    (Table::AssemblyOs, &[U32, U32, U32]),
    (Table::AssemblyRef, &[U16, U16, U16, U16, U32, Blob, Text, Text, Blob]),
    (Table::AssemblyRefProcessor, &[U32, Index(Table::AssemblyRef)]),
    (Table::AssemblyRefOs, &[U32, U32, U32, Index(Table::AssemblyRef)]),
    (Table::File, &[U32, Text, Blob]),
    (Table::ExportedType, &[U32, U32, Text, Text, Coded(IMPLEMENTATION)]),
    (Table::ManifestResource, &[U32, U32, Text, Coded(IMPLEMENTATION)]),
    (Table::NestedClass, &[Index(Table::TypeDef), Index(Table::TypeDef)]),
    (Table::GenericParam, &[U16, U16, Coded(TYPE_OR_METHOD_DEF), Text]),
    (Table::MethodSpec, &[Coded(METHOD_DEF_OR_REF), Blob]),
    (Table::GenericParamConstraint, &[Index(Table::GenericParam), Coded(TYPE_DEF_OR_REF)]),
    (Table::Unassigned45, &[U16]),
    (Table::Unassigned46, &[U16]),
    (Table::Unassigned47, &[U16]),
    (Table::Document, &[Blob, Guid, Blob, Guid]),
    (Table::MethodDebugInformation, &[Index(Table::Document), Blob]),
    (
        Table::LocalScope,
        &[
            Index(Table::MethodDef),
            Index(Table::ImportScope),
            Index(Table::LocalVariable),
            Index(Table::LocalConstant),
            U32,
            U32,
        ],
    ),
    (Table::LocalVariable, &[U16, U16, Text]),
    (Table::LocalConstant, &[Text, Blob]),
    (Table::ImportScope, &[Index(Table::ImportScope), Blob]),
    (Table::StateMachineMethod, &[Index(Table::MethodDef), Index(Table::MethodDef)]),
    (Table::CustomDebugInformation, &[Coded(HAS_CUSTOM_DEBUG_INFORMATION), Guid, Blob]),
];

/// The bits of a coded index that choose its table.
pub fn tag_bits(tables: &[Table]) -> u32 {
    tables.len().next_power_of_two().trailing_zeros()
}
