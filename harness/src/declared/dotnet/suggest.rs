//! The C# that would agree with a C function. What is already right is kept in its author's words.

use std::collections::HashMap;
use std::ops::Range;

use crate::assembly::{Declaration, Method, Spelled, Type, identifier};
use crate::declared::compare::base_name;
use crate::declared::front_end::Counterpart;
use crate::declared::graph::{Arity, Enum, Kind, Member, Prototype, Ty, TypeId};
use crate::model::Scalar;
use crate::probe::Role;

/// The types that one suggestion declares, and the levels of pointers that it follows.
const MAX_TYPES: usize = 12;
const MAX_LEVELS: usize = 4;

pub struct Fix {
    /// `None` if the suggestion would repeat the declaration.
    pub text: Option<String>,
    /// If not, the fault lies in a type, which other methods may share.
    pub changes_method: bool,
}

struct Translator {
    is_marshalled: bool,
    /// The names given to C's types.
    names: HashMap<TypeId, String>,
    declarations: Vec<String>,
}

/// Why no C# would do.
enum Obstacle {
    /// What .NET cannot pass
    Impassable(String),
    TooManyTypes,
}

type Translated<T = Spelled> = Result<T, Obstacle>;

pub fn fix(method: &Method, counterpart: &Counterpart, is_marshalled: bool) -> Fix {
    let mut translator = Translator { is_marshalled, names: HashMap::new(), declarations: Vec::new() };
    let suggested = match translator.method(method, counterpart) {
        Ok(suggested) => suggested,
        Err(Obstacle::TooManyTypes) => return Fix { text: None, changes_method: false },
        Err(Obstacle::Impassable(what)) => {
            let text = format!(".NET cannot pass {what} on wasm; call a C function that wraps this one");
            return Fix { text: Some(text), changes_method: true };
        }
    };
    let changes_method = suggested != method.declaration();
    let lines = changes_method.then(|| suggested.to_string()).into_iter().chain(translator.declarations);
    let lines: String = lines.map(|text| format!("\n{text}").replace('\n', "\n    ")).collect();
    let condition =
        if changes_method && !method.preserves_signature() { ", without `PreserveSig = false`" } else { "" };
    Fix {
        text: (!lines.is_empty()).then(|| format!("this would be right{condition}:{lines}")),
        changes_method,
    }
}

impl Translator {
    fn method(&mut self, method: &Method, counterpart: &Counterpart) -> Translated<Declaration> {
        let Counterpart { declared, types: [c, theirs], faulty, .. } = counterpart;
        let (prototype, own) = (fixed_prototype(*c)?, method.declaration());
        let own_prototype = theirs.prototype().filter(|it| it.params.len() == prototype.params.len());
        let own_prototype = own_prototype.filter(|_| method.preserves_signature());
        // With no difference in the types, the fault lies in how one of them is passed.
        let is_right = |role, ours: TypeId, id: Option<TypeId>| {
            let pair = id.map(|id| [c.to(ours), theirs.to(id)]);
            !faulty.contains(&role) && pair.is_some_and(|pair| passes_alike(pair, !faulty.is_empty()))
        };

        let mut params = Vec::new();
        for (n, &id) in prototype.params.iter().enumerate().filter(|(_, id)| !is_empty_record(c.to(**id))) {
            let name = identifier(declared.params().get(n).map_or("", |it| &it.name), n);
            params.push(match own_prototype {
                Some(it) if is_right(Role::Argument(n), id, Some(it.params[n])) => own.params[n].clone(),
                Some(_) => {
                    let (ty, modifier) = (&method.signature.params[n], method.params[n].modifier());
                    (self.parameter(c.to(id), ty, modifier)?, own.params[n].1.clone())
                }
                None => (self.passed(c.to(id), None)?, name),
            });
        }
        let own_result = theirs.prototype().and_then(|it| it.result).filter(|_| method.preserves_signature());
        let result = match prototype.result {
            Some(id) if own_prototype.is_some() && is_right(Role::Result, id, own_result) => own.result,
            id => self.result(id.map(|id| c.to(id)), Some(&method.signature.result))?,
        };
        Ok(Declaration { name: own.name, result, params })
    }

