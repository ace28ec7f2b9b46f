//! Methods as C# declares them, for messages.

use std::fmt;
use std::sync::Arc;

use super::{CharSet, MarshalAs, Method, NativeType, Parameter, Type};
use crate::model::{Location, Origin, Source};

/// C#'s keywords that C lacks, and so allows as names.
const KEYWORDS: &str = "abstract as base bool byte catch checked class decimal delegate event explicit false \
    finally fixed foreach implicit in interface internal is lock namespace new null object operator out \
    override params private protected public readonly ref sbyte sealed stackalloc string this throw true try \
    typeof uint ulong unchecked unsafe ushort using virtual";

/// Displayed as `static extern int Add(int a, int b);`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CSharpMethod {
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
    /// The argument of its `MarshalAs`.
    pub marshal_as: Option<String>,
}

impl Method {
    pub fn declaration(&self) -> CSharpMethod {
        let param = |(index, (ty, param)): (usize, (&Type, &Parameter))| {
            let spelled = match ty {
                Type::ByRef(target) => format!("{} {target}", param.modifier()),
                _ => ty.to_string(),
            };
            (Spelled::with(spelled, param.marshal_as), identifier(&param.name, index))
        };
        CSharpMethod {
            name: self.source_name().to_owned(),
            result: Spelled::with(self.signature.result.to_string(), self.result),
            params: self.signature.params.iter().zip(&self.params).enumerate().map(param).collect(),
        }
    }

    /// An assembly has no text to point into, so the declaration is written out as one line of `file`.
    pub fn location(&self, file: &str) -> Location {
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
}

impl CSharpMethod {
    /// `keywords` come after any attribute, as `delegate` does.
    pub fn with_keywords(&self, keywords: &str) -> String {
        let param =
            |(spelled, name): &(Spelled, String)| format!("{}{} {name}", spelled.attribute(""), spelled.ty);
        let params = Vec::from_iter(self.params.iter().map(param)).join(", ");
        format!("{}{keywords} {} {}({params});", self.result.attribute("return: "), self.result.ty, self.name)
    }
}

impl fmt::Display for CSharpMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_keywords("static extern"))
    }
}

impl Spelled {
    pub fn plain(ty: impl ToString) -> Spelled {
        Spelled { ty: ty.to_string(), marshal_as: None }
    }

    /// `native` is a member of `UnmanagedType`.
    pub fn marshalled(ty: impl ToString, native: &str) -> Spelled {
        Spelled { ty: ty.to_string(), marshal_as: Some(format!("UnmanagedType.{native}")) }
    }

    /// The `MarshalAs` attribute followed by a space, or nothing if there is none.
    pub fn attribute(&self, target: &str) -> String {
        self.marshal_as.iter().map(|argument| format!("[{target}MarshalAs({argument})] ")).collect()
    }

    fn with(ty: String, marshal_as: Option<MarshalAs>) -> Spelled {
        let native = match marshal_as.map(|it| it.native) {
            None => return Spelled::plain(ty),
            Some(NativeType::Bool) => "Bool",
            Some(NativeType::Integer { size, is_signed }) => {
                &format!("{}{size}", if is_signed { 'I' } else { 'U' })
            }
            Some(NativeType::Text(CharSet::Ansi)) => "LPUTF8Str",
            Some(NativeType::Text(CharSet::Unicode)) => "LPWStr",
            Some(NativeType::FunctionPtr) => "FunctionPtr",
            Some(NativeType::LPStruct) => "LPStruct",
            // Other native types may have arguments, which the reader does not keep.
            Some(_) => return Spelled { ty, marshal_as: Some("...".to_owned()) },
        };
        Spelled::marshalled(ty, native)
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
