//! Holds one side's types against another's, by value and through every pointer.
//!
//! Fields of one name must lie at one offset and agree in turn. What has no namesake is compared by
//! what lies in its bytes, so bindings may rename, flatten or wrap. Signs are no part of this: where
//! one changes what arrives, running the call shows it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use super::types::{Kind, Member, Prototype, Ty, TypeId, Types, VOID, rust_names};
use crate::model::Scalar;

/// Unions of unions have exponentially many leaves.
const MAX_LEAVES: usize = 1024;

/// Reads "`Batch`, offset of `lanes`: 16 in the first, 4 in the second".
#[derive(Debug)]
pub struct Difference {
    /// The type or the value that differs.
    pub owner: String,
    pub aspect: String,
    pub values: [String; 2],
    /// The argument or result whose pointer leads to it.
    pub behind: Option<String>,
}

struct Pair<'a> {
    types: [Ty<'a>; 2],
    /// What the two are the type of.
    owner: String,
    /// The argument or result that the walk began at.
    root: String,
    is_behind_pointer: bool,
}

#[derive(Default)]
struct Walk<'a> {
    pending: VecDeque<Pair<'a>>,
    seen: HashSet<[TypeId; 2]>,
}

/// Bytes that hold one thing.
struct Leaf<'a> {
    bytes: Range<u64>,
    ty: Ty<'a>,
    /// Bitfields, an array of integers or a union: bytes that may stand for anything.
    is_storage: bool,
}

/// The first difference. If one side is C, it comes first: the second may have fields for its padding.
pub fn first_difference(graphs: [&Types; 2], prototypes: [&Prototype; 2]) -> Option<Difference> {
    let mut walk = Walk::default();
    let types = graphs.map(|types| types.get(VOID));
    let whole =
        Pair { types, owner: "the function".to_owned(), root: String::new(), is_behind_pointer: false };
    let dots = prototypes.map(|it| if it.is_variadic { "variadic" } else { "fixed" });
    let mut compare = || {
        whole.same("parameters", dots)?;
        walk.prototypes(&whole, prototypes)?;
        while let Some(pair) = walk.pending.pop_front() {
            walk.step(&pair)?;
        }
        Ok(())
    };
    compare().err()
}

impl<'a> Pair<'a> {
    fn same<T: PartialEq + ToString>(&self, aspect: &str, values: [T; 2]) -> Result<(), Difference> {
        if values[0] == values[1] {
            Ok(())
        } else {
            Err(self.differs(aspect, values.map(|it| it.to_string())))
        }
    }

    fn same_size(&self) -> Result<(), Difference> {
        let sized = |ty: Ty| format!("{} of size {}", ty.label(), ty.size());
        let [first, second] = self.types;
        if first.size() == second.size() { Ok(()) } else { Err(self.differs("type", self.types.map(sized))) }
    }

    fn differs(&self, aspect: &str, values: [String; 2]) -> Difference {
        let behind = self.is_behind_pointer.then(|| self.root.clone());
        Difference { owner: self.owner.clone(), aspect: aspect.to_owned(), values, behind }
    }

