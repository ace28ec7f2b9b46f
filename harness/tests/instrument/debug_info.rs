//! Whatever pointed at an instruction of the original must point at the same one in the copy.

use std::collections::HashMap;

use gimli::{AttributeValue, Dwarf, EndianSlice, LittleEndian};
use rstest::rstest;
use serde_json::{Value, json};
use wasm_encoder::{CustomSection, Encode, Section};
use wasmparser::{KnownCustom, Operator, Parser, Payload};

use super::{SAMPLE_FLAGS, both, clang, instrument, read, run, sandbox};
use crate::support::{Sandbox, found};

/// What the copy has before and after a call's own instruction.
const INSTRUCTIONS_AROUND: (usize, usize) = (14, 1);

pub struct Code {
    start: u64,
    /// A name for each place that both modules have, by its offset in the file.
    places: HashMap<u64, String>,
}

impl Code {
    /// Of a module and its copy.
    pub fn of(modules: &[Vec<u8>; 2]) -> [Code; 2] {
        let is_body = |it: &wasmparser::Result<Payload>| matches!(it, Ok(Payload::CodeSectionEntry(_)));
        let count = Parser::new(0).parse_all(&modules[0]).filter(is_body).count();
        [Code::read(&modules[0], count, (0, 0)), Code::read(&modules[1], count, INSTRUCTIONS_AROUND)]
    }

    fn read(wasm: &[u8], count: usize, (before, after): (usize, usize)) -> Code {
        let (mut code, mut function) = (Code { start: 0, places: HashMap::new() }, 0);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload.unwrap() {
                Payload::CodeSectionStart { range, .. } => code.start = range.start as u64,
                Payload::CodeSectionEntry(body) if function < count => {
                    let (mut offsets, mut skipped) = (vec![body.range().start], 0);
                    for operator in body.get_operators_reader().unwrap().into_iter_with_offsets() {
                        match operator.unwrap() {
                            _ if skipped > 0 => skipped -= 1,
                            (Operator::CallIndirect { .. }, offset) => {
                                offsets.push(offset);
                                offsets.truncate(offsets.len() - before);
                                skipped = after;
                            }
                            (_, offset) => offsets.push(offset),
                        }
                    }
                    let places = offsets.into_iter().chain([body.range().end]).enumerate();
                    code.places.extend(places.map(|(n, offset)| (offset as u64, format!("{function}.{n}"))));
                    function += 1;
                }
                _ => {}
            }
        }
        code
    }

    /// One that is in no instruction, such as that of discarded code, is left as it is.
    fn place(&self, address: u64) -> String {
        let place = self.start.checked_add(address).and_then(|offset| self.places.get(&offset));
        place.cloned().unwrap_or_else(|| format!("{address:#x}"))
    }

    /// Each segment of a source map, with a place for its offset.
    pub fn segments(&self, map: &[u8]) -> Vec<String> {
        let (map, mut offset): (Value, _) = (serde_json::from_slice(map).unwrap(), 0);
        let segment = |text: &str| {
            let mut fields = text.bytes();
            offset += vlq::decode(&mut fields).unwrap();
            format!("{} {:?}", self.place(offset as u64 - self.start), Vec::from_iter(fields))
        };
        map["mappings"].as_str().unwrap().split(',').map(segment).collect()
    }

    /// All that DWARF says, with a place for each address.
    pub fn dwarf(&self, wasm: &[u8]) -> Vec<String> {
        let load = |id: gimli::SectionId| {
            Ok::<_, ()>(EndianSlice::new(custom(wasm, id.name()).unwrap_or(&[]), LittleEndian))
        };
        let (dwarf, mut facts) = (Dwarf::load(load).unwrap(), Vec::new());
        let span = |range: gimli::Range| format!("{}..{}", self.place(range.begin), self.place(range.end));
        for header in dwarf.units().chain(dwarf.type_units()) {
            let unit = dwarf.unit(header.unwrap()).unwrap();
            let mut rows = unit.line_program.clone().unwrap().rows();
            while let Some((_, row)) = rows.next_row().unwrap() {
                facts.push(format!(
                    "row {} {:?}",
                    self.place(row.address()),
                    (row.file_index(), row.line(), row.column())
                ));
            }
            let mut entries = unit.entries();
            while let Some(entry) = entries.next_dfs().unwrap() {
                let ranges = dwarf
                    .die_ranges(&unit, entry)
                    .into_iter()
                    .flat_map(|mut it| std::iter::from_fn(move || it.next().unwrap()));
                // That of discarded code may wrap around.
                let ranges = ranges.filter(|range| range.begin <= range.end);
                facts.extend(ranges.map(|range| format!("{} {}", entry.tag(), span(range))));
                for attribute in entry.attrs() {
                    if let Some(address) = dwarf.attr_address(&unit, attribute.value()).unwrap() {
                        facts.push(format!("{} {}", attribute.name(), self.place(address)));
                    }
                    for location in
                        dwarf.attr_locations(&unit, attribute.value()).unwrap().into_iter().flatten()
                    {
                        let location = location.unwrap();
                        facts.push(format!(
                            "location {} {:?}",
                            span(location.range),
                            location.data.0.slice()
                        ));
                    }
                    // A variable's address is in memory, and must not move.
                    if let AttributeValue::Exprloc(expression) = attribute.value() {
                        let first = expression.operations(unit.encoding()).next();
                        if let Ok(Some(gimli::Operation::AddressIndex { index })) = first {
                            facts.push(format!("data {}", dwarf.address(&unit, index).unwrap()));
                        }
                    }
                }
            }
        }
        for header in dwarf.debug_aranges.headers() {
            // LLVM lists data here too, which no reader can tell from code.
            let ranges = header.unwrap().entries().map(|it| span(it.unwrap().range()));
            facts.extend(ranges.filter(|it| !it.starts_with("0x")).map(|it| format!("arange {it}")));
        }
        facts
    }
}

