//! Types as a runtime lays them out. This file has the managed view, and `marshal` the native one.

use std::collections::HashMap;
use std::sync::Arc;

use super::loader::AssemblyLoader;
use super::marshal::Usage;
use super::placement::{Placement, Placer};
use super::{Arrangement, Assembly, Category, Definition, Field, LayoutError, Named, Signature, Type};
use crate::model::limits::{Limit, MAX_FIELDS, MAX_NESTING};
use crate::model::{Scalar, Target, scalar_size};

/// Neither runtime loads a larger type.
const MAX_SIZE: u64 = i32::MAX as u64;
/// Bounds the fields of generic instances laid out for one assembly, since each instance can require two more
/// instances.
const MAX_INSTANCE_FIELDS: usize = 1 << 18;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "run", derive(clap::ValueEnum), value(rename_all = "lower"))]
pub enum Runtime {
    /// What Blazor ships
    #[default]
    Mono,
    /// .NET's main runtime, which is being ported to wasm
    CoreClr,
}

/// Each type is laid out once, so the address of a struct's `Arc` serves as its identity.
pub struct Layouts<'a> {
    pub(super) loader: AssemblyLoader<'a>,
    pub(super) runtime: Runtime,
    target: Target,
    known: HashMap<(Type, View), Laid>,
    depth: usize,
    instance_fields: usize,
}

pub type Laid = Result<Arc<Layout>, LayoutError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    /// As `sizeof` sees it
    Managed,
    /// As the marshaller passes or stores it
    Marshalled(Usage),
    /// The fields of a struct or a class, as `Marshal.SizeOf` sees them
    MarshalledFields,
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// As it is declared. A marshalled `bool` is still a `bool` here, with the shape of an `i32`.
    pub ty: Type,
    /// Never 0. `StructLayout.Size` may leave it no multiple of the alignment.
    pub size: u64,
    pub align: u64,
    pub shape: Shape,
    /// For a struct, an enum, or the fields of a class.
    pub definition: Option<Arc<Definition>>,
    pub contents: Composition,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// A primitive or an enum
    Scalar(Scalar),
    Pointer(Pointee),
    /// In the order of their declarations. They may overlap, or lie in another order.
    Struct(Vec<Placed>),
    /// The only field of a fixed buffer or of an inline array, or a field that is marshalled inline
    Array {
        element: Arc<Layout>,
        len: u64,
    },
}

#[derive(Clone, Debug)]
pub struct Placed {
    pub name: String,
    pub offset: u64,
    pub layout: Arc<Layout>,
}

/// What a pointer points to. [`Layouts::of`] lays out a value.
#[derive(Clone, Debug)]
pub enum Pointee {
    /// `void*`, or a handle
    Anything,
    /// An object on the managed heap
    Object,
    Value(Type, View),
    /// The first of several, as for an array or a string
    Elements(Type, View),
    /// See [`Layouts::indirect_call`].
    Function(Arc<Signature>),
    /// See [`Layouts::delegate_call`].
    Delegate(Arc<Definition>),
    /// A class whose definition was not found. It is a pointer whatever it is.
    Unknown(LayoutError),
}

/// What lies anywhere in a type's own bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Composition {
    pub has_reference: bool,
    pub has_int128: bool,
    pub has_auto_layout: bool,
    /// Whether the marshaller converts some of it. If not, it is blittable.
    pub is_converted: bool,
    depth: usize,
    fields: u64,
}

