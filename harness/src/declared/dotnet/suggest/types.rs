//! C's types in C#.

use super::{MAX_ALIGN, NoSuggestion, Translated, Translator};
use crate::assembly::{CSharpMethod, Primitive, Spelled, Type, identifier};
use crate::declared::compare::base_name;
use crate::declared::graph::{Arity, Enum, Kind, Prototype, Ty, TypeId};
use crate::model::Scalar;

/// The types that one suggestion declares. Each may lie within the last, so this bounds the stack too.
const MAX_TYPES: usize = 128;

impl Translator<'_, '_> {
    /// With `MarshalAs`, where that lets it be a `bool` or a string.
    pub(super) fn attributed(&mut self, c: Ty, own: Option<&Type>) -> Translated {
        let unit = c.pointee().filter(|it| it.scalar().is_some()).map(Ty::size);
        Ok(match (own.filter(|ty| is_text(ty)), unit) {
            _ if !self.is_marshalled => Spelled::plain(self.bare(c, own)?),
            _ if c.scalar() == Some(Scalar::Bool) => Spelled::marshalled("bool", "U1"),
            (Some(text), Some(1)) => Spelled::marshalled(text, "LPUTF8Str"),
            (Some(text), Some(2)) => Spelled::marshalled(text, "LPWStr"),
            _ => Spelled::plain(self.bare(c, own)?),
        })
    }

    /// A type that is right with no attribute.
    pub(super) fn bare(&mut self, c: Ty, own: Option<&Type>) -> Translated<String> {
        let (own_name, is_class) = (own.and_then(user_name), own.is_some_and(is_class));
        Ok(match c.kind() {
            Kind::Scalar(Scalar::Bool) if self.is_bool_a_byte => "bool".to_owned(),
            Kind::Enum(body) if own_name.is_some() && !is_class => {
                self.declare(c, own_name, |_, name| Ok(enumeration(name, body)))?
            }
            Kind::Scalar(scalar) | Kind::Enum(Enum { tag: scalar, .. }) => number(c, *scalar)?.to_owned(),
            Kind::Pointer(pointer) => match (c.to(pointer.target), own) {
                (target, Some(Type::FunctionPointer(_))) if target.prototype().is_some() => {
                    self.function_pointer(target)?
                }
                (target, _) if is_class && target.prototype().is_some() => {
                    self.declare(target, own_name, |this, name| this.delegate(name, target))?
                }
                (target, Some(Type::Pointer(inner))) if target.size() > 0 && **inner != Type::Void => {
                    self.bare(target, Some(inner))? + "*"
                }
                (_, Some(pointer @ Type::Pointer(_))) => pointer.to_string(),
                _ => "nint".to_owned(),
            },
            Kind::Array { element, len, .. } => self.declare(c, None, |this, name| {
                let element = this.bare(c.to(*element), None)?;
                Ok(format!("[InlineArray({len})] struct {name} {{ {element} element; }}"))
            })?,
            Kind::Record(_) => self.declare(c, own_name, |this, name| this.record(name, c, own))?,
            _ => return Err(NoSuggestion::Impassable(c.label())),
        })
    }

    /// Returns the name that the type gets.
    fn declare(
        &mut self,
        c: Ty,
        own_name: Option<&str>,
        write: impl FnOnce(&mut Self, &str) -> Translated<String>,
    ) -> Translated<String> {
        if let Some(name) = self.names.get(&c.id) {
            return Ok(name.clone());
        }
        let is_nested = !self.names.is_empty();
        let agrees = |name: &&str| self.counterpart.agreeing.contains(&(c.id, *name));
        if let Some(name) = own_name.filter(agrees).filter(|_| is_nested) {
            return Ok(name.to_owned());
        }
        if self.names.len() >= MAX_TYPES {
            return Err(NoSuggestion::TooManyTypes);
        }
        let is_word =
            |name: &&str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_free = |name: &String| !self.names.values().any(|taken| taken == name);
        let names = own_name.into_iter().chain([base_name(c)]).filter(is_word);
        let name = names.map(|it| identifier(it, 0)).find(is_free);
        let name = name.unwrap_or_else(|| format!("Part{}", self.names.len()));
        self.names.insert(c.id, name.clone());
        let outer = std::mem::replace(&mut self.is_marshalled, self.are_fields_marshalled);
        let text = write(self, &name)?;
        self.is_marshalled = outer;
        self.declarations.push(text);
        Ok(name)
    }

