//! The gate's calls as C# methods, for an encoder that works on loaded methods.
//!
//! | A call with | Becomes |
//! |---|---|
//! | C's convention | an `[UnmanagedCallersOnly]` method |
//! | `this` | an instance method |
//! | a context | a generic method, or a method of a generic type, whose shared form takes the context |
//! | a continuation | a method that returns a task, whose async variant takes the continuation |

mod names;
#[cfg(test)]
mod tests;
mod types;

use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::path::Path;
use std::{fs, ptr};

use super::agreement::Encoders;
use super::{Encoded, calls, probes, row};
use crate::encoding::{Dialect, ENCODERS};
use crate::finding::{Outcome, SignatureRow};
use crate::model::{Cases, Error, Hidden, Origin, Result, Signature, Skipped, Subject, Target, bail};
use crate::probe::{Lowering, Probe};
use crate::render::counted;
use names::Names;
use types::{DECIMAL128, Spelled, Types};

const FIRST_LINE: &str = "// Written by `wasm-abi encode --emit-csharp`.";
const PREAMBLE: &str = "// Compile it with -unsafe. The comment after each method is its signature string.
#pragma warning disable
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
";

/// That of the built-in cases. In an assembly too, the built-in known divergences excuse them.
pub const BUILT_IN_NAMESPACE: &str = "WasmAbi.BuiltIn";

/// A type that holds methods.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    is_struct: bool,
    is_generic: bool,
}

struct CSharpMethod {
    owner: Owner,
    name: String,
    text: String,
    needs_decimal: bool,
}

