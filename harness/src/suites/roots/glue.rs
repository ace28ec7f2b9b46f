//! The code that the checker adds, as a module of its own.
//!
//! It is written in wat, from `prelude.wat` and the profile, and imports what it needs of the program.
//! `rewrite` then merges the two. Each hooked function gets a wrapper, which takes its place everywhere.

use std::collections::{BTreeMap, BTreeSet};

use wasmparser::{FuncType, ValType, Validator};

use super::error::{diverged, quoted};
use super::heap::Region;
use super::profile::{Profile, Text};
use super::program::Program;
use crate::model::{Result, format_err};

/// The module name under which the host's functions are imported.
pub const HOST: &str = "wasm-abi";

/// They come first among the functions, both of the glue and of the rewritten module.
pub const HOST_FUNCTIONS: [(&str, &str); 9] = [
    ("roots:allocating", "(result i32)"),
    ("roots:returned", "(param i32 i32)"),
    ("roots:collecting", ""),
    ("roots:collected", ""),
    ("roots:size", "(param i32) (result i32)"),
    ("roots:freed", "(param i32 i32 i32)"),
    ("roots:touched", "(param i32 i32 i32)"),
    ("roots:holding", "(param i32 i32 i32)"),
    ("allocated", "(param i32) (result i32)"),
];

/// What a snippet can call, whatever the program's functions are named.
const PROVIDED: [&str; 2] = ["quarantine", "allocated"];

/// In its binary form, it exports each wrapper under the index of the function that it wraps.
pub struct Glue {
    pub wasm: Vec<u8>,
    /// The program's functions that it imports after the host's.
    pub functions: Vec<GlueImport>,
    /// The program's globals that it imports.
    pub globals: Vec<u32>,
}

#[derive(Clone, Copy)]
pub enum GlueImport {
    /// The function as the program sees it, with any wrapper.
    Hooked(u32),
    /// The function within the wrapper.
    Bare(u32),
}

struct Wrapper<'a> {
    ty: &'a FuncType,
    before: String,
    instead: Option<String>,
    after: String,
}

struct Builder<'a> {
    program: &'a Program<'a>,
    profile: &'a Profile,
    glue: Glue,
    imports: String,
    wrappers: BTreeMap<u32, Wrapper<'a>>,
    /// Each with the signature of the function that it becomes.
    snippets: Vec<(&'a Text, String)>,
}

impl Glue {
    pub fn new(program: &Program, profile: &Profile, watched: Region) -> Result<Glue> {
        let glue = Glue { wasm: Vec::new(), functions: Vec::new(), globals: Vec::new() };
        let mut builder = Builder {
            program,
            profile,
            glue,
            imports: String::new(),
            wrappers: BTreeMap::new(),
            snippets: Vec::new(),
        };
        builder.link()?;
        builder.hook()?;
        builder.finish(watched)
    }
}

impl<'a> Builder<'a> {
    /// Imports what the snippets mention, and reports all that is missing at once.
    fn link(&mut self) -> Result<()> {
        let (program, runtime) = (self.program, &self.profile.runtime);
        let mut missing: Vec<(&str, &Text)> = Vec::new();
        let hooked = runtime.hooked().map(|name| (name.get_ref().as_str(), name));
        missing.extend(hooked.filter(|(name, _)| program.function(name).is_none()));
        let mut seen = BTreeSet::new();
        for code in runtime.snippets() {
            for (is_call, name) in mentions(code.get_ref()).filter(|&mention| seen.insert(mention)) {
                let id = format!("$\"{name}\"");
                match (is_call, program.function(name), program.global(name)) {
                    (true, ..) if PROVIDED.contains(&name) => {}
                    (true, Some((index, ty)), _) => self.import(&id, ty, GlueImport::Hooked(index)),
                    (false, _, Some((index, ty))) => {
                        let value = ty.content_type;
                        let ty = if ty.mutable { format!("(mut {value})") } else { value.to_string() };
                        self.imports += &format!("(import \"\" \"\" (global {id} {ty}))\n");
                        self.glue.globals.push(index);
                    }
                    _ => missing.push((name, code)),
                }
            }
        }
        let Some(&(_, first)) = missing.first() else { return Ok(()) };
        let names: BTreeSet<_> = missing.iter().map(|&(name, _)| name.to_owned()).collect();
        Err(format_err!(
            "the module lacks what the profile hooks: {}. Build it with its names kept (`--debug` for \
             AssemblyScript, no stripping for C), and with the hooks not inlined",
            quoted(&Vec::from_iter(names))
        )
        .at(self.profile.locate(first)))
    }

