//! What the probes and the measured types of a C++ header need beyond C's.

use std::collections::{BTreeMap, HashSet};

use super::{Header, names};
use crate::declared::DeclaredError;
use crate::declared::dwarf::{BASE, DebugInfo};
use crate::declared::graph::{Arity, Kind, Member, Ty, TypeId, Types};
use crate::declared::outline::{Insertion, Outline};
use crate::declared::survey::{Answers, ask, variable};
use crate::toolchain::Toolchain;
use crate::wasm::Interface;

/// How often templates are instantiated that the last instantiations point to.
const MAX_ROUNDS: usize = 4;

/// `wasm_abi_passed<T>::type` is `T` if a copy of that runs no code. Otherwise it holds the bytes of a `T`, and
/// is passed like one, because clang drops `trivial_abi` from it where `T` must be passed by address.
/// `wasm_abi_member<N>::type` is a pointer to a member that has N bytes.
pub const PRELUDE: &str = r#"template <class T> union __attribute__((trivial_abi)) wasm_abi_bytes {
    [[no_unique_address]] T value;
    wasm_abi_bytes(const wasm_abi_bytes &from) { __builtin_memcpy((void *)this, (void *)&from, sizeof from); }
    ~wasm_abi_bytes() {}
};
template <class T, bool = __is_trivially_constructible(T, T &) && __is_trivially_constructible(T, T)>
struct wasm_abi_passed { typedef T type; };
template <class T> struct wasm_abi_passed<T, false> { typedef wasm_abi_bytes<T> type; };
template <int size> struct wasm_abi_member { typedef void (wasm_abi_member::*type)(); };
template <> struct wasm_abi_member<sizeof(void *)> { typedef int wasm_abi_member::*type; };
"#;

/// Debug information gives constructors and destructors no result, but an object that calls them shows it.
const USES_AN_OBJECT: &str = "struct wasm_abi_object { wasm_abi_object(); ~wasm_abi_object(); }; \
                                  void wasm_abi_use() { wasm_abi_object object; }\n";

/// C++ instantiates a template only once its size is needed, so the sizes of those that were reached are asked for.
pub fn survey(
    header: &Header,
    clang: &Toolchain,
    outline: &mut Outline,
    mut questions: BTreeMap<usize, Insertion>,
) -> Result<Answers, DeclaredError> {
    let first_own = header.items.list.len();
    questions.insert(first_own, header.after_declarations(USES_AN_OBJECT.to_owned()));
    let (mut answers, mut tried) = (ask(clang, outline, questions.clone())?, HashSet::new());
    questions.retain(|key, _| !answers.refused.contains_key(key));
    let mut keys = first_own + 1..;
    for _ in 0..MAX_ROUNDS {
        let reached =
            uninstantiated(&answers.object, clang)?.into_iter().filter(|it| tried.insert(it.clone()));
        let size = |(name, key)| {
            (key, header.after_declarations(format!("char {}[sizeof({name})];\n", variable(key))))
        };
        let sizes = Vec::from_iter(reached.zip(&mut keys).map(size));
        if sizes.is_empty() {
            break;
        }
        // An error within one template takes it from the outline with all its users, so that one is sought out.
        let mut pending = vec![&sizes[..]];
        while let Some(batch) = pending.pop() {
            let mut extended = questions.clone();
            extended.extend(batch.iter().cloned());
            let Answers { object, refused } = ask(clang, &mut outline.clone(), extended.clone())?;
            if refused.keys().all(|&key| key > first_own) {
                extended.retain(|key, _| !refused.contains_key(key));
                (questions, answers.object) = (extended, object);
            } else if batch.len() > 1 {
                pending.extend(<[_; 2]>::from(batch.split_at(batch.len() / 2)));
            }
        }
    }
    Ok(answers)
}

fn uninstantiated(object: &[u8], clang: &Toolchain) -> Result<Vec<String>, DeclaredError> {
    let DebugInfo { mut types, declarations, .. } =
        DebugInfo::read(object).map_err(DeclaredError::debug_info(clang))?;
    names::name(&mut types, &declarations, true);
    let incomplete =
        types.ids().map(|id| types.get(id).node()).filter(|it| matches!(it.kind, Kind::Incomplete));
    Ok(incomplete.map(|it| it.name.clone()).filter(|name| name.contains('<')).collect())
}

/// Whether constructors and destructors do so, by the object that [`survey`] gave.
pub fn returns_this(object: &[u8]) -> crate::model::Result<bool> {
    let imports = Interface::read(object)?.imports;
    Ok(imports.iter().any(|it| it.name.contains("wasm_abi_object") && !it.ty.results.is_empty()))
}

/// Defines a copy of a constant. C++ would leave out an unused one, and compute at run time one that is none.
pub fn constant(variable: &str, operand: &str) -> String {
    // A `const float` is no constant expression, but clang folds it in this form.
    let value = match operand.starts_with("::") {
        true => format!("__builtin_constant_p({operand}) ? (__typeof__({operand})){operand} : {operand}"),
        false => operand.to_owned(),
    };
    format!(
        "__attribute__((used, require_constant_initialization)) __typeof__(({operand})) {variable} = {value};\n"
    )
}

pub fn without_result(types: &mut Types, function: TypeId) -> TypeId {
    let mut node = types.get(function).node().clone();
    if let Kind::Function(prototype) = &mut node.kind {
        prototype.result = None;
    }
    types.add(node)
}

/// Puts the types of C++ into the terms of the comparison.
pub fn translate(types: &mut Types) {
    for id in types.ids() {
        let kept = Vec::from_iter(
            types.get(id).members().iter().filter(|it| takes_room(types.get(id), it)).cloned(),
        );
        match &mut types.node_mut(id).kind {
            Kind::Record(record) => record.members = kept,
            // Every function has a prototype, and an `enum class` may hold any value of its integer.
            Kind::Function(prototype) if prototype.arity == Arity::Unspecified => {
                prototype.arity = Arity::Variadic
            }
            Kind::Enum(body) => body.is_closed = false,
            _ => {}
        }
    }
}

/// An empty base takes none, and nor does an empty field that shares its address.
fn takes_room(owner: Ty, member: &Member) -> bool {
    let is_shared = || {
        let mut others = owner.members().iter().filter(|other| !std::ptr::eq(*other, member));
        others.any(|other| {
            other.bytes(owner).contains(&member.offset()) && !has_only_empty_bases(owner, other.ty)
        })
    };
    !has_only_empty_bases(owner, member.ty) || !(member.name.starts_with(BASE) || is_shared())
}

fn has_only_empty_bases(owner: Ty, id: TypeId) -> bool {
    let ty = owner.to(id);
    ty.is_record()
        && ty.members().iter().all(|it| it.name.starts_with(BASE) && has_only_empty_bases(ty, it.ty))
}
