//! Methods as C# declares them, for messages.

use std::fmt;
use std::sync::Arc;

use super::{LibraryImport, Method, Parameter, Type};
use crate::model::{Location, Origin, Source};

/// C#'s keywords that C lacks, and so allows as names.
const KEYWORDS: &str = "abstract as base bool byte catch checked class decimal delegate event explicit false \
    finally fixed foreach implicit in interface internal is lock namespace new null object operator out \
    override params private protected public readonly ref sbyte sealed stackalloc string this throw true try \
    typeof uint ulong unchecked unsafe ushort using virtual";
/// The keywords of a method that has code, which is left out.
const WITH_BODY: &str = "static";

/// Displayed as `static extern int Add(int a, int b);`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CSharpMethod {
    /// Such as `static extern`, or `delegate`.
    pub keywords: String,
    pub name: String,
    pub result: Spelled,
    /// Each with its name.
    pub params: Vec<(Spelled, String)>,
}

/// The C# spelling of the type of a parameter, a result or a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelled {
    /// With `ref` or the like.
    pub ty: String,
    /// Without their brackets.
    pub attributes: Vec<String>,
}

impl Method {
    /// As its author wrote it.
    pub fn declaration(&self) -> CSharpMethod {
        let Method { signature, params, result, .. } = self.written();
        let param = |(index, (ty, param)): (usize, (&Type, &Parameter))| {
            (param.spelled(ty), identifier(&param.name, index))
        };
        CSharpMethod {
            keywords: match self.import.as_ref().map(|it| &it.library_import) {
                Some(Some(LibraryImport { access, .. })) => format!("{access} static partial"),
                Some(None) => "static extern".to_owned(),
                None => WITH_BODY.to_owned(),
            },
            name: self.source_name().to_owned(),
            result: Spelled { ty: signature.result.to_string(), attributes: result.attributes.clone() },
            params: signature.params.iter().zip(params).enumerate().map(param).collect(),
        }
    }

    /// An assembly has no text to point into, so the declaration is written out as one line of `file`.
    pub(super) fn location(&self, file: &str) -> Location {
        let (text, name) = (self.declaration().to_string(), self.source_name());
        let start = text.rfind(&format!(" {name}(")).map_or(0, |space| space + 1);
        let source = Arc::new(Source { name: file.to_owned(), text, origin: Origin::User });
        Location { source, span: start..start + name.len() }
    }
}

impl Parameter {
    /// The keyword that it has if it is passed by reference.
    pub fn modifier(&self) -> &'static str {
        match (self.is_in, self.is_out) {
            (false, true) => "out",
            (true, false) => "in",
            _ => "ref",
        }
    }

    /// Whether a `MarshalUsing` gives it, or its elements, a custom marshaller.
    pub(super) fn names_marshaller(&self) -> bool {
        self.attributes.iter().any(|it| it.starts_with("MarshalUsing(typeof"))
    }

    fn spelled(&self, ty: &Type) -> Spelled {
        let (ty, direction) = match (ty, self.is_in, self.is_out) {
            (Type::ByRef(target), ..) => (format!("{} {target}", self.modifier()), None),
            (_, true, true) => (ty.to_string(), Some("In, Out")),
            (_, is_in, is_out) => (ty.to_string(), is_in.then_some("In").or(is_out.then_some("Out"))),
        };
        Spelled {
            ty,
            attributes: direction.map(str::to_owned).into_iter().chain(self.attributes.clone()).collect(),
        }
    }
}

impl fmt::Display for CSharpMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let CSharpMethod { keywords, name, result, params } = self;
        let param =
            |(spelled, name): &(Spelled, String)| format!("{}{} {name}", spelled.attribute(""), spelled.ty);
        let params = Vec::from_iter(params.iter().map(param)).join(", ");
        let end = if keywords == WITH_BODY { "" } else { ";" };
        write!(f, "{}{keywords} {} {name}({params}){end}", result.attribute("return: "), result.ty)
    }
}

impl Spelled {
    pub fn plain(ty: impl ToString) -> Spelled {
        Spelled { ty: ty.to_string(), attributes: Vec::new() }
    }

    /// `native` is a member of `UnmanagedType`.
    pub fn marshalled(ty: impl ToString, native: &str) -> Spelled {
        Spelled { ty: ty.to_string(), attributes: vec![format!("MarshalAs(UnmanagedType.{native})")] }
    }

    /// Each attribute in its brackets, followed by a space.
    pub fn attribute(&self, target: &str) -> String {
        self.attributes.iter().map(|attribute| format!("[{target}{attribute}] ")).collect()
    }
}

/// A valid C# identifier for `name`. An empty name is replaced by one made from `position`.
pub fn identifier(name: &str, position: usize) -> String {
    match name {
        "" => format!("a{position}"),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == name) => format!("@{name}"),
        _ => name.to_owned(),
    }
}
