//! The types of a case as C# declares them, with the same layout.

use std::collections::HashMap;
use std::sync::Arc;

use super::names::Names;
use crate::assembly::Primitive;
use crate::model::{Body, Decl, DotnetLayout, Layout, Layouts, Parts, Scalar, Target, Type, View};

/// The symbol that says that the core library has `System.Numerics.Decimal128`.
pub const DECIMAL128: &str = "DECIMAL128";

/// `StructLayout.Pack` goes no higher, and no type of .NET is aligned more.
const MAX_PACK: u64 = 128;

pub struct Types {
    /// The declarations so far.
    pub text: String,
    layouts: Layouts,
    names: Names,
    /// By address. The layouts hold each declaration, which keeps its address from being reused.
    by_address: HashMap<usize, Spelling>,
    /// Equal declarations are written once, even if they are not shared.
    by_text: HashMap<[String; 3], String>,
}

/// The error is why C# has no such type.
type Spelling = Result<Spelled, String>;

#[derive(Clone, Default)]
pub struct Spelled {
    pub name: String,
    pub needs_decimal: bool,
    pub has_auto_layout: bool,
}

impl Types {
    pub fn new(target: Target) -> Types {
        let (layouts, names) = (Layouts::new(target, View::Declared), Names::default());
        Types { text: String::new(), layouts, names, by_address: HashMap::new(), by_text: HashMap::new() }
    }

    pub fn spell(&mut self, ty: &Type) -> Spelling {
        let layout = self.layouts.of(ty).map_err(|error| error.to_string())?;
        let lacking = || format!("C# has no `{ty}`");
        let name = match ty {
            _ if layout.size == 0 => return Err(format!("`{ty}` has size 0, which no C# type has")),
            Type::Scalar(scalar) => keyword(*scalar).ok_or_else(lacking)?.to_owned(),
            Type::Pointer(_) => "void*".to_owned(),
            Type::Vector { lane, lanes } => {
                let exists = (8..=64).contains(&layout.size) && layout.size / u64::from(*lanes) <= 8;
                let lane = keyword(*lane).filter(|_| exists).ok_or_else(lacking)?;
                format!("System.Runtime.Intrinsics.Vector{}<{lane}>", layout.size * 8)
            }
            Type::Array { element, len } => return self.inline_array(element, *len),
            Type::Named(decl) => {
                let address = Arc::as_ptr(decl).addr();
                if let Some(known) = self.by_address.get(&address) {
                    return known.clone();
                }
                let spelling = self.declared(decl, &layout);
                self.by_address.insert(address, spelling.clone());
                return spelling;
            }
        };
        Ok(Spelled { name, ..Spelled::default() })
    }

    fn inline_array(&mut self, element: &Type, len: u64) -> Spelling {
        if self.layouts.of(element).is_ok_and(|it| !it.size.is_multiple_of(it.align)) {
            return Err(format!("an inline array would pad each `{element}` to its alignment"));
        }
        let element = self.spell(element)?;
        let ty = element.as_type_argument();
        let name = format!("{} x{len}", ty.rsplit('.').next().unwrap_or(ty).trim_start_matches('@'));
        Ok(self
            .declare([format!("[InlineArray({len})] struct"), name, format!("{{ {ty} _0; }}")], &[element]))
    }

