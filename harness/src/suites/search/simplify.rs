//! The smaller forms of a signature.
//!
//! Besides dropping parts, they move towards one preferred form (a parameter before a result, `i32`
//! before other scalars, the light before the heavy), so that failures with one cause meet at one signature. Some are not valid,
//! and reading them back as a case weeds those out.

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::{
    Attributes, Body, Decl, DotnetLayout, Enum, EnumRepr, Field, Hidden, LibraryType, Pointer, Scalar,
    Signature, Type, Variant,
};
use crate::shrink::{with_one_changed, without_one};

/// Leaves in order of preference. Every other comes after these.
const PREFERRED: [Type; 11] = [
    Type::Scalar(Scalar::I32),
    Type::Scalar(Scalar::U8),
    Type::Scalar(Scalar::I64),
    Type::Scalar(Scalar::F32),
    Type::Scalar(Scalar::F64),
    Type::Scalar(Scalar::I128),
    Type::Scalar(Scalar::I16),
    Type::Pointer(Pointer::Raw),
    Type::Vector { lane: Scalar::I32, lanes: 4 },
    Type::Vector { lane: Scalar::I32, lanes: 2 },
    Type::Vector { lane: Scalar::I32, lanes: 8 },
];

/// What one part of a type weighs, above any preference among leaves.
const PART: u64 = 64;

/// So heavy that a plain struct of two fields is preferred to any type with an attribute.
const ATTRIBUTE: u64 = 2 * PART;

/// The total, and to settle ties that of each part in turn.
pub type Weight = (u64, Vec<u64>);

/// Lightest first, and each lighter than `signature`.
pub fn smaller(signature: &Signature) -> Vec<Signature> {
    let mut forms = with_less(signature);
    let parts: Vec<&Type> = signature.types().flat_map(parts_of).collect();
    for &part in &parts {
        let alone = [Signature::native([part.clone()], None), Signature::native([], Some(part.clone()))];
        forms.extend(alone.clone());
        forms.extend(alone.map(|form| Signature { is_callback: signature.is_callback, ..form }));
    }
    // Like leaves often have to change together, as the members of a union of one scalar do.
    for new in PREFERRED {
        forms.push(map_leaves(signature, &|_| new.clone()));
        for &old in parts.iter().filter(|part| children(part).is_empty()) {
            forms.push(map_leaves(signature, &|leaf| if leaf == old { &new } else { leaf }.clone()));
        }
    }
    let (limit, mut seen) = (weight(signature), HashSet::new());
    let lighter = forms.iter().filter(|form| weight(form) < limit && suits_rustc(form)).map(normalised);
    let mut lighter: Vec<_> = lighter.filter(|form| seen.insert(form.clone())).collect();
    lighter.sort_by_cached_key(weight);
    lighter
}

/// Whether each `transparent` struct has at most one field that is not trivial. A case may have more, if they are
/// empty `repr(C)` types, since rustc took those until 1.98.
pub fn suits_rustc(signature: &Signature) -> bool {
    signature.types().flat_map(parts_of).all(|ty| match ty {
        Type::Named(decl) if decl.attributes.transparent => {
            decl.fields().filter(|field| !is_trivial(&field.ty)).count() <= 1
        }
        _ => true,
    })
}

fn is_trivial(ty: &Type) -> bool {
    match ty {
        Type::Array { element, len } => is_trivial(element) || (*len == 0 && **element == Scalar::U8.into()),
        Type::Named(decl) if decl.attributes.transparent => decl.fields().all(|field| is_trivial(&field.ty)),
        _ => ty.library().is_some(),
    }
}

/// With names that depend on structure alone.
pub fn normalised(signature: &Signature) -> Signature {
    map_leaves(signature, &Type::clone)
}

pub fn weight(signature: &Signature) -> Weight {
    let Hidden { this, context, continuation } = signature.hidden;
    let features = [
        this,
        context,
        continuation,
        signature.managed,
        signature.fixed.is_some(),
        signature.result.is_some(),
        signature.is_callback,
    ];
    let parts: Vec<u64> = signature.types().flat_map(parts_of).map(own_weight).collect();
    (parts.iter().chain(&features.map(u64::from)).sum(), parts)
}