impl<'a> Layouts<'a> {
    /// A pointer has 4 or 8 bytes.
    pub fn new(assembly: &'a Assembly, runtime: Runtime, pointer_size: u64) -> Layouts<'a> {
        Layouts {
            loader: AssemblyLoader::new(assembly, pointer_size),
            runtime,
            target: Target { pointer_size, ..Target::WASM32 },
            known: HashMap::new(),
            depth: 0,
            instance_fields: 0,
        }
    }

    pub fn managed(&mut self, ty: &Type) -> Laid {
        self.of(ty, View::Managed)
    }

    pub fn of(&mut self, ty: &Type, view: View) -> Laid {
        let key = (ty.clone(), view);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        // Each level of a marshalled struct recurses twice. The limit also stops a struct that contains
        // itself.
        if self.depth > 2 * MAX_NESTING + 2 {
            return Err(LayoutError::PastLimit(Limit::Nesting));
        }
        self.depth += 1;
        let laid = match view {
            View::Managed => self.lay_out_managed(ty),
            View::Marshalled(usage) => self.lay_out_marshalled(ty, usage),
            View::MarshalledFields => self.lay_out_marshalled_fields(ty),
        };
        self.depth -= 1;
        // A type that exceeds the depth limit inside another may be valid alone, so that error is not
        // remembered.
        if self.depth == 0 || !matches!(laid, Err(LayoutError::PastLimit(Limit::Nesting))) {
            self.known.insert(key, laid.clone());
        }
        laid
    }

    fn lay_out_managed(&mut self, ty: &Type) -> Laid {
        let pointee = match ty {
            Type::Void => return Err(LayoutError::Invalid { ty: ty.clone(), why: "it has no values" }),
            Type::TypeParameter(_) | Type::MethodParameter(_) => {
                return Err(LayoutError::Generic(ty.clone()));
            }
            Type::Primitive(primitive) => return Ok(Arc::new(self.scalar(ty, primitive.scalar()))),
            Type::Named(named) if named.is_value_type => return self.value_type(ty, named),
            Type::Pointer(target) if **target == Type::Void => Pointee::Anything,
            Type::Pointer(target) | Type::ByRef(target) => Pointee::Value((**target).clone(), View::Managed),
            Type::FunctionPointer(signature) => Pointee::Function(signature.clone()),
            Type::String | Type::Object | Type::Array(_) | Type::Named(_) => Pointee::Object,
        };
        Ok(Arc::new(self.pointer(ty, pointee)))
    }

    fn value_type(&mut self, ty: &Type, named: &Arc<Named>) -> Laid {
        let definition = self.loader.definition(named)?;
        match (&definition.category, &definition.fields[..]) {
            (Category::Enum(_), [only]) if let Type::Primitive(primitive) = only.ty => {
                Ok(Arc::new(Layout { definition: Some(definition), ..self.scalar(ty, primitive.scalar()) }))
            }
            (Category::Struct, fields) => {
                let fields =
                    fields.iter().map(|field| self.managed(&field.ty.instantiate(&named.arguments)?));
                let fields = fields.collect::<Result<_, _>>()?;
                self.structure(named, definition, fields, None, View::Managed)
            }
            _ => Err(LayoutError::Invalid { ty: ty.clone(), why: "it is neither a struct nor an enum" }),
        }
    }

    pub(super) fn scalar(&self, ty: &Type, scalar: Scalar) -> Layout {
        let (size, shape) = (scalar_size(scalar, self.target), Shape::Scalar(scalar));
        Layout {
            ty: ty.clone(),
            size,
            align: size,
            shape,
            definition: None,
            contents: Composition::default(),
        }
    }

    pub(super) fn pointer(&self, ty: &Type, pointee: Pointee) -> Layout {
        let contents =
            Composition { has_reference: matches!(pointee, Pointee::Object), ..Composition::default() };
        Layout { shape: Shape::Pointer(pointee), contents, ..self.scalar(ty, Scalar::Usize) }
    }

    /// `fields` has one layout for each field of the definition.
    pub(super) fn structure(
        &mut self,
        named: &Arc<Named>,
        definition: Arc<Definition>,
        mut fields: Vec<Arc<Layout>>,
        base: Option<Arc<Layout>>,
        view: View,
    ) -> Laid {
        let ty = Type::Named(named.clone());
        validate(&ty, &definition)?;
        if !named.arguments.is_empty() {
            self.instance_fields += fields.len() + named.arguments.len();
            if self.instance_fields > MAX_INSTANCE_FIELDS {
                return Err(LayoutError::Expansion);
            }
        }
        let Placement { offsets, mut size, mut align } = Placer {
            runtime: self.runtime,
            pointer_size: self.target.pointer_size,
            is_marshalled: view != View::Managed,
            definition: &definition,
            fields: &fields,
            base: base.as_deref(),
        }
        .place();

        if let [only] = &mut fields[..] {
            if let Some(len) = definition.inline_len {
                *only = Arc::new(array(Type::Array(Arc::new(only.ty.clone())), only.clone(), len)?);
                if self.runtime == Runtime::CoreClr && definition.arrangement == Arrangement::Auto {
                    align = self.auto_array_align(&ty, size, len)?.unwrap_or(align);
                }
                size = self.inline_array_size(size, only, len);
            } else if definition.is_fixed_buffer() && !only.contents.is_converted {
                *only =
                    Arc::new(array(Type::Array(Arc::new(only.ty.clone())), only.clone(), size / only.size)?);
            }
        }
        let place = |((field, offset), layout): ((&Field, u64), _)| Placed {
            name: field.name.clone(),
            offset,
            layout,
        };
        let inherited = base.map(|layout| Placed { name: "base".to_owned(), offset: 0, layout });
        let placed = Vec::from_iter(
            inherited.into_iter().chain(definition.fields.iter().zip(offsets).zip(fields).map(place)),
        );
        let mut contents = Composition::around(placed.iter().map(|it| &*it.layout));
        contents.has_int128 |= matches!(ty.full_name(), Some("System.Int128" | "System.UInt128"));
        contents.has_auto_layout |= definition.arrangement == Arrangement::Auto;
        let layout =
            Layout { ty, size, align, shape: Shape::Struct(placed), definition: Some(definition), contents };
        bounded(layout).map(Arc::new)
    }

    /// `one` is the size that it would have with one element.
    fn inline_array_size(&self, one: u64, elements: &Layout, len: u64) -> u64 {
        match self.runtime {
            Runtime::Mono => elements.size.next_multiple_of(elements.align.min(one)),
            Runtime::CoreClr if elements.contents.is_converted => elements.size,
            Runtime::CoreClr => one.saturating_mul(len),
        }
    }

    /// CoreCLR aligns an automatic inline array of small elements to its whole size, even if that is 3 or 6.
    fn auto_array_align(&self, ty: &Type, one: u64, len: u64) -> Result<Option<u64>, LayoutError> {
        let pointer_size = self.target.pointer_size;
        match (one < pointer_size).then(|| one.saturating_mul(len).min(pointer_size)) {
            Some(align) if !align.is_power_of_two() => {
                let why = "gets an alignment from CoreCLR that is no power of two";
                Err(LayoutError::Unsupported { ty: ty.clone(), why })
            }
            align => Ok(align),
        }
    }
}

impl Layout {
    /// Empty for all but a struct.
    pub fn fields(&self) -> &[Placed] {
        if let Shape::Struct(fields) = &self.shape { fields } else { &[] }
    }

