//! Probes in Zig, in the part of the language that has stayed the same since 0.14.

use super::protocol::{BUFFER, Bodies, Syntax};
use super::{
    CONSUME, Emitter, Function, LAYOUTS, Namespace, PEER, Place, TypeSource, TypeTable, callee_name,
    caller_name, import_name,
};
use crate::model::{
    Body, Decl, Enum, EnumRepr, Layout, Measures, Member, Parts, Placed, PlacedVariant, Pointer, Scalar,
    Type, members,
};

#[derive(Debug)]
pub struct Zig;

struct ZigWriter<'a>(&'a TypeTable);

impl ZigWriter<'_> {
    fn ty(&self, place: &Place) -> String {
        type_name(self.0, &place.layout)
    }

    fn at(&self, place: &Place, address: u64) -> String {
        format!("@as(*{}, @ptrFromInt({address})).*", self.ty(place))
    }
}

impl Syntax for ZigWriter<'_> {
    fn sent(&self, place: &Place) -> String {
        self.at(place, place.sent)
    }

    /// Zig does not promote an enum to fit `...`.
    fn sent_as_variadic(&self, place: &Place) -> String {
        match place.layout.unwrapped().parts {
            Parts::Enum { .. } if place.layout.integer().is_some() => {
                format!("@intFromEnum({})", self.sent(place))
            }
            _ => self.sent(place),
        }
    }

    fn local(&self, place: &Place, variable: &str) -> String {
        format!("const {variable} = {};", self.sent(place))
    }

    fn store(&self, place: &Place, address: u64, variable: &str) -> String {
        format!("{} = {variable};", self.at(place, address))
    }

    /// Parameters are constant, so a callee in Zig can only ever change a copy.
    fn consume(&self, place: &Place, variable: &str) -> String {
        let (copy, ty) = (format!("own_{variable}"), self.ty(place));
        format!("var {copy} = {variable}; {}({}, @ptrCast(&{copy}), @sizeOf({ty}));", CONSUME.1, place.seen())
    }

    fn opaque_pointer(&self, variable: &str, import: &str) -> String {
        format!("var held = &{import}; const {variable} = @as(*volatile @TypeOf(held), &held).*;")
    }

    fn buffer(&self, place: &Place) -> String {
        format!("@ptrFromInt({})", place.seen())
    }

    fn fill(&self, place: &Place, pointer: &str) -> String {
        format!("{pointer}.* = {};", self.sent(place))
    }
}

impl Emitter for Zig {
    fn lacks(&self, layout: &Layout) -> Option<&'static str> {
        match (&layout.ty, &layout.parts) {
            (Type::Scalar(Scalar::BitInt { .. }), _) => Some("Zig has no `_BitInt`"),
            (_, Parts::Struct(_)) if layout.align > 1 && members(layout).is_empty() => {
                Some("Zig cannot align a struct that has no fields")
            }
            _ => None,
        }
    }

    fn types(&self, types: &TypeTable) -> TypeSource {
        let declarations = types.types().map(|layout| declare(types, layout)).collect();
        TypeSource { prelude: prelude(), declarations, report: report_layouts(types) }
    }

    fn function(&self, types: &TypeTable, index: usize, function: &Function) -> String {
        let (writer, namespace) = (ZigWriter(types), Namespace::Generated);
        let returns = function.returned().map_or("void".to_owned(), |place| writer.ty(place));
        let params = function.parameter_list(
            |position, place| format!("{}: {}", namespace.param(position), writer.ty(place)),
            |place| format!("{BUFFER}: *{}", writer.ty(place)),
        );
        let (import, callee, caller) = (import_name(index), callee_name(index), caller_name(index));

        let bodies = Bodies::of_call(&writer, namespace, index, function);
        let callee = match function.fixed {
            Some(_) => String::new(),
            None => format!("export fn {callee}({params}) {returns} {{\n{}}}\n", bodies.callee()),
        };
        let body = bodies.caller();
        let echo = echo_of_vector_field(types, function).unwrap_or_default();
        format!(
            r#"{echo}extern "{PEER}" fn {import}({params}) {returns};
{callee}export fn {caller}() void {{
{body}}}
"#
        )
    }
}

fn prelude() -> String {
    let (module, consume) = CONSUME;
    format!(
        r#"pub const panic = @import("std").debug.no_panic;
extern "{module}" fn {consume}(to: usize, from: *anyopaque, bytes: usize) void;

"#
    )
}

fn declare(types: &TypeTable, layout: &Layout) -> String {
    let Some(decl) = layout.decl() else { return String::new() };
    let name = types.name(layout);
    let definition = match (&decl.body, &layout.parts) {
        _ if !std::ptr::eq(layout, layout.unwrapped()) => type_name(types, layout.unwrapped()),
        (Body::Enum(body), _) if layout.integer().is_some() => tag(body),
        (Body::Enum(body), Parts::Enum { variants, .. }) => {
            let tagged = tagged(types, decl, body, variants, &format!("{name}_tag"));
            return format!("const {name}_tag = {};\nconst {name} = {tagged};\n", tag(body));
        }
        _ => record(types, decl, layout),
    };
    format!("const {name} = {definition};\n")
}