    /// Keeps the way in which the parameter points to its target.
    fn parameter(&mut self, c: Ty, own: &Type, modifier: &str) -> Translated {
        let Some(target) = c.pointee().filter(|it| it.size() > 0) else { return self.passed(c, Some(own)) };
        Ok(match own {
            // A class is passed as a pointer already.
            Type::ByRef(inner) if is_class(inner) && target.is_record() => {
                Spelled::plain(format!("[In, Out] {}", self.stored(target, Some(inner), true, 0)?.ty))
            }
            Type::ByRef(inner) => {
                let spelled = self.stored(target, Some(inner), self.is_marshalled, 0)?;
                Spelled { ty: format!("{modifier} {}", spelled.ty), ..spelled }
            }
            Type::Array(inner) => Spelled::plain(self.stored(target, Some(inner), false, 0)?.ty + "[]"),
            _ if is_class(own) && target.is_record() => self.stored(target, Some(own), true, 0)?,
            _ if *own == Type::String || own.full_name() == Some("System.Text.StringBuilder") => {
                match target.scalar().map(|_| target.size()) {
                    Some(1) => Spelled::marshalled(own, "LPUTF8Str"),
                    Some(2) => Spelled::marshalled(own, "LPWStr"),
                    _ => Spelled::plain(self.stored(target, None, false, 0)?.ty + "[]"),
                }
            }
            _ => self.passed(c, Some(own))?,
        })
    }

    fn result(&mut self, c: Option<Ty>, own: Option<&Type>) -> Translated {
        c.filter(|it| !is_empty_record(*it)).map_or(Ok(Spelled::plain("void")), |it| self.passed(it, own))
    }

    fn passed(&mut self, c: Ty, own: Option<&Type>) -> Translated {
        self.stored(passable(c)?, own, self.is_marshalled, 0)
    }

    /// `own` is what C# has there now. Without `has_attributes`, the type must be right as it stands.
    fn stored(&mut self, c: Ty, own: Option<&Type>, has_attributes: bool, level: usize) -> Translated {
        let own_name = match own {
            Some(Type::Named(named))
                if !named.name.full.starts_with("System.") && named.arguments.is_empty() =>
            {
                Some((named.name.short(), named.is_value_type))
            }
            _ => None,
        };
        Ok(Spelled::plain(match (c.kind(), own) {
            (Kind::Scalar(Scalar::Bool), _) if !self.is_marshalled => "bool".to_owned(),
            (Kind::Scalar(Scalar::Bool), _) if has_attributes => {
                return Ok(Spelled::marshalled("bool", "U1"));
            }
            (Kind::Enum(body), _) if let Some((name, true)) = own_name => {
                self.declare(c, Some(name), |_, name| Ok(enumeration(name, body)))?
            }
            (Kind::Scalar(scalar) | Kind::Enum(Enum { tag: scalar, .. }), _) => {
                match c.node().name.as_str() {
                    "long" => "nint",
                    "unsigned long" => "nuint",
                    _ => keyword(*scalar).ok_or_else(|| Obstacle::Impassable(c.label()))?,
                }
                .to_owned()
            }
            (Kind::Pointer(pointer), own) if level < MAX_LEVELS => match (c.to(pointer.target), own) {
                (target, Some(Type::FunctionPointer(_))) if target.prototype().is_some() => {
                    self.function_pointer(target)?
                }
                (target, _) if let (Some(_), Some((name, false))) = (target.prototype(), own_name) => {
                    self.declare(target, Some(name), |this, name| this.delegate(name, target))?
                }
                (target, Some(Type::Pointer(inner))) if target.size() > 0 => {
                    self.stored(target, Some(inner), false, level + 1)?.ty + "*"
                }
                _ => "nint".to_owned(),
            },
            (Kind::Pointer(_), _) => "nint".to_owned(),
            (Kind::Array { element, len, .. }, _) => self.declare(c, None, |this, name| {
                let element = this.stored(c.to(*element), None, false, level)?.ty;
                Ok(format!("[InlineArray({len})] struct {name} {{ {element} element; }}"))
            })?,
            (Kind::Record(_), _) => {
                let is_class = own_name.is_some_and(|(_, is_value_type)| !is_value_type);
                self.declare(c, own_name.map(|it| it.0), |this, name| this.record(name, c, is_class))?
            }
            _ => return Err(Obstacle::Impassable(c.label())),
        }))
    }