/// Writes the file, unless that would replace one of the user's. The outcome has a row for each method, and
/// skips what C# cannot express.
pub fn emit_csharp(cases: &Cases, dialect: Dialect, path: &Path) -> Result<Outcome> {
    let unwritable = |error| Error::unwritable(path, error);
    match path.is_file().then(|| fs::read(path)).transpose() {
        Ok(Some(old)) if !old.is_empty() && !old.starts_with(FIRST_LINE.as_bytes()) => {
            bail!(
                "{} exists, and `--emit-csharp` did not write it; remove it, or name another file",
                path.display()
            )
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(unwritable(error)),
        _ => {}
    }
    let (text, mut outcome) = translate(cases, dialect);
    if !outcome.signatures.is_empty() {
        fs::write(path, text).map_err(unwritable)?;
        let methods = counted(outcome.signatures.len() as u64, "method");
        outcome
            .remarks
            .push(format!("wrote {methods} to {}, which also lists all that was skipped", path.display()));
    }
    Ok(outcome)
}

fn translate(cases: &Cases, dialect: Dialect) -> (String, Outcome) {
    let target = Target::WASM32;
    let mut outcome = Outcome { target: Some(target), skipped: cases.skipped.clone(), ..Outcome::default() };
    outcome.tools.extend(ENCODERS.map(|(name, _)| format!("the {name} encoder")));
    let probes = probes(cases, &mut Lowering::new(target), &mut outcome);
    let is_built_in = cases.subjects.iter().all(|subject| subject.location.source.origin == Origin::BuiltIn);
    let namespace = if is_built_in { BUILT_IN_NAMESPACE } else { "WasmAbi" };
    let (mut types, mut names) = (Types::new(target), Names::default());
    let mut lacking: Option<&Subject> = None;
    let (mut encoders, mut bodies) = (Encoders::of(&ENCODERS, target, dialect), BTreeMap::<_, String>::new());
    for probe in &probes {
        // Every other arrangement of a type that C# lacks would be skipped for the same reason.
        if lacking.is_some_and(|subject| ptr::eq(subject, probe.subject)) {
            continue;
        }
        let skipped = |reason| Skipped { subject: probe.subject.name.clone(), reason };
        let method = match method(probe, &mut types, &mut names) {
            Ok(method) => method,
            Err(reason) => {
                lacking = calls::is_listed(probe).then_some(probe.subject);
                outcome.skipped.push(skipped(reason));
                continue;
            }
        };
        let Some(call) = encoders.encode(probe, &mut outcome) else { continue };
        let key = call.unboxing.as_ref().map(|(key, _)| format!(" {key}")).unwrap_or_default();
        let line = format!("    {} // {}{key}\n", method.text, call.string);
        *bodies.entry(method.owner).or_default() += &types::guarded(line, method.needs_decimal);
        if method.needs_decimal {
            let reason =
                format!(".NET 10 has no `Decimal128`, so it is compiled only with -define:{DECIMAL128}");
            outcome.skipped.push(skipped(reason));
        } else {
            outcome.signatures.push(method.row(namespace, &call));
        }
    }
    let mut seen = HashSet::new();
    outcome.skipped.retain(|skipped| seen.insert(skipped.clone()));

    let mut text = format!("{FIRST_LINE}\n{PREAMBLE}\nnamespace {namespace};\n\n");
    for Skipped { subject, reason } in &outcome.skipped {
        // C# also ends a comment at U+2028 and the like.
        let line =
            format!("{subject}: {reason}").replace(|it: char| it.is_control() || it.is_whitespace(), " ");
        text += &format!("// Skipped {line}\n");
    }
    text += &format!("\n{}", types.text);
    for (owner, body) in bodies {
        let keyword = if owner.is_struct { "struct" } else { "class" };
        let parameter = if owner.is_generic { "<T>" } else { "" };
        text += &format!("\nunsafe {keyword} {}{parameter}\n{{\n{body}}}\n", owner.name());
    }
    (text, outcome)
}

/// The error is why C# cannot express the call.
fn method(probe: &Probe, types: &mut Types, names: &mut Names) -> Result<CSharpMethod, String> {
    let signature @ Signature { hidden, method: traits, .. } = &*probe.call.signature;
    if !signature.managed && *hidden != Hidden::default() {
        return Err("C# has no native call with a hidden parameter".to_owned());
    }
    let spelled = signature.types().map(|ty| types.spell(ty)).collect::<Result<Vec<_>, _>>()?;
    if !signature.managed && spelled.iter().any(|it| it.has_auto_layout) {
        return Err("in a native call, .NET passes no struct of auto layout".to_owned());
    }
    let (params, result) = spelled.split_at(signature.params.len());
    let result = match (result.first(), hidden.continuation) {
        (None, false) => "void".to_owned(),
        (Some(Spelled { name, .. }), false) => name.clone(),
        (None, true) => "System.Threading.Tasks.Task".to_owned(),
        (Some(result), true) => format!("System.Threading.Tasks.Task<{}>", result.as_type_argument()),
    };
    let is_struct = hidden.this && traits.is_of_struct;
    // A class finds its type's context in `this`, so only a generic method gives it both.
    let is_generic_method = hidden.context && (traits.has_method_context || (hidden.this && !is_struct));
    let owner = Owner { is_struct, is_generic: hidden.context && !is_generic_method };

    let name = names.fresh(&match probe.call.arrangement.filter(|_| !calls::is_listed(probe)) {
        None => probe.subject.name.clone(),
        Some(how) => {
            format!("{} {how}{}", probe.subject.name, if signature.managed { "" } else { " native" })
        }
    });
    let modifiers = match (signature.managed, hidden.this) {
        (false, _) => "[UnmanagedCallersOnly] static ",
        (true, false) => "static ",
        (true, true) => "",
    };
    let params = Vec::from_iter(params.iter().enumerate().map(|(index, it)| format!("{} a{index}", it.name)));
    let parameter = if is_generic_method { "<T>" } else { "" };
    let text = format!("{modifiers}{result} {name}{parameter}({}) => throw null;", params.join(", "));
    Ok(CSharpMethod { owner, name, text, needs_decimal: spelled.iter().any(|it| it.needs_decimal) })
}

impl Owner {
    fn name(self) -> &'static str {
        if self.is_struct { "StructCases" } else { "Cases" }
    }
}

impl CSharpMethod {
    /// Under the subject that `encode` gives it in the compiled file.
    fn row(&self, namespace: &str, call: &Encoded) -> SignatureRow {
        let (owner, name) = (self.owner.name(), self.name.trim_start_matches('@'));
        let arity = if self.owner.is_generic { "`1" } else { "" };
        let variant = if call.probe.call.signature.hidden.continuation { " (async)" } else { "" };
        let subject = format!("{namespace}.{owner}{arity}::{name}{variant}");
        SignatureRow { subject, is_repeat: !calls::is_listed(call.probe), ..row(call) }
    }
}
