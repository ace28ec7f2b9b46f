//! Reads types from the debug information in LLVM IR, which clang and rustc write alike:
//!
//! ```text
//! !7 = !DICompositeType(tag: DW_TAG_structure_type, name: "Step", size: 64, elements: !8)
//! !8 = !{!9, !11}
//! !11 = !DIDerivedType(tag: DW_TAG_member, name: "delta", baseType: !10, size: 5, offset: 32, flags: DIFlagBitField)
//! ```

use std::collections::HashMap;
use std::iter::successors;

use super::types::{Kind, Member, Node, Prototype, TypeId, Types, VOID};
use crate::model::{Scalar, Target};

/// The metadata of a module, by number.
pub struct DebugInfo<'a> {
    entries: HashMap<TypeId, Entry<'a>>,
    target: Target,
}

#[derive(Default)]
struct Entry<'a> {
    /// Such as `DIBasicType`. A list has none.
    class: &'a str,
    /// Each is `key: value`, or an element of a list.
    items: Vec<&'a str>,
}

impl<'a> DebugInfo<'a> {
    pub fn parse(ir: &'a str, target: Target) -> DebugInfo<'a> {
        let entry = |line: &'a str| {
            let (number, rest) = line.strip_prefix('!')?.split_once(" = ")?;
            let (class, body) = rest.split_once('!')?.1.split_once(['(', '{'])?;
            // A quote within a string is written `\22`.
            let mut is_quoted = false;
            let items = body.strip_suffix([')', '}'])?.split(|c| {
                is_quoted ^= c == '"';
                c == ',' && !is_quoted
            });
            let items = items.map(str::trim).filter(|item| !item.is_empty()).collect();
            Some((number.parse().ok()?, Entry { class, items }))
        };
        DebugInfo { entries: ir.lines().filter_map(entry).collect(), target }
    }

    /// The type of each variable whose name is `prefix` and a number.
    pub fn variables(&self, prefix: &str) -> HashMap<usize, TypeId> {
        let variable = |entry: &Entry| {
            Some((entry.name().strip_prefix(prefix)?.parse().ok()?, self.resolve(entry.link("type"))))
        };
        self.entries.values().filter(|entry| entry.class == "DIGlobalVariable").filter_map(variable).collect()
    }

    pub fn types(&self) -> Types {
        let nodes = self.entries.iter().filter_map(|(&id, entry)| Some((id, self.node(entry)?)));
        let halves = [4, 8, 16].into_iter().filter_map(|size| {
            let kind = Kind::Scalar(float(size)?);
            Some((complex_half(size), Node { name: "half a complex number".into(), size, align: None, kind }))
        });
        let mut types = Types(nodes.chain(halves).collect());

        // An alignment of the typedef's own would be mistaken for the record's.
        let is_plain = |entry: &Entry| entry.tag() == "typedef" && entry.get("align").is_none();
        let mut typedefs: Vec<_> = self.entries.iter().filter(|(_, entry)| is_plain(entry)).collect();
        typedefs.sort_by_key(|(id, _)| **id);
        for (_, typedef) in typedefs {
            if let Some(node @ Node { kind: Kind::Record { .. } | Kind::Enum { .. }, .. }) =
                types.0.get_mut(&typedef.link("baseType"))
                && node.name.is_empty()
            {
                node.name = typedef.name();
            }
        }
        types
    }