pub fn custom<'a>(wasm: &'a [u8], name: &str) -> Option<&'a [u8]> {
    Parser::new(0).parse_all(wasm).find_map(|payload| match payload.unwrap() {
        Payload::CustomSection(section) if section.name() == name => Some(section.data()),
        _ => None,
    })
}

pub fn with_custom(mut wasm: Vec<u8>, name: &str, data: &[u8]) -> Vec<u8> {
    CustomSection { name: name.into(), data: data.into() }.append_to(&mut wasm);
    wasm
}

pub fn url(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    text.encode(&mut bytes);
    bytes
}

/// Returns how many facts there are of each of these kinds.
#[track_caller]
pub fn assert_same_dwarf<const N: usize>(dir: &Sandbox, holder: &str, kinds: [&str; N]) -> [usize; N] {
    let modules = ["app.wasm", "copy.wasm"].map(|file| read(dir, file));
    let [original, copy] = Code::of(&modules);
    let (before, after) = (original.dwarf(&read(dir, holder)), copy.dwarf(&modules[1]));
    assert_eq!(before.iter().zip(&after).find(|(before, after)| before != after), None);
    assert_eq!(before.len(), after.len());
    assert!(copy.dwarf(&read(dir, holder)) != before, "the original's DWARF would have done");
    kinds.map(|kind| before.iter().filter(|fact| fact.starts_with(kind)).count())
}

#[rstest]
fn dwarf_of_c_stays_right(
    #[values("-gdwarf-4", "-gdwarf-5 -fdebug-macro")] version: &str,
    #[values("-O2", "-O2 --target=wasm64", "-O2 -Wl,--export-all,--emit-relocs", "-O0")] flags: &str,
) {
    let dir = sandbox();
    let sources = "-gdwarf-aranges method_table.c many_callbacks.c -Wl,--export=all";
    clang(&dir, &format!("{SAMPLE_FLAGS} {version} {flags} {sources} -o app.wasm"));
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    let [rows, inlined, aranges, locations] =
        assert_same_dwarf(&dir, "app.wasm", ["row", "DW_TAG_inlined", "arange", "location"]);
    assert!(rows > 100 && inlined > 0 && aranges > 50 && (locations > 0 || flags == "-O0"));
}

#[test]
fn dwarf_of_rust_and_its_library_stays_right() {
    let dir = sandbox();
    let flags = "-g -Copt-level=1 --crate-type cdylib --target wasm32-unknown-unknown";
    dir.write("app.rs", "#[no_mangle] pub fn show(n: f64) -> usize { format!(\"{:?}\", vec![n]).len() }");
    run(&dir, &found("rustc"), &format!("{flags} app.rs -o app.wasm")).exits(0);
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    assert!(assert_same_dwarf(&dir, "app.wasm", ["row"])[0] > 1000);
}

#[test]
fn separate_dwarf_goes_into_the_copy() {
    let dir = sandbox();
    clang(&dir, &format!("{SAMPLE_FLAGS} method_table.c -o debug.wasm"));
    clang(&dir, &format!("{SAMPLE_FLAGS} method_table.c -Wl,--strip-debug -o app.wasm"));
    dir.write("app.wasm", with_custom(read(&dir, "app.wasm"), "external_debug_info", &url("debug.wasm")));
    instrument(&dir, "app.wasm", "debug.wasm").exits(2).says("would overwrite the input");
    instrument(&dir, "app.wasm", "copy.wasm").exits(0);
    assert!(assert_same_dwarf(&dir, "debug.wasm", ["row"])[0] > 10);
    assert_eq!(custom(&read(&dir, "copy.wasm"), "external_debug_info"), None);
}

