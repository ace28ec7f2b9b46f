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
mod suggest;

use std::collections::HashMap;
use std::sync::Arc;

use semver::Version;

use super::DeclaredError;
use super::c::Header;
use super::front_end::{
    Counterpart, FrontEnd, Idioms, Item, ItemKind, Measured, Param, ProbeRequest, Quantity, Review, Scope,
    Written,
};
use super::graph::Types;
use super::outline::Insertion;
use crate::assembly::{Assembly, Layouts, Method, Presence, Runtime, SelectedImports};
use crate::finding::{Rule, Tool};
use crate::model::Skipped;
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
    pub other_libraries: Vec<Skipped>,
}

impl<'a> PInvokes<'a> {
    pub fn new(
        assembly: &'a Assembly,
        runtime: Runtime,
        headers: &[Header],
        clang: &Toolchain,
    ) -> Result<PInvokes<'a>, DeclaredError> {
        let mut declared = HashMap::new();
        for item in headers.iter().flat_map(Header::items).filter(|item| item.has_symbol()) {
            let presence = if item.scope == Scope::System { Presence::Incidental } else { Presence::Present };
            for symbol in item.symbols.iter().chain([&item.name]) {
                let known = declared.entry(symbol.as_str()).or_insert(presence);
                *known = presence.max(*known);
            }
        }
        let presence = |symbol: &str| declared.get(symbol).copied().unwrap_or(Presence::Absent);
        let SelectedImports { methods, skipped } = assembly.select(presence, "no header declares")?;
        let name = assembly.path.display().to_string();
        let items = Vec::from_iter(methods.iter().map(|method| item(&name, method)));
        Ok(PInvokes {
            toolchain: clang.standing_for(tool(runtime)),
            other_libraries: skipped,
            name,
            assembly,
            runtime,
            items,
            methods,
        })
    }

    fn layouts(&self) -> Layouts<'a> {
        Layouts::new(self.assembly, self.runtime, self.toolchain.target().pointer_size)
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

    fn function_count(&self) -> usize {
        self.assembly.imports().count()
    }

    fn alias(&self, item: usize) -> Option<String> {
        Some(self.methods[item].to_string())
    }

    fn caption(&self, item: usize) -> String {
        let method = &self.methods[item];
        if method.source_name() == method.name { "as C# declares it" } else { "as `LibraryImport` passes it" }
            .to_owned()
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

    fn review(&self, counterparts: &[Counterpart]) -> Vec<Review> {
        let mut layouts = self.layouts();
        let review = |counterpart: &Counterpart| {
            let (method, is_marshalled) =
                (&self.methods[counterpart.item], !self.assembly.disables_marshalling);
            let advice = counterpart
                .is_at_fault
                .then(|| suggest::fix(&mut layouts, method, counterpart, is_marshalled));
            let bug = layouts.native_call(method).ok().and_then(|call| call.runtime_fault(self.runtime));
            Review {
                advice: advice.flatten(),
                faults: Vec::from_iter(bug.map(|cause| (Rule::RuntimeBug, cause))),
            }
        };
        counterparts.iter().map(review).collect()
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
        import: None,
        location: Some(method.location(file)),
        kind: ItemKind::Function { params: params.collect() },
        scope: Scope::Declared,
    }
}
