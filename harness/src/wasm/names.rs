//! What to call a module's functions.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use super::debug_files::decoded;
use super::input::{label, one_line};
use super::unit::Unit;
use crate::model::{Error, Result, bail};

/// emcc appends `.symbols` to the name of its output, or with `-sMINIMAL_RUNTIME` replaces the extension.
const SYMBOL_MAP_EXTENSIONS: [&str; 6] =
    ["js.symbols", "mjs.symbols", "cjs.symbols", "html.symbols", "wasm.symbols", "symbols"];

/// In order of preference: a symbol map that the user gave, the `name` section, a symbol map beside the
/// module, an export's name, an import's name.
pub struct FunctionNames<'a> {
    /// By function index, and not demangled.
    names: Vec<Option<Cow<'a, str>>>,
    /// The Emscripten symbol map that was read.
    pub symbol_map: Option<PathBuf>,
    /// Why a symbol map beside the module was not used.
    pub unused_map: Option<Error>,
}

impl<'a> FunctionNames<'a> {
    /// `module` is the file that `unit` was read from.
    pub fn read(unit: &Unit<'a>, module: &Path, symbol_map: Option<&Path>) -> Result<FunctionNames<'a>> {
        let sections = &unit.sections;
        let mut names = vec![None; sections.imports.len() + sections.bodies.len()];
        let imports = sections.imports.iter().map(|import| import.name).zip(0..);
        let exports = sections.exports.iter().rev().copied();
        for (name, function) in imports.chain(exports).chain(unit.names.iter().rev().copied()) {
            if let Some(entry) = names.get_mut(function as usize) {
                *entry = Some(Cow::Borrowed(name));
            }
        }
        let mut names = FunctionNames { names, symbol_map: None, unused_map: None };
        if let Some(path) = symbol_map {
            names.add_symbol_map(path)?;
        } else if unit.names.is_empty() && !unit.is_object {
            let beside = SYMBOL_MAP_EXTENSIONS.iter().map(|extension| module.with_extension(extension));
            for path in beside.filter(|path| path.is_file()) {
                names.unused_map = names.add_symbol_map(&path).err();
                if names.unused_map.is_none() {
                    break;
                }
            }
        }
        Ok(names)
    }

    /// Each line is `INDEX:NAME`. Nothing is added unless the whole map fits the module.
    fn add_symbol_map(&mut self, path: &Path) -> Result<()> {
        let bytes = fs::read(path).map_err(|error| Error::unreadable(path, error))?;
        let (text, file) = (decoded(&bytes), label(path));
        let mut entries = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            match line.split_once(':').map(|(index, name)| (index.parse::<usize>(), name)) {
                Some((Ok(function), name)) => entries.push((function, unescape(name))),
                _ if line.trim().is_empty() => {}
                _ => bail!("{file}:{number}: it is not a symbol map, whose lines are `INDEX:NAME`"),
            }
        }
        let listed = entries.iter().map(|(function, _)| function.saturating_add(1)).max().unwrap_or(0);
        if listed != self.names.len() {
            let count = self.names.len();
            bail!("{file}: it is of another build, with {listed} functions where the module has {count}");
        }
        for (function, name) in entries {
            // For a function that has no name, Binaryen makes up a number.
            if !name.bytes().all(|byte| byte.is_ascii_digit()) {
                self.names[function] = Some(Cow::Owned(name));
            }
        }
        self.symbol_map = Some(path.to_owned());
        Ok(())
    }

    /// Which symbol map was used, or why none was.
    pub fn remark(&self) -> Option<String> {
        match (&self.symbol_map, &self.unused_map) {
            (Some(map), _) => Some(format!("the names are from {}", label(map))),
            (None, why) => why.as_ref().map(|why| format!("a symbol map was not used: {why}")),
        }
    }

    /// As it is written, if the function has a name.
    pub fn get(&self, function: u32) -> Option<&str> {
        self.names.get(function as usize)?.as_deref()
    }

    /// Demangled and on one line, or else `function 7`.
    pub fn display(&self, function: u32) -> String {
        self.get(function).map_or_else(|| format!("function {function}"), |name| one_line(&demangle(name)))
    }
}

