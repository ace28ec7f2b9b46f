//! What rustc makes of the bindings' items.
//!
//! The comparison knows nothing of Rust or bindgen, so their own types are put into its terms here.

use std::collections::{BTreeMap, HashMap};

use super::Bindings;
use super::items::{Form, Signature};
use super::text::mentions;
use crate::declared::DeclaredError;
use crate::declared::dwarf::{DebugInfo, Declaration, Variable};
use crate::declared::front_end::{ConstantValue, Measured, Measurement, Unmeasured};
use crate::declared::graph::{Arity, Convention, Enum, Kind, Node, Pointer, Ty, TypeId, Types};
use crate::declared::outline::Insertion;
use crate::declared::survey::{ask, variable};
use crate::finding::Rule;

const OBJECT_WITH_TYPES: [&str; 3] = ["--emit=obj", "-Cdebuginfo=2", "-Cstrip=none"];

/// The crate that every probe and survey is, by the name of its file.
const OWN_CRATE: &str = "probe";
const STANDARD_CRATES: [&str; 3] = ["core", "alloc", "std"];
const COLLECTIONS: [&str; 9] =
    ["String", "Vec", "VecDeque", "HashMap", "HashSet", "CString", "OsString", "PathBuf", "Cow"];
/// How the names of the standard types start whose parts are public, or are laid out for C.
const PUBLIC: [&str; 6] = ["Simd", "Option", "Result", "Range", "VaList", "Complex"];

/// Levels of arrays and type arguments that a name or a spelling has.
const MAX_DEPTH: usize = 8;

pub fn run(bindings: &Bindings, wanted: &[usize]) -> Result<Measured, DeclaredError> {
    let (rustc, mut outline) = (bindings.toolchain.with_flags(OBJECT_WITH_TYPES), bindings.outline.clone());
    let unreadable = DeclaredError::debug_info(&rustc);
    let members = bindings.own_constants.iter().copied();
    let questions = wanted.iter().copied().chain(members.clone()).map(|key| (key, question(bindings, key)));
    let answers = ask(&rustc, &mut outline, questions.collect())?;
    let mut info = DebugInfo::read(&answers.object).map_err(&unreadable)?;
    translate(&mut info.types, &info.declarations);
    newtypes(&mut info, members.map(|key| (key, bindings.items[key].name.as_str())));

    let mut items = HashMap::new();
    for &key in wanted {
        let (name, form) = (&bindings.items[key].name, &bindings.spellings[key].form);
        let measurement = match (answers.refused.get(&key), form) {
            (Some(message), _) if bindings.is_accepted => Err(Unmeasured::Skipped(format!(
                "wasm-abi cannot compile its declaration apart from the rest: {message}"
            ))),
            (Some(message), _) => {
                Err(Unmeasured::Faulty(Rule::Rejected, format!("in the output of bindgen, {message}")))
            }
            (None, Form::Constant { .. }) => {
                let found = info.variable(key, name).map_err(&unreadable)?;
                let value =
                    found.address.and_then(|address| info.data.value(info.types.get(found.ty), address));
                Ok(Measurement { ty: found.ty, value })
            }
            (None, _) => {
                let ty = info.types.get(info.pointee(key, name).map_err(&unreadable)?);
                let function = ty.pointee().filter(|_| matches!(form, Form::Function(_)));
                Ok(Measurement { ty: function.unwrap_or(ty).id, value: None })
            }
        };
        items.insert(key, measurement);
    }
    Ok(Measured { types: info.types, items, outline })
}

fn question(bindings: &Bindings, key: usize) -> Insertion {
    let (ty, value) = match &bindings.spellings[key].form {
        Form::Function(Signature { abi, params, result, is_variadic }) => {
            let params =
                Vec::from_iter(params.iter().map(String::as_str).chain(is_variadic.then_some("...")));
            let result = result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
            (format!("*const (unsafe {abi} fn({}){result})", params.join(", ")), "0 as _")
        }
        Form::Variable { ty } => (format!("*const ({ty})"), "0 as _"),
        Form::Constant { ty, value } => (ty.clone(), value.as_str()),
    };
    let text = format!("#[unsafe(no_mangle)] static mut {}: {ty} = {value};\n", variable(key));
    Insertion { after: bindings.spellings[key].part, mentions: mentions(&text), text }
}