#[test]
fn split_dwarf_keeps_its_lines_and_says_what_it_loses() {
    let dir = sandbox();
    clang(&dir, "--target=wasm32 -O1 -gdwarf-5 -gsplit-dwarf -c method_table.c");
    clang(&dir, &format!("{SAMPLE_FLAGS} method_table.o -o app.wasm"));
    instrument(&dir, "app.wasm", "copy.wasm").exits(0).says("build without -gsplit-dwarf");
    assert!(assert_same_dwarf(&dir, "app.wasm", ["row"])[0] > 10);
}

#[test]
fn damaged_dwarf_is_left_out_and_never_ends_the_run() {
    let dir = sandbox();
    clang(&dir, &format!("{SAMPLE_FLAGS} -gdwarf-5 -gdwarf-aranges method_table.c -o app.wasm"));
    let (wasm, mut left_out) = (read(&dir, "app.wasm"), 0);
    for name in [".debug_info", ".debug_line", ".debug_loclists", ".debug_rnglists", ".debug_aranges"] {
        let section = custom(&wasm, name).unwrap();
        let start = section.as_ptr().addr() - wasm.as_ptr().addr();
        for (n, offset) in (start..start + section.len()).step_by(section.len().div_ceil(25)).enumerate() {
            let mut damaged = wasm.clone();
            damaged[offset] = [0xff, 0][n % 2];
            dir.write("app.wasm", damaged);
            let is_left_out =
                instrument(&dir, "app.wasm", "copy.wasm").exits(0).stdout.contains("DWARF is left out");
            assert_eq!(custom(&read(&dir, "copy.wasm"), name).is_none(), is_left_out);
            left_out += usize::from(is_left_out);
        }
    }
    assert!(left_out > 10);
}

#[rstest]
#[case("app.wasm.map", "caf%C3%A9%201.wasm.map")]
#[case("https://example.com/v1/app.wasm.map?x=1", "https://example.com/v1/caf%C3%A9%201.wasm.map")]
fn the_copy_gets_a_source_map_of_its_own(#[case] original_url: &str, #[case] new_url: &str) {
    let dir = sandbox();
    clang(&dir, &format!("{SAMPLE_FLAGS} many_callbacks.c method_table.c -Wl,--export=all -o app.wasm"));
    let wasm = with_custom(read(&dir, "app.wasm"), "sourceMappingURL", &url(original_url));
    let mut offsets = Vec::from_iter(Code::read(&wasm, usize::MAX, (0, 0)).places.into_keys());
    offsets.sort();
    let segments = [0].iter().chain(&offsets).zip(&offsets).map(|(before, offset)| {
        let mut step = Vec::new();
        vlq::encode((offset - before) as i64, &mut step).unwrap();
        String::from_utf8(step).unwrap() + "ACA"
    });
    let map = json!({ "version": 3, "sources": ["a.c"], "x_own": 1, "mappings": Vec::from_iter(segments).join(",") });
    dir.write("app.wasm", wasm);
    dir.write("app.wasm.map", map.to_string());

    instrument(&dir, "app.wasm", "café 1.wasm").exits(0).says("café 1.wasm and café 1.wasm.map");
    let modules = ["app.wasm", "café 1.wasm"].map(|file| read(&dir, file));
    let ([original, copy], new_map) = (Code::of(&modules), read(&dir, "café 1.wasm.map"));
    assert_eq!(copy.segments(&new_map), original.segments(&read(&dir, "app.wasm.map")));
    assert_eq!(serde_json::from_slice::<Value>(&new_map).unwrap()["x_own"], 1);
    assert_eq!(custom(&modules[1], "sourceMappingURL").unwrap(), url(new_url));
}

#[test]
fn a_branch_hint_stays_on_its_branch() {
    let modules = both(
        r#"(module (table 1 funcref) (func (param i32)
            (call_indirect (local.get 0)) local.get 0 (@metadata.code.branch_hint "\01") if end))"#,
    );
    let places = Code::of(&modules).into_iter().zip(&modules).map(|(code, wasm)| {
        let body = code.places.iter().find(|(_, place)| *place == "0.0").unwrap().0;
        let hint = Parser::new(0).parse_all(wasm).find_map(|payload| {
            let Payload::CustomSection(section) = payload.unwrap() else { return None };
            let KnownCustom::BranchHints(functions) = section.as_known() else { return None };
            functions.into_iter().next()?.unwrap().hints.into_iter().next()
        });
        code.places[&(body + u64::from(hint.unwrap().unwrap().func_offset))].clone()
    });
    assert_eq!(Vec::from_iter(places), ["0.4", "0.4"]);
}