    fn inner(&self, types: [Ty<'a>; 2], owner: String) -> Pair<'a> {
        let root = if self.root.is_empty() { owner.clone() } else { self.root.clone() };
        Pair { types, owner, root, is_behind_pointer: self.is_behind_pointer }
    }
}

impl<'a> Walk<'a> {
    fn push(&mut self, pair: Pair<'a>) {
        if self.seen.insert(pair.types.map(|ty| ty.id)) {
            self.pending.push_back(pair);
        }
    }

    fn step(&mut self, pair: &Pair<'a>) -> Result<(), Difference> {
        let [first, second] = pair.types;
        if first.is_record() && second.is_record() && !is_wrapper_of_record(second, first) {
            let is_named = !first.node().name.is_empty();
            let owner = if is_named { first.label() } else { pair.owner.clone() };
            return self.records(&pair.inner(pair.types, owner));
        }
        pair.same_size()?;
        let mut descend = |types| {
            self.push(pair.inner(types, pair.owner.clone()));
            Ok(())
        };
        match (first.kind(), second.kind()) {
            _ if first.size() == 0 => Ok(()),
            _ if let Some(member) = sole_member(second) => descend([first, second.to(member.ty)]),
            _ if let Some(member) = sole_member(first) => descend([first.to(member.ty), second]),
            (Kind::Array { element: one, len, .. }, Kind::Array { element: other, len: other_len, .. })
                if len == other_len =>
            {
                descend([first.to(*one), second.to(*other)])
            }
            (Kind::Pointer(one), Kind::Pointer(other)) => {
                self.pointees(pair, [first.to(*one), second.to(*other)])
            }
            (Kind::Enum { variants, .. }, Kind::Enum { variants: known, is_closed: true, .. }) => {
                let bits = |value: i128| value.cast_unsigned() << (128 - 8 * first.size().min(16));
                let known: HashSet<_> = known.iter().map(|(_, value)| bits(*value)).collect();
                match variants.iter().find(|(_, value)| !known.contains(&bits(*value))) {
                    Some((name, value)) => {
                        Err(pair
                            .differs(&format!("value {value}"), [format!("`{name}`"), "no variant".into()]))
                    }
                    None => Ok(()),
                }
            }
            _ => self.bytes(pair, "type", first, 0),
        }
    }

    fn pointees(&mut self, pair: &Pair<'a>, pointees: [Ty<'a>; 2]) -> Result<(), Difference> {
        // A pointer to an array serves as one to its first element.
        let types @ [first, second] = pointees.map(|mut ty| {
            while let Kind::Array { element, .. } = ty.kind() {
                ty = ty.to(*element);
            }
            ty
        });
        let inner = |owner| Pair { is_behind_pointer: true, ..pair.inner(types, owner) };
        match (first.kind(), second.kind()) {
            (Kind::Function(one), Kind::Function(other)) => {
                // rustc's debug information does not mark `...`, and clang's has it for `int (*)()` too.
                let is_comparable = !one.is_variadic && self.seen.insert(types.map(|ty| ty.id));
                if is_comparable {
                    self.prototypes(&inner(format!("the callback in {}", pair.owner)), [one, other])?;
                }
            }
            _ if first.size() == 0 || matches!(first.kind(), Kind::Incomplete) || is_handle(second) => {}
            // As `float *` is bound to a pointer to a struct of three.
            (Kind::Scalar(_), Kind::Record { .. }) if second.size() != first.size() => {}
            _ => self.push(inner(format!("the target of {}", pair.owner))),
        }
        Ok(())
    }

    fn prototypes(&mut self, pair: &Pair<'a>, [one, other]: [&Prototype; 2]) -> Result<(), Difference> {
        pair.same("number of parameters", [one.params.len(), other.params.len()])?;
        let [first, second] = pair.types;
        let of = if pair.root.is_empty() { String::new() } else { format!(" of {}", pair.owner) };
        for (n, (one, other)) in one.params.iter().zip(&other.params).enumerate() {
            self.push(pair.inner([first.to(*one), second.to(*other)], format!("argument {n}{of}")));
        }
        let [one, other] = [one, other].map(|it| it.result.unwrap_or(VOID));
        let result = pair.inner([first.to(one), second.to(other)], format!("the result{of}"));
        if is_any_function(first.to(one)) {
            return result.same_size();
        }
        self.push(result);
        Ok(())
    }

    fn records(&mut self, pair: &Pair<'a>) -> Result<(), Difference> {
        let [first, second] = pair.types;
        let (ours, theirs) = (fields(first), fields(second));
        let exact: HashMap<_, _> = theirs.iter().map(|field| (field.name.clone(), field)).collect();
        let loose: HashMap<_, _> = theirs.iter().map(|field| (loosely(&field.name), field)).collect();
        let our_names: HashSet<_> = ours.iter().map(|field| &field.name).collect();
        let mut unmatched = Vec::new();
        for field in &ours {
            let namesake = (rust_names(&field.name).iter().find_map(|name| exact.get(name)))
                .or_else(|| loose.get(&loosely(&field.name)).filter(|it| !our_names.contains(&it.name)));
            match namesake {
                Some(other) if field.width.is_none() || other.width.is_some() => {
                    let name = &field.name;
                    pair.same(&format!("offset of `{name}`"), [field.offset(), other.offset()])?;
                    pair.same(&format!("first bit of `{name}`"), [field.bit_offset, other.bit_offset])?;
                    // bindgen's stand-in for a member that is not `Copy` takes no room.
                    if !second.to(other.ty).node().name.contains("__BindgenUnionField") {
                        let types = [first.to(field.ty), second.to(other.ty)];
                        let field = pair.inner(types, format!("`{name}` of {}", pair.owner));
                        // A field of the wrong size explains the offsets after it, so it is named first.
                        if !types.iter().all(|ty| ty.is_record()) {
                            field.same_size()?;
                        }
                        self.push(field);
                    }
                }
                _ => unmatched.push(field),
            }
        }
        let is_union = matches!(first.kind(), Kind::Record { is_union: true, .. });
        for field in unmatched.into_iter().filter(|field| field.width.is_none() && !is_union) {
            self.bytes(pair, &format!("field `{}`", field.name), first.to(field.ty), field.offset())?;
        }
        pair.same("size", [first.size(), second.size()])?;
        for field in ours.iter().filter(|field| field.width.is_some() && !is_union) {
            let bytes = field.bytes(first);
            let held: u64 = leaves(second, 0, &bytes).iter().map(|it| overlap(&it.bytes, &bytes)).sum();
            if held < bytes.end - bytes.start {
                let values = [format!("at offset {}", bytes.start), "padding".to_owned()];
                return Err(pair.differs(&format!("bitfield `{}`", field.name), values));
            }
        }
        match pair.types.map(|ty| ty.node().align) {
            [Some(one), Some(other)] => pair.same("alignment", [one, other]),
            _ => Ok(()),
        }
    }

    /// Whether the second of the pair has something fit for each leaf of `part`, which lies at `offset`.
    fn bytes(&mut self, pair: &Pair<'a>, aspect: &str, part: Ty<'a>, offset: u64) -> Result<(), Difference> {
        for leaf in leaves(part, offset, &(offset..offset + part.size())) {
            let there = leaves(pair.types[1], 0, &leaf.bytes);
            if let Some(twin) = there.iter().find(|other| other.bytes == leaf.bytes && fits(&leaf, other)) {
                if [leaf.ty, twin.ty].iter().all(|ty| matches!(ty.kind(), Kind::Pointer(_))) {
                    self.push(pair.inner([leaf.ty, twin.ty], format!("{aspect} of {}", pair.owner)));
                }
            } else if there.is_empty() || !(leaf.is_storage || there.iter().all(|other| other.is_storage)) {
                let found = there.first().map_or("missing".to_owned(), |other| other.ty.label());
                return Err(pair.differs(aspect, [leaf.ty.label(), found]));
            }
        }
        Ok(())
    }
}

/// Floats and integers do not mix, except that stable Rust can only hold a `long double` in an integer.
fn fits(one: &Leaf, other: &Leaf) -> bool {
    let float = |leaf: &Leaf| matches!(leaf.ty.kind(), Kind::Scalar(Scalar::F32 | Scalar::F64));
    one.is_storage || other.is_storage || float(one) == float(other)
}

/// The leaves of a type at `offset` that reach into `window`.
fn leaves<'a>(ty: Ty<'a>, offset: u64, window: &Range<u64>) -> Vec<Leaf<'a>> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(ty, offset)]);
    while let Some((ty, offset)) = pending.pop().filter(|_| leaves.len() < MAX_LEAVES) {
        let bytes = offset..offset + ty.size();
        match ty.kind() {
            _ if overlap(&bytes, window) == 0 => {}
            Kind::Record { is_union: false, members } => {
                for member in members.iter().rev() {
                    let (own, inner) = (member.bytes(ty), ty.to(member.ty));
                    let bytes = offset + own.start..offset + own.end;
                    match member.width {
                        _ if overlap(&bytes, window) == 0 => {}
                        Some(_) => leaves.push(Leaf { bytes, ty: inner, is_storage: true }),
                        None => pending.push((inner, bytes.start)),
                    }
                }
            }
            Kind::Array { element, len, .. } if !is_integer(ty.to(*element)) => {
                let size = ty.to(*element).size().max(1);
                let indices = window.start.saturating_sub(offset) / size
                    ..(window.end - offset).div_ceil(size).min(*len);
                let elements: Vec<_> =
                    indices.take(MAX_LEAVES).map(|n| (ty.to(*element), offset + n * size)).collect();
                pending.extend(elements.into_iter().rev());
            }
            kind => {
                let is_storage = matches!(kind, Kind::Record { .. } | Kind::Array { .. } | Kind::Opaque);
                leaves.push(Leaf { bytes, ty, is_storage });
            }
        }
    }
    leaves
}