    fn node(&self, entry: &Entry) -> Option<Node> {
        let (mut name, mut size) = (entry.name(), entry.number("size") / 8);
        let base = self.resolve(entry.link("baseType"));
        let kind = match (entry.class, entry.tag()) {
            ("DIBasicType", _) => basic(entry),
            ("DISubroutineType", _) => Kind::Function(self.prototype(entry)),
            (_, "pointer_type") => {
                size = self.target.pointer_size;
                Kind::Pointer(base)
            }
            (_, "array_type") => self.array(entry),
            ("DICompositeType", tag) => {
                name = self.qualified_name(entry);
                match tag {
                    _ if entry.has_flag("FwdDecl") => Kind::Incomplete,
                    "enumeration_type" if entry.name() == "c_void" => Kind::Incomplete,
                    "enumeration_type" => self.enumeration(entry, base),
                    _ if self.elements(entry).any(|part| part.tag() == "variant_part") => Kind::Opaque,
                    _ => Kind::Record { is_union: tag == "union_type", members: self.members(entry) },
                }
            }
            _ => return None,
        };
        let align = Some(entry.number("align") / 8).filter(|&align| align > 0);
        Some(Node { name, size, align, kind })
    }

    fn prototype(&self, entry: &Entry) -> Prototype {
        let types: Vec<_> = self.list(entry.link("types")).map(|id| self.resolve(id)).collect();
        let Some((&result, params)) = types.split_first() else { return Prototype::default() };
        let fixed = params.strip_suffix(&[VOID]);
        Prototype {
            params: fixed.unwrap_or(params).to_vec(),
            result: Some(result).filter(|&result| result != VOID),
            is_variadic: fixed.is_some(),
            is_unspecified: false,
        }
    }

    fn array(&self, outermost: &Entry) -> Kind {
        let inner = |array: &&Entry| {
            let inner = self.entries.get(&self.resolve(array.link("baseType")))?;
            (inner.tag() == "array_type" && !inner.has_flag("Vector")).then_some(inner)
        };
        let (mut element, mut len, mut dimensions) = (VOID, 1u64, 0);
        for array in successors(Some(outermost), inner) {
            element = self.resolve(array.link("baseType"));
            for range in self.elements(array) {
                len = len.saturating_mul(range.number("count"));
                dimensions += usize::from(!array.has_flag("Vector"));
            }
        }
        Kind::Array { element, len, dimensions }
    }

    fn enumeration(&self, entry: &Entry, base: TypeId) -> Kind {
        let Some(Kind::Scalar(tag)) = self.entries.get(&base).map(basic) else { return Kind::Opaque };
        let variant = |variant: &Entry| Some((variant.name(), variant.get("value")?.parse().ok()?));
        let variants = self.elements(entry).filter_map(variant).collect();
        Kind::Enum { tag, variants, is_closed: entry.has_flag("EnumClass") }
    }

    fn members(&self, record: &Entry) -> Vec<Member> {
        let member = |member: &Entry| Member {
            name: member.name(),
            ty: self.resolve(member.link("baseType")),
            bit_offset: member.number("offset"),
            width: member.has_flag("BitField").then(|| member.number("size")),
        };
        let members = self.elements(record).filter(|part| part.tag() == "member").map(member);
        members.filter(|member| member.width.is_none() || !member.name.is_empty()).collect()
    }

    /// As source would spell it: `struct Point` in C, `crate::sys::Point` in Rust.
    fn qualified_name(&self, entry: &Entry) -> String {
        let module =
            |inner: &&Entry| self.entries.get(&inner.link("scope")).filter(|it| it.class == "DINamespace");
        let mut path: Vec<String> = successors(Some(entry), module).map(Entry::name).collect();
        path.reverse();
        match path.as_mut_slice() {
            [name] if name.is_empty() || entry.get("identifier").is_some() => name.clone(),
            [name] => match entry.tag() {
                "union_type" => format!("union {name}"),
                "enumeration_type" => format!("enum {name}"),
                _ => format!("struct {name}"),
            },
            [root, .., name] if ["core", "alloc", "std"].contains(&root.as_str()) => name.clone(),
            [_, rest @ ..] => format!("crate::{}", rest.join("::")),
            [] => String::new(),
        }
    }