    /// Returns the name that the type gets.
    fn declare(
        &mut self,
        c: Ty,
        own_name: Option<&str>,
        write: impl FnOnce(&mut Translator, &str) -> Translated<String>,
    ) -> Translated<String> {
        if let Some(name) = self.names.get(&c.id) {
            return Ok(name.clone());
        }
        if self.names.len() >= MAX_TYPES {
            return Err(Obstacle::TooManyTypes);
        }
        let is_word =
            |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_free = |name: &String| !self.names.values().any(|taken| taken == name);
        let names = own_name.into_iter().chain([base_name(c)]).filter(|it| is_word(it));
        let name = names.map(|it| identifier(it, 0)).find(is_free);
        let name = name.unwrap_or_else(|| format!("Part{}", self.names.len()));
        self.names.insert(c.id, name.clone());
        let text = write(self, &name)?;
        self.declarations.push(text);
        Ok(name)
    }

    fn delegate(&mut self, name: &str, c: Ty) -> Translated<String> {
        let prototype = fixed_prototype(c)?;
        let params = prototype.params.iter().map(|&id| c.to(id)).filter(|it| !is_empty_record(*it));
        let params = params.enumerate().map(|(n, it)| Ok((self.passed(it, None)?, identifier("", n))));
        let params = params.collect::<Translated<_>>()?;
        let result = self.result(prototype.result.map(|id| c.to(id)), None)?;
        Ok(Declaration { name: name.to_owned(), result, params }.with_keywords("delegate"))
    }

    fn function_pointer(&mut self, c: Ty) -> Translated<String> {
        let prototype = fixed_prototype(c)?;
        let present = |id: &TypeId| Some(c.to(*id)).filter(|it| !is_empty_record(*it));
        let mut spell = |it: Option<Ty>| match it {
            Some(it) => Ok(self.stored(passable(it)?, None, false, 0)?.ty),
            None => Ok("void".to_owned()),
        };
        let params = prototype.params.iter().filter_map(present).map(Some);
        let types = params.chain([prototype.result.as_ref().and_then(present)]).map(&mut spell);
        Ok(format!("delegate* unmanaged<{}>", types.collect::<Translated<Vec<_>>>()?.join(", ")))
    }

    /// Bitfields are left out, with room for them.
    fn record(&mut self, name: &str, c: Ty, is_class: bool) -> Translated<String> {
        let mut members = c.fields();
        members.retain(|it| it.width.is_none() && c.to(it.ty).size() > 0);
        let is_sequential = lies_in_sequence(c, &members);
        let (mut body, mut keywords) = (String::new(), if is_class { "class" } else { "struct" });
        for (n, member) in members.iter().enumerate() {
            let (ty, field) = (c.to(member.ty), identifier(&member.name, n));
            // A member may not have the name of its type.
            let field = if field == name { field + "_" } else { field };
            let offset =
                if is_sequential { String::new() } else { format!("[FieldOffset({})] ", member.offset()) };
            let element = ty.element().filter(|it| it.size() <= 8 && !is_class);
            body += &match element.and_then(|it| Some((keyword(it.scalar()?)?, it.size()))) {
                Some((element, size)) => {
                    keywords = "unsafe struct";
                    format!("    {offset}public fixed {element} {field}[{}];\n", ty.size() / size)
                }
                None => {
                    let spelled = self.stored(ty, None, is_sequential, 0)?;
                    format!("    {offset}{}public {} {field};\n", spelled.attribute(""), spelled.ty)
                }
            };
        }
        let attribute = match is_sequential {
            true if is_class => "[StructLayout(LayoutKind.Sequential)]\n".to_owned(),
            true => String::new(),
            false => format!("[StructLayout(LayoutKind.Explicit, Size = {})]\n", c.size()),
        };
        Ok(format!("{attribute}{keywords} {name} {{\n{body}}}"))
    }
}

