//! What libclang says that a text declares, as plain data. Sizes, offsets and values are no part of it,
//! because those come from the compiler under test.

use std::collections::HashMap;
use std::ops::Range;

use clang::source::SourceLocation;
use clang::{Entity, EntityKind, EvaluationResult, Linkage, PrintingPolicyFlag, Type, TypeKind};
use serde::{Deserialize, Serialize};

use super::{Input, cpp};

#[derive(Default, Serialize, Deserialize)]
pub struct Declared {
    /// Without the body of a function of C's. It may also lack attributes at either end, and the semicolon.
    pub range: Range<usize>,
    pub is_function: bool,
    /// Whether code may need it without naming it, as it does an operator.
    pub is_used_unnamed: bool,
    /// The names that it introduces, other than tags.
    pub identifiers: Vec<String>,
    /// The names of structs, unions and enums.
    pub tags: Vec<String>,
    pub names: Vec<Name>,
    /// The fields of the largest type that it defines, when that is written out in full.
    pub fields: u64,
}

/// A function, a variable, a constant or a type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Name {
    /// With its namespaces and classes, unless it has C's linkage.
    pub name: String,
    /// Where it stands in the text.
    pub offset: usize,
    pub kind: Kind,
    pub is_static: bool,
    /// Whether it has a body or a value here.
    pub is_defined: bool,
    pub presence: Presence,
    /// What the linker knows it by, or what bindings call a constant, where that may not be its name.
    pub symbols: Vec<String>,
    /// What `__typeof__` must be given where the name alone may not do: a type, or a qualified name.
    pub operand: Option<String>,
}

/// Whether bindings can be expected to have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    Present,
    /// An inline function of C++'s, which a library need not have a symbol for.
    Inline,
    /// It has a symbol, but is not meant for users.
    Incidental,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kind {
    Function(Function),
    Variable,
    Constant,
    Enumerator,
    Type { is_alias: bool },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub params: Vec<Param>,
    /// Set for a constructor or a destructor. Its operand returns `this`, but the target's ABI decides that.
    pub may_return_this: bool,
    /// Whether its type says that it never returns.
    pub is_noreturn: bool,
    pub import: Option<Import>,
    pub export_name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    /// The length with which C declares an array parameter, as in `float values[4]`.
    pub len: Option<u64>,
}

/// The wasm import that a function becomes if nothing defines it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub module: String,
    pub name: String,
}

pub struct Reader<'tu> {
    is_cpp: bool,
    may_overload: bool,
    /// By the definition of a struct or a union.
    fields: HashMap<Entity<'tu>, u64>,
}

impl Name {
    pub fn symbol(&self) -> &str {
        self.symbols.first().unwrap_or(&self.name)
    }
}

