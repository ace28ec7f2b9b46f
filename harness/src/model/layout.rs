//! C layout on wasm: every scalar and vector is aligned to its size, except that a `_BitInt` stops at 8,
//! and so does a `long double` on Emscripten.
//!
//! A struct may ask for one of .NET's layouts instead, which are in [`super::dotnet`].
//!
//! A layout is a prediction. `check` holds it against what each compiler reports.

use std::collections::HashMap;
use std::sync::Arc;

use super::{
    Attributes, Body, Decl, Enum, EnumRepr, Field, Result, Scalar, Target, Type, Variant, bail, format_err,
};

/// A node of the laid-out type graph.
#[derive(Debug)]
pub struct Layout {
    pub ty: Type,
    pub size: u64,
    pub align: u64,
    pub parts: Parts,
}

#[derive(Debug)]
pub enum Parts {
    /// A scalar, pointer or vector.
    Leaf,
    Array {
        element: Arc<Layout>,
        len: u64,
    },
    Struct(Vec<Placed>),
    Union(Vec<Placed>),
    /// The tag lies at offset 0.
    Enum {
        tag: Arc<Layout>,
        variants: Vec<PlacedVariant>,
    },
}

/// A field, at its offset from the start of the whole declaration.
#[derive(Debug)]
pub struct Placed {
    pub name: String,
    pub offset: u64,
    pub layout: Arc<Layout>,
}

#[derive(Debug)]
pub struct PlacedVariant {
    pub discriminant: i128,
    pub fields: Vec<Placed>,
}

/// The two readings of a type that C cannot declare as .NET does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// The encoders see an intrinsic's fields, and .NET's layouts.
    Declared,
    /// The compilers see an intrinsic's counterpart, and C types in place of .NET's layouts.
    Compiled,
}

/// Lays types out, each declaration once.
#[derive(Debug)]
pub struct Layouts {
    target: Target,
    view: View,
    /// Keyed by address. Holding the declaration keeps its address from being reused.
    done: HashMap<usize, (Arc<Decl>, Arc<Layout>)>,
    /// In the compiled view, where .NET's layouts are worked out before they are restated in C.
    declared: Option<Box<Layouts>>,
}

/// Far above any real type, and low enough that sums of sizes cannot overflow.
const MAX_SIZE: u64 = 1 << 40;

/// Fields with the room they take.
struct PlacedFields {
    fields: Vec<Placed>,
    end: u64,
    align: u64,
}

impl Layouts {
    pub fn new(target: Target, view: View) -> Layouts {
        Layouts { target, view, done: HashMap::new(), declared: None }
    }

    pub fn of(&mut self, ty: &Type) -> Result<Arc<Layout>> {
        let leaf = |size: u64| (size, size, Parts::Leaf);
        let (size, align, parts) = match ty {
            Type::Scalar(scalar @ Scalar::BitInt { .. }) => {
                let size = scalar_size(*scalar, self.target);
                (size, size.min(8), Parts::Leaf)
            }
            Type::Scalar(Scalar::F128) => (16, self.target.long_double_align, Parts::Leaf),
            Type::Scalar(scalar) => leaf(scalar_size(*scalar, self.target)),
            Type::Pointer(_) => leaf(self.target.pointer_size),
            Type::Vector { lane, lanes } => leaf(scalar_size(*lane, self.target) * u64::from(*lanes)),
            Type::Array { element, len } => {
                let element = self.of(element)?;
                let size = bounded(element.size.saturating_mul(*len))?;
                (size, element.align, Parts::Array { element, len: *len })
            }
            Type::Named(decl) => return self.named(decl),
        };
        Ok(Arc::new(Layout { ty: ty.clone(), size, align, parts }))
    }

    fn named(&mut self, decl: &Arc<Decl>) -> Result<Arc<Layout>> {
        let address = Arc::as_ptr(decl).addr();
        if let Some((_, layout)) = self.done.get(&address) {
            return Ok(layout.clone());
        }
        let layout = match (self.view, &decl.attributes.counterpart, decl.attributes.dotnet_layout) {
            (View::Compiled, Some(counterpart), _) => self.of(counterpart)?,
            (View::Compiled, None, Some(_)) => self.restated_in_c(decl)?,
            (View::Declared, _, Some(kind)) => {
                let fields = self.of_fields(decl)?;
                fields.iter().zip(decl.fields()).try_for_each(|(layout, field)| {
                    bounded(layout.size.saturating_add(field.offset.unwrap_or(0))).map(drop)
                })?;
                let layout = Layout::by_dotnet_rules(decl, kind, fields, self.target);
                bounded(layout.size)?;
                Arc::new(layout)
            }
            _ => Arc::new(self.declared(decl)?),
        };
        self.done.insert(address, (decl.clone(), layout.clone()));
        Ok(layout)
    }