fn translate(types: &mut Types, declarations: &[Declaration]) {
    let ids: Vec<TypeId> = types.ids().collect();
    for &id in &ids {
        let ty = types.get(id);
        let (name, spelling) = (name(ty, declarations, MAX_DEPTH), spelling(ty, declarations, MAX_DEPTH));
        let node = types.node_mut(id);
        (node.name, node.spelling) = (name, spelling);
    }
    let void = types.add(Node { name: "c_void".to_owned(), ..Node::new(Kind::Void, 0) });
    let standard_name =
        |id: TypeId| declarations.get(id.index()).filter(|it| is_standard(it)).map(generic_name);
    for &id in &ids {
        let declaration = &declarations[id.index()];
        let argument = declaration.type_arguments.first().copied();
        match (types.get(id).kind().clone(), generic_name(declaration)) {
            // Only as a pointer's target is `c_void` C's `void`. By value it is a byte.
            (Kind::Pointer(pointer), _) if standard_name(pointer.target) == Some("c_void") => {
                types.node_mut(id).kind = Kind::Pointer(Pointer { target: void, ..pointer });
            }
            // A newtype of it is an old way to write an opaque type.
            (Kind::Pointer(pointer), _)
                if standard_name(types.get(pointer.target).unwrapped().id) == Some("c_void") =>
            {
                let name = types.get(pointer.target).node().name.clone();
                let target = types.add(Node { name, ..Node::new(Kind::Incomplete, 0) });
                types.node_mut(id).kind = Kind::Pointer(Pointer { target, ..pointer });
            }
            (Kind::Pointer(pointer), _) => function(types, pointer.target, &declaration.name),
            (Kind::Record(_), "v128") if is_standard(declaration) => {
                if let Kind::Array { element, len, .. } = *types.get(id).unwrapped().kind() {
                    types.node_mut(id).kind = Kind::Array { element, len, is_vector: true };
                }
            }
            (_, "__IncompleteArrayField") if let Some(element) = argument => {
                types.node_mut(id).kind = Kind::Array { element, len: 0, is_vector: false };
            }
            (_, name)
                if name.starts_with("__BindgenBitfieldUnit") || name.starts_with("__BindgenOpaqueArray") =>
            {
                types.node_mut(id).kind = Kind::Storage;
            }
            (Kind::Record(_), _) => {
                record(types, id, declarations);
                opaque_blob(types, id);
            }
            _ => {}
        }
    }
    for &id in ids.iter().filter(|id| is_standard(&declarations[id.index()])) {
        if let Some(kind) = private_kind(types.get(id), generic_name(&declarations[id.index()])) {
            types.node_mut(id).kind = kind;
        }
    }
}

/// For a type of the standard library that is more than a wrapper, and so has a layout that only rustc knows.
fn private_kind(ty: Ty, name: &str) -> Option<Kind> {
    if COLLECTIONS.contains(&name) {
        return Some(Kind::Collection);
    }
    let has_several_parts = ty.is_record() && ty.size() > 0 && ty.wrapped().is_none();
    (has_several_parts && !PUBLIC.iter().any(|start| name.starts_with(start))).then_some(Kind::Private)
}

/// Makes an enum of the integer in a newtype, with the type's associated constants as its variants.
fn newtypes<'a>(info: &mut DebugInfo, constants: impl Iterator<Item = (usize, &'a str)>) {
    let mut variants = BTreeMap::<TypeId, Vec<_>>::new();
    for (key, name) in constants {
        let Some(Variable { ty, address: Some(address) }) = info.variables.get(&key).copied() else {
            continue;
        };
        if let Some(ConstantValue::Integer(value)) = info.data.value(info.types.get(ty), address) {
            variants.entry(ty).or_default().push((name.to_owned(), value));
        }
    }
    for (id, variants) in variants {
        let ty = info.types.get(id);
        let (Kind::Scalar(tag), Some(inner)) = (ty.unwrapped().kind(), ty.wrapped()) else { continue };
        let kind = Kind::Enum(Enum { tag: *tag, variants, is_closed: false });
        let (node, inner) =
            (Node { kind, name: ty.node().name.clone(), ..ty.unwrapped().node().clone() }, inner.id);
        let body = info.types.add(node);
        if let Kind::Record(record) = &mut info.types.node_mut(id).kind {
            record.members.iter_mut().filter(|it| it.ty == inner).for_each(|it| it.ty = body);
        }
    }
}

/// Only the name of a pointer to a function says how it is called.
fn function(types: &mut Types, id: TypeId, pointer_name: &str) {
    let never_returns = types.get(id).prototype().and_then(|it| it.result);
    let never_returns =
        never_returns.is_some_and(|result| matches!(types.get(result).kind(), Kind::Incomplete));
    let Kind::Function(prototype) = &mut types.node_mut(id).kind else { return };
    let (qualifiers, rest) = pointer_name.split_once("fn(").unwrap_or_default();
    let abi = qualifiers.split('"').nth(1).unwrap_or("Rust");
    if abi.to_lowercase().starts_with("rust") {
        prototype.convention = Convention::Other("Rust's own");
    }
    let mut depth = 1;
    let end = rest.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    if end.is_some_and(|end| rest[..end].ends_with("...")) {
        prototype.arity = Arity::Variadic;
    }
    prototype.result.take_if(|_| never_returns);
}