impl<'tu> Reader<'tu> {
    pub fn new(input: &Input) -> Reader<'tu> {
        Reader {
            is_cpp: input.is_cpp,
            may_overload: input.text.contains("overloadable"),
            fields: HashMap::new(),
        }
    }

    pub fn all(mut self, entities: Vec<Entity<'tu>>) -> Vec<Declared> {
        cpp::flattened(entities).into_iter().filter_map(|entity| self.declaration(entity)).collect()
    }

    pub fn declaration(&mut self, entity: Entity<'tu>) -> Option<Declared> {
        let is_function = is_function(entity) || entity.get_kind() == EntityKind::FunctionTemplate;
        let mut declared = Declared { range: range(entity)?, is_function, ..Declared::default() };
        if self.is_cpp {
            // A member is found through its class, and C++ has no namespace for tags.
            let is_open = entity.get_kind() == EntityKind::EnumDecl || entity.is_anonymous_record_decl();
            let members = if is_open { cpp::declarations_in(entity) } else { Vec::new() };
            let names = [entity]
                .into_iter()
                .chain(members)
                .filter(|it| !it.is_anonymous())
                .filter_map(|it| it.get_name());
            declared.identifiers = names.collect();
            declared.tags = declared.identifiers.clone();
            declared.is_used_unnamed = cpp::is_used_unnamed(entity);
        } else if is_function && entity.is_definition() {
            let body = entity.get_children().pop().filter(|it| it.get_kind() == EntityKind::CompoundStmt);
            declared.range.end = body.map_or(declared.range.end, |body| offset(body.get_location()));
        }
        if !(self.is_cpp && cpp::is_in_template(entity)) {
            self.add(entity, &mut declared);
        }
        Some(declared)
    }

    pub fn add(&mut self, entity: Entity<'tu>, declared: &mut Declared) {
        if let Some(name) = type_name(entity) {
            declared.names.extend(if self.is_cpp { cpp::names(entity, name) } else { vec![name] });
        }
        let kind = match entity.get_kind() {
            kind if cpp::is_class(entity)
                || matches!(kind, EntityKind::EnumDecl | EntityKind::FriendDecl) =>
            {
                return self.add_members(entity, declared);
            }
            _ if is_function(entity) => Some(Kind::Function(Reader::function(entity))),
            EntityKind::VarDecl if is_static(entity) && entity.is_definition() => Some(Kind::Constant),
            EntityKind::VarDecl => Some(Kind::Variable),
            EntityKind::EnumConstantDecl => Some(Kind::Enumerator),
            _ => None,
        };
        let Some(name) = entity.get_name() else { return };
        if !self.is_cpp {
            declared.identifiers.push(name.clone());
        }
        let Some(kind) = kind else { return };
        let overloadable = entity.get_type().filter(|_| self.may_overload && is_function(entity));
        let name = Name {
            offset: offset(entity.get_location()),
            kind,
            is_static: is_static(entity),
            is_defined: entity.is_definition(),
            presence: Presence::Present,
            symbols: Vec::from_iter(symbol(entity).filter(|symbol| *symbol != name)),
            operand: overloadable.map(|ty| ty.get_display_name()),
            name,
        };
        for mut name in if self.is_cpp { cpp::names(entity, name) } else { vec![name] } {
            if matches!(name.kind, Kind::Constant) && points_to_string(entity) {
                name.operand = Some(with_length(name.operand.as_ref().unwrap_or(&name.name)));
            }
            declared.names.push(name);
        }
    }

    /// In C, what a struct declares within itself is seen outside it.
    fn add_members(&mut self, entity: Entity<'tu>, declared: &mut Declared) {
        declared.tags.extend(entity.get_name().filter(|_| !self.is_cpp && !entity.is_anonymous()));
        for member in cpp::declarations_in(entity) {
            if member.get_kind() != EntityKind::FieldDecl && !member.is_expression() {
                self.add(member, declared);
            }
        }
        let fields = entity.get_type().filter(|_| entity.is_definition()).map(|ty| self.fields(ty));
        declared.fields = declared.fields.max(fields.unwrap_or(0));
    }

    fn function(entity: Entity) -> Function {
        let Some(ty) = entity.get_type() else { return Function::default() };
        let printed = if entity.has_attributes() { printed(entity) } else { String::new() };
        let import = match [attribute(&printed, "import_module"), attribute(&printed, "import_name")] {
            [None, None] => None,
            [module, name] => Some(Import {
                module: module.unwrap_or_else(|| "env".to_owned()),
                name: name.or_else(|| symbol(entity)).or_else(|| entity.get_name()).unwrap_or_default(),
            }),
        };
        Function {
            params: params(entity).into_iter().map(param).collect(),
            may_return_this: false,
            is_noreturn: ty.get_canonical_type().get_display_name().contains("((noreturn))"),
            import,
            export_name: attribute(&printed, "export_name"),
        }
    }

    fn fields(&mut self, ty: Type<'tu>) -> u64 {
        let elements = std::iter::successors(Some(ty.get_canonical_type()), Type::get_element_type);
        let ty = elements.last().unwrap_or(ty);
        let Some(record) = ty.get_declaration().filter(|_| ty.get_kind() == TypeKind::Record) else {
            return 1;
        };
        if let Some(&known) = self.fields.get(&record) {
            return known;
        }
        // In a text with errors, a struct may hold itself.
        self.fields.insert(record, 1);
        let types = ty.get_fields().unwrap_or_default().into_iter().filter_map(|field| field.get_type());
        let count = types.fold(1u64, |count, ty| count.saturating_add(self.fields(ty)));
        self.fields.insert(record, count);
        count
    }
}