/// As a function, because Zig's own linker exports no data.
fn report_layouts(types: &TypeTable) -> String {
    let row = |layout: &Layout| {
        let name = type_name(types, layout);
        let offsets = Measures::paths(layout).into_iter().map(|path| offset(layout, &name, &path));
        format!("    @sizeOf({name}), @alignOf({name}),{}\n", offsets.collect::<String>())
    };
    let rows: String = types.measured().map(|layout| row(layout)).collect();
    format!(
        "const table = [_]usize{{\n{rows}}};\nexport fn {LAYOUTS}() [*]const usize {{ return &table; }}\n"
    )
}

/// Newer releases refuse a vector as a field, and say so once, at the type. Repeating such a field
/// beside each function that needs it gets them all named in one run.
fn echo_of_vector_field(types: &TypeTable, function: &Function) -> Option<String> {
    let used = function.type_table();
    let mut fields = used.types().flat_map(|layout| layout.unwrapped().fields());
    let field = type_name(types, &fields.find(|field| is_vectors(&field.layout))?.layout);
    Some(format!("comptime {{ _ = @sizeOf(extern struct {{ f: {field} }}); }}\n"))
}

fn is_vectors(layout: &Layout) -> bool {
    match layout.unwrapped() {
        Layout { parts: Parts::Array { element, .. }, .. } => is_vectors(element),
        other => matches!(other.ty, Type::Vector { .. }),
    }
}

fn offset(layout: &Layout, name: &str, path: &str) -> String {
    let Some((variant, field)) = path.split_once('.') else {
        return format!(r#" @offsetOf({name}, "{path}"),"#);
    };
    let (start, overlay) = match layout.decl().map(|decl| &decl.body) {
        Some(Body::Enum(Enum { repr: EnumRepr::Primitive(_), .. })) => (String::new(), name.to_owned()),
        _ => (format!(r#"@offsetOf({name}, "data") + "#), format!(r#"@FieldType({name}, "data")"#)),
    };
    format!(r#" {start}@offsetOf(@FieldType({overlay}, "{variant}"), "{field}"),"#)
}

fn record(types: &TypeTable, decl: &Decl, layout: &Layout) -> String {
    let member = |(n, member): (usize, Member)| {
        let (name, ty, natural) = match member {
            Member::Field(index, Placed { layout, .. }) => {
                (format!("f{index}"), type_name(types, layout), layout.align)
            }
            Member::Padding(bytes) => (format!("pad{n}"), format!("[{bytes}]u8"), 1),
        };
        format!(" {name}: {ty}{},", alignment(decl, n, natural))
    };
    let keyword = if matches!(decl.body, Body::Union(_)) { "union" } else { "struct" };
    let body: String = members(layout).into_iter().enumerate().map(member).collect();
    format!("extern {keyword} {{{body} }}")
}

/// Zig aligns fields and not types: packing lowers each field, and the first one raises the whole.
fn alignment(owner: &Decl, position: usize, natural: u64) -> String {
    let least = owner.attributes.align.filter(|_| position == 0).unwrap_or(1);
    let wanted = natural.min(owner.attributes.packed.unwrap_or(u64::MAX)).max(least);
    if wanted == natural { String::new() } else { format!(" align({wanted})") }
}

fn tag(body: &Enum) -> String {
    let name = |(n, discriminant): (usize, i128)| match body.tag() {
        Scalar::U128 => format!(" v{n} = {},", discriminant.cast_unsigned()),
        _ => format!(" v{n} = {discriminant},"),
    };
    let names: String = body.variants.iter().map(|it| it.discriminant).enumerate().map(name).collect();
    format!("enum({}) {{{names} }}", body.tag().name())
}

/// Zig's own tagged unions have no fixed layout, so this is what a C header would declare.
fn tagged(types: &TypeTable, decl: &Decl, body: &Enum, variants: &[PlacedVariant], tag: &str) -> String {
    let raised = decl.attributes.align.map(|least| format!(" align(@max({least}, @alignOf({tag})))"));
    let tag = format!(" tag: {tag}{},", raised.unwrap_or_default());
    let overlay = |first: &str| {
        let variant = |(n, variant): (usize, &PlacedVariant)| {
            let field =
                |(index, it): (usize, &Placed)| format!(" f{index}: {},", type_name(types, &it.layout));
            let fields: String = variant.fields.iter().enumerate().map(field).collect();
            format!(" v{n}: extern struct {{{first}{fields} }},")
        };
        format!("extern union {{{} }}", variants.iter().enumerate().map(variant).collect::<String>())
    };
    match body.repr {
        _ if !body.has_fields() => format!("extern struct {{{tag} }}"),
        EnumRepr::Primitive(_) => overlay(&tag),
        _ => format!("extern struct {{{tag} data: {} }}", overlay("")),
    }
}

fn type_name(types: &TypeTable, layout: &Layout) -> String {
    match (&layout.ty, &layout.parts) {
        // Zig and Rust call every scalar the same.
        (Type::Scalar(scalar), _) => scalar.name().to_owned(),
        (Type::Pointer(Pointer::Raw), _) => "?*anyopaque".to_owned(),
        (Type::Pointer(Pointer::Reference), _) => "*const u8".to_owned(),
        (Type::Pointer(Pointer::OptionalReference), _) => "?*const u8".to_owned(),
        (Type::Pointer(Pointer::Function), _) => "*const fn () callconv(.c) void".to_owned(),
        (Type::Pointer(Pointer::OptionalFunction), _) => "?*const fn () callconv(.c) void".to_owned(),
        (Type::Vector { lane, lanes }, _) => format!("@Vector({lanes}, {})", lane.name()),
        (_, Parts::Array { element, len }) => format!("[{len}]{}", type_name(types, element)),
        _ => types.name(layout),
    }
}
