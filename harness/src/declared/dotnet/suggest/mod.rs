//! The C# that would agree with a C function. What is already right is kept in its author's words.

mod records;
mod types;

use std::collections::HashMap;

use crate::assembly::{Assembly, CSharpMethod, Layouts, Method, Primitive, Spelled, Type, identifier};
use crate::declared::front_end::Counterpart;
use crate::declared::graph::{Ty, TypeId};
use crate::finding::{SUGGESTION_START, Sides};
use crate::model::Scalar;
use crate::probe::Role;
use crate::wording::Advice;
use types::{fixed_prototype, is_class, is_empty_record, is_text, passable};

/// The most that .NET aligns a variable to.
const MAX_ALIGN: u64 = 8;

/// Translates C's types. Its methods take as `own` what C# has in that place now.
struct Translator<'a, 'l> {
    layouts: &'a mut Layouts<'l>,
    counterpart: &'a Counterpart<'a>,
    /// Whether the runtime or `LibraryImport` converts the values that are being translated.
    is_marshalled: bool,
    /// `LibraryImport` takes only structs that need no converting.
    are_fields_marshalled: bool,
    /// Whether a `bool` needs no attribute to stand for C's.
    is_bool_a_byte: bool,
    /// The names given to C's types.
    names: HashMap<TypeId, String>,
    declarations: Vec<String>,
}

/// Why nothing is suggested.
enum NoSuggestion {
    /// What .NET cannot pass
    Impassable(String),
    TooManyTypes,
    /// The fault is in the type that it makes, and not in the declaration.
    CustomMarshaller,
}

type Translated<T = Spelled> = Result<T, NoSuggestion>;

/// `None` if the suggestion would repeat the declaration.
pub fn fix(
    layouts: &mut Layouts,
    assembly: &Assembly,
    method: &Method,
    counterpart: &Counterpart,
) -> Option<Advice> {
    let is_generated = method.import.as_ref().is_some_and(|it| it.library_import.is_some());
    let is_marshalled = method.import.is_some() && !assembly.disables_marshalling;
    let mut translator = Translator {
        layouts,
        counterpart,
        is_marshalled: is_marshalled || is_generated,
        are_fields_marshalled: is_marshalled && !is_generated,
        is_bool_a_byte: assembly.disables_marshalling && !is_generated,
        names: HashMap::new(),
        declarations: Vec::new(),
    };
    let suggested = match translator.method(method) {
        Ok(suggested) => suggested,
        Err(NoSuggestion::TooManyTypes | NoSuggestion::CustomMarshaller) => return None,
        Err(NoSuggestion::Impassable(what)) => {
            let text = format!(".NET cannot pass {what} on wasm; call a C function that wraps this one");
            return Some(Advice { text, changed: Some(method.to_string()) });
        }
    };
    let changes_method = suggested != method.declaration() || !method.preserves_signature();
    let lines = changes_method.then(|| suggested.to_string()).into_iter().chain(translator.declarations);
    let lines: String = lines.map(|text| format!("\n{text}").replace('\n', "\n    ")).collect();
    let condition = if method.preserves_signature() { "" } else { ", without `PreserveSig = false`" };
    let changed = changes_method.then(|| method.to_string());
    (!lines.is_empty())
        .then(|| Advice { text: format!("{SUGGESTION_START} be right{condition}:{lines}"), changed })
}

impl Translator<'_, '_> {
    fn method(&mut self, method: &Method) -> Translated<CSharpMethod> {
        let Counterpart { declared, types: Sides { reference: c, bindings: theirs }, faulty, .. } =
            self.counterpart;
        let (prototype, own, written) = (fixed_prototype(*c)?, method.declaration(), method.written());
        // Unless the parameters pair up, none is kept.
        let paired = theirs.prototype().filter(|it| it.params.len() == prototype.params.len());
        let paired = paired.filter(|_| method.preserves_signature());
        let is_right = |role, ours: TypeId, id: Option<TypeId>| {
            let pair = id.map(|id| [c.to(ours), theirs.to(id)]);
            !faulty.contains(&role) && pair.is_some_and(|pair| is_passed_alike(pair, !faulty.is_empty()))
        };

        let mut params = Vec::new();
        for (n, &id) in prototype.params.iter().enumerate().filter(|(_, id)| !is_empty_record(c.to(**id))) {
            params.push(match paired {
                Some(it) if is_right(Role::Argument(n), id, Some(it.params[n])) => own.params[n].clone(),
                Some(_) => {
                    let (ty, modifier) = (&written.signature.params[n], written.params[n].modifier());
                    if has_custom_marshaller(method, ty, c.to(id)) {
                        return Err(NoSuggestion::CustomMarshaller);
                    }
                    (self.parameter(c.to(id), ty, modifier)?, own.params[n].1.clone())
                }
                None => {
                    let name = declared.params().get(n).map_or("", |it| &it.name);
                    (self.passed(c.to(id), None)?, identifier(name, n))
                }
            });
        }
        let result = match prototype.result {
            Some(id) if is_right(Role::Result, id, paired.and_then(|it| it.result)) => own.result,
            id => self.result(id.map(|id| c.to(id)), paired.map(|_| &written.signature.result))?,
        };
        Ok(CSharpMethod { keywords: own.keywords, name: own.name, result, params })
    }

