//! What C++ adds to a declaration: scopes, overloads, `this` and mangled symbols.

use clang::{Accessibility, Availability, Entity, EntityKind, Linkage, Type, TypeKind};

use super::declarations::{Kind, Name, Param, Presence};

/// Names that the compiler looks up by itself, as it does for `for (x : xs)`.
const LOOKED_UP: [&str; 13] = [
    "begin",
    "end",
    "get",
    "tuple_size",
    "tuple_element",
    "initializer_list",
    "type_info",
    "strong_ordering",
    "weak_ordering",
    "partial_ordering",
    "coroutine_traits",
    "coroutine_handle",
    "source_location",
];

/// With the members of namespaces and of `extern "C"` blocks in their place.
pub fn flattened(entities: Vec<Entity<'_>>) -> Vec<Entity<'_>> {
    let members = |entity| if is_block(entity) { flattened(declarations_in(entity)) } else { vec![entity] };
    entities.into_iter().flat_map(members).collect()
}

/// An older libclang leaves `extern "C"` unexposed.
pub fn is_block(entity: Entity) -> bool {
    match entity.get_kind() {
        EntityKind::Namespace | EntityKind::LinkageSpec => true,
        kind => kind == EntityKind::UnexposedDecl && entity.get_name().is_none(),
    }
}

pub fn declarations_in(entity: Entity<'_>) -> Vec<Entity<'_>> {
    entity.get_children().into_iter().filter(|it| !it.is_attribute() && !it.is_reference()).collect()
}

pub fn is_class(entity: Entity) -> bool {
    matches!(entity.get_kind(), EntityKind::StructDecl | EntityKind::ClassDecl | EntityKind::UnionDecl)
}

/// Whether code may need it without naming it.
pub fn is_used_unnamed(entity: Entity) -> bool {
    let name = entity.get_name().unwrap_or_default();
    let is_operator = name
        .strip_prefix("operator")
        .is_some_and(|it| !it.starts_with(|c: char| c.is_alphanumeric() || c == '_'));
    is_operator || entity.get_kind() == EntityKind::UsingDirective || LOOKED_UP.contains(&name.as_str())
}

/// A member of a template has no type and no symbol until that is instantiated.
pub fn is_in_template(entity: Entity) -> bool {
    scopes(entity).any(|it| {
        matches!(it.get_kind(), EntityKind::ClassTemplate | EntityKind::ClassTemplatePartialSpecialization)
    })
}

/// Completes a name that was read as in C. A destructor may give several, and a deleted function none.
pub fn names(entity: Entity, mut name: Name) -> Vec<Name> {
    let qualified = qualified(entity);
    let is_pure = entity.is_pure_virtual_method() && entity.get_kind() != EntityKind::Destructor;
    if is_pure || entity.get_availability() == Availability::Unavailable || entity.is_invalid_declaration() {
        return Vec::new();
    }
    if entity.get_accessibility() == Some(Accessibility::Private) {
        name.presence = Presence::Incidental;
    } else if entity.is_inline_function() {
        name.presence = Presence::Inline;
    }
    name.operand = Some(operand(entity, &qualified));
    let is_const = entity.get_type().is_some_and(|ty| ty.get_canonical_type().is_const_qualified());
    if matches!(name.kind, Kind::Variable) && is_const && entity.evaluate().is_some() {
        name.kind = Kind::Constant;
    }
    if matches!(name.kind, Kind::Constant | Kind::Enumerator | Kind::Type { .. }) {
        let symbols = [true, false].map(|has_namespaces| flat_name(entity, has_namespaces)).into();
        return vec![Name { name: qualified, symbols, ..name }];
    }

    let has_c_linkage = entity.get_linkage() == Some(Linkage::External)
        && entity.get_mangled_name().as_ref() == Some(&name.name);
    name.symbols =
        Vec::from_iter(entity.get_mangled_name().map(|it| it.trim_start_matches('\u{1}').to_owned()));
    if !has_c_linkage {
        name.name = qualified;
    }
    if matches!(name.kind, Kind::Function(_)) { functions(entity, name) } else { vec![name] }
}

fn operand(entity: Entity, qualified: &str) -> String {
    let ty = entity.get_type().map(|ty| ty.get_canonical_type());
    let reference =
        ty.filter(|ty| matches!(ty.get_kind(), TypeKind::LValueReference | TypeKind::RValueReference));
    // One that only a typedef names is located at its keyword.
    let has_tag = entity.get_location() != entity.get_range().map(|it| it.get_start());
    match entity.get_kind() {
        // A reference is stored as a pointer, and `__typeof__` would give its target.
        _ if let Some(target) = reference.and_then(|ty| ty.get_pointee_type()) => {
            format!("{} *", spelling(target))
        }
        // A function of the same name hides a tag, as `stat` does.
        EntityKind::StructDecl | EntityKind::ClassDecl if has_tag => format!("struct ::{qualified}"),
        EntityKind::UnionDecl if has_tag => format!("union ::{qualified}"),
        EntityKind::EnumDecl if has_tag => format!("enum ::{qualified}"),
        _ => format!("::{qualified}"),
    }
}

/// Gives a member function the type of a plain one that takes `this` first.
fn functions(entity: Entity, mut name: Name) -> Vec<Name> {
    let (Some(ty), Kind::Function(function)) = (entity.get_type(), &mut name.kind) else { return Vec::new() };
    let class = entity.get_semantic_parent().filter(|it| is_class(*it) && !entity.is_static_method());
    let this = class.and_then(|it| it.get_type()).map(|class| {
        format!(
            "{}{} *",
            if entity.is_const_method() { "const " } else { "" },
            class.get_canonical_type().get_display_name()
        )
    });
    let params =
        this.iter().cloned().chain(ty.get_argument_types().unwrap_or_default().into_iter().map(spelling));
    let params = Vec::from_iter(params.chain(entity.is_variadic().then(|| "...".to_owned()))).join(", ");
    if this.is_some() {
        function.params.insert(0, Param { name: "this".to_owned(), len: None });
    }
    let kind = entity.get_kind();
    function.may_return_this = matches!(kind, EntityKind::Constructor | EntityKind::Destructor);
    let result = match this.filter(|_| function.may_return_this) {
        Some(this) => this,
        None => ty.get_result_type().map(spelling).unwrap_or_default(),
    };
    // What is written at file scope means the same in a probe, and it keeps the typedefs and the attributes.
    let is_at_file_scope = scopes(entity).next().is_none() && entity.get_template().is_none();
    // `decltype` may name a parameter, which the type alone does not declare.
    let written = Some(ty.get_display_name()).filter(|it| is_at_file_scope && !it.contains("decltype("));
    // clang prints the type of `nullptr` by a name that the header need not have declared.
    let rebuilt = || format!("{result} ({params})").replace("std::nullptr_t", "decltype(nullptr)");
    name.operand = Some(written.unwrap_or_else(rebuilt));

    // libclang lists the variants for a base, for a complete object, and for `delete`.
    let mut variants = entity.get_mangled_names().filter(|_| class.is_some()).unwrap_or_default();
    let deleting = (kind == EntityKind::Destructor && variants.len() > 2).then(|| variants.remove(2));
    // There, the variant for a base takes one more parameter.
    if !(function.may_return_this && class.is_some_and(has_virtual_base)) {
        variants.retain(|variant| !name.symbols.contains(variant));
        name.symbols.extend(variants);
    }
    let deleting = deleting.map(|symbol| {
        let mut other = Name { symbols: vec![symbol], presence: Presence::Incidental, ..name.clone() };
        if let Kind::Function(function) = &mut other.kind {
            function.may_return_this = false;
        }
        Name { operand: Some(format!("void ({params})")), ..other }
    });
    [name].into_iter().chain(deleting).collect()
}

fn has_virtual_base(class: Entity) -> bool {
    let mut bases = class.get_children().into_iter().filter(|it| it.get_kind() == EntityKind::BaseSpecifier);
    bases.any(|base| {
        let class = base.get_type().and_then(|ty| ty.get_canonical_type().get_declaration());
        base.is_virtual_base() || class.is_some_and(has_virtual_base)
    })
}

/// A typedef at file scope is kept, for messages. Anything else may be written without its scope.
fn spelling(ty: Type) -> String {
    let typedef = ty
        .get_declaration()
        .filter(|it| matches!(it.get_kind(), EntityKind::TypedefDecl | EntityKind::TypeAliasDecl));
    match typedef.filter(|it| scopes(*it).next().is_none()).and_then(|it| it.get_name()) {
        Some(name) => format!("__typeof__(::{name})"),
        None => format!("__typeof__({})", ty.get_canonical_type().get_display_name()),
    }
}

/// From the innermost outwards.
fn scopes(entity: Entity<'_>) -> impl Iterator<Item = Entity<'_>> {
    let parents = std::iter::successors(entity.get_semantic_parent(), Entity::get_semantic_parent);
    let is_scope =
        |it: &Entity| it.is_declaration() && (it.get_kind() == EntityKind::Namespace || !is_block(*it));
    parents.filter(is_scope)
}

fn qualified(entity: Entity) -> String {
    let is_written =
        |it: &Entity| !it.is_anonymous() && (it.get_kind() != EntityKind::EnumDecl || it.is_scoped());
    let outer = scopes(entity).filter(is_written).filter_map(|it| it.get_display_name());
    joined(entity.get_name().into_iter().chain(outer), "::")
}

/// What bindgen calls a constant or a type, as in `gfx_Mode_Read`.
fn flat_name(entity: Entity, has_namespaces: bool) -> String {
    let is_written = |it: &Entity| {
        !it.is_anonymous()
            && (it.get_kind() != EntityKind::Namespace || (has_namespaces && !it.is_inline_namespace()))
    };
    joined([entity].into_iter().chain(scopes(entity).filter(is_written)).filter_map(|it| it.get_name()), "_")
}

fn joined(innermost_first: impl Iterator<Item = String>, separator: &str) -> String {
    let mut names = Vec::from_iter(innermost_first);
    names.reverse();
    names.join(separator)
}
