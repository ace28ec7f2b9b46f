//! The types of the model in C, with the extensions that clang and GCC share.

mod writer;

use super::{Emitter, Function, Namespace, Place, TypeSource, TypeTable};
use crate::model::{
    Body, Decl, EnumRepr, Layout, Measures, Member, Parts, Placed, PlacedVariant, Pointer, Scalar, Type,
    members,
};
pub use writer::{CValue, CWriter};

#[derive(Debug)]
pub struct C;

/// The most that `#pragma pack` takes.
const MAX_PRAGMA_PACK: u64 = 16;

impl Emitter for C {
    fn defines_variadics(&self) -> bool {
        true
    }

    fn types(&self, types: &TypeTable) -> TypeSource {
        let declarations = types.types().map(|layout| declare(types, layout)).collect();
        let prelude = CWriter::prelude(Namespace::Generated) + "typedef void (*callback)(void);\n\n";
        TypeSource { prelude, declarations, report: report_layouts(types) }
    }

    fn function(&self, types: &TypeTable, number: usize, function: &Function) -> String {
        let value = &|place: &Place| CValue::Plain(type_name(types, &place.layout));
        CWriter::new(Namespace::Generated, number, function, value).write()
    }
}

fn declare(types: &TypeTable, layout: &Layout) -> String {
    let name = types.name(layout);
    let alias = |ty: &str| format!("typedef {ty} {name};\n");
    match (&layout.ty, &layout.parts) {
        (Type::Vector { lane, lanes }, _) => {
            let lane = C::scalar(*lane);
            alias(&format!("{lane} __attribute__((vector_size({lanes} * sizeof({lane}))))"))
        }
        (_, Parts::Array { element, len }) => {
            format!("typedef {} {name}[{len}];\n", type_name(types, element))
        }
        (Type::Named(_), _) if !std::ptr::eq(layout, layout.unwrapped()) => {
            alias(&type_name(types, layout.unwrapped()))
        }
        (Type::Named(decl), Parts::Enum { tag, variants }) if is_plain_c_enum(decl, tag) => {
            let enumerator = |(n, it): (usize, &PlacedVariant)| format!(" {name}_{n} = {},", it.discriminant);
            alias(&format!("enum {{{} }}", variants.iter().enumerate().map(enumerator).collect::<String>()))
        }
        (Type::Named(decl), _) => match (layout.integer(), &layout.parts) {
            (Some(_), Parts::Enum { tag, .. }) => alias(&type_name(types, tag)),
            _ => with_packing(decl, alias(&record(types, decl, layout))),
        },
        _ => String::new(),
    }
}

fn report_layouts(types: &TypeTable) -> String {
    let row = |layout: &Layout| {
        let name = type_name(types, layout);
        let offset = |path: String| format!(" __builtin_offsetof({name}, {path}),");
        let offsets: String = Measures::paths(layout).into_iter().map(offset).collect();
        format!("    sizeof({name}), _Alignof({name}),{offsets}\n")
    };
    let rows: String = types.measured().map(|layout| row(layout)).collect();
    CWriter::layouts(Namespace::Generated, &format!("\n{rows}"))
}

fn is_plain_c_enum(decl: &Decl, tag: &Layout) -> bool {
    matches!(&decl.body, Body::Enum(body) if body.repr == EnumRepr::C) && tag.decl().is_none()
}

fn record(types: &TypeTable, decl: &Decl, layout: &Layout) -> String {
    let (keyword, body) = match (&decl.body, &layout.parts) {
        (Body::Enum(body), Parts::Enum { tag, variants }) => {
            let tag = format!(" {} tag;", type_name(types, tag));
            match body.repr {
                _ if !body.has_fields() => ("struct", tag),
                EnumRepr::Primitive(_) => ("union", variant_structs(types, decl, variants, &tag)),
                _ => ("struct", format!("{tag} union {{{} }};", variant_structs(types, decl, variants, ""))),
            }
        }
        (body, _) => {
            let member = |(n, member): (usize, Member)| match member {
                Member::Field(index, placed) => field(types, decl, index, placed),
                Member::Padding(bytes) => format!(" char pad{n}[{bytes}];"),
            };
            let keyword = if matches!(body, Body::Union(_)) { "union" } else { "struct" };
            (keyword, members(layout).into_iter().enumerate().map(member).collect())
        }
    };
    let align = decl.attributes.align.map(|align| format!(" __attribute__((aligned({align})))"));
    format!("{keyword}{} {{{body} }}", align.unwrap_or_default())
}

fn variant_structs(types: &TypeTable, owner: &Decl, variants: &[PlacedVariant], first: &str) -> String {
    let variant = |(n, variant): (usize, &PlacedVariant)| {
        let fields = variant.fields.iter().enumerate();
        let fields: String = fields.map(|(index, placed)| field(types, owner, index, placed)).collect();
        format!(" struct {{{first}{fields} }} v{n};")
    };
    variants.iter().enumerate().map(variant).collect()
}

fn field(types: &TypeTable, owner: &Decl, index: usize, placed: &Placed) -> String {
    let ty = type_name(types, &placed.layout);
    match owner.attributes.packed {
        Some(most) if most > MAX_PRAGMA_PACK && placed.layout.align > most => {
            format!(" {ty} f{index} __attribute__((packed, aligned({most})));")
        }
        _ => format!(" {ty} f{index};"),
    }
}

fn with_packing(decl: &Decl, declaration: String) -> String {
    match decl.attributes.packed {
        Some(most @ ..=MAX_PRAGMA_PACK) => {
            format!("#pragma pack(push, {most})\n{declaration}#pragma pack(pop)\n")
        }
        _ => declaration,
    }
}

fn type_name(types: &TypeTable, layout: &Layout) -> String {
    match layout.ty {
        Type::Scalar(ty) => C::scalar(ty),
        Type::Pointer(Pointer::Function | Pointer::OptionalFunction) => "callback".to_owned(),
        Type::Pointer(_) => "void *".to_owned(),
        _ => types.name(layout),
    }
}

impl C {
    /// How C writes a scalar, with no header.
    pub fn scalar(scalar: Scalar) -> String {
        let name = match scalar {
            Scalar::Bool => "_Bool",
            Scalar::I8 => "signed char",
            Scalar::U8 => "unsigned char",
            Scalar::I16 => "short",
            Scalar::U16 => "unsigned short",
            Scalar::I32 => "int",
            Scalar::U32 => "unsigned",
            Scalar::I64 => "long long",
            Scalar::U64 => "unsigned long long",
            Scalar::I128 => "__int128",
            Scalar::U128 => "unsigned __int128",
            Scalar::Isize => "__INTPTR_TYPE__",
            Scalar::Usize => "__UINTPTR_TYPE__",
            Scalar::CChar => "char",
            Scalar::CLong => "long",
            Scalar::CUlong => "unsigned long",
            Scalar::F32 => "float",
            Scalar::F64 => "double",
            Scalar::F128 => "long double",
            Scalar::BitInt { bits, signed: true } => return format!("_BitInt({bits})"),
            Scalar::BitInt { bits, signed: false } => return format!("unsigned _BitInt({bits})"),
        };
        name.to_owned()
    }
}