/// The members of a record, with those of its anonymous members in their place.
fn fields(record: Ty) -> Vec<Member> {
    let (mut fields, mut pending) = (Vec::new(), Vec::from_iter(record.members().iter().rev().cloned()));
    while let Some(member) = pending.pop() {
        match record.to(member.ty) {
            inner if member.is_anonymous() && inner.is_record() => {
                let hoist =
                    |it: &Member| Member { bit_offset: member.bit_offset + it.bit_offset, ..it.clone() };
                pending.extend(inner.members().iter().rev().map(hoist));
            }
            _ => fields.push(member),
        }
    }
    fields
}

/// The one member that takes all the room, as in `NonNull` or a newtype.
fn sole_member<'a>(ty: Ty<'a>) -> Option<&'a Member> {
    let mut members = ty.members().iter().filter(|member| ty.to(member.ty).size() > 0);
    members
        .next()
        .filter(|it| it.width.is_none() && ty.to(it.ty).size() == ty.size() && members.next().is_none())
}

/// Whether `wrapper` holds the counterpart of `record`, rather than being it.
fn is_wrapper_of_record(wrapper: Ty, record: Ty) -> bool {
    sole_member(wrapper).is_some_and(|member| {
        let is_foreign = !wrapper.node().name.starts_with("crate::") && wrapper.node().name.contains('<');
        wrapper.to(member.ty).is_record()
            && (is_foreign || member.name == "__0")
            && sole_member(record).is_none()
    })
}

/// Whether a pointer to it says nothing of what is there: `c_void`, bytes, or an empty stand-in.
fn is_handle(ty: Ty) -> bool {
    let is_stand_in =
        ty.members().iter().all(|member| member.name.starts_with('_') && !member.holds_bitfields());
    ty.size() == 0 || (ty.size() == 1 && is_stand_in)
}

/// As a result, `void (*)(void)` is what `void *` is for data: it is cast before it is used.
fn is_any_function(ty: Ty) -> bool {
    let Kind::Pointer(pointee) = ty.kind() else { return false };
    matches!(ty.to(*pointee).kind(), Kind::Function(Prototype { params, result: None, .. }) if params.is_empty())
}

fn is_integer(ty: Ty) -> bool {
    matches!(ty.kind(), Kind::Scalar(scalar) if !scalar.is_float())
}

/// So that `itemCount` meets `item_count`.
fn loosely(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn overlap(one: &Range<u64>, other: &Range<u64>) -> u64 {
    one.end.min(other.end).saturating_sub(one.start.max(other.start))
}
