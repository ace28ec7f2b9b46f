//! The front end for the P/Invokes and exports of .NET assemblies.
//!
//! ```text
//! App.dll --> assembly --> items --measure--> types --probes--> C that makes .NET's wasm calls
//! ```
//!
//! No .NET runs. Types are laid out by the runtime's rules, and a probe is C with only scalars and pointers in
//! its signature, so that the clang which builds it decides nothing.

mod faults;
mod measure;
mod probes;
mod suggest;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use semver::Version;

use super::DeclaredError;
use super::c::Header;
use super::front_end::{
    Counterpart, Fault, FrontEnd, Idioms, Item, ItemKind, Measured, Param, ProbeRequest, Quantity, Review,
    Scope, Written,
};
use super::graph::{Kind, Ty, Types};
use super::outline::{Insertion, Outline, Part};
use crate::assembly::{
    Assembly, Build, Layout, Layouts, Method, NativeCall, Platform, Presence, Primitive, Runtime, Sources,
    Type,
};
use crate::finding::{Coverage, Outcome, Rule, Tool};
use crate::toolchain::Toolchain;
pub use faults::RuntimeFaults;

/// The P/Invokes into the library that the headers describe, and the methods that are exported to it.
pub struct PInvokes<'a> {
    name: String,
    runtime: Runtime,
    toolchain: Toolchain,
    assemblies: Vec<&'a Assembly>,
    items: Vec<Item>,
    /// One for each item, with the position of its assembly.
    methods: Vec<(Arc<Method>, usize)>,
    declared: usize,
    skipped: HashSet<String>,
    faults: RuntimeFaults<'a>,
}

impl<'a> PInvokes<'a> {
    /// What it leaves out is added to `caveats`.
    pub fn new(
        build: &'a Build,
        runtime: Runtime,
        headers: &[Header],
        clang: &Toolchain,
        caveats: &mut Outcome,
    ) -> PInvokes<'a> {
        let mut declared = HashMap::new();
        for item in headers.iter().flat_map(Header::items).filter(|item| item.has_symbol()) {
            let presence = if item.scope == Scope::System { Presence::Incidental } else { Presence::Present };
            for symbol in item.symbols.iter().chain([&item.name]) {
                let known = declared.entry(symbol.as_str()).or_insert(presence);
                *known = presence.max(*known);
            }
        }
        let presence = |it: &Method| declared.get(it.entry_point()).copied().unwrap_or(Presence::Absent);
        let is_wasi = clang.target().triple.contains("wasi");
        let platform = if is_wasi { Platform::Wasi } else { Platform::Browser };
        let selected = build.select(platform, presence, "no header declares");
        let mut pinvokes = PInvokes {
            name: build.path.display().to_string(),
            runtime,
            toolchain: clang.standing_for(tool(runtime)),
            assemblies: Vec::new(),
            items: Vec::new(),
            methods: Vec::new(),
            declared: selected.declared(),
            skipped: selected.skipped.iter().map(|it| it.subject.clone()).collect(),
            faults: RuntimeFaults::new(build, &selected, runtime),
        };
        caveats.skipped.extend(selected.skipped);
        caveats.remarks.extend_from_slice(&build.remarks);
        for (position, (assembly, methods)) in selected.assemblies.into_iter().enumerate() {
            let sources = Sources::of(assembly);
            pinvokes.items.extend(methods.iter().map(|method| item(&sources, method)));
            pinvokes.methods.extend(methods.into_iter().map(|method| (method, position)));
            pinvokes.assemblies.push(assembly);
            caveats.remarks.extend(sources.remark);
        }
        pinvokes
    }

    /// One for each assembly.
    fn layouts(&self) -> impl Iterator<Item = Layouts<'a>> {
        self.assemblies.iter().map(|it| Layouts::new(it, self.runtime, self.toolchain.target().pointer_size))
    }

    fn method(&self, item: usize) -> &Method {
        &self.methods[item].0
    }
}

