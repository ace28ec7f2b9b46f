//! What messages call each measured type, and how a probe spells it.

use crate::declared::dwarf::Declaration;
use crate::declared::graph::{Kind, Record, Ty, TypeId, Types};
use crate::model::Scalar;

/// Levels of pointers and arrays that a type's name shows.
const MAX_NAME_DEPTH: usize = 8;

pub fn name(types: &mut Types, declarations: &[Declaration], is_cpp: bool) {
    for id in types.ids() {
        let spelling = spelling(types.get(id), declarations);
        let name = derived_name(types.get(id), declarations, is_cpp, MAX_NAME_DEPTH);
        let node = types.node_mut(id);
        (node.name, node.spelling) = (name.unwrap_or_default(), spelling);
    }
    // An unnamed struct is spelled through the field that has it as its type.
    let mut pending: Vec<TypeId> = types.ids().filter(|&id| types.get(id).is_record()).collect();
    while let Some(owner) = pending.pop() {
        let Some(outer) = types.get(owner).node().spelling.clone() else { continue };
        for field in types.get(owner).fields() {
            let (mut ty, mut path) = (types.get(field.ty), format!("(({outer} *)0)->{}", field.name));
            while let Some(inner) = ty.element().or(ty.pointee()).filter(|_| path.len() < 4096) {
                (ty, path) = (inner, path + "[0]");
            }
            if ty.is_record() && ty.node().spelling.is_none() {
                let id = ty.id;
                types.node_mut(id).spelling = Some(format!("__typeof__({path})"));
                pending.push(id);
            }
        }
    }
}

/// With the namespaces and classes around it.
fn qualified(Declaration { path, .. }: &Declaration, name: &str) -> String {
    path.iter().filter(|scope| !scope.is_empty()).flat_map(|scope| [scope, "::"]).chain([name]).collect()
}

fn spelling(ty: Ty, declarations: &[Declaration]) -> Option<String> {
    let declaration @ Declaration { name, typedef, .. } = &declarations[ty.id.index()];
    let tagged =
        |keyword: &str| (!name.is_empty()).then(|| format!("{keyword} {}", qualified(declaration, name)));
    let own = match ty.kind() {
        // What it points to has no bearing on how it is passed.
        Kind::Pointer(_) => Some("void *".to_owned()),
        Kind::Void => Some("void".to_owned()),
        Kind::Record(Record { is_union, .. }) => tagged(if *is_union { "union" } else { "struct" }),
        Kind::Incomplete => tagged("struct"),
        Kind::Enum(_) => tagged("enum"),
        // All are passed alike, whatever their class.
        Kind::Storage if declaration.is_member_pointer => {
            Some(format!("wasm_abi_member<{}>::type", ty.size()))
        }
        Kind::Storage if name.contains("nullptr") => Some("__typeof__(nullptr)".to_owned()),
        Kind::Scalar(_) | Kind::Storage => {
            Some(name.clone()).filter(|it| !it.is_empty() && !it.ends_with("_BitInt") && it != "complex")
        }
        Kind::Array { element, is_vector: false, .. } if !name.is_empty() => {
            let half = match ty.to(*element).scalar()? {
                Scalar::F32 => "float",
                Scalar::F64 => "double",
                Scalar::F128 => "long double",
                Scalar::I8 => "char",
                Scalar::I16 => "short",
                Scalar::I32 => "int",
                _ => "long long",
            };
            Some(format!("{half} _Complex"))
        }
        _ => None,
    };
    own.or_else(|| Some(qualified(declaration, typedef.as_ref()?))).or_else(|| match ty.kind() {
        Kind::Array { element, is_vector: true, .. } => Some(format!(
            "{} __attribute__((vector_size({})))",
            spelling(ty.to(*element), declarations)?,
            ty.size()
        )),
        Kind::Enum(_) => Some(format!(
            "{} __attribute__((mode({})))",
            if ty.scalar()?.is_signed() { "int" } else { "unsigned" },
            mode(ty.size())?
        )),
        _ => None,
    })
}

/// GCC's name for an integer of that size.
fn mode(size: u64) -> Option<&'static str> {
    [(1, "QI"), (2, "HI"), (4, "SI"), (8, "DI")]
        .into_iter()
        .find(|(bytes, _)| *bytes == size)
        .map(|(_, mode)| mode)
}

fn derived_name(ty: Ty, declarations: &[Declaration], is_cpp: bool, depth: usize) -> Option<String> {
    let inner = |id: TypeId| derived_name(ty.to(id), declarations, is_cpp, depth.checked_sub(1)?);
    let declaration @ Declaration { name, typedef, .. } = &declarations[ty.id.index()];
    match ty.kind() {
        _ if declaration.is_member_pointer => Some(typedef.clone().unwrap_or("pointer to member".to_owned())),
        Kind::Storage if name.contains("nullptr") => Some("nullptr_t".to_owned()),
        Kind::Record(_) | Kind::Incomplete | Kind::Enum(_) if is_cpp && !name.is_empty() => {
            Some(qualified(declaration, name))
        }
        Kind::Pointer(pointer) if pointer.is_reference => Some(format!("{} &", inner(pointer.target)?)),
        Kind::Pointer(pointer) if ty.to(pointer.target).prototype().is_some() => typedef.clone(),
        Kind::Pointer(pointer) => Some(format!("{} *", inner(pointer.target)?).replace("* *", "**")),
        Kind::Array { element, len, is_vector: false } if name.is_empty() => {
            let element = inner(*element)?;
            let (base, dimensions) = element.split_at(element.find('[').unwrap_or(element.len()));
            Some(format!("{base}[{}]{dimensions}", if *len == 0 { String::new() } else { len.to_string() }))
        }
        Kind::Enum(_) if name.is_empty() => typedef.clone(),
        Kind::Scalar(scalar) if typedef.is_some() && !scalar.is_float() => typedef.clone(),
        _ => spelling(ty, declarations),
    }
}
