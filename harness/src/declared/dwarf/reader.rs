//! From entries to a graph. A type gets its id when it is first met and its contents later, so no
//! chain of pointers, however long, deepens the stack.

use std::collections::HashMap;

use gimli::DwTag;

use super::entries::{Entries, Entry};
use super::{BASE, Declaration, DwarfError};
use crate::declared::graph::{
    Arity, Convention, Count, Enum, Kind, Member, Node, Pointer, Prototype, Record, TypeId, Types,
};
use crate::model::Scalar;

pub struct DwarfReader<'a> {
    entries: &'a Entries,
    is_stand_in: &'a dyn Fn(&str) -> bool,
    types: Types,
    declarations: Vec<Declaration>,
    /// By the offset of the entry, where `None` is `void`, by whether it is reached as a stand-in, and by
    /// the typedef of a base type or of a function pointer.
    ids: HashMap<(Option<usize>, bool, Option<&'a str>), TypeId>,
    pending: Vec<(TypeId, &'a Entry)>,
}

/// A type behind its typedefs and qualifiers.
struct Resolved<'a> {
    entry: Option<&'a Entry>,
    /// For a base type the outermost, which the user wrote. For others the innermost, which all uses share.
    typedef: Option<&'a str>,
    align: Option<u64>,
    is_const: bool,
    is_stand_in: bool,
}

