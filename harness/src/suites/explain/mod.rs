//! One type: its layout, how each compiler passes it, and its signature strings. Or one signature string,
//! token by token.

mod string;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use serde::Serialize;

pub use string::ParsedString;
pub use text::{write_explanation, write_parsed_string};

use crate::encoding::{Dialect, compiler};
use crate::finding::Call;
use crate::model::{Layout, Parts, Shape, Signature, Subject, Type};
use crate::pair::{Batch, CheckError, Status, build};
use crate::probe::{Lowering, Probe};
use crate::toolset::Toolset;

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub subject: String,
    /// The function that the rest describes: `fn(T) -> T` for a type.
    pub function: String,
    /// A declared function has none.
    pub layout: Option<LayoutOutline>,
    pub compilers: Vec<CompilerResult>,
    pub native_string: String,
    pub managed_string: String,
}

/// A layout, one level deep, as the compilers see it.
#[derive(Debug, Serialize)]
pub struct LayoutOutline {
    pub size: u64,
    pub align: u64,
    pub fields: Vec<FieldOutline>,
}

#[derive(Debug, Serialize)]
pub struct FieldOutline {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub offset: u64,
    pub size: u64,
}

/// One compiler's wasm signature for the function, or why it has none.
#[derive(Debug, Serialize)]
pub struct CompilerResult {
    pub toolchain: String,
    pub wasm_type: Option<String>,
    pub rejected: Option<String>,
}

pub fn explain(subject: &Subject, toolset: &Toolset) -> Result<Explanation, CheckError> {
    let target = toolset.target();
    let mut lowering = Lowering::new(target);
    let (layout, signature) = match &subject.shape {
        Shape::Function(signature) => (None, signature.clone()),
        Shape::Type(ty) => {
            let layout = lowering.compiled.of(ty).ok();
            let is_array = layout.as_ref().is_some_and(|layout| layout.is_array());
            let passed = if is_array { Type::tuple("Wrapped", [ty.clone()]) } else { ty.clone() };
            (layout, Signature::native([passed.clone()], Some(passed)))
        }
    };
    let string = |managed| {
        let encoded =
            compiler::encode(&Signature { managed, ..signature.clone() }, target, Dialect::default());
        encoded.unwrap_or_else(|refusal| format!("none ({refusal})"))
    };

    let call = Call { arrangement: None, signature: Arc::new(signature.clone()) };
    let (batches, mut skipped) = Batch::plan(vec![Probe { subject, call }], &mut lowering);
    if let Some(skipped) = skipped.pop() {
        return Err(CheckError::NoProbe(skipped));
    }
    let mut compilers = Vec::new();
    for batch in &batches {
        for (toolchain, built) in toolset.toolchains().iter().zip(build(batch, toolset, 0)?.modules) {
            let rejected = match built.statuses.first() {
                Some(Status::Unspellable(reason)) => Some(reason.clone()),
                _ => built.rejection(0).map(str::to_owned),
            };
            // Every language can call a variadic function, but only C can define one.
            let wasm_type = built.import_type(0).filter(|_| rejected.is_none()).map(ToString::to_string);
            compilers.push(CompilerResult { toolchain: toolchain.tool.to_string(), wasm_type, rejected });
        }
    }
    Ok(Explanation {
        subject: subject.name.clone(),
        function: signature.to_string(),
        layout: layout.as_deref().map(outline),
        compilers,
        native_string: string(false),
        managed_string: string(true),
    })
}

fn outline(layout: &Layout) -> LayoutOutline {
    let row = |name: &str, offset, part: &Layout| FieldOutline {
        name: name.to_owned(),
        ty: part.ty.to_string(),
        offset,
        size: part.size,
    };
    let tag = match &layout.parts {
        Parts::Enum { tag, .. } => {
            tag.integer().map(|it| FieldOutline { ty: it.name().to_owned(), ..row("(tag)", 0, tag) })
        }
        _ => None,
    };
    let fields = layout.fields().map(|field| row(&field.name, field.offset, &field.layout));
    LayoutOutline { size: layout.size, align: layout.align, fields: tag.into_iter().chain(fields).collect() }
}