fn own_weight(ty: &Type) -> u64 {
    let rank = |leaf: &Type| PREFERRED.iter().take_while(|preferred| *preferred != leaf).count() as u64;
    PART + match ty {
        Type::Vector { lanes, .. } if !PREFERRED.contains(ty) => rank(ty) + u64::from(lanes.ilog2()),
        Type::Array { len, .. } => *len,
        Type::Named(decl) => {
            let Attributes { packed, align, transparent, size, intrinsic, dotnet_layout, library, .. } =
                decl.attributes;
            let numbers = [packed, align, size].into_iter().chain(decl.fields().map(|field| field.offset));
            let body = match &decl.body {
                Body::Struct(_) => 0,
                Body::Union(_) => 1,
                Body::Enum(body) => {
                    let variants =
                        body.variants.iter().zip(0..).map(|(it, n)| PART + u64::from(it.discriminant != n));
                    variants.sum::<u64>() + rank(&body.tag().into()) + u64::from(body.repr != EnumRepr::C)
                }
            };
            rank(ty)
                + body
                + numbers.flatten().map(|number| ATTRIBUTE + number).sum::<u64>()
                + 2 * u64::from(transparent)
                + u64::from(intrinsic)
                + library.map_or(0, |library| 1 + u64::from(library != LibraryType::Unit))
                + dotnet_layout.map_or(0, |_| ATTRIBUTE)
        }
        leaf => rank(leaf),
    }
}

/// One parameter, the result or one feature of the call, dropped or made smaller.
fn with_less(signature: &Signature) -> Vec<Signature> {
    let edited = |edit: &dyn Fn(&mut Signature)| {
        let mut form = signature.clone();
        edit(&mut form);
        form
    };
    let mut forms = vec![
        edited(&|form| form.result = None),
        edited(&|form| form.fixed = None),
        edited(&|form| form.managed = false),
        edited(&|form| form.is_callback = false),
        edited(&|form| form.hidden.this = false),
        edited(&|form| form.hidden.context = false),
        edited(&|form| form.hidden.continuation = false),
    ];
    for (index, params) in without_one(&signature.params).enumerate() {
        let fixed = signature.fixed.map(|fixed| fixed - usize::from(index < fixed));
        forms.push(Signature { params, fixed, ..signature.clone() });
    }
    forms.extend(with_two_swapped(&signature.params).map(|params| Signature { params, ..signature.clone() }));
    forms.extend(
        with_one_changed(&signature.params, smaller_types)
            .map(|params| Signature { params, ..signature.clone() }),
    );
    let results = signature.result.iter().flat_map(smaller_types);
    forms.extend(results.map(|result| Signature { result: Some(result), ..signature.clone() }));
    forms
}

fn smaller_types(ty: &Type) -> Vec<Type> {
    let mut forms: Vec<Type> = children(ty).into_iter().cloned().chain(PREFERRED).collect();
    match ty {
        Type::Vector { lane, lanes } if *lanes > 1 => {
            forms.push(Type::Vector { lane: *lane, lanes: lanes / 2 })
        }
        Type::Array { element, len } => {
            forms.extend([Type::tuple("", []), LibraryType::Unit.empty()]);
            forms.extend((0..*len).take(3).map(|len| Type::Array { element: element.clone(), len }));
            forms.extend(smaller_types(element).into_iter().map(|element| Type::array(element, *len)));
        }
        Type::Named(decl) => {
            let attributes = smaller_attributes(&decl.attributes).into_iter();
            forms.extend(attributes.map(|attributes| Type::named("", decl.body.clone(), attributes)));
            let bodies = smaller_bodies(&decl.body).into_iter();
            let unnamed = Attributes { dotnet_name: None, ..decl.attributes.clone() };
            forms.extend(bodies.map(|body| Type::named("", body, unnamed.clone())));
            forms.extend(archetypes());
        }
        _ => {}
    }
    forms
}

/// The least aggregate of each kind. A property such as being padded has many sources, and no dropping
/// of parts leads from one to another.
fn archetypes() -> [Type; 7] {
    let (int, long) = (|| Type::from(Scalar::I32), || Type::from(Scalar::I64));
    let with = |attributes, field| Type::named("", Body::Struct(Field::numbered([field])), attributes);
    [
        Type::tuple("", []),
        LibraryType::Unit.empty(),
        Type::tuple("", [int(), int()]),
        Type::tuple("", [Type::array(long(), 0)]),
        Type::named("", Body::Union(Field::numbered([int(), int()])), Attributes::default()),
        with(Attributes { align: Some(8), ..Attributes::default() }, int()),
        with(Attributes { packed: Some(1), ..Attributes::default() }, long()),
    ]
}

fn smaller_attributes(all: &Attributes) -> Vec<Attributes> {
    // Once changed, it is no longer the .NET type of that name.
    let all = Attributes { dotnet_name: None, ..all.clone() };
    let halved = |number: Option<u64>| number.map(|number| number.div_ceil(2));
    vec![
        Attributes::default(),
        Attributes { packed: None, ..all.clone() },
        Attributes { packed: all.packed.and(Some(1)), ..all.clone() },
        Attributes { align: None, ..all.clone() },
        Attributes { align: halved(all.align), ..all.clone() },
        Attributes { size: None, ..all.clone() },
        Attributes { size: halved(all.size), ..all.clone() },
        Attributes { transparent: false, ..all.clone() },
        Attributes { counterpart: None, ..all.clone() },
        Attributes { intrinsic: false, counterpart: None, ..all.clone() },
        Attributes { dotnet_layout: None, ..all.clone() },
    ]
}