/// For a typedef, and for the definition of a struct, union or enum that has a name.
fn type_name(entity: Entity) -> Option<Name> {
    let is_alias = match entity.get_kind() {
        EntityKind::TypedefDecl | EntityKind::TypeAliasDecl => true,
        // An instance of a template has no name of its own.
        _ if entity.get_template().is_some() => return None,
        kind if kind == EntityKind::EnumDecl || cpp::is_class(entity) => false,
        _ => return None,
    };
    let spelling = entity.get_type()?.get_display_name();
    Some(Name {
        name: entity.get_name().filter(|_| is_alias || (entity.is_definition() && !entity.is_anonymous()))?,
        offset: offset(entity.get_location()),
        kind: Kind::Type { is_alias },
        is_static: false,
        is_defined: false,
        presence: Presence::Present,
        // With its keyword, so that `struct stat` is not taken for the function.
        symbols: vec![spelling.clone()],
        operand: Some(spelling),
    })
}

pub fn offset(location: Option<SourceLocation>) -> usize {
    location.map_or(0, |it| it.get_expansion_location().offset as usize)
}

pub fn range(entity: Entity) -> Option<Range<usize>> {
    let range = entity.get_range()?;
    Some(offset(Some(range.get_start()))..offset(Some(range.get_end()))).filter(|it| !it.is_empty())
}

fn is_function(entity: Entity) -> bool {
    use EntityKind::{Constructor, ConversionFunction, Destructor, FunctionDecl, Method};
    matches!(entity.get_kind(), FunctionDecl | Method | Constructor | Destructor | ConversionFunction)
}

fn is_static(entity: Entity) -> bool {
    entity.get_kind() != EntityKind::EnumConstantDecl
        && matches!(entity.get_linkage(), Some(Linkage::Internal | Linkage::UniqueExternal))
}

/// As in `const char *const NAME = "text"`.
fn points_to_string(constant: Entity) -> bool {
    let target = constant.get_type().and_then(|ty| ty.get_canonical_type().get_pointee_type());
    target.is_some_and(|ty| matches!(ty.get_kind(), TypeKind::CharS | TypeKind::CharU))
        && matches!(constant.evaluate(), Some(EvaluationResult::String(_)))
}

/// A pointer to the whole string as an array. After `__builtin_constant_p`, clang folds what is no constant expression.
fn with_length(string: &str) -> String {
    let folded = |value: String| format!("(__builtin_constant_p(0) ? {value} : 0)");
    folded(format!("(const char (*)[{}]){string}", folded(format!("__builtin_strlen({string}) + 1"))))
}

/// In C only an attribute changes it, and `__asm__` and `#pragma redefine_extname` count as such.
fn symbol(entity: Entity) -> Option<String> {
    let is_linked = matches!(entity.get_kind(), EntityKind::FunctionDecl | EntityKind::VarDecl);
    let may_differ = is_linked && entity.has_attributes() && !entity.is_invalid_declaration();
    Some(may_differ.then(|| entity.get_mangled_name())??.trim_start_matches('\u{1}').to_owned())
}

/// Those of a function that is declared through a typedef are named in that typedef.
fn params(function: Entity<'_>) -> Vec<Entity<'_>> {
    let own = function.get_arguments().unwrap_or_default();
    if own.iter().any(|param| param.get_name().is_some()) {
        return own;
    }
    let typedefs =
        std::iter::successors(function.get_type().and_then(|ty| ty.get_declaration()), |typedef| {
            typedef.get_typedef_underlying_type()?.get_declaration()
        });
    let mut named = typedefs.last().map(|typedef| typedef.get_children()).unwrap_or_default();
    named.retain(|child| child.get_kind() == EntityKind::ParmDecl);
    if named.len() == own.len() { named } else { own }
}

fn param(entity: Entity) -> Param {
    let array = entity.get_type().map(|ty| ty.get_canonical_type());
    let len = array.filter(|ty| ty.get_kind() == TypeKind::ConstantArray).and_then(|ty| ty.get_size());
    Param { name: entity.get_name().unwrap_or_default(), len: len.map(|len| len as u64) }
}

/// libclang has no call that gives the argument of a wasm attribute, but it prints each in one form.
fn printed(function: Entity) -> String {
    function.get_pretty_printer().set_flag(PrintingPolicyFlag::UseTerseOutput, true).print()
}

fn attribute(printed: &str, name: &str) -> Option<String> {
    Some(printed.split_once(&format!("{name}(\""))?.1.split_once("\")")?.0.to_owned())
}
