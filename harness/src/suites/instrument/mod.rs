//! `instrument`: a copy of a module whose own stack trace explains a bad indirect call.

mod additions;
mod checks;
mod custom;
mod dwarf;
mod edits;
mod module;
mod rewrite;
mod slots;
mod source_map;
mod tables;

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use wasmparser::{Parser, Payload};

pub use additions::ADDED_FRAME;

use crate::model::{Error, Result, bail, format_err};
use crate::render::counted;
use crate::stored::replace_file;
use crate::wasm::{DWARF_URL, DebugFile, FunctionNames, InputFile, SOURCE_MAP_URL, Unit, label, one_line};
use additions::{Additions, encoded};
use checks::Checks;
use module::{Module, Section};
use rewrite::{Assembled, Code};
use tables::Table;

/// The custom section that marks a copy. It holds the number of its functions.
const MARK: &str = "wasm-abi.instrumented";
/// A module has it until wasm-bindgen has run.
const FOR_WASM_BINDGEN: &str = "__wasm_bindgen_unstable";
/// For table 0. The export for another table has `_` and its index appended.
const SLOT_EXPORT: &str = "wasm_abi_slot";

pub struct Request<'a> {
    pub module: &'a Path,
    pub output: &'a Path,
    pub symbol_map: Option<&'a Path>,
}

/// What was done.
#[derive(Default, Serialize)]
pub struct Instrumented {
    /// The copy, and then its source map.
    written: Vec<String>,
    calls: u64,
    slot_exports: Vec<String>,
    symbol_map: Option<String>,
    /// What the copy lacks, and why.
    notes: Vec<String>,
}

pub fn instrument(request: &Request<'_>) -> Result<Instrumented> {
    if request.output == Path::new("-") {
        return Err(
            format_err!("the copy is not written to standard output").with_remedy("name a file with -o")
        );
    }
    let input = InputFile::read(request.module)?;
    let unit = input.module()?;
    let refuse = |reason: Error| format_err!("{}: {reason}", unit.file);
    if unit.sections.imports_linear_memory {
        return Err(refuse(format_err!("it is an object file").with_remedy("pass the linked module")));
    }
    let module = Module::read(unit.wasm)
        .map_err(|error| refuse(format_err!("invalid WebAssembly, which no engine will load: {error}")))?;
    if module.custom_section(MARK).is_some() {
        return Err(refuse(format_err!("it is instrumented already").with_remedy("pass the original")));
    }
    let names = FunctionNames::read(&unit, request.module, request.symbol_map)?;
    let mut job = Job {
        request,
        module: &module,
        inputs: [request.module].into_iter().chain(names.symbol_map.as_deref()).map(Path::to_owned).collect(),
        report: Instrumented { calls: module.sites().count() as u64, ..Instrumented::default() },
    };
    let files = match job.report.calls {
        0 => vec![(request.output.to_owned(), unit.wasm.to_vec())],
        _ => job.rewrite(&unit, &names).map_err(refuse)?,
    };
    job.write(&files)
}

/// Whether a tool has rewritten a copy. An optimiser merges the added functions, which differ only in their names.
pub fn is_rewritten_copy(unit: &Unit<'_>) -> bool {
    let count = unit.sections.defined().end.to_le_bytes();
    unit.sections.custom.iter().any(|section| section.name() == MARK && section.data() != count)
}

struct Job<'a> {
    request: &'a Request<'a>,
    module: &'a Module<'a>,
    /// Every file that was read.
    inputs: Vec<PathBuf>,
    report: Instrumented,
}

impl<'a> Job<'a> {
    /// The copy, and then its source map.
    fn rewrite(&mut self, unit: &Unit<'_>, names: &FunctionNames<'_>) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let module = self.module;
        self.report.symbol_map = names.symbol_map.as_deref().map(label);
        if let Some(reason) = &names.unused_map {
            self.report.notes.push(format!("the symbol map is not used: {reason}"));
        }
        if module.custom_section(FOR_WASM_BINDGEN).is_some() {
            let note = "wasm-bindgen cannot process the copy; instrument the `_bg.wasm` file that it writes";
            self.report.notes.push(note.to_owned());
        }
        let mut additions = Additions::to(module);
        let checks = Checks::add(module, names, &mut additions)?;
        self.export_slots(&checks, &mut additions)?;
        let code = Code::rewrite(module, &checks, &additions)?;