impl<'a> DwarfReader<'a> {
    pub fn new(entries: &'a Entries, is_stand_in: &'a dyn Fn(&str) -> bool) -> DwarfReader<'a> {
        DwarfReader {
            entries,
            is_stand_in,
            types: Types::default(),
            declarations: Vec::new(),
            ids: HashMap::new(),
            pending: Vec::new(),
        }
    }

    pub fn type_of(&mut self, reference: Option<usize>) -> Result<TypeId, DwarfError> {
        let Resolved { entry, typedef, is_stand_in, .. } = self.resolve(reference)?;
        let is_stand_in =
            is_stand_in || entry.is_some_and(|it| (self.is_stand_in)(&format!("struct {}", it.name)));
        let is_named_by_use = is_base(entry) || self.is_function_pointer(entry)?;
        let key = (entry.map(|entry| entry.offset), is_stand_in, typedef.filter(|_| is_named_by_use));
        let id = match self.ids.get(&key) {
            Some(&id) => id,
            None => {
                let id = self.add(Node { is_stand_in, ..Node::new(Kind::Void, 0) });
                self.ids.insert(key, id);
                self.pending.extend(entry.map(|entry| (id, entry)));
                id
            }
        };
        let first = &mut self.declarations[id.index()].typedef;
        *first = first.take().or(typedef.map(str::to_owned));
        self.types.node_mut(id).aliases.extend(typedef.map(str::to_owned));
        Ok(id)
    }

    pub fn finish(mut self) -> Result<(Types, Vec<Declaration>), DwarfError> {
        while let Some((id, entry)) = self.pending.pop() {
            let (node, Node { is_stand_in, aliases, .. }) =
                (self.node(entry)?, self.types.get(id).node().clone());
            *self.types.node_mut(id) = Node { is_stand_in, aliases, ..node };
            let parameters = self.entries.children(entry, gimli::DW_TAG_template_type_parameter);
            let type_arguments = parameters.map(|it| self.type_of(it.ty)).collect::<Result<_, _>>()?;
            let outer =
                std::iter::successors(Some(entry), |inner| self.entries.at(inner.parent?).ok()).skip(1);
            let scopes =
                outer.filter(|it| it.tag.is_some_and(|tag| tag == gimli::DW_TAG_namespace || is_record(tag)));
            let mut path: Vec<String> = scopes.map(|scope| scope.name.clone()).collect();
            path.reverse();
            let typedef = self.declarations[id.index()].typedef.take();
            let is_member_pointer = entry.tag == Some(gimli::DW_TAG_ptr_to_member_type);
            self.declarations[id.index()] =
                Declaration { name: entry.name.clone(), typedef, path, type_arguments, is_member_pointer };
        }
        Ok((self.types, self.declarations))
    }

    fn is_function_pointer(&self, entry: Option<&Entry>) -> Result<bool, DwarfError> {
        let Some(pointer) = entry.filter(|it| it.tag.is_some_and(is_pointer)) else { return Ok(false) };
        Ok(self.resolve(pointer.ty)?.entry.is_some_and(|it| it.tag == Some(gimli::DW_TAG_subroutine_type)))
    }

    fn add(&mut self, node: Node) -> TypeId {
        self.declarations.push(Declaration::default());
        self.types.add(node)
    }

    fn resolve(&self, mut reference: Option<usize>) -> Result<Resolved<'a>, DwarfError> {
        let (mut outermost, mut innermost, mut align) = (None, None, None);
        let (mut is_const, mut is_stand_in) = (false, false);
        loop {
            let entry = reference.map(|offset| self.entries.at(offset)).transpose()?;
            match entry.and_then(|entry| Some((entry, entry.tag?))) {
                Some((entry, gimli::DW_TAG_typedef)) => {
                    (innermost, align) = (Some(entry.name.as_str()), align.or(entry.align));
                    outermost = outermost.or(innermost);
                    is_stand_in |= (self.is_stand_in)(&entry.name);
                }
                Some((_, gimli::DW_TAG_const_type)) => is_const = true,
                Some((
                    _,
                    gimli::DW_TAG_volatile_type | gimli::DW_TAG_restrict_type | gimli::DW_TAG_atomic_type,
                )) => {}
                _ => {
                    let typedef = if is_base(entry) { outermost } else { innermost };
                    return Ok(Resolved { entry, typedef, align, is_const, is_stand_in });
                }
            }
            reference = entry.and_then(|entry| entry.ty);
        }
    }

    /// It is needed before the type itself has been read.
    fn size_of(&self, mut reference: Option<usize>) -> Result<u64, DwarfError> {
        let mut count = 1u64;
        while let Some(entry) = self.resolve(reference)?.entry {
            match (entry.size, entry.tag) {
                (Some(size), _) => return Ok(count.saturating_mul(size)),
                (_, Some(tag)) if is_pointer(tag) || tag == gimli::DW_TAG_unspecified_type => {
                    return Ok(count.saturating_mul(self.entries.pointer_size));
                }
                // One to a member function also holds an adjustment of `this`.
                (_, Some(gimli::DW_TAG_ptr_to_member_type)) => {
                    let member = self.resolve(entry.ty)?.entry.and_then(|it| it.tag);
                    let words = if member == Some(gimli::DW_TAG_subroutine_type) { 2 } else { 1 };
                    return Ok(count.saturating_mul(words * self.entries.pointer_size));
                }
                (_, Some(gimli::DW_TAG_array_type)) => {
                    let dimensions = self.entries.children(entry, gimli::DW_TAG_subrange_type);
                    count = dimensions.fold(count, |count, dimension| count.saturating_mul(dimension.count));
                    reference = entry.ty;
                }
                _ => break,
            }
        }
        Ok(0)
    }

    fn node(&mut self, entry: &'a Entry) -> Result<Node, DwarfError> {
        let size = self.size_of(Some(entry.offset))?;
        let kind = match entry.tag {
            // `enum class Level : short;` is complete, though all that is recorded is its size.
            Some(gimli::DW_TAG_enumeration_type)
                if let Some(tag) = integer(size, true).filter(|_| entry.is_declaration) =>
            {
                Kind::Enum(Enum { tag, variants: Vec::new(), is_closed: false })
            }
            _ if entry.is_declaration => Kind::Incomplete,
            Some(gimli::DW_TAG_base_type) => self.base(entry),
            Some(tag) if is_pointer(tag) => self.pointer(entry)?,
            Some(gimli::DW_TAG_ptr_to_member_type) => Kind::Storage,
            // `nullptr_t`, whose bytes clang never reads.
            Some(gimli::DW_TAG_unspecified_type) => Kind::Storage,
            Some(gimli::DW_TAG_subroutine_type) => Kind::Function(self.prototype(entry)?),
            Some(gimli::DW_TAG_array_type) => self.array(entry)?,
            Some(gimli::DW_TAG_enumeration_type) => self.enumeration(entry)?,
            Some(tag) if is_record(tag) => {
                match self.entries.children(entry, gimli::DW_TAG_variant_part).next() {
                    Some(variants) => self.sum(variants, size)?,
                    None => self.record(entry)?,
                }
            }
            tag => {
                let tag = tag.unwrap_or(gimli::DW_TAG_null);
                return Err(DwarfError::Unknown(format!("{tag} `{}`", entry.name)));
            }
        };
        // The alignment of a 16-byte scalar depends on the target, and C's debug information omits it.
        let is_self_aligned = matches!(kind, Kind::Scalar(_) | Kind::Enum(_) | Kind::Pointer(_)) && size <= 8;
        Ok(Node {
            align: entry.align.or(is_self_aligned.then_some(size)),
            is_passed_by_address: entry.is_passed_by_address,
            unmeasured: match entry.has_vtable {
                true if self.has_virtual_base(entry)? => {
                    Some("its virtual bases and the entries of its vtable")
                }
                true => Some("the entries of its vtable"),
                false => None,
            },
            ..Node::new(kind, size)
        })
    }

    fn has_virtual_base(&self, class: &'a Entry) -> Result<bool, DwarfError> {
        let mut pending = vec![class];
        while let Some(class) = pending.pop() {
            for base in self.entries.children(class, gimli::DW_TAG_inheritance) {
                if base.is_virtual {
                    return Ok(true);
                }
                pending.extend(self.resolve(base.ty)?.entry.filter(|it| it.has_vtable));
            }
        }
        Ok(false)
    }

    fn base(&mut self, entry: &Entry) -> Kind {
        let size = entry.size.unwrap_or(0);
        let half = match entry.encoding {
            Some(gimli::DW_ATE_complex_float) => float(size / 2),
            // clang's encoding of a complex integer, whatever its sign.
            Some(gimli::DW_ATE_lo_user) => integer(size / 2, true),
            _ => None,
        };
        if let Some(half) = half {
            let element = self.add(Node::new(Kind::Scalar(half), size / 2));
            return Kind::Array { element, len: 2, is_vector: false };
        }
        if size == 0 { Kind::Void } else { scalar(entry).map_or(Kind::Storage, Kind::Scalar) }
    }

    fn pointer(&mut self, entry: &Entry) -> Result<Kind, DwarfError> {
        let resolved = self.resolve(entry.ty)?;
        let target = match resolved.entry {
            // Only the name of a Rust pointer has the calling convention, so each gets a target of its own.
            Some(function)
                if function.tag == Some(gimli::DW_TAG_subroutine_type) && !entry.name.is_empty() =>
            {
                let prototype = self.prototype(function)?;
                self.add(Node::new(Kind::Function(prototype), 0))
            }
            _ => self.type_of(entry.ty)?,
        };
        let is_reference = entry.name.starts_with('&') || entry.tag != Some(gimli::DW_TAG_pointer_type);
        let is_single = is_reference || entry.name.starts_with("alloc::boxed::Box<");
        Ok(Kind::Pointer(Pointer {
            target,
            target_align: resolved.align,
            is_reference,
            count: if is_single { Count::One } else { Count::Unknown },
            is_text: false,
            is_const: resolved.is_const,
        }))
    }

    fn prototype(&mut self, entry: &Entry) -> Result<Prototype, DwarfError> {
        let params = self.entries.children(entry, gimli::DW_TAG_formal_parameter);
        let has_more = self.entries.children(entry, gimli::DW_TAG_unspecified_parameters).next().is_some();
        let result = self.resolve(entry.ty)?.entry;
        let is_void = result.is_none_or(|it| it.tag == Some(gimli::DW_TAG_base_type) && it.size == Some(0));
        Ok(Prototype {
            params: params.map(|param| self.type_of(param.ty)).collect::<Result<_, _>>()?,
            result: (!is_void).then(|| self.type_of(entry.ty)).transpose()?,
            arity: match (has_more, entry.is_prototyped) {
                (false, _) => Arity::Fixed,
                (true, true) => Arity::Variadic,
                (true, false) => Arity::Unspecified,
            },
            convention: if entry.has_own_convention { Convention::Other("a special") } else { Convention::C },
        })
    }

    fn array(&mut self, entry: &Entry) -> Result<Kind, DwarfError> {
        let dimensions = self.entries.children(entry, gimli::DW_TAG_subrange_type);
        let lens: Vec<u64> = dimensions.map(|dimension| dimension.count).collect();
        let (mut element, mut size) = (self.type_of(entry.ty)?, self.size_of(entry.ty)?);
        for &len in lens.iter().skip(1).rev() {
            size = size.saturating_mul(len);
            element = self.add(Node::new(Kind::Array { element, len, is_vector: false }, size));
        }
        Ok(Kind::Array { element, len: lens.first().copied().unwrap_or(0), is_vector: entry.is_vector })
    }

    fn enumeration(&mut self, entry: &Entry) -> Result<Kind, DwarfError> {
        let unknown = || DwarfError::Unknown(format!("the enum `{}`", entry.name));
        if entry.size == Some(0) {
            return Ok(Kind::Record(Record::default()));
        }
        let tag = self.resolve(entry.ty)?.entry.and_then(scalar).ok_or_else(unknown)?;
        let enumerators = self.entries.children(entry, gimli::DW_TAG_enumerator);
        let variants = enumerators.map(|it| Ok((it.name.clone(), it.value.ok_or_else(unknown)?)));
        let variants = variants.collect::<Result<_, DwarfError>>()?;
        Ok(Kind::Enum(Enum { tag, variants, is_closed: entry.is_scoped_enum }))
    }

    fn record(&mut self, entry: &Entry) -> Result<Kind, DwarfError> {
        let mut members = self.members(entry)?;
        members.retain(|member| member.width.is_none() || !member.name.is_empty());
        members.sort_by_key(|member| member.bit_offset);
        let is_union = entry.tag == Some(gimli::DW_TAG_union_type);
        Ok(Kind::Record(Record { is_union, members, variants: Vec::new() }))
    }

    /// Base classes and the pointer to the vtable get the names that bindgen gives them.
    fn members(&mut self, entry: &Entry) -> Result<Vec<Member>, DwarfError> {
        let mut members = Vec::new();
        for (n, base) in
            self.entries.children(entry, gimli::DW_TAG_inheritance).enumerate().filter(|it| !it.1.is_virtual)
        {
            let name = if n == 0 { BASE.to_owned() } else { format!("{BASE}_{n}") };
            members.push(Member {
                name,
                ty: self.type_of(base.ty)?,
                bit_offset: base.bit_offset,
                width: None,
            });
        }
        // A static member is only declared.
        for field in self.entries.children(entry, gimli::DW_TAG_member).filter(|it| !it.is_declaration) {
            let (name, ty) = match field.name.starts_with("_vptr$") {
                true => ("vtable_".to_owned(), self.pointer_to_vtable()?),
                false => (field.name.clone(), self.type_of(field.ty)?),
            };
            members.push(Member { name, ty, bit_offset: field.bit_offset, width: field.bit_size });
        }
        Ok(members)
    }

    /// Debug information does not describe the table.
    fn pointer_to_vtable(&mut self) -> Result<TypeId, DwarfError> {
        let entry = Entry { tag: Some(gimli::DW_TAG_pointer_type), ..Entry::default() };
        let (mut kind, size) = (self.pointer(&entry)?, self.entries.pointer_size);
        if let Kind::Pointer(pointer) = &mut kind {
            pointer.target = self.add(Node::new(Kind::Incomplete, 0));
        }
        Ok(self.add(Node { align: Some(size), ..Node::new(kind, size) }))
    }

    /// A Rust enum with fields: its tag, and the bytes of its variants. If there is no tag of its own,
    /// as in `Option<&T>`, it is a wrapper of the one field.
    fn sum(&mut self, part: &Entry, size: u64) -> Result<Kind, DwarfError> {
        let (mut variants, mut fields, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
        for variant in self.entries.children(part, gimli::DW_TAG_variant) {
            for holder in self.entries.children(variant, gimli::DW_TAG_member) {
                variants.push((holder.name.clone(), variant.value));
                let (Some(body), count) = (self.resolve(holder.ty)?.entry, fields.len()) else { continue };
                for field in self.entries.children(body, gimli::DW_TAG_member) {
                    let size = self.size_of(field.ty)?;
                    fields.extend((size > 0).then_some((field, size)));
                }
                if fields.len() > count {
                    bodies.push(body);
                }
            }
        }
        // Bindings use an enum with no variants for a type that they know nothing of.
        if variants.is_empty() {
            return Ok(Kind::Incomplete);
        }
        let member =
            |name: &str, ty, bit_offset| Member { name: name.to_owned(), ty, bit_offset, width: None };
        let tag = self.entries.children(part, gimli::DW_TAG_member).next();
        let variants: Option<Vec<_>> =
            variants.into_iter().map(|(name, value)| Some((name, value?))).collect();
        let mut with_fields = Vec::new();
        let members = match (fields.as_slice(), tag.zip(variants)) {
            ([(only, own_size)], _) if *own_size == size => vec![member("0", self.type_of(only.ty)?, 0)],
            (_, Some((tag, variants))) if tag.bit_offset == 0 => {
                let unknown = || DwarfError::Unknown("the tag of an enum".to_owned());
                let scalar = self.resolve(tag.ty)?.entry.and_then(scalar).ok_or_else(unknown)?;
                let kind = Kind::Enum(Enum { tag: scalar, variants, is_closed: true });
                let tag = self.add(Node::new(kind, self.size_of(tag.ty)?));
                self.declarations[tag.index()].name = scalar.name().to_owned();
                for body in bodies {
                    let mut members = [vec![member("", tag, 0)], self.members(body)?].concat();
                    members.sort_by_key(|member| member.bit_offset);
                    let ty = self.add(Node::new(Kind::Record(Record { members, ..Record::default() }), size));
                    self.declarations[ty.index()].name = body.name.clone();
                    with_fields.push(member(&body.name, ty, 0));
                }
                let start = fields.iter().map(|(field, _)| field.bit_offset).min();
                let payload = start
                    .map(|start| member("", self.add(Node::new(Kind::Storage, size - start / 8)), start));
                [member("tag", tag, 0)].into_iter().chain(payload).collect()
            }
            _ if size == 0 => Vec::new(),
            _ => return Ok(Kind::Storage),
        };
        Ok(Kind::Record(Record { is_union: false, members, variants: with_fields }))
    }
}

/// `None` for one whose valid values are not known, such as `_Float16`.
fn scalar(entry: &Entry) -> Option<Scalar> {
    let (size, encoding) = (entry.size?, entry.encoding?);
    let signed = matches!(encoding, gimli::DW_ATE_signed | gimli::DW_ATE_signed_char);
    match encoding {
        gimli::DW_ATE_float => float(size),
        gimli::DW_ATE_boolean => Some(Scalar::Bool),
        // Before clang 22 the name lacks the width.
        _ if entry.name.contains("_BitInt") => (entry.name.split(['(', ')']).nth(1))
            .and_then(|bits| bits.parse().ok())
            .filter(|&bits| bits <= 128)
            .map(|bits| Scalar::BitInt { bits, signed }),
        gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF => integer(size, false),
        _ => integer(size, true).filter(|_| signed),
    }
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

fn is_pointer(tag: DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type
    )
}

fn is_record(tag: DwTag) -> bool {
    matches!(tag, gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type)
}

fn is_base(entry: Option<&Entry>) -> bool {
    entry.is_some_and(|it| it.tag == Some(gimli::DW_TAG_base_type))
}
