//! The types of the model in Rust.

mod report;
mod templates;
mod writer;

use std::sync::Arc;

use super::abi::V128_BYTES;
use super::{Emitter, Function, Namespace, Place, Role, TypeSource, TypeTable};
use crate::model::{
    Body, Decl, Enum, EnumRepr, Layout, Member, Parts, Placed, PlacedVariant, Pointer, Scalar, Type, members,
};
use templates::Templates;
pub use writer::RustWriter;

#[derive(Debug)]
pub struct Rust {
    offset_of: OffsetOf,
}

/// What gives a field's offset.
#[derive(Clone, Copy, Debug)]
struct OffsetOf {
    operator: &'static str,
    features: &'static [&'static str],
}

impl Rust {
    pub const PORTABLE: Rust = Rust { offset_of: OffsetOf { operator: "offset_of!", features: &[] } };
    /// The macro makes a constant of each field, which is a quarter of rustc's time on a large batch.
    const QUICK: Rust = Rust {
        offset_of: OffsetOf {
            operator: "builtin # offset_of",
            features: &["builtin_syntax", "core_intrinsics"],
        },
    };
}

impl OffsetOf {
    /// One type's numbers in the table of layouts, each with its comma.
    fn row(self, ty: &str, fields: &[String]) -> String {
        let offsets: String =
            fields.iter().map(|field| format!(" {}({ty}, {field}),", self.operator)).collect();
        format!("size_of::<{ty}>(), align_of::<{ty}>(),{offsets}")
    }
}

impl Emitter for Rust {
    fn lacks(&self, layout: &Layout) -> Option<&'static str> {
        matches!(layout.ty, Type::Scalar(Scalar::BitInt { .. })).then_some("Rust has no `_BitInt`")
    }

    fn quicker(&self) -> Option<&'static dyn Emitter> {
        Some(&Rust::QUICK)
    }

    fn may_refuse(&self, layout: &Layout) -> bool {
        may_pass_as_wide_vector(layout)
    }

    fn types(&self, types: &TypeTable) -> TypeSource {
        let templates = Templates::of(types);
        let declaration = |layout: &Arc<Layout>| {
            templates.instance(types, layout).unwrap_or_else(|| declare(types, layout))
        };
        TypeSource {
            prelude: prelude(types, self.offset_of) + &templates.declarations(self.offset_of) + "\n",
            declarations: types.types().map(declaration).collect(),
            report: report::layouts(types, &templates, self.offset_of),
        }
    }

    fn function(&self, types: &TypeTable, number: usize, function: &Function) -> String {
        let ty = &|place: &Place| match type_name(types, &place.layout) {
            name if place.role == Role::Result && function.buffer.is_some() => format!("*mut {name}"),
            name => name,
        };
        RustWriter { namespace: Namespace::Generated, number, function, abi: RustWriter::C_ABI, ty }.write()
    }
}

fn prelude(types: &TypeTable, offset_of: OffsetOf) -> String {
    let mut features: Vec<&str> = types.types().flat_map(|layout| features(layout)).copied().collect();
    features.extend(offset_of.features);
    features.sort_unstable();
    features.dedup();
    let consume = RustWriter::import_consume();
    format!(
        r#"#![no_std]
#![feature({})]
use core::ffi::{{c_char, c_long, c_ulong, c_void}};
use core::mem::{{align_of, offset_of, size_of}};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}

{consume}
// A packed type may hold an `align` type only through a type parameter.
#[repr(transparent)] #[derive(Clone, Copy)] struct Held<T>(T);
"#,
        features.join(", ")
    )
}

fn declare(types: &TypeTable, layout: &Layout) -> String {
    let name = types.name(layout);
    let item = match &layout.ty {
        ty if ty.library().is_some() => return String::new(),
        Type::Vector { lane, lanes } => {
            format!("#[repr(simd)] struct {name}([{}; {lanes}]);", lane.name())
        }
        Type::Named(decl) => format!("#[repr({})] {}", repr(decl), item(types, decl, layout)),
        _ => return String::new(),
    };
    format!(
        "{item}\nimpl Copy for {name} {{}} impl Clone for {name} {{ fn clone(&self) -> Self {{ *self }} }}\n"
    )
}

/// Whether a vector of more than 128 bits fills it. rustc looks further into unions for one than C does.
fn may_pass_as_wide_vector(layout: &Layout) -> bool {
    let fills = |part: &Layout| matches!(part.ty, Type::Vector { .. }) && part.size == layout.size;
    let parts = || match &layout.parts {
        Parts::Array { element, .. } => TypeTable::of([element]),
        _ => TypeTable::of(layout.fields().map(|field| &field.layout)),
    };
    layout.size > V128_BYTES && (fills(layout) || parts().types().any(|part| fills(part)))
}

