//! Seeded random types and signatures, over the whole case language. Only `call` uses `...` and `BitInt`.
//!
//! The odds lean to where ABIs go wrong: aggregates of one scalar, empty members, unions, raised and
//! lowered alignment, 128-bit values and vectors. Every type is valid for the generator's target. Only
//! integer arithmetic draws on the stream, so a seed gives the same shapes on every machine.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::{
    Attributes, Body, DotnetLayout, Enum, EnumRepr, Field, Hidden, Layouts, LibraryType, Pointer, Scalar,
    Signature, Target, Type, Variant, View, scalar_size,
};

/// Aggregates within aggregates. With at most four parts in each, no value comes near a limit.
const DEPTH: u32 = 3;

const POINTERS: [Pointer; 5] = [
    Pointer::Raw,
    Pointer::Reference,
    Pointer::OptionalReference,
    Pointer::Function,
    Pointer::OptionalFunction,
];
const LANES: [Scalar; 8] =
    [Scalar::I8, Scalar::U8, Scalar::I16, Scalar::I32, Scalar::U32, Scalar::I64, Scalar::F32, Scalar::F64];
const TAGS: [Scalar; 8] =
    [Scalar::U8, Scalar::I8, Scalar::U16, Scalar::I32, Scalar::U32, Scalar::I64, Scalar::Usize, Scalar::U128];

pub struct Generator {
    random: ChaCha8Rng,
    target: Target,
    /// Declarations so far, which gives each a name of its own.
    declared: u64,
    /// The layouts of the current signature or type. A counterpart has its type's size and alignment, so one
    /// view is enough.
    layouts: Layouts,
    /// Only C has `_BitInt`, so most calls are generated without it.
    has_bit_ints: bool,
    /// Whether the shapes go to compilers, so that an intrinsic must be passed exactly as its C counterpart
    /// is.
    is_for_compilers: bool,
    has_dotnet_types: bool,
}

impl Generator {
    pub fn new(seed: u64, target: Target) -> Generator {
        let layouts = Layouts::new(target, View::Declared);
        Generator {
            random: ChaCha8Rng::seed_from_u64(seed),
            target,
            declared: 0,
            layouts,
            has_bit_ints: false,
            is_for_compilers: false,
            has_dotnet_types: false,
        }
    }

    /// Also gives structs .NET's layouts, and intrinsics their .NET names. The seed then gives other shapes.
    pub fn with_dotnet_types(self, has_dotnet_types: bool) -> Generator {
        Generator { has_dotnet_types, ..self }
    }

    /// One of the independent streams of a seed.
    pub fn of_stream(seed: u64, stream: u64, target: Target) -> Generator {
        let mut generator = Generator::new(seed, target);
        generator.random.set_stream(stream);
        generator
    }

    /// Any call that a case can declare. Most are short, since one type that a compiler refuses or
    /// cannot express hides the others.
    pub fn call(&mut self) -> Signature {
        self.is_for_compilers = true;
        let kind = self.below(20);
        self.has_bit_ints = self.one_in(if kind < 2 { 3 } else { 40 });
        let signature = match kind {
            0 | 1 => self.variadic(),
            2..7 => self.signature(),
            7..11 => Signature::native([self.value(), self.value()], None),
            _ => {
                let ty = if kind == 11 { self.twins() } else { self.aggregate() };
                Signature::native([ty.clone()], Some(ty))
            }
        };
        // The type of a function pointer has no place for `#[variadic]` or `#[hidden]`.
        let can_be_callback = signature.fixed.is_none() && signature.hidden == Hidden::default();
        Signature { is_callback: can_be_callback && self.one_in(5), ..signature }
    }

    fn variadic(&mut self) -> Signature {
        let mut params = vec![self.value()];
        for _ in 0..=self.below(3) {
            let ty = if self.one_in(2) { self.leaf() } else { self.value() };
            let is_promoted =
                Layouts::new(self.target, View::Compiled).of(&ty).is_ok_and(|it| it.is_promoted());
            params.push(if is_promoted { Scalar::I32.into() } else { ty });
        }
        Signature { fixed: Some(1), ..Signature::native(params, None) }
    }