fn smaller_bodies(body: &Body) -> Vec<Body> {
    match body {
        Body::Struct(fields) => smaller_fields(fields).map(Body::Struct).collect(),
        Body::Union(members) => {
            smaller_fields(members).map(Body::Union).chain([Body::Struct(members.clone())]).collect()
        }
        Body::Enum(body @ Enum { repr, variants }) => {
            let tagged = |variant: &Variant| {
                Body::Struct([Field::numbered([body.tag().into()]), variant.fields.clone()].concat())
            };
            let smaller_variant = |variant: &Variant| -> Vec<Variant> {
                smaller_fields(&variant.fields).map(|fields| Variant { fields, ..variant.clone() }).collect()
            };
            let counted_up = |variants: Vec<Variant>| -> Vec<Variant> {
                variants
                    .into_iter()
                    .zip(0..)
                    .map(|(it, discriminant)| Variant { discriminant, ..it })
                    .collect()
            };
            let lists = without_one(variants).chain([variants.clone()]).map(counted_up);
            let lists = lists.chain(with_one_changed(variants, smaller_variant));
            let reprs = [EnumRepr::C, EnumRepr::Primitive(Scalar::I32), EnumRepr::Primitive(Scalar::U8)];
            (lists.map(|variants| Enum { repr: *repr, variants }))
                .chain(reprs.map(|repr| Enum { repr, variants: variants.clone() }))
                .map(Body::Enum)
                .chain(variants.iter().map(tagged))
                .collect()
        }
    }
}

fn smaller_fields(fields: &[Field]) -> impl Iterator<Item = Vec<Field>> {
    let smaller_field = |field: &Field| -> Vec<Field> {
        let offsets = field.offset.into_iter().flat_map(|offset| [None, Some(offset / 2)]);
        (offsets.map(|offset| Field { offset, ..field.clone() }))
            .chain(smaller_types(&field.ty).into_iter().map(|ty| Field { ty, ..field.clone() }))
            .collect()
    };
    without_one(fields).chain(with_two_swapped(fields)).chain(with_one_changed(fields, smaller_field))
}

/// `items` with each pair of neighbours in turn exchanged.
fn with_two_swapped<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (1..items.len()).map(|index| {
        let mut items = items.to_vec();
        items.swap(index - 1, index);
        items
    })
}

fn children(ty: &Type) -> Vec<&Type> {
    match ty {
        Type::Array { element, .. } => vec![element],
        Type::Named(decl) => {
            decl.fields().map(|field| &field.ty).chain(&decl.attributes.counterpart).collect()
        }
        _ => Vec::new(),
    }
}

/// The type and everything in it.
fn parts_of(ty: &Type) -> Vec<&Type> {
    std::iter::once(ty).chain(children(ty).into_iter().flat_map(parts_of)).collect()
}

fn map_leaves(signature: &Signature, leaf: &dyn Fn(&Type) -> Type) -> Signature {
    let params = signature.params.iter().map(|ty| rebuilt(ty, leaf)).collect();
    Signature { params, result: signature.result.as_ref().map(|ty| rebuilt(ty, leaf)), ..signature.clone() }
}

fn rebuilt(ty: &Type, leaf: &dyn Fn(&Type) -> Type) -> Type {
    let fields = |fields: &[Field], prefix: &str| -> Vec<Field> {
        let field = |(n, it): (usize, &Field)| Field {
            name: format!("{prefix}{n}"),
            ty: rebuilt(&it.ty, leaf),
            ..*it
        };
        fields.iter().enumerate().map(field).collect()
    };
    let decl = match ty {
        Type::Array { element, len } => return Type::array(rebuilt(element, leaf), *len),
        Type::Named(_) if ty.library().is_some() => return ty.clone(),
        Type::Named(decl) => decl,
        _ => return leaf(ty),
    };
    let (name, body) = match &decl.body {
        Body::Struct(list) => ("Struct", Body::Struct(fields(list, ""))),
        Body::Union(list) => ("Union", Body::Union(fields(list, "m"))),
        Body::Enum(body) => {
            let variant = |(n, it): (usize, &Variant)| Variant {
                name: format!("V{n}"),
                fields: fields(&it.fields, ""),
                ..*it
            };
            (
                "Enum",
                Body::Enum(Enum {
                    repr: body.repr,
                    variants: body.variants.iter().enumerate().map(variant).collect(),
                }),
            )
        }
    };
    let mut attributes = decl.attributes.clone();
    attributes.dotnet_name.take_if(|_| body != decl.body);
    if let (Some(DotnetLayout::Explicit { .. }), Body::Struct(fields)) = (attributes.dotnet_layout, &body) {
        attributes.dotnet_layout = Some(DotnetLayout::explicit(fields));
    }
    Type::Named(Arc::new(Decl { name: name.to_owned(), body, attributes }))
}