    fn delegate(&mut self, name: &str, c: Ty) -> Translated<String> {
        let prototype = fixed_prototype(c)?;
        let params = prototype.params.iter().map(|&id| c.to(id)).filter(|it| !is_empty_record(*it));
        let params = params.enumerate().map(|(n, it)| Ok((self.passed(it, None)?, identifier("", n))));
        let params = params.collect::<Translated<_>>()?;
        let result = self.result(prototype.result.map(|id| c.to(id)), None)?;
        Ok(CSharpMethod { keywords: "delegate".to_owned(), name: name.to_owned(), result, params }
            .to_string())
    }

    fn function_pointer(&mut self, c: Ty) -> Translated<String> {
        let prototype = fixed_prototype(c)?;
        let present = |id: &TypeId| Some(c.to(*id)).filter(|it| !is_empty_record(*it));
        let spell = |it: Option<Ty>| it.map_or(Ok("void".to_owned()), |it| self.bare(passable(it)?, None));
        let params = prototype.params.iter().filter_map(present).map(Some);
        let types = params.chain([prototype.result.as_ref().and_then(present)]).map(spell);
        Ok(format!("delegate* unmanaged<{}>", types.collect::<Translated<Vec<_>>>()?.join(", ")))
    }
}

/// The name of a type that the user can declare anew.
fn user_name(ty: &Type) -> Option<&str> {
    let Type::Named(named) = ty else { return None };
    (!named.name.full.starts_with("System.") && named.arguments.is_empty()).then(|| named.name.short())
}

pub fn is_text(ty: &Type) -> bool {
    *ty == Type::String || ty.full_name() == Some("System.Text.StringBuilder")
}

/// Or a delegate, of the user's.
pub fn is_class(ty: &Type) -> bool {
    matches!(ty, Type::Named(named) if !named.is_value_type) && user_name(ty).is_some()
}

pub fn passable(c: Ty) -> Translated<Ty> {
    let inner = c.unwrapped();
    let what = match inner.kind() {
        Kind::Array { is_vector: true, .. } => "a vector".to_owned(),
        Kind::Scalar(_) if inner.size() > 8 => inner.label(),
        _ if c.node().align > Some(MAX_ALIGN) => format!("a type that is aligned to more than {MAX_ALIGN}"),
        _ => return Ok(c),
    };
    Err(NoSuggestion::Impassable(format!("{what} by value")))
}

pub fn fixed_prototype(c: Ty<'_>) -> Translated<&Prototype> {
    match c.prototype() {
        Some(prototype) if prototype.arity != Arity::Variadic => Ok(prototype),
        Some(_) => Err(NoSuggestion::Impassable("variadic arguments".to_owned())),
        None => Err(NoSuggestion::Impassable("arguments to a variable".to_owned())),
    }
}

/// C passes nothing for it, and .NET a pointer, so C# must leave it out.
pub fn is_empty_record(c: Ty) -> bool {
    c.is_record() && c.size() == 0
}

fn enumeration(name: &str, body: &Enum) -> String {
    let variant = |(name, value): &(String, i128)| format!("    {} = {value},\n", identifier(name, 0));
    let variants: String = body.variants.iter().map(variant).collect();
    format!("enum {name} : {} {{\n{variants}}}", keyword(body.tag).unwrap_or("int"))
}

/// What follows C's `long` or `size_t` is right on a desktop too.
fn number(c: Ty, scalar: Scalar) -> Translated<&'static str> {
    Ok(match (c.node().name.as_str(), c.node().spelling.as_deref()) {
        ("long", _) => "CLong",
        ("unsigned long", _) => "CULong",
        (_, Some("long")) => "nint",
        (_, Some("unsigned long")) => "nuint",
        _ if scalar == Scalar::I128 => "Int128",
        _ if matches!(scalar, Scalar::U128 | Scalar::F128) => "UInt128",
        _ => keyword(scalar).ok_or_else(|| NoSuggestion::Impassable(c.label()))?,
    })
}

pub fn keyword(scalar: Scalar) -> Option<&'static str> {
    Primitive::of(if scalar == Scalar::Bool { Scalar::U8 } else { scalar }).map(Primitive::keyword)
}