    /// A union of two leaves of one size, which chance alone seldom makes. Compilers that ask whether an
    /// aggregate is one scalar differ on these.
    fn twins(&mut self) -> Type {
        let first = self.pick(Scalar::ALL);
        let is_alike = |other: &Scalar| {
            scalar_size(*other, self.target) == scalar_size(first, self.target)
                && other.is_float() == first.is_float()
        };
        let alike: Vec<_> = Scalar::ALL.into_iter().filter(is_alike).collect();
        let second = alike[self.below(alike.len() as u64) as usize];
        let member =
            |(index, ty): (usize, Scalar)| Field { name: format!("m{index}"), ty: ty.into(), offset: None };
        let members = [first, second].into_iter().enumerate().map(member).collect();
        let union = self.declare(Body::Union(members), Attributes::default());
        if self.one_in(2) {
            return union;
        }
        let attributes = self.alignment();
        self.declare(Body::Struct(Field::numbered([union])), attributes)
    }

    fn aggregate(&mut self) -> Type {
        let depth = self.pick([0, 0, 1, 2]);
        match self.below(8) {
            0 if self.has_dotnet_types => self.dotnet_structure(depth),
            0..4 => self.structure(depth),
            4..7 => self.union(depth),
            _ => self.enumeration(depth),
        }
    }

    /// A native or managed signature of up to five parameters, some of which may share a type.
    pub fn signature(&mut self) -> Signature {
        let mut params: Vec<Type> = Vec::new();
        for _ in 0..self.below(6) {
            let again = params.first().cloned().filter(|_| self.one_in(8));
            params.push(again.unwrap_or_else(|| self.value()));
        }
        let result = (!self.one_in(4)).then(|| self.value());
        let hidden = Hidden { this: self.one_in(4), context: self.one_in(4), continuation: self.one_in(4) };
        Signature { params, result, managed: self.one_in(2), hidden, ..Signature::default() }
    }

    /// A type that can be passed and returned.
    pub fn value(&mut self) -> Type {
        self.layouts = Layouts::new(self.target, View::Declared);
        let ty = self.ty(DEPTH);
        if self.layouts.of(&ty).is_ok_and(|layout| layout.is_array()) {
            return self.declare(Body::Struct(Field::numbered([ty])), Attributes::default());
        }
        ty
    }