fn record(types: &mut Types, id: TypeId, declarations: &[Declaration]) {
    let Kind::Record(record) = &mut types.node_mut(id).kind else { return };
    let is_alignment =
        |name: &str| name.starts_with("_bitfield_align") || name.starts_with("__bindgen_align");
    record.members.retain(|member| !is_alignment(&member.name));
    for member in &mut record.members {
        let declaration = &declarations[member.ty.index()];
        // It stands for a member of a union that is not `Copy`, and takes no room itself.
        if let ("__BindgenUnionField", [inner]) = (generic_name(declaration), &declaration.type_arguments[..])
        {
            (member.ty, record.is_union) = (*inner, true);
        }
        if member.name.starts_with("__bindgen_anon_") {
            member.name.clear();
        } else if let Some(index) = member.name.strip_prefix("__").filter(|it| it.parse::<u32>().is_ok()) {
            member.name = index.to_owned();
        }
    }
}

/// bindgen gives a small opaque type one integer, which is only room.
fn opaque_blob(types: &mut Types, id: TypeId) {
    let ty = types.get(id);
    let [only] = ty.members() else { return };
    if only.name == "_bindgen_opaque_blob" && ty.to(only.ty).scalar().is_some() {
        let storage = types.add(Node { kind: Kind::Storage, ..ty.to(only.ty).node().clone() });
        if let Kind::Record(record) = &mut types.node_mut(id).kind {
            record.members.iter_mut().for_each(|member| member.ty = storage);
        }
    }
}

fn is_standard(declaration: &Declaration) -> bool {
    declaration.path.first().is_some_and(|first| STANDARD_CRATES.contains(&first.as_str()))
}

fn generic_name(declaration: &Declaration) -> &str {
    declaration.name.split('<').next().unwrap_or_default()
}

/// As its author would write it, without modules.
fn name(ty: Ty, declarations: &[Declaration], depth: usize) -> String {
    if let (Kind::Array { element, len, .. }, Some(depth)) = (ty.kind(), depth.checked_sub(1)) {
        return format!("[{}; {len}]", name(ty.to(*element), declarations, depth));
    }
    let full = declarations[ty.id.index()].name.replace(", alloc::alloc::Global", "");
    let mut pieces: Vec<&str> = full.split("::").collect();
    let last = pieces.pop().unwrap_or_default();
    let before_modules =
        pieces.into_iter().map(|piece| piece.trim_end_matches(unicode_ident::is_xid_continue));
    before_modules.chain([last]).collect()
}

/// A type that is passed in the same way, and that the whole crate can name.
fn spelling(ty: Ty, declarations: &[Declaration], depth: usize) -> Option<String> {
    let inner = |id: TypeId| spelling(ty.to(id), declarations, depth.checked_sub(1)?);
    let declaration @ Declaration { name, path, type_arguments, .. } = &declarations[ty.id.index()];
    let own_name = format!("r#{}", generic_name(declaration));
    let path = match (ty.kind(), path.split_first()) {
        (Kind::Pointer(_), _) => return Some("*mut u8".to_owned()),
        (Kind::Array { element, len, .. }, _) => return Some(format!("[{}; {len}]", inner(*element)?)),
        (Kind::Scalar(_) | Kind::Storage, None) => return Some(name.clone()).filter(|it| !it.is_empty()),
        // Their paths are private, and their wrappers are passed as what they hold.
        (Kind::Enum(body), _) if is_standard(declaration) => return Some(body.tag.name().to_owned()),
        _ if is_standard(declaration) && name == "v128" => {
            return Some("::core::arch::wasm32::v128".to_owned());
        }
        _ if is_standard(declaration) => return inner(ty.wrapped()?.id),
        (_, Some((first, modules))) if first == OWN_CRATE => {
            let is_in_body = modules.iter().any(|it| it == "_" || it.starts_with('{'));
            let modules: String = modules.iter().map(|module| format!("r#{module}::")).collect();
            (!is_in_body).then(|| format!("crate::{modules}{own_name}"))?
        }
        // Another crate's modules are often private, with their types exported from its root.
        (_, Some((first, _))) => format!("::{first}::{own_name}"),
        (_, None) => return None,
    };
    let arguments: Vec<String> = type_arguments.iter().map(|id| inner(*id)).collect::<Option<_>>()?;
    Some(if arguments.is_empty() { path } else { format!("{path}<{}>", arguments.join(", ")) })
}