    fn import(&mut self, id: &str, ty: &FuncType, link: GlueImport) {
        self.imports += &format!("(import \"\" \"\" (func {id} {}))\n", signature(ty.params(), ty.results()));
        self.glue.functions.push(link);
    }

    fn hook(&mut self) -> Result<()> {
        let runtime = &self.profile.runtime;
        let collect = runtime.collect.get_ref();
        let mut collection = String::new();
        if let Some(name) = &collect.function {
            let (index, ty) =
                self.expect(name, "take no arguments (`code` can pass some)", |ty| ty.params().is_empty())?;
            collection = format!("call $roots:wrapper{index} {}", "drop ".repeat(ty.results().len()));
            let wrapper = self.wrapper(name)?;
            wrapper.before += "call $roots:collecting\n";
            wrapper.after += "call $roots:collected\n";
        }
        if let Some(code) = &collect.code {
            collection =
                format!("call $roots:collecting {} call $roots:collected", self.call(code, &[], &[]));
        }

        let alloc = &runtime.alloc;
        self.expect(&alloc.function, "return one i32", |ty| ty.results() == [ValType::I32])?;
        let size = alloc.size.map(|index| self.argument(&alloc.function, index)).transpose()?;
        let size = size.as_deref().unwrap_or("(i32.const 0)");
        let wrapper = self.wrapper(&alloc.function)?;
        wrapper.before += &format!("(if (call $roots:allocating) (then {collection}))\n");
        wrapper.after += &format!("local.tee $object (call $roots:returned (local.get $object) {size})\n");

        if let Some(free) = &runtime.free {
            let pointer = self.argument(&free.function, free.pointer)?;
            let ty = self.wrapper(&free.function)?.ty;
            let rest = match &free.instead {
                Some(code) => self.call(code, ty.params(), ty.results()),
                None => ty.results().iter().map(|ty| format!("({ty}.const 0)")).collect(),
            };
            self.wrapper(&free.function)?.instead = Some(format!(
                "(if {pointer} (then
                   (local.set $object (i32.add {pointer} (i32.const {})))
                   (call $quarantine (local.get $object) (call $roots:size (local.get $object)))))
                 {rest}",
                free.offset
            ));
        }

        for hook in runtime.hooks.iter().map(|hook| hook.get_ref()) {
            for name in hook.before.iter().chain(&hook.after) {
                let ty = self.wrapper(name)?.ty;
                let call = self.call(&hook.code, ty.params(), &[]);
                let wrapper = self.wrapper(name)?;
                *(if hook.before.is_some() { &mut wrapper.before } else { &mut wrapper.after }) += &call;
            }
        }
        Ok(())
    }

    fn expect(
        &self,
        name: &Text,
        needed: &str,
        fits: impl Fn(&FuncType) -> bool,
    ) -> Result<(u32, &'a FuncType)> {
        let (index, ty) = self.program.function(name.get_ref()).ok_or_else(diverged)?;
        if fits(ty) {
            return Ok((index, ty));
        }
        let problem = format_err!("this function is `{ty}`, but the profile needs it to {needed}");
        Err(problem.at(self.profile.locate(name)))
    }

    /// The code that reads an argument.
    fn argument(&self, function: &Text, index: u32) -> Result<String> {
        let needed = format!("take an i32 as argument {index}, counting from 0");
        self.expect(function, &needed, |ty| ty.params().get(index as usize) == Some(&ValType::I32))?;
        Ok(format!("(local.get {index})"))
    }

    fn wrapper(&mut self, name: &Text) -> Result<&mut Wrapper<'a>> {
        let is_plain =
            |ty: &FuncType| !ty.params().iter().chain(ty.results()).any(ValType::is_reference_type);
        let (index, ty) = self.expect(name, "take and return only numbers", is_plain)?;
        if !self.wrappers.contains_key(&index) {
            self.import(&format!("$roots:bare{index}"), ty, GlueImport::Bare(index));
        }
        let empty = Wrapper { ty, before: String::new(), instead: None, after: String::new() };
        Ok(self.wrappers.entry(index).or_insert(empty))
    }

    /// Makes a function of a snippet. Returns the code that passes a wrapper's arguments on to it.
    fn call(&mut self, code: &'a Text, params: &[ValType], results: &[ValType]) -> String {
        let id = format!("$roots:snippet{}", self.snippets.len());
        self.snippets.push((code, format!("{id} {}", signature(params, results))));
        forward(&id, params) + "call $roots:grown\n"
    }

    fn finish(mut self, watched: Region) -> Result<Glue> {
        let error = match self.assemble(watched, |_| true) {
            Ok(wasm) => {
                self.glue.wasm = wasm;
                return Ok(self.glue);
            }
            Err(error) => error,
        };
        // Each snippet is tried alone, to find the one at fault.
        let alone = |(index, (code, _)): (usize, &(&'a Text, String))| {
            Some((*code, self.assemble(watched, |it| it == index).err()?))
        };
        let culprit = self.snippets.iter().enumerate().find_map(alone);
        let (code, error) = culprit.unwrap_or((&self.profile.runtime.alloc.function, error));
        Err(format_err!("this code does not assemble: {error}").at(self.profile.locate(code)))
    }

    fn assemble(&self, watched: Region, has_snippet: impl Fn(usize) -> bool) -> Result<Vec<u8>, String> {
        let mut text = String::new();
        for (name, signature) in HOST_FUNCTIONS {
            text += &format!("(import \"{HOST}\" \"{name}\" (func ${name} {signature}))\n");
        }
        text += &format!(
            "{} (import \"\" \"\" (memory 0)) (memory $roots:shadow {})
             (global $roots:watched i32 (i32.const {})) (global $roots:watched_len i32 (i32.const {}))\n",
            self.imports,
            self.program.types.as_ref().memory_at(0).initial,
            watched.start,
            watched.len,
        );
        text += include_str!("prelude.wat");
        for (index, Wrapper { ty, before, instead, after }) in &self.wrappers {
            let call =
                instead.clone().unwrap_or_else(|| forward(&format!("$roots:bare{index}"), ty.params()));
            text += &format!(
                "(func $roots:wrapper{index} (export \"{index}\") {} (local $object i32) {before} {call} {after})\n",
                signature(ty.params(), ty.results())
            );
        }
        for (index, (code, head)) in self.snippets.iter().enumerate() {
            let code = if has_snippet(index) { code.get_ref() } else { "unreachable" };
            text += &format!("(func {head}\n{code}\n)\n");
        }
        // The rest of wat's message points into this text, which the user never sees.
        let first_line = |error: wat::Error| error.to_string().lines().next().unwrap_or_default().to_owned();
        let wasm = wat::parse_str(text).map_err(first_line)?;
        Validator::new().validate_all(&wasm).map_err(|error| error.message().to_owned())?;
        Ok(wasm)
    }
}

fn signature(params: &[ValType], results: &[ValType]) -> String {
    let list = |types: &[ValType]| types.iter().map(|ty| format!(" {ty}")).collect::<String>();
    format!("(param{}) (result{})", list(params), list(results))
}

fn forward(id: &str, params: &[ValType]) -> String {
    (0..params.len()).map(|index| format!("local.get {index} ")).chain([format!("call {id}\n")]).collect()
}

/// The names that a snippet calls (`true`), or uses as globals (`false`).
fn mentions(code: &str) -> impl Iterator<Item = (bool, &str)> {
    let lines = code.lines().map(|line| line.split(";;").next().unwrap_or_default());
    lines.flat_map(|line| line.match_indices('$').map(|(at, _)| line.split_at(at))).filter_map(
        |(before, id)| {
            let is_call = match before.trim_end().rsplit([' ', '\t', '(', ')']).next()? {
                "call" | "return_call" => true,
                "global.get" | "global.set" => false,
                _ => return None,
            };
            let name = match id.strip_prefix("$\"") {
                Some(quoted) => quoted.split('"').next(),
                None => id.strip_prefix('$')?.split([' ', '\t', '(', ')']).next(),
            };
            Some((is_call, name?))
        },
    )
}