/// The unstable features that a type needs. If rustc renames one, only the types that use it fail.
fn features(layout: &Layout) -> &'static [&'static str] {
    match (&layout.ty, &layout.parts) {
        (Type::Vector { lane: Scalar::F128, .. }, _) => &["repr_simd", "simd_ffi", "f128"],
        (Type::Vector { .. }, _) => &["repr_simd", "simd_ffi"],
        (Type::Scalar(Scalar::F128), _) => &["f128"],
        (_, Parts::Enum { tag, .. }) if tag.size == 16 => &["offset_of_enum", "repr128"],
        (_, Parts::Enum { .. }) if layout.fields().next().is_some() => &["offset_of_enum"],
        _ => &[],
    }
}

fn repr(decl: &Decl) -> String {
    let base = match &decl.body {
        _ if decl.attributes.transparent => "transparent".to_owned(),
        Body::Enum(body @ Enum { repr: EnumRepr::CWithTag(tag), .. }) if body.has_fields() => {
            format!("C, {}", tag.name())
        }
        // An enum with fields may have explicit discriminants only if it has an explicit tag type.
        Body::Enum(body @ Enum { repr: EnumRepr::C, .. }) if body.has_fields() && !counts_up(body) => {
            format!("C, {}", body.tag().name())
        }
        Body::Enum(Enum { repr: EnumRepr::CWithTag(tag) | EnumRepr::Primitive(tag), .. }) => {
            tag.name().to_owned()
        }
        _ => "C".to_owned(),
    };
    let packed = decl.attributes.packed.map(|most| format!(", packed({most})"));
    let align = decl.attributes.align.map(|least| format!(", align({least})"));
    [Some(base), packed, align].into_iter().flatten().collect()
}

/// Whether its discriminants are 0, 1, 2 and so on, which need not be written.
fn counts_up(body: &Enum) -> bool {
    (0..).zip(&body.variants).all(|(n, variant)| variant.discriminant == n)
}

fn item(types: &TypeTable, decl: &Decl, layout: &Layout) -> String {
    let (keyword, body): (_, String) = match (&decl.body, &layout.parts) {
        (Body::Enum(body), Parts::Enum { variants, .. }) => {
            let counts_up = counts_up(body);
            let variant = |(n, variant): (usize, &PlacedVariant)| {
                let fields = variant.fields.iter().enumerate();
                let fields = written(fields.map(|(index, placed)| field(types, decl, index, placed)));
                let fields = if fields.is_empty() { fields } else { format!(" {{{fields} }}") };
                match variant.discriminant {
                    _ if counts_up => format!(" v{n}{fields},"),
                    bits if body.tag() == Scalar::U128 => {
                        format!(" v{n}{fields} = {},", bits.cast_unsigned())
                    }
                    value => format!(" v{n}{fields} = {value},"),
                }
            };
            ("enum", variants.iter().enumerate().map(variant).collect())
        }
        (body, _) => {
            let keyword = if matches!(body, Body::Union(_)) { "union" } else { "struct" };
            (keyword, written(record_fields(types, decl, layout)))
        }
    };
    format!("{keyword} {} {{{body} }}", types.name(layout))
}

/// The name and the type of each member of a struct or union.
fn record_fields(types: &TypeTable, decl: &Decl, layout: &Layout) -> Vec<(String, String)> {
    let member = |(n, member): (usize, Member)| match member {
        Member::Field(index, placed) => field(types, decl, index, placed),
        Member::Padding(bytes) => (format!("pad{n}"), format!("[u8; {bytes}]")),
    };
    members(layout).into_iter().enumerate().map(member).collect()
}

fn field(types: &TypeTable, owner: &Decl, index: usize, placed: &Placed) -> (String, String) {
    let ty = type_name(types, &placed.layout);
    let is_held = owner.attributes.packed.is_some() && holds_align(&placed.layout);
    (format!("f{index}"), if is_held { format!("Held<{ty}>") } else { ty })
}

fn written(fields: impl IntoIterator<Item = (String, String)>) -> String {
    fields.into_iter().map(|(name, ty)| format!(" {name}: {ty},")).collect()
}

fn holds_align(layout: &Layout) -> bool {
    layout.decl().is_some_and(|decl| decl.attributes.align.is_some())
        || layout.fields().any(|field| holds_align(&field.layout))
}

fn type_name(types: &TypeTable, layout: &Layout) -> String {
    match (&layout.ty, &layout.parts) {
        (Type::Scalar(scalar), _) => scalar.name().to_owned(),
        (Type::Pointer(Pointer::Raw), _) => "*mut u8".to_owned(),
        (Type::Pointer(Pointer::Reference), _) => "&'static u8".to_owned(),
        (Type::Pointer(Pointer::OptionalReference), _) => "Option<&'static u8>".to_owned(),
        (Type::Pointer(Pointer::Function), _) => "extern \"C\" fn()".to_owned(),
        (Type::Pointer(Pointer::OptionalFunction), _) => "Option<extern \"C\" fn()>".to_owned(),
        (_, Parts::Array { element, len }) => format!("[{}; {len}]", type_name(types, element)),
        (ty, _) if let Some(library) = ty.library() => {
            library.path(layout.fields().next().map(|field| type_name(types, &field.layout)))
        }
        _ => types.name(layout),
    }
}