    /// Looks through typedefs, qualifiers, and an `Option` that takes no room of its own.
    fn resolve(&self, id: TypeId) -> TypeId {
        let within = |id: &TypeId| {
            let entry = self.entries.get(id)?;
            match entry.tag() {
                "typedef" | "const_type" | "volatile_type" | "restrict_type" | "atomic_type" => {
                    Some(entry.link("baseType"))
                }
                "structure_type" if entry.get("name")?.starts_with("\"Option<") => {
                    let some = self.elements(self.elements(entry).next()?).last()?;
                    let value = self.elements(self.entries.get(&some.link("baseType"))?).next()?;
                    (value.number("size") == entry.number("size")).then(|| value.link("baseType"))
                }
                _ => None,
            }
        };
        successors(Some(id), within).last().unwrap_or(id)
    }

    fn list(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        self.entries.get(&id).into_iter().flat_map(|list| &list.items).map(|item| link(item))
    }

    fn elements(&self, entry: &Entry) -> impl Iterator<Item = &Entry<'a>> + use<'_, 'a> {
        self.list(entry.link("elements")).filter_map(|id| self.entries.get(&id))
    }
}

impl<'a> Entry<'a> {
    fn get(&self, key: &str) -> Option<&'a str> {
        self.items.iter().find_map(|item| item.strip_prefix(key)?.strip_prefix(": "))
    }

    fn tag(&self) -> &'a str {
        self.get("tag").unwrap_or_default().trim_start_matches("DW_TAG_")
    }

    /// A zero is left out, and a flexible array has a count of -1.
    fn number(&self, key: &str) -> u64 {
        self.get(key).and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    fn link(&self, key: &str) -> TypeId {
        self.get(key).map_or(VOID, link)
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.get("flags").unwrap_or_default().split(" | ").any(|it| it.strip_prefix("DIFlag") == Some(flag))
    }

    /// Bytes beyond ASCII are written `\c3`.
    fn name(&self) -> String {
        let mut pieces = self.get("name").unwrap_or_default().trim_matches('"').split('\\');
        let mut bytes = Vec::from(pieces.next().unwrap_or_default());
        for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
            bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn link(text: &str) -> TypeId {
    text.strip_prefix('!').and_then(|number| number.parse().ok()).unwrap_or(VOID)
}

fn basic(entry: &Entry) -> Kind {
    let size = entry.number("size") / 8;
    let encoding = entry.get("encoding").unwrap_or_default().trim_start_matches("DW_ATE_");
    let signed = encoding.starts_with("signed");
    let scalar = match encoding {
        _ if size == 0 => return Kind::Incomplete,
        "complex_float" if float(size / 2).is_some() => {
            return Kind::Array { element: complex_half(size / 2), len: 2, dimensions: 0 };
        }
        "float" => float(size),
        "boolean" => Some(Scalar::Bool),
        // Before clang 22 the name lacks the width, and then no value is known to be valid.
        _ if entry.name().contains("_BitInt") => (entry.name().split(['(', ')']).nth(1))
            .and_then(|bits| bits.parse().ok())
            .filter(|&bits| bits <= 128)
            .map(|bits| Scalar::BitInt { bits, signed }),
        "signed" | "signed_char" | "unsigned" | "unsigned_char" | "UTF" => integer(size, signed),
        _ => None,
    };
    scalar.map_or(Kind::Opaque, Kind::Scalar)
}

fn integer(size: u64, signed: bool) -> Option<Scalar> {
    let (with_sign, without) = match size {
        1 => (Scalar::I8, Scalar::U8),
        2 => (Scalar::I16, Scalar::U16),
        4 => (Scalar::I32, Scalar::U32),
        8 => (Scalar::I64, Scalar::U64),
        16 => (Scalar::I128, Scalar::U128),
        _ => return None,
    };
    Some(if signed { with_sign } else { without })
}

fn float(size: u64) -> Option<Scalar> {
    match size {
        4 => Some(Scalar::F32),
        8 => Some(Scalar::F64),
        16 => Some(Scalar::F128),
        _ => None,
    }
}

/// The debug information has no entry for it.
fn complex_half(size: u64) -> TypeId {
    VOID - size as usize
}
