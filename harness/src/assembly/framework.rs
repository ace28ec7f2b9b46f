//! The types of `framework.txt`.

use std::sync::Arc;

use super::{
    Arrangement, Category, Convention, Definition, Field, Method, Primitive, Signature, Type, TypeName,
};

pub const CORE_LIBRARY: &str = "System.Private.CoreLib";

/// Whether an assembly of this name may be the framework's. Its types have moved between them over the years.
pub fn has_assembly(name: &str) -> bool {
    matches!(name, "mscorlib" | "netstandard" | "System") || name.starts_with("System.")
}

pub fn name(full: &str) -> Arc<TypeName> {
    Arc::new(TypeName { assembly: CORE_LIBRARY.into(), full: full.to_owned() })
}

pub fn definitions(pointer_size: u64) -> impl Iterator<Item = Definition> {
    let lines = include_str!("framework.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(move |line| definition(line, pointer_size))
}

fn definition(line: &str, pointer_size: u64) -> Option<Definition> {
    let mut words = line.split_whitespace();
    let (keyword, full) = (words.next()?, words.next()?);
    let named = Definition {
        name: name(full.trim_end_matches('!')),
        is_intrinsic: full.ends_with('!'),
        ..Definition::default()
    };
    let field = |word: &str| {
        let (ty, name) = word.split_once(':').unwrap_or((word, "value__"));
        Field { name: name.to_owned(), ty: field_type(ty, pointer_size), offset: None, marshal_as: None }
    };
    let (category, arrangement) = match keyword {
        "class" => {
            let base = words.next().map(|base| Type::named(name(base), false, Vec::new()));
            return Some(Definition { base, ..named });
        }
        "delegate" => (Category::Delegate(invoke(&named)), Arrangement::Auto),
        "enum" => (Category::Enum(Vec::new()), Arrangement::Auto),
        "auto" => (Category::Struct, Arrangement::Auto),
        _ => (Category::Struct, Arrangement::Sequential),
    };
    Some(Definition { category, arrangement, fields: words.map(field).collect(), ..named })
}

fn field_type(word: &str, pointer_size: u64) -> Type {
    match word {
        "object" => Type::Object,
        "nfloat" => Type::Primitive(if pointer_size == 8 { Primitive::Double } else { Primitive::Float }),
        _ if let Some(target) = word.strip_suffix('&') => {
            Type::ByRef(Arc::new(field_type(target, pointer_size)))
        }
        _ if let Some(Ok(index)) = word.strip_prefix('T').map(str::parse) => Type::TypeParameter(index),
        _ if let Some(it) = Primitive::ALL.into_iter().find(|it| it.keyword() == word) => Type::Primitive(it),
        _ => Type::named(
            name(word),
            true,
            Vec::from_iter(word.ends_with("`1").then_some(Type::TypeParameter(0))),
        ),
    }
}

fn invoke(delegate: &Definition) -> Arc<Method> {
    let signature =
        Signature { convention: Convention::Managed, has_this: true, params: Vec::new(), result: Type::Void };
    Arc::new(Method::referred_to(delegate.name.clone(), "Invoke", Arc::new(signature)))
}