/// Binaryen writes a byte that an identifier of the text format cannot hold as `\XX`.
fn unescape(name: &str) -> String {
    let (mut bytes, mut rest) = (Vec::with_capacity(name.len()), name.as_bytes());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    while let Some((&first, after)) = rest.split_first() {
        rest = after;
        if let (b'\\', [high, low, after @ ..]) = (first, rest)
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            bytes.push((high * 16 + low) as u8);
            rest = after;
        } else {
            bytes.push(first);
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A Rust or C++ symbol as its source spells it, without Rust's hash. Any other name is returned as it is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    // Both demanglers also accept names without the underscore, and C may use those.
    if !name.starts_with("_Z") && !name.starts_with("_R") {
        return Cow::Borrowed(without_rust_hash(name));
    }
    if let Ok(symbol) = rustc_demangle::try_demangle(name) {
        return Cow::Owned(format!("{symbol:#}"));
    }
    let cpp = cpp_demangle::Symbol::new(name).ok().and_then(|symbol| symbol.demangle().ok());
    cpp.map_or(Cow::Borrowed(name), Cow::Owned)
}

/// wasm-ld demangles Rust's legacy symbols as C++, which leaves `::h` and 16 hexadecimal digits.
fn without_rust_hash(name: &str) -> &str {
    match name.rsplit_once("::h") {
        Some((path, hash)) if hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => path,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::wasm::Container;

    const STRIPPED: &str = r#"(module (import "a" "b" (func)) (func (export "c")) (func) (func))"#;

    /// The names of four functions, and why a map was not used.
    fn names(
        wat: &str,
        file: &str,
        map: impl AsRef<[u8]>,
        is_given: bool,
    ) -> Result<(Vec<String>, Option<String>)> {
        let (folder, wasm) = (tempfile::tempdir().unwrap(), wat::parse_str(wat).unwrap());
        let path = folder.path().join(file);
        fs::write(&path, map).unwrap();
        let unit = Unit::read("app.wasm", &wasm, Container::File { stem: "app" })?;
        let names = FunctionNames::read(&unit, &folder.path().join("app.wasm"), is_given.then_some(&*path))?;
        let shown = (0..4).map(|function| names.display(function)).collect();
        Ok((shown, names.unused_map.map(|error| error.to_string())))
    }

    #[rstest]
    fn a_symbol_map_beside_a_stripped_module_names_it(
        #[values("app.js.symbols", "app.html.symbols", "app.wasm.symbols", "app.symbols")] file: &str,
    ) {
        let map = "\u{feff}0:puts\r\n1:1\r\n2:ns::f\\28int\\2c\\20caf\\c3\\a9\\29\r\n3:_Z1gi\r\n\r\n";
        assert_eq!(names(STRIPPED, file, map, false).unwrap().0, ["puts", "c", "ns::f(int, café)", "g(int)"]);
    }

    #[test]
    fn a_symbol_map_may_be_utf_16() {
        let map = Vec::from_iter("\u{feff}0:a\r\n3:d".encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(names(STRIPPED, "map", &map, true).unwrap().0, ["a", "c", "function 2", "d"]);
    }

    #[test]
    fn the_name_section_yields_only_to_a_map_that_is_given() {
        let (wat, map) = (r#"(module (func $w (export "e")) (func $x) (func $y) (func $z))"#, "0:a\n3:d");
        assert_eq!(names(wat, "app.js.symbols", map, false).unwrap().0, ["w", "x", "y", "z"]);
        assert_eq!(names(wat, "other", map, true).unwrap().0, ["a", "x", "y", "d"]);
    }

    #[rstest]
    #[case("0:a\n1:b\n2:c", "with 3 functions where the module has 4")]
    #[case("0:a\n18446744073709551615:b", "it is of another build")]
    #[case("0:a\nb:_main", "app.js.symbols:2: it is not a symbol map")]
    fn a_map_that_does_not_fit_names_nothing(#[case] map: &str, #[case] reason: &str) {
        let (shown, unused) = names(STRIPPED, "app.js.symbols", map, false).unwrap();
        assert_eq!(shown, ["b", "c", "function 2", "function 3"]);
        assert!(unused.unwrap().contains(reason));
        assert!(names(STRIPPED, "app.js.symbols", map, true).unwrap_err().to_string().contains(reason));
    }

    #[rstest]
    #[case("_ZN3geo5Shape4drawEi", "geo::Shape::draw(int)")]
    #[case("_ZN3app4draw17h0123456789abcdefE", "app::draw")]
    #[case("_RNvCs1234_3app4draw", "app::draw")]
    #[case("app::draw::h0123456789abcdef", "app::draw")]
    #[case("RNvC3app4draw", "RNvC3app4draw")]
    #[case("_Zebra", "_Zebra")]
    #[case("i", "i")]
    fn symbols_are_demangled(#[case] symbol: &str, #[case] expected: &str) {
        assert_eq!(demangle(symbol), expected);
    }
}