        // LLVM's tools want the names before `producers` and `target_features`.
        let mut added = self.dwarf(&code);
        added.extend(custom::section("name", &custom::names(module, &unit.names, names, &additions)?));
        added.extend(custom::section(MARK, &additions.function_count().to_le_bytes()));
        let mut replaced = HashMap::new();
        for section in &module.contents.sections {
            if let Some(bytes) = self.replacement(section, &code, &checks) {
                replaced.insert(section.whole.start, bytes);
            }
        }
        let Assembled { mut wasm, code_start } =
            rewrite::assemble(module, &additions, &code, &added, &replaced)?;
        let map = self.source_map(&code, code_start, &mut wasm);
        module.validate_copy(&wasm).map_err(|error| format_err!("no engine would load its copy: {error}"))?;
        Ok([(self.request.output.to_owned(), wasm)].into_iter().chain(map).collect())
    }

    fn export_slots(&mut self, checks: &Checks, additions: &mut Additions) -> Result<()> {
        let contents = &self.module.contents;
        // wasmtime's `Linker::module` refuses a WASI command that exports a global.
        let is_command = contents.export_names.contains("_start") && contents.imported_tables == 0;
        if is_command {
            let note =
                "a WASI command exports the slot as a function, since some hosts would refuse a global";
            self.report.notes.push(note.to_owned());
        }
        for &Table { index: table, slot, address, .. } in &checks.tables {
            let name = if table == 0 { SLOT_EXPORT.to_owned() } else { format!("{SLOT_EXPORT}_{table}") };
            if contents.export_names.contains(&*name) {
                bail!("it exports `{name}`, as a module does that is instrumented already");
            }
            if is_command {
                additions.export_getter(&name, slot, address);
            } else {
                additions.export_global(&name, slot);
            }
            self.report.slot_exports.push(name);
        }
        Ok(())
    }

    /// What would be wrong for the copy is left out of it.
    fn or_left_out<T>(&mut self, what: &str, result: Result<T>) -> Option<T> {
        result.map_err(|reason| self.report.notes.push(format!("{what} is left out: {reason}"))).ok()
    }

    /// What takes the place of a custom section, unless it stays as it is.
    fn replacement(&mut self, section: &Section<'_>, code: &Code, checks: &Checks) -> Option<Vec<u8>> {
        let (name, data) = (section.name?, &self.module.wasm[section.data.clone()]);
        let new = match name {
            // These are written anew.
            "name" | SOURCE_MAP_URL | DWARF_URL => return Some(Vec::new()),
            _ if dwarf::is_section(name) => return Some(Vec::new()),
            "target_features" => custom::target_features(data),
            _ if name.starts_with("metadata.code.") => custom::code_metadata(data, self.module, code, checks),
            "build_id" => Err(format_err!("it would lead to the original's debug information")),
            _ if name == "linking" || name.starts_with("reloc.") => {
                Err(format_err!("it describes the original"))
            }
            _ => return None,
        };
        let new = self.or_left_out(&format!("the section `{}`", one_line(name)), new);
        Some(new.map(|data| custom::section(name, &data)).unwrap_or_default())
    }

    fn debug_file(&mut self, section: &str, what: &str) -> Option<DebugFile<'a>> {
        let file = self
            .or_left_out(what, DebugFile::find(self.module.custom_section(section)?, self.request.module))?;
        self.inputs.push(file.path.clone());
        Some(file)
    }

    /// DWARF's sections. The copy also holds those that the original has in a separate file.
    fn dwarf(&mut self, code: &Code) -> Vec<u8> {
        let separate = self.debug_file(DWARF_URL, "the separate DWARF");
        let holder = separate.as_ref().map_or(self.module.wasm, |file| &file.bytes);
        let sections = Parser::new(0).parse_all(holder).filter_map(|payload| match payload {
            Ok(Payload::CustomSection(it)) if dwarf::is_section(it.name()) => {
                Some(Ok((it.name(), it.data())))
            }
            other => other.err().map(|error| Err(error.into())),
        });
        let moved =
            sections.collect::<Result<Vec<_>>>().and_then(|sections| dwarf::moved(&sections, &code.moves));
        let Some(moved) = self.or_left_out("DWARF", moved) else { return Vec::new() };
        if moved.is_split {
            let note = "source lines are right, but the functions and variables in .dwo and .dwp files describe the original; build without -gsplit-dwarf to debug the copy";
            self.report.notes.push(note.to_owned());
        }
        Vec::from_iter(moved.sections.iter().map(|(name, data)| custom::section(name, data))).concat()
    }

    /// The copy's own source map, whose URL is appended to it.
    fn source_map(
        &mut self,
        code: &Code,
        code_start: usize,
        wasm: &mut Vec<u8>,
    ) -> Option<(PathBuf, Vec<u8>)> {
        let original = self.debug_file(SOURCE_MAP_URL, "the source map")?;
        let moved = source_map::moved(&original.text(), |offset| {
            match offset.checked_sub(code.original.start as u64) {
                Some(offset) => code_start as u64 + code.moves.new_offset(offset),
                None => offset,
            }
        });
        let moved = self.or_left_out(
            "the source map",
            moved.map_err(|it| format_err!("{}: {it}", label(&original.path))),
        )?;
        let path = self.request.output.with_added_extension("map");
        wasm.extend(custom::section(SOURCE_MAP_URL, &encoded(original.url_of(&path).as_str())));
        Some((path, moved))
    }

    fn write(mut self, files: &[(PathBuf, Vec<u8>)]) -> Result<Instrumented> {
        for (path, _) in files {
            if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
                bail!("cannot write to {}: it is not a regular file", label(path));
            }
            if let Some(input) =
                self.inputs.iter().find(|it| same_file::is_same_file(it, path).unwrap_or(false))
            {
                let error = format_err!("{} would overwrite the input {}", label(path), label(input));
                return Err(error.with_remedy("choose another name with -o"));
            }
        }
        for ((path, _), (start, kind)) in
            files.iter().zip([("\0asm", "a WebAssembly module"), ("{", "a source map")])
        {
            if starts_otherwise(path, start) {
                let error = format_err!("{} exists, and is not {kind}", label(path));
                return Err(error.with_remedy("choose another name with -o"));
            }
        }
        // The copy comes last, so it is never there without its map.
        for (path, bytes) in files.iter().rev() {
            let real = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
            real.and_then(|real| replace_file(&real, bytes))
                .map_err(|error| Error::unwritable(path, error))?;
        }
        self.report.written = files.iter().map(|(path, _)| label(path)).collect();
        Ok(self.report)
    }
}

/// As after `-o app.js`, which is how emcc is used.
fn starts_otherwise(path: &Path, expected: &str) -> bool {
    let mut start = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(expected.len() as u64).read_to_end(&mut start));
    read.is_ok() && !expected.as_bytes().starts_with(&start)
}

impl Instrumented {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let written = self.written.join(" and ");
        match self.calls {
            0 => writeln!(out, "wrote {written} unchanged, since the module makes no indirect call")?,
            calls => {
                writeln!(out, "wrote {written}, with a check before {}", counted(calls, "indirect call"))?
            }
        }
        if let Some(map) = &self.symbol_map {
            writeln!(out, "names: from {map}")?;
        }
        if !self.slot_exports.is_empty() {
            writeln!(out, "slot of the latest call: exported as {}", self.slot_exports.join(", "))?;
        }
        if self.calls > 0 {
            writeln!(out, "run it as it is: after wasm-opt, its traces would name the wrong callee")?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
    }
}
