//! The front end for the P/Invokes of a .NET assembly.
//!
//! ```text
//! App.dll --> assembly --> items --measure--> types --probes--> C that makes .NET's wasm calls
//! ```
//!
//! No .NET runs. Types are laid out by the runtime's rules, and a probe is C with only scalars and pointers in
//! its signature, so that the clang which builds it decides nothing.

mod measure;
mod probes;
mod review;
mod suggest;

use std::collections::HashMap;
use std::sync::Arc;

use semver::Version;

use super::DeclaredError;
use super::c::Header;
use super::front_end::{
    Counterpart, FrontEnd, Idioms, Item, ItemKind, Measured, Param, ProbeRequest, Quantity, Scope, Written,
};
use super::graph::Types;
use super::outline::Insertion;
use crate::assembly::{Assembly, Layouts, Method, Presence, Runtime, Selection};
use crate::finding::{Coverage, Finding, Outcome, Tool};
use crate::model::{Location, Skipped};
use crate::toolchain::Toolchain;

/// The P/Invokes into the library that the headers describe.
pub struct PInvokes<'a> {
    name: String,
    assembly: &'a Assembly,
    runtime: Runtime,
    toolchain: Toolchain,
    items: Vec<Item>,
    /// One for each item.
    methods: Vec<Arc<Method>>,
    /// Each item has a source of its own. This has the item by the address of that.
    by_source: HashMap<usize, usize>,
    other_libraries: Vec<Skipped>,
}

impl<'a> PInvokes<'a> {
    pub fn new(
        assembly: &'a Assembly,
        runtime: Runtime,
        headers: &[Header],
        clang: &Toolchain,
    ) -> Result<PInvokes<'a>, DeclaredError> {
        let mut declared = HashMap::new();
        for item in headers.iter().flat_map(Header::items).filter(|item| !item.is_constant()) {
            let presence = if item.scope == Scope::System { Presence::Incidental } else { Presence::Present };
            for symbol in item.symbols.iter().chain([&item.name]) {
                let known = declared.entry(symbol.as_str()).or_insert(presence);
                *known = presence.max(*known);
            }
        }
        let presence = |symbol: &str| declared.get(symbol).copied().unwrap_or(Presence::Absent);
        let Selection { methods, skipped } = assembly.select(presence, "no header declares")?;
        let name = assembly.path.display().to_string();
        let items = Vec::from_iter(methods.iter().map(|method| item(&name, method)));
        let addresses =
            items.iter().enumerate().filter_map(|(n, it)| Some((address(it.location.as_ref()?), n)));
        Ok(PInvokes {
            by_source: addresses.collect(),
            toolchain: clang.standing_for(tool(runtime)),
            other_libraries: skipped,
            name,
            assembly,
            runtime,
            items,
            methods,
        })
    }

    /// Adds the other libraries, and names the method in each finding.
    pub fn complete(self, mut outcome: Outcome) -> Outcome {
        outcome.findings.iter_mut().for_each(|finding| self.name_method(finding));
        let declared = self.assembly.imports().count();
        outcome.coverage = outcome.coverage.map(|it| Coverage { declared, ..it });
        outcome.skipped.extend(self.other_libraries);
        outcome
    }

    fn layouts(&self) -> Layouts<'a> {
        Layouts::new(self.assembly, self.runtime, self.toolchain.target().pointer_size)
    }

    /// The item that a finding shows.
    fn item_of(&self, finding: &Finding) -> Option<usize> {
        let mut shown = finding.related.iter().map(|(location, _)| location).chain(&finding.location);
        shown.find_map(|location| self.by_source.get(&address(location)).copied())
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

    fn idioms(&self) -> Idioms {
        // Both runtimes align their stacks and the marshaller's buffers to 8, whatever `Pack` says.
        Idioms { has_own_names: true, converts_bool: true, omits_empty_params: true, provided_align: Some(8) }
    }

    fn measure(&self, wanted: &[usize]) -> Result<Measured, DeclaredError> {
        Ok(measure::run(self.layouts(), wanted.iter().map(|&item| (item, &*self.methods[item]))))
    }

    fn write(&self, measured: &Measured, request: &ProbeRequest) -> Result<Option<Written>, String> {
        probes::write(&measured.types, request)
    }

    fn excerpt(&self, types: &Types, item: usize, quantity: Option<&Quantity>) -> Option<Insertion> {
        probes::excerpt(&self.methods[item], types, quantity)
    }

    fn review(&self, counterparts: &[Counterpart], findings: &mut Vec<Finding>) {
        self.suggest_fixes(counterparts, findings);
        findings.extend(self.runtime_faults(counterparts));
    }
}

/// The versions are those whose rules are followed.
pub fn tool(runtime: Runtime) -> Tool {
    let (name, version) = match runtime {
        Runtime::Mono => ("mono", Version::new(10, 0, 12)),
        Runtime::CoreClr => ("coreclr", Version::new(11, 0, 0)),
    };
    Tool::new(name, version, Some("modelled".to_owned()))
}

fn item(file: &str, method: &Method) -> Item {
    let symbol = method.entry_point().to_owned();
    let params = method.params.iter().map(|param| Param { name: param.name.clone(), len: None });
    Item {
        name: symbol.clone(),
        symbols: vec![symbol],
        location: Some(method.location(file)),
        kind: ItemKind::Function { params: params.collect() },
        scope: Scope::Declared,
    }
}

fn address(location: &Location) -> usize {
    Arc::as_ptr(&location.source).addr()
}
