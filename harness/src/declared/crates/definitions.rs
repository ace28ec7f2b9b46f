//! A crate's `#[no_mangle]` definitions, in the place that C has in other comparisons.

use crate::declared::DeclaredError;
use crate::declared::front_end::{FrontEnd, Item, Measured, ProbeRequest, Quantity, Written};
use crate::declared::graph::Types;
use crate::declared::outline::Insertion;
use crate::declared::rust::Bindings;
use crate::finding::Tool;
use crate::toolchain::Toolchain;

pub struct Definitions<'a> {
    bindings: &'a Bindings,
    /// The crate's own, each named by its symbol.
    items: Vec<Item>,
    /// The crate's own, under a name that tells the two sides of a call apart.
    toolchain: Toolchain,
}

impl<'a> Definitions<'a> {
    pub fn of(bindings: &'a Bindings) -> Definitions<'a> {
        let rustc = bindings.toolchain();
        let tool = Tool {
            variant: Some(format!("the definition in {}", bindings.name())),
            ..Tool::clone(&rustc.tool)
        };
        let items =
            bindings.items().iter().map(|item| Item { name: item.symbol().to_owned(), ..item.clone() });
        Definitions { bindings, items: items.collect(), toolchain: rustc.standing_for(tool) }
    }
}

impl FrontEnd for Definitions<'_> {
    fn name(&self) -> &str {
        self.bindings.name()
    }

    fn language(&self) -> &'static str {
        "its definition"
    }

    fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    fn items(&self) -> &[Item] {
        &self.items
    }

    fn measure(&self, wanted: &[usize]) -> Result<Measured, DeclaredError> {
        self.bindings.measure(wanted)
    }

    fn write(&self, measured: &Measured, request: &ProbeRequest) -> Result<Option<Written>, String> {
        self.bindings.write(measured, request)
    }

    fn excerpt(&self, types: &Types, item: usize, quantity: Option<&Quantity>) -> Option<Insertion> {
        self.bindings.excerpt(types, item, quantity)
    }
}