    pub fn is_intrinsic(&self) -> bool {
        self.definition.as_ref().is_some_and(|definition| definition.is_intrinsic)
    }
}

impl Composition {
    fn around<'a>(parts: impl Iterator<Item = &'a Layout>) -> Composition {
        parts.map(|part| part.contents).fold(Composition::default(), |all, part| Composition {
            has_reference: all.has_reference || part.has_reference,
            has_int128: all.has_int128 || part.has_int128,
            has_auto_layout: all.has_auto_layout || part.has_auto_layout,
            is_converted: all.is_converted || part.is_converted,
            depth: all.depth.max(part.depth + 1),
            fields: all.fields + part.fields + 1,
        })
    }
}

pub(super) fn array(ty: Type, element: Arc<Layout>, len: u64) -> Result<Layout, LayoutError> {
    let (size, align) = (element.size.saturating_mul(len), element.align);
    let contents = Composition::around([&*element].into_iter());
    bounded(Layout { ty, size, align, shape: Shape::Array { element, len }, definition: None, contents })
}

fn bounded(layout: Layout) -> Result<Layout, LayoutError> {
    match layout.contents {
        _ if layout.size > MAX_SIZE => {
            Err(LayoutError::Invalid { ty: layout.ty, why: "it has 2 GiB or more" })
        }
        Composition { depth, .. } if depth > MAX_NESTING => Err(LayoutError::PastLimit(Limit::Nesting)),
        Composition { fields, .. } if fields > MAX_FIELDS => Err(LayoutError::PastLimit(Limit::Fields)),
        _ => Ok(layout),
    }
}

fn validate(ty: &Type, definition: &Definition) -> Result<(), LayoutError> {
    let is_explicit = definition.arrangement == Arrangement::Explicit;
    let why = match definition {
        Definition { arrangement: Arrangement::Extended, .. } => {
            return Err(LayoutError::Unsupported { ty: ty.clone(), why: "has an `ExtendedLayout`" });
        }
        Definition { pack: Some(pack), .. } if !pack.is_power_of_two() || *pack > 128 => {
            "its `Pack` is not a power of two up to 128"
        }
        Definition { fields, .. } if is_explicit && fields.iter().any(|field| field.offset.is_none()) => {
            "a field has no `FieldOffset`"
        }
        Definition { inline_len: Some(len), fields, size, .. }
            if *len == 0 || fields.len() != 1 || is_explicit || size.is_some() =>
        {
            "an inline array needs a length and one field, and takes no explicit layout or size"
        }
        _ => return Ok(()),
    };
    Err(LayoutError::Invalid { ty: ty.clone(), why })
}
