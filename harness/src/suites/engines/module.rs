//! The text of one module. It declares only what its functions use, so that a shrunk case reads short.

use super::case::TYPES;
use super::script::{Home, spaced};
use super::value::WasmValue;
use crate::model::{ValueType, WasmType};

const PAGE: u32 = 1 << 16;

#[derive(Default)]
pub struct Module {
    imports: Vec<String>,
    functions: Vec<String>,
    data: Vec<String>,
    table: Vec<String>,
    memory_used: u32,
    stored_types: Vec<ValueType>,
}

impl Module {
    pub fn import(&mut self, home: Home, name: &str, ty: &WasmType) {
        self.imports.push(format!("(import \"{home}\" \"{name}\" (func ${name}{}))", type_use(ty)));
    }

    pub fn function(&mut self, name: &str, ty: &WasmType, body: &[String]) {
        self.define(&format!("${name}"), ty, body);
    }

    pub fn export(&mut self, name: &str, ty: &WasmType, body: &[String]) {
        self.define(&format!("(export \"{name}\")"), ty, body);
    }

    /// Puts a function in the table, and gives the code that calls it there.
    pub fn call_indirect(&mut self, name: &str, ty: &WasmType) -> String {
        self.table.push(format!("${name}"));
        format!("(call_indirect{} (i32.const {}))", type_use(ty), self.table.len() - 1)
    }

    /// Puts values in memory, and gives the code that loads them.
    pub fn load(&mut self, values: &[WasmValue]) -> String {
        let bytes = values.iter().flat_map(|value| value.bytes());
        let text: String = bytes.map(|byte| format!("\\{byte:02x}")).collect();
        if !text.is_empty() {
            self.data.push(format!("(data (i32.const {}) \"{text}\")", self.memory_used));
        }
        spaced(
            values.iter().map(|value| format!("({}.load (i32.const {}))", value.ty(), self.reserve(value))),
        )
    }

    /// The addresses at which a function keeps its arguments, and the code that stores them there.
    pub fn keep(&mut self, arguments: &[WasmValue]) -> (Vec<(u32, WasmValue)>, Vec<String>) {
        let mut keep = |(index, value): (usize, &WasmValue)| {
            let (ty, address) = (value.ty(), self.reserve(value));
            self.stored_types.push(ty);
            ((address, *value), format!("({ty}.store (i32.const {address}) (local.get {index}))"))
        };
        arguments.iter().enumerate().map(&mut keep).unzip()
    }

    /// `None` if it has no function.
    pub fn finish(self, home: Home) -> Option<String> {
        self.functions.first()?;
        let mut fields = self.imports;
        if self.memory_used > 0 {
            fields.push(format!("(memory {})", self.memory_used.div_ceil(PAGE)));
        }
        if !self.table.is_empty() {
            fields.push(format!("(table funcref (elem{}))", spaced(self.table)));
        }
        for (value, name) in ["$zero", "$one"].into_iter().enumerate() {
            if self.functions.iter().any(|function| function.contains(name)) {
                fields.push(format!("(global {name} (mut i32) (i32.const {value}))"));
            }
        }
        fields.extend(self.functions.into_iter().chain(self.data));
        let reader =
            |ty| format!("(func (export \"{ty}\") (param i32) (result {ty}) ({ty}.load (local.get 0)))");
        fields.extend(TYPES.iter().filter(|ty| self.stored_types.contains(ty)).map(reader));
        Some(format!("(module ${home}\n  {})", fields.join("\n  ")))
    }

    fn reserve(&mut self, value: &WasmValue) -> u32 {
        let address = self.memory_used;
        self.memory_used += value.ty().size() as u32;
        address
    }

    fn define(&mut self, head: &str, ty: &WasmType, body: &[String]) {
        let (mut text, mut depth) = (format!("(func {head}{}", type_use(ty)), 2);
        for line in body.iter().map(|line| line.trim()).filter(|line| !line.is_empty()) {
            let instruction = line.split(' ').next().unwrap_or_default();
            depth -= usize::from(matches!(instruction, "else" | "end"));
            text.extend(["\n", &"  ".repeat(depth), line]);
            depth += usize::from(matches!(instruction, "block" | "loop" | "if" | "else"));
        }
        self.functions.push(text + ")");
    }
}

fn type_use(WasmType { params, results }: &WasmType) -> String {
    let lists = [("param", params), ("result", results)].into_iter().filter(|(_, types)| !types.is_empty());
    spaced(lists.map(|(keyword, types)| format!("({keyword}{})", spaced(types))))
}