    fn of_fields(&mut self, decl: &Decl) -> Result<Vec<Arc<Layout>>> {
        decl.fields().map(|field| self.of(&field.ty)).collect()
    }

    /// C has the same bytes, except that a struct with nothing in it is empty there.
    fn restated_in_c(&mut self, decl: &Arc<Decl>) -> Result<Arc<Layout>> {
        // The C# compiler gives a struct without fields a declared size of 1.
        if decl.attributes.size <= Some(1) && self.of_fields(decl)?.iter().all(|field| field.size == 0) {
            return self.of(&Type::tuple(&decl.name, []));
        }
        let declared =
            self.declared.get_or_insert_with(|| Box::new(Layouts::new(self.target, View::Declared)));
        let layout = declared.named(decl)?;
        self.of(&Type::Named(Arc::new(layout.as_c_declaration(layout.align))))
    }

    fn declared(&mut self, decl: &Arc<Decl>) -> Result<Layout> {
        let (end, align, parts) = match &decl.body {
            Body::Struct(fields) => {
                let extent = self.in_sequence(decl, fields, 0)?;
                (extent.end, extent.align, Parts::Struct(extent.fields))
            }
            Body::Union(members) => {
                let extent = self.overlaid(decl, members)?;
                (extent.end, extent.align, Parts::Union(extent.fields))
            }
            Body::Enum(body) => self.tagged(decl, body)?,
        };
        let align = align.max(bounded(decl.attributes.align.unwrap_or(1))?);
        let needed = end.next_multiple_of(align);
        let size = bounded(decl.attributes.size.unwrap_or(needed))?;
        if size < end {
            bail!("`{}` declares a size of {size}, but needs at least {needed} bytes", decl.name);
        }
        if !size.is_multiple_of(align) {
            bail!(
                "`{}` declares a size of {size}, which is not a multiple of its alignment, {align}",
                decl.name
            );
        }
        Ok(Layout { ty: Type::Named(decl.clone()), size, align, parts })
    }

    fn in_sequence(&mut self, owner: &Decl, fields: &[Field], start: u64) -> Result<PlacedFields> {
        let mut extent = PlacedFields { fields: Vec::new(), end: start, align: 1 };
        for field in fields {
            let layout = self.of(&field.ty)?;
            let (end, align) = (extent.end, layout.align_within(owner));
            let offset = bounded(field.offset.unwrap_or(end.next_multiple_of(align)))?;
            if offset < end || !offset.is_multiple_of(align) {
                let (owner, field) = (&owner.name, &field.name);
                return Err(if offset < end {
                    format_err!(
                        "field `{field}` of `{owner}` is at offset {offset}, but the field before it ends at {end}"
                    )
                } else {
                    format_err!(
                        "field `{field}` of `{owner}` is at offset {offset}, but needs an alignment of {align}"
                    )
                });
            }
            extent.end = offset + layout.size;
            extent.align = extent.align.max(align);
            extent.fields.push(Placed { name: field.name.clone(), offset, layout });
        }
        Ok(extent)
    }

    fn overlaid(&mut self, owner: &Decl, members: &[Field]) -> Result<PlacedFields> {
        let mut extent = PlacedFields { fields: Vec::new(), end: 0, align: 1 };
        for member in members {
            let layout = self.of(&member.ty)?;
            extent.end = extent.end.max(layout.size);
            extent.align = extent.align.max(layout.align_within(owner));
            extent.fields.push(Placed { name: member.name.clone(), offset: 0, layout });
        }
        Ok(extent)
    }