fn is_class(ty: &Type) -> bool {
    matches!(ty, Type::Named(named) if !named.is_value_type && !named.name.full.starts_with("System."))
}

/// Whether .NET's default layout puts these members where C has them.
fn lies_in_sequence(c: Ty, members: &[Member]) -> bool {
    let (mut end, mut most) = (0_u64, 1);
    for member in members {
        let (Range { start, end: next }, ty) = (member.bytes(c), c.to(member.ty));
        let inner = std::iter::successors(Some(ty), |it| it.element()).last().unwrap_or(ty);
        let align = match inner.kind() {
            Kind::Record(_) if is_plain_record(inner) => inner.node().align.unwrap_or(0),
            Kind::Record(_) => 0,
            _ => inner.size(),
        };
        if !(1..=8).contains(&align) || start != end.next_multiple_of(align) {
            return false;
        }
        (end, most) = (next, most.max(align));
    }
    end > 0 && end.next_multiple_of(most) == c.size() && c.node().align.is_none_or(|align| align == most)
}

/// Whether it is suggested with the default layout. Records within it are not looked into, to keep this quick.
fn is_plain_record(c: Ty) -> bool {
    let is_plain = |it: &Member| {
        let inner = std::iter::successors(Some(c.to(it.ty)), |ty| ty.element()).last();
        it.width.is_none() && inner.is_some_and(|ty| !ty.is_record())
    };
    c.members().iter().all(is_plain) && lies_in_sequence(c, c.members())
}

/// Whether two types that hold the same bytes are passed alike. `has_other_fault` clears a struct of suspicion.
fn passes_alike([c, theirs]: [Ty; 2], has_other_fault: bool) -> bool {
    match [c.scalar(), theirs.scalar()] {
        _ if passable(c).is_err() => false,
        _ if c.is_record() != theirs.is_record() => {
            (c.unwrapped().is_record() == theirs.node().spelling.is_none()) && has_other_fault
        }
        _ if c.is_record() => has_other_fault,
        [Some(one), Some(other)] if c.size() < 4 && other != Scalar::Bool => {
            one.is_signed() == other.is_signed()
        }
        _ => true,
    }
}

fn passable(c: Ty) -> Translated<Ty> {
    let inner = c.unwrapped();
    match inner.kind() {
        Kind::Array { is_vector: true, .. } => Err(Obstacle::Impassable("a vector by value".to_owned())),
        Kind::Scalar(_) if inner.size() > 8 => {
            Err(Obstacle::Impassable(format!("{} by value", inner.label())))
        }
        _ => Ok(c),
    }
}

fn fixed_prototype(c: Ty<'_>) -> Translated<&Prototype> {
    match c.prototype() {
        Some(prototype) if prototype.arity != Arity::Variadic => Ok(prototype),
        Some(_) => Err(Obstacle::Impassable("variadic arguments".to_owned())),
        None => Err(Obstacle::Impassable("arguments to a variable".to_owned())),
    }
}

/// C passes nothing for it, and .NET a pointer, so C# must leave it out.
fn is_empty_record(c: Ty) -> bool {
    c.is_record() && c.size() == 0
}

fn enumeration(name: &str, body: &Enum) -> String {
    let variant = |(name, value): &(String, i128)| format!("    {} = {value},\n", identifier(name, 0));
    let variants: String = body.variants.iter().map(variant).collect();
    format!("enum {name} : {} {{\n{variants}}}", keyword(body.tag).unwrap_or("int"))
}

fn keyword(scalar: Scalar) -> Option<&'static str> {
    Some(match scalar {
        Scalar::I8 => "sbyte",
        Scalar::U8 | Scalar::Bool => "byte",
        Scalar::I16 => "short",
        Scalar::U16 => "ushort",
        Scalar::I32 => "int",
        Scalar::U32 => "uint",
        Scalar::I64 => "long",
        Scalar::U64 => "ulong",
        Scalar::I128 => "Int128",
        Scalar::U128 | Scalar::F128 => "UInt128",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        _ => return None,
    })
}