    fn declared(&mut self, decl: &Decl, layout: &Layout) -> Spelling {
        let (name, attributes) = (&decl.name, &decl.attributes);
        if attributes.intrinsic {
            let is_name = |it: &&String| {
                it.starts_with("System.")
                    && it.bytes().all(|it| it.is_ascii_alphanumeric() || b".<>".contains(&it))
            };
            let known = attributes.dotnet_name.as_ref().filter(is_name);
            let name =
                known.ok_or_else(|| format!("`{name}` is intrinsic, and names no type of .NET"))?.clone();
            return Ok(Spelled {
                needs_decimal: name == "System.Numerics.Decimal128",
                name,
                has_auto_layout: false,
            });
        }
        let tag = if let Parts::Enum { tag, .. } = &layout.parts { Some((0, tag)) } else { None };
        let fields = Vec::from_iter(tag.into_iter().chain(layout.fields().map(|it| (it.offset, &it.layout))));
        let spell = |(_, field): &(u64, &Arc<Layout>)| self.spell(&field.ty);
        let spelled = fields.iter().map(spell).collect::<Result<Vec<_>, _>>()?;
        if fields.iter().map(|(_, field)| field.align).fold(1, u64::max) < attributes.align.unwrap_or(1) {
            return Err(format!("`{name}` is aligned beyond its fields, which C# cannot ask for"));
        }
        if let (Body::Enum(body), [tag]) = (&decl.body, &spelled[..]) {
            if layout.size > 8 || matches!(&*tag.name, "nint" | "nuint") {
                return Err(format!("a C# enum cannot be based on `{}`, as `{name}` is", tag.name));
            }
            let base = keyword(body.tag()).unwrap_or_default();
            return Ok(self.declare(["enum".to_owned(), name.clone(), format!(": {base} {{ }}")], &[]));
        }

        let follow_each_other =
            matches!(&decl.body, Body::Struct(all) if all.iter().all(|it| it.offset.is_none()));
        let kind = match attributes.dotnet_layout {
            Some(DotnetLayout::Auto) => "Auto",
            Some(DotnetLayout::Sequential) => "Sequential",
            Some(DotnetLayout::Explicit { .. }) => "Explicit",
            None if follow_each_other => "Sequential",
            None if layout.align > 8 && !layout.ty.is_blittable() => {
                return Err(format!(
                    "`{name}` needs an explicit layout and is not blittable, so .NET would align it less"
                ));
            }
            None => "Explicit",
        };
        let mut head = format!("[StructLayout(LayoutKind.{kind}");
        head.extend(attributes.packed.map(|pack| format!(", Pack = {}", pack.min(MAX_PACK))));
        head.extend(attributes.size.map(|size| format!(", Size = {size}")));
        let mut body = "{ ".to_owned();
        for (index, ((offset, _), field)) in fields.iter().zip(&spelled).enumerate() {
            if kind == "Explicit" {
                body += &format!("[FieldOffset({offset})] ");
            }
            body += &format!("{} _{index}; ", field.name);
        }
        let declared = self.declare([head + ")] unsafe struct", name.clone(), body + "}"], &spelled);
        Ok(Spelled { has_auto_layout: declared.has_auto_layout || kind == "Auto", ..declared })
    }

    /// Takes what comes before the name, the name that is wanted, and what comes after it.
    fn declare(&mut self, text: [String; 3], parts: &[Spelled]) -> Spelled {
        let needs_decimal = parts.iter().any(|part| part.needs_decimal);
        let name = self.by_text.entry(text).or_insert_with_key(|[head, wanted, body]| {
            let name = self.names.fresh(wanted);
            self.text += &guarded(format!("{head} {name} {body}\n"), needs_decimal);
            name
        });
        Spelled {
            name: name.clone(),
            needs_decimal,
            has_auto_layout: parts.iter().any(|part| part.has_auto_layout),
        }
    }
}

impl Spelled {
    /// A pointer can be neither a type argument nor the element of an inline array.
    pub fn as_type_argument(&self) -> &str {
        if self.name == "void*" { "nint" } else { &self.name }
    }
}

pub fn guarded(line: String, needs_decimal: bool) -> String {
    if needs_decimal { format!("#if {DECIMAL128}\n{line}#endif\n") } else { line }
}

fn keyword(scalar: Scalar) -> Option<&'static str> {
    Some(match scalar {
        Scalar::CChar => "sbyte",
        Scalar::CLong => "nint",
        Scalar::CUlong => "nuint",
        Scalar::I128 => "System.Int128",
        Scalar::U128 => "System.UInt128",
        _ => Primitive::of(scalar)?.keyword(),
    })
}