    /// A number under `bound`, which is positive.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.random.next_u64() % bound
    }

    fn one_in(&mut self, odds: u64) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N as u64) as usize]
    }

    fn ty(&mut self, depth: u32) -> Type {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf() };
        match self.below(20) {
            0..6 => self.leaf(),
            6 if self.has_dotnet_types => self.dotnet_structure(depth),
            6..12 => self.structure(depth),
            12..15 => self.union(depth),
            15 if self.is_for_compilers => self.real_intrinsic(),
            15 => self.intrinsic(depth),
            16 => self.transparent(depth),
            17 => self.enumeration(depth),
            _ => Type::array(self.ty(depth), self.pick([0, 1, 1, 1, 2, 3])),
        }
    }

    fn leaf(&mut self) -> Type {
        if self.has_bit_ints && self.one_in(2) {
            return Scalar::BitInt {
                bits: self.pick([2, 7, 8, 24, 32, 33, 64, 65, 128]),
                signed: self.one_in(2),
            }
            .into();
        }
        match self.below(10) {
            0..5 => self.pick(Scalar::ALL).into(),
            5 | 6 => self.pick([Scalar::I128, Scalar::U128, Scalar::F128]).into(),
            7 => Type::Pointer(self.pick(POINTERS)),
            _ => {
                let size = if self.one_in(12) {
                    self.pick([1, 2, 4, 128, 256])
                } else {
                    self.pick([8, 16, 16, 32, 64])
                };
                let lane = self.pick(LANES);
                Type::Vector { lane, lanes: (size / scalar_size(lane, self.target)).max(1) as u32 }
            }
        }
    }

    fn empty(&mut self) -> Type {
        match self.one_in(2) {
            true => Type::array(self.leaf(), 0),
            false => self.declare(Body::Struct(Vec::new()), Attributes::default()),
        }
    }

    fn parts(&mut self, count: u64, depth: u32) -> Vec<Type> {
        (0..count).map(|_| if count > 1 && self.one_in(4) { self.empty() } else { self.ty(depth) }).collect()
    }

    fn structure(&mut self, depth: u32) -> Type {
        let count = self.pick([0, 1, 1, 1, 1, 1, 2, 2, 2, 3, 4]);
        let mut fields = Field::numbered(self.parts(count, depth));
        let attributes = self.alignment();
        // Only the last field gets an offset, since that cannot make it overlap another.
        if self.one_in(8) {
            let natural = Type::named("", Body::Struct(fields.clone()), attributes.clone());
            let layout = self.layouts.of(&natural).ok();
            let placed = layout.as_ref().and_then(|layout| layout.fields().last());
            if let Some((field, placed)) = fields.last_mut().zip(placed) {
                field.offset = Some(placed.offset + placed.layout.align * self.below(2));
            }
        }
        self.perhaps_sized(Body::Struct(fields), attributes)
    }

    /// A struct with one of .NET's layouts. An explicit one mostly has fields that overlap.
    fn dotnet_structure(&mut self, depth: u32) -> Type {
        let count = self.pick([0, 1, 1, 2, 2, 2, 3, 4]);
        let mut fields = Field::numbered((0..count).map(|_| self.ty(depth)));
        // A struct with nothing in it has one size in C and another in .NET, and so has all that holds it.
        if self.is_for_compilers && self.measure(&Body::Struct(fields.clone()), &Attributes::default()).0 == 0
        {
            fields = Field::numbered([self.leaf()]);
        }
        let mut attributes = Attributes { align: None, ..self.alignment() };
        match self.below(5) {
            0 | 1 => {
                let auto = Attributes { dotnet_layout: Some(DotnetLayout::Auto), ..Attributes::default() };
                return self.declare(Body::Struct(fields), auto);
            }
            2 => attributes.dotnet_layout = Some(DotnetLayout::Sequential),
            _ => {
                if self.one_in(4) {
                    fields = Field::numbered(fields.into_iter().map(|it| it.ty).chain([Scalar::Bool.into()]));
                }
                for field in &mut fields {
                    field.offset = self.one_in(3).then(|| self.pick([1, 2, 4, 8, 16]));
                }
                attributes.dotnet_layout = Some(DotnetLayout::explicit(&fields));
            }
        }
        self.perhaps_sized(Body::Struct(fields), attributes)
    }

    fn union(&mut self, depth: u32) -> Type {
        let count = self.pick([1, 1, 2, 2, 2, 3]);
        let mut members = self.parts(count, depth);
        if self.one_in(if count == 1 { 2 } else { 4 }) {
            members.extend(members.first().cloned());
        }
        let member = |(index, ty)| Field { name: format!("m{index}"), ty, offset: None };
        let attributes = self.alignment();
        self.perhaps_sized(Body::Union(members.into_iter().enumerate().map(member).collect()), attributes)
    }

    /// A struct of equal parts, often aligned to its whole size, which makes it likely to be a multi-slot
    /// type.
    fn intrinsic(&mut self, depth: u32) -> Type {
        let part = if self.one_in(2) { self.ty(depth) } else { self.pick([Scalar::U64, Scalar::F32]).into() };
        let body = Body::Struct(Field::numbered(vec![part; self.pick([1, 2, 2, 3, 4])]));
        let mut attributes = Attributes { intrinsic: true, ..Attributes::default() };
        let (size, _) = self.measure(&body, &attributes);
        if size.is_power_of_two() && !self.one_in(3) {
            attributes.align = Some(size);
            attributes.counterpart = match size {
                16 if self.one_in(2) => Some(Scalar::I128.into()),
                8..=64 if self.one_in(2) => Some(Type::Vector { lane: Scalar::I32, lanes: size as u32 / 4 }),
                _ => None,
            };
        }
        self.declare(body, attributes)
    }

    /// The likes of `Int128`, `Vector256` and `Vector3`.
    fn real_intrinsic(&mut self) -> Type {
        let vector = |lanes| Type::Vector { lane: Scalar::I32, lanes };
        let (name, parts, align, counterpart) = match self.below(4) {
            0 | 1 => ("Int128".to_owned(), vec![Scalar::U64.into(); 2], Some(16), Some(Scalar::I128.into())),
            2 => {
                let name = "Runtime.Intrinsics.Vector256<System.Int32>".to_owned();
                (name, vec![vector(4); 2], Some(32), Some(vector(8)))
            }
            _ => {
                let count = self.pick([2, 3, 4]);
                (format!("Numerics.Vector{count}"), vec![Scalar::F32.into(); count], None, None)
            }
        };
        let dotnet_name = self.has_dotnet_types.then(|| format!("System.{name}"));
        let attributes =
            Attributes { intrinsic: true, align, counterpart, dotnet_name, ..Attributes::default() };
        self.declare(Body::Struct(Field::numbered(parts)), attributes)
    }

    fn transparent(&mut self, depth: u32) -> Type {
        let mut parts = vec![self.ty(depth)];
        if self.one_in(3) {
            parts.push(self.trivial());
        }
        self.declare_transparent(parts)
    }

    /// What a `transparent` struct may hold beside its one real field. rustc 1.98 refuses whatever is or holds
    /// a `repr(C)` type there. It draws nothing from the stream, so that the seeds in bug reports keep their shapes.
    fn trivial(&mut self) -> Type {
        let ty = match self.declared % 7 {
            0 => LibraryType::PhantomData.empty(),
            1 => LibraryType::Unit.empty(),
            2 => LibraryType::PhantomPinned.empty(),
            3 => Type::array(Scalar::U8.into(), 0),
            4 => Type::array(LibraryType::Unit.empty(), 2),
            5 => return self.declare_transparent(Vec::new()),
            _ => return self.declare_transparent(vec![LibraryType::PhantomData.empty()]),
        };
        self.declared += 1;
        ty
    }

    fn declare_transparent(&mut self, parts: Vec<Type>) -> Type {
        let attributes = Attributes { transparent: true, ..Attributes::default() };
        self.declare(Body::Struct(Field::numbered(parts)), attributes)
    }

    fn enumeration(&mut self, depth: u32) -> Type {
        let (most_fields, first) = (self.pick([0, 0, 1, 2]), self.pick([0, 0, 1, 100]));
        let variants = (0..=self.below(3)).map(|index| {
            let count = self.below(most_fields + 1);
            let fields = Field::numbered(self.parts(count, depth));
            Variant { name: format!("V{index}"), discriminant: (first + index).into(), fields }
        });
        let mut body = Enum { variants: variants.collect(), repr: EnumRepr::C };
        body.repr = match self.below(3) {
            0 => EnumRepr::C,
            1 if body.has_fields() => EnumRepr::CWithTag(self.pick(TAGS)),
            _ => EnumRepr::Primitive(self.pick(TAGS)),
        };
        let attributes = Attributes { packed: None, ..self.alignment() };
        self.declare(Body::Enum(body), attributes)
    }

    fn alignment(&mut self) -> Attributes {
        match self.below(7) {
            0 => Attributes { packed: Some(self.pick([1, 1, 2, 4, 8, 16])), ..Attributes::default() },
            1 => Attributes { align: Some(self.pick([2, 4, 8, 16, 16, 32, 64])), ..Attributes::default() },
            _ => Attributes::default(),
        }
    }

    /// A declared size adds padding half of the time.
    fn perhaps_sized(&mut self, body: Body, mut attributes: Attributes) -> Type {
        if self.one_in(8) {
            let (size, align) = self.measure(&body, &attributes);
            attributes.size = Some(size + align * self.below(2));
        }
        self.declare(body, attributes)
    }

    fn measure(&mut self, body: &Body, attributes: &Attributes) -> (u64, u64) {
        let layout = self.layouts.of(&Type::named("", body.clone(), attributes.clone()));
        layout.map_or((0, 1), |layout| (layout.size, layout.align))
    }

    fn declare(&mut self, body: Body, attributes: Attributes) -> Type {
        self.declared += 1;
        Type::named(format!("T{}", self.declared), body, attributes)
    }
}