    fn tagged(&mut self, owner: &Decl, body: &Enum) -> Result<(u64, u64, Parts)> {
        let tag = self.of(&tag_type(owner, body))?;
        let mut align = tag.align;
        for field in owner.fields() {
            align = align.max(self.of(&field.ty)?.align);
        }
        // With `repr(C)` the variants share a union, which is aligned for the strictest of them.
        let start = match body.repr {
            EnumRepr::Primitive(_) => tag.size,
            EnumRepr::C | EnumRepr::CWithTag(_) => tag.size.next_multiple_of(align),
        };
        let (mut end, mut variants) = (tag.size, Vec::new());
        for variant in &body.variants {
            let extent = self.in_sequence(owner, &variant.fields, start)?;
            end = end.max(extent.end);
            variants.push(PlacedVariant { discriminant: variant.discriminant, fields: extent.fields });
        }
        Ok((end, align, Parts::Enum { tag, variants }))
    }
}

impl Layout {
    pub fn decl(&self) -> Option<&Arc<Decl>> {
        match &self.ty {
            Type::Named(decl) => Some(decl),
            _ => None,
        }
    }

    /// The fields of a struct, the members of a union, or the fields of every variant.
    pub fn fields(&self) -> Box<dyn Iterator<Item = &Placed> + '_> {
        match &self.parts {
            Parts::Leaf | Parts::Array { .. } => Box::new(std::iter::empty()),
            Parts::Struct(fields) | Parts::Union(fields) => Box::new(fields.iter()),
            Parts::Enum { variants, .. } => Box::new(variants.iter().flat_map(|variant| &variant.fields)),
        }
    }

    /// Its alignment as a field of `owner`, which may be packed.
    pub fn align_within(&self, owner: &Decl) -> u64 {
        self.align.min(owner.attributes.packed.unwrap_or(u64::MAX))
    }

    /// What C sees: a `transparent` wrapper is its one field that takes room.
    pub fn unwrapped(&self) -> &Layout {
        let transparent = self.decl().is_some_and(|decl| decl.attributes.transparent);
        let takes_room = |field: &&Placed| field.layout.size > 0 || field.layout.align > 1;
        match self.fields().find(takes_room) {
            Some(field) if transparent => field.layout.unwrapped(),
            _ => self,
        }
    }

    /// The integer that C sees, for an integer, a `bool` or an enum that is no more than its tag.
    pub fn integer(&self) -> Option<Scalar> {
        let layout = self.unwrapped();
        match (&layout.ty, &layout.parts) {
            (Type::Scalar(scalar), _) if !scalar.is_float() => Some(*scalar),
            (_, Parts::Enum { tag, .. }) if tag.size == layout.size && layout.fields().next().is_none() => {
                tag.integer()
            }
            _ => None,
        }
    }

    /// Whether C widens it when it is passed through `...`.
    pub fn is_promoted(&self) -> bool {
        let is_narrow =
            self.size < 4 && self.integer().is_some_and(|it| !matches!(it, Scalar::BitInt { .. }));
        is_narrow || self.unwrapped().ty == Type::Scalar(Scalar::F32)
    }

    /// Whether C sees an array, which it can neither pass nor return.
    pub fn is_array(&self) -> bool {
        matches!(self.unwrapped().parts, Parts::Array { .. })
    }
}

/// The tag of a `repr(C)` enum is a C enum, which flags can narrow. Where there is more to the type than
/// its tag, that gets a declaration of its own, so that it is measured.
fn tag_type(owner: &Decl, body: &Enum) -> Type {
    if body.repr != EnumRepr::C || (!body.has_fields() && owner.attributes.align.is_none()) {
        return body.tag().into();
    }
    let variants = body.variants.iter().map(|it| Variant { fields: Vec::new(), ..it.clone() }).collect();
    let body = Body::Enum(Enum { repr: EnumRepr::C, variants });
    Type::named(format!("{}Tag", owner.name), body, Attributes::default())
}

pub fn scalar_size(scalar: Scalar, target: Target) -> u64 {
    match scalar {
        Scalar::Bool | Scalar::I8 | Scalar::U8 | Scalar::CChar => 1,
        Scalar::I16 | Scalar::U16 => 2,
        Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
        Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        Scalar::I128 | Scalar::U128 | Scalar::F128 => 16,
        Scalar::Isize | Scalar::Usize | Scalar::CLong | Scalar::CUlong => target.pointer_size,
        Scalar::BitInt { bits, .. } => u64::from(bits).div_ceil(8).next_power_of_two(),
    }
}

fn bounded(size: u64) -> Result<u64> {
    if size > MAX_SIZE {
        Err(format_err!(
            "the type is too large for a wasm memory, and far past the limit of 1 MiB for a value"
        ))
    } else {
        Ok(size)
    }
}
