//! The functions and variables of a crate that have symbols, and their wasm signatures.

use std::collections::HashMap;

use super::Bindings;
use super::items::{Form, Signature};
use super::text::mentions;
use crate::declared::DeclaredError;
use crate::declared::front_end::{Item, Scope};
use crate::declared::outline::Insertion;
use crate::declared::survey::{ask, variable};
use crate::model::WasmType;
use crate::wasm::Interface;

impl Bindings {
    /// Each with its position.
    pub fn linked_items(&self) -> impl Iterator<Item = (usize, &Item)> {
        self.items.iter().enumerate().filter(|(_, item)| item.is_linked())
    }

    /// Whether an item may be one of C's. LLVM's intrinsics and functions with Rust's ABI are declared alike.
    pub fn is_for_c(&self, position: usize) -> bool {
        let is_intrinsic = self.items[position].symbol().starts_with("llvm.");
        match &self.spellings[position].form {
            Form::Function(Signature { abi, .. }) => {
                !is_intrinsic && !abi.is_empty() && !abi.contains("\"Rust\"")
            }
            _ => true,
        }
    }

    /// What rustc makes of each function, or why it does not compile. An import with the same types has the same.
    pub fn wasm_types(&self) -> Result<HashMap<usize, Result<WasmType, String>>, DeclaredError> {
        let is_asked =
            |(_, item): &(usize, &Item)| item.scope != Scope::Internal && !item.symbol().starts_with("llvm.");
        let questions =
            self.linked_items().filter(is_asked).filter_map(|(key, _)| Some((key, self.import(key)?)));
        let questions = Vec::from_iter(questions);
        let rustc = self.toolchain.with_flags(["--emit=obj"]);
        let answers = ask(&rustc, &mut self.outline.clone(), questions.iter().cloned().collect())?;
        let imports = Interface::read(&answers.object)?;
        let answer = |key: usize| match (answers.refused.get(&key), imports.import_type(&import_name(key))) {
            (_, Some(ty)) => Ok((key, Ok(ty.clone()))),
            (Some(message), _) => Ok((key, Err(message.clone()))),
            _ => Err(DeclaredError::survey(&rustc, format!("its object lacks `{}`", self.items[key].name))),
        };
        questions.iter().map(|(key, _)| answer(*key)).collect()
    }

    fn import(&self, key: usize) -> Option<Insertion> {
        let Form::Function(signature) = &self.spellings[key].form else { return None };
        let params = signature.params.iter().map(|ty| format!("_: {ty}"));
        let params = Vec::from_iter(params.chain(signature.is_variadic.then(|| "...".to_owned()))).join(", ");
        let result = signature.result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
        let abi = if signature.abi.is_empty() { "extern \"Rust\"" } else { &signature.abi };
        let (name, variable) = (import_name(key), variable(key));
        let text = format!(
            "unsafe {abi} {{ fn {name}({params}){result}; }} \
             #[unsafe(no_mangle)] static mut {variable}: *const () = {name} as *const ();\n"
        );
        Some(Insertion { after: self.spellings[key].part, mentions: mentions(&text), text })
    }
}

fn import_name(key: usize) -> String {
    format!("wasm_abi_import_{key}")
}