impl FrontEnd for PInvokes<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn language(&self) -> &'static str {
        "C#"
    }

    fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    fn items(&self) -> &[Item] {
        &self.items
    }

    fn coverage(&self, checked: &HashSet<usize>) -> Coverage {
        Coverage { declared: self.declared, checked: checked.len() }
    }

    fn has_skipped(&self, symbol: &str) -> bool {
        self.skipped.contains(symbol)
    }

    fn alias(&self, item: usize) -> Option<String> {
        Some(self.method(item).to_string())
    }

    fn idioms(&self) -> Idioms {
        Idioms {
            has_own_names: true,
            converts_bool: true,
            omits_empty_params: true,
            truncates_results: true,
            lends_addresses: true,
            flattens_arrays: true,
            // Both runtimes align their stacks and the marshaller's buffers to 8, whatever `Pack` says.
            provided_align: Some(8),
        }
    }

    fn measure(&self, wanted: &[usize]) -> Result<Measured, DeclaredError> {
        let outline = Outline::new(vec![Part::always(probes::prelude())]);
        let mut measured = Measured { outline, ..Measured::default() };
        for (position, layouts) in self.layouts().enumerate() {
            let items = wanted.iter().filter(|&&item| self.methods[item].1 == position);
            measure::add(&mut measured, layouts, items.map(|&item| (item, self.method(item))));
        }
        Ok(measured)
    }

    fn write(&self, measured: &Measured, request: &ProbeRequest) -> Result<Option<Written>, String> {
        probes::write(&measured.types, request, self.method(request.item).export.is_some())
    }

    fn excerpt(&self, types: &Types, item: usize, quantity: Option<&Quantity>) -> Option<Insertion> {
        probes::excerpt(self.method(item), types, quantity)
    }

    fn review(&self, counterparts: &[Counterpart]) -> Vec<Review> {
        let mut layouts = Vec::from_iter(self.layouts());
        let review = |counterpart: &Counterpart| {
            let (method, position) = &self.methods[counterpart.item];
            let (layouts, mut faults) = (&mut layouts[*position], Vec::new());
            if let Ok(call) = layouts.native_call(method) {
                faults = self.faults.of(layouts, method, &call);
                faults.extend(
                    narrow_bool(&call, counterpart.types.reference).filter(|_| method.import.is_some()),
                );
            }
            let roles = Vec::from_iter(faults.iter().filter_map(|fault| fault.role));
            let needs_advice = counterpart.is_at_fault || !roles.is_empty();
            let counterpart =
                Counterpart { faulty: [&counterpart.faulty[..], &roles].concat(), ..*counterpart };
            let advice =
                needs_advice.then(|| suggest::fix(layouts, self.assemblies[*position], method, &counterpart));
            Review { advice: advice.flatten(), faults }
        };
        counterparts.iter().map(review).collect()
    }
}

/// For a result of which .NET reads only the low byte. `c` is C's function.
fn narrow_bool(call: &NativeCall, c: Ty) -> Option<Fault> {
    let is_narrow = |it: &&Layout| it.ty == Type::Primitive(Primitive::Bool) && it.size == 1;
    call.result.as_deref().filter(is_narrow)?;
    let result = c.to(c.prototype()?.result?);
    let has_wider_values = match result.kind() {
        Kind::Enum(body) => body.variants.iter().any(|(_, value)| *value != 0 && value % 256 == 0),
        Kind::Scalar(scalar) => !scalar.is_float() && (2..=4).contains(&result.size()),
        _ => false,
    };
    let cause =
        format!("C returns {}, and C# reads only its low byte, so 256 would be false", result.label());
    has_wider_values.then_some(Fault { rule: Rule::NarrowBool, cause, role: None })
}

/// The versions are those whose rules are followed.
pub fn tool(runtime: Runtime) -> Tool {
    let (name, version) = match runtime {
        Runtime::Mono => ("mono", Version::new(10, 0, 12)),
        Runtime::CoreClr => ("coreclr", Version::new(11, 0, 0)),
    };
    Tool::new(name, version, Some("modelled".to_owned()))
}

fn item(sources: &Sources, method: &Method) -> Item {
    let symbol = method.entry_point().to_owned();
    let params = method.written().params.iter().map(|param| Param { name: param.name.clone(), len: None });
    Item {
        name: symbol.clone(),
        symbols: vec![symbol],
        import: None,
        location: Some(sources.locate(method)),
        kind: ItemKind::Function { params: params.collect() },
        scope: if method.export.is_some() { Scope::Exported } else { Scope::Declared },
    }
}