    /// Keeps the way in which the parameter points to its target.
    fn parameter(&mut self, c: Ty, own: &Type, modifier: &str) -> Translated {
        let Some(target) = c.pointee().filter(|it| it.size() > 0) else { return self.passed(c, Some(own)) };
        Ok(match own {
            // The memory must then come from `NativeMemory.AlignedAlloc`.
            Type::ByRef(inner) | Type::Array(inner) if target.node().align > Some(MAX_ALIGN) => {
                Spelled::plain(self.bare(target, Some(inner))? + "*")
            }
            // C has the buffer itself, for which one element would be too little.
            Type::ByRef(inner)
                if target.scalar().is_some()
                    && let Some(buffer) = buffer_for(inner) =>
            {
                self.parameter(c, &buffer, modifier)?
            }
            // A class is passed as a pointer already.
            Type::ByRef(inner) if is_class(inner) && target.is_record() => {
                Spelled::plain(format!("[In, Out] {}", self.bare(target, Some(inner))?))
            }
            Type::ByRef(inner) => {
                let spelled = self.attributed(target, Some(inner))?;
                Spelled { ty: format!("{modifier} {}", spelled.ty), ..spelled }
            }
            Type::Array(inner)
                if **inner == Type::String && target.pointee().is_some_and(|it| it.size() == 1) =>
            {
                Spelled::marshalled(own, "LPArray, ArraySubType = UnmanagedType.LPStr")
            }
            Type::Array(inner) => Spelled::plain(self.bare(target, Some(inner))? + "[]"),
            _ if is_class(own) && target.is_record() => self.attributed(target, Some(own))?,
            Type::Named(span) if let Some(inner) = own.element() => {
                Spelled::plain(format!("{}<{}>", span.name.short(), self.bare(target, Some(inner))?))
            }
            Type::String if target.size() > 2 => Spelled::plain(self.bare(target, None)? + "[]"),
            _ => self.passed(c, Some(own))?,
        })
    }

    fn result(&mut self, c: Option<Ty>, own: Option<&Type>) -> Translated {
        // The marshaller would free a string that it is given.
        let own = own.filter(|it| **it != Type::String);
        c.filter(|it| !is_empty_record(*it)).map_or(Ok(Spelled::plain("void")), |it| self.passed(it, own))
    }

    fn passed(&mut self, c: Ty, own: Option<&Type>) -> Translated {
        self.attributed(passable(c)?, own.filter(|it| !(is_class(it) && c.is_record())))
    }
}

/// The array to pass in place of a `ref` to this type, if that is itself passed as the address of its elements.
fn buffer_for(ty: &Type) -> Option<Type> {
    match ty {
        Type::Array(_) => Some(ty.clone()),
        _ => is_text(ty).then(|| Type::Array(Type::Primitive(Primitive::Byte).into())),
    }
}

/// `LibraryImport` passes a class as a struct only through the user's own marshaller.
fn has_custom_marshaller(method: &Method, own: &Type, c: Ty) -> bool {
    let own = if let Type::ByRef(target) = own { target } else { own };
    method.is_generated() && is_class(own) && c.pointee().unwrap_or(c).is_record()
}

/// Of two types that hold the same bytes. A struct is suspected only if nothing else is at fault.
fn is_passed_alike([c, theirs]: [Ty; 2], has_other_fault: bool) -> bool {
    match [c.scalar(), theirs.scalar()] {
        _ if passable(c).is_err() => false,
        _ if c.is_record() || theirs.is_record() => {
            has_other_fault && c.unwrapped().is_record() == theirs.node().spelling.is_none()
        }
        [Some(one), Some(other)]
            if c.size() < 4 && !matches!(theirs.node().name.as_str(), "bool" | "char") =>
        {
            one == Scalar::Bool || one.is_signed() == other.is_signed()
        }
        _ => true,
    }
}
