//! What the comparison needs from a language of declarations.
//!
//! A front end first lists what its text declares. It then measures the items that have a counterpart,
//! and writes probes that use those declarations. A compiler sees only those that a probe needs, so that a probe's cost
//! is independent of the size of the header, and reproducers are small.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::DeclaredError;
use super::coverage::Functions;
use super::graph::{Ty, TypeId, Types};
use super::outline::{Insertion, Outline};
use crate::finding::{Coverage, Rule, Sides};
pub use crate::libclang::{Import, Param};
use crate::model::Location;
use crate::probe::{Function, Place, Role};
use crate::toolchain::Toolchain;
use crate::wording::Advice;

pub trait FrontEnd: Sync {
    /// What messages call its text, such as the name of a file.
    fn name(&self) -> &str;

    fn language(&self) -> &'static str;

    /// What builds its probes, with every flag that the declarations need.
    fn toolchain(&self) -> &Toolchain;

    /// Items are named by their position here.
    fn items(&self) -> &[Item];

    /// What its text shows of symbols for which it has no item.
    fn absences(&self, _symbols: &HashSet<&str>) -> HashMap<String, Absence> {
        HashMap::new()
    }

    /// Why a tool's text lacks the item that C has at this position. Most macros are no constants, and need no reason.
    fn omission(&self, _position: usize, item: &Item) -> Option<String> {
        item.has_symbol().then(|| format!("it is not declared for {}", self.toolchain().tool))
    }

    /// `checked` has the positions of the functions that were.
    fn coverage(&self, checked: &HashSet<usize>) -> Coverage {
        Functions::of(self.items(), checked, true).coverage()
    }

    /// Whether it names a symbol for which it has no item, because that was skipped.
    fn has_skipped(&self, _symbol: &str) -> bool {
        false
    }

    /// What its author calls an item, if that is not the item's name.
    fn alias(&self, _item: usize) -> Option<String> {
        None
    }

    /// The label of an item's declaration in a finding.
    fn caption(&self, _item: usize) -> String {
        format!("as {} declares it", self.language())
    }

    fn idioms(&self) -> Idioms {
        Idioms::default()
    }

    fn measure(&self, wanted: &[usize]) -> Result<Measured, DeclaredError>;

    /// The caller and the callee of one probe, or why they cannot be written. `None` if it declares
    /// nothing to probe, as when bindings offer no way to read a bitfield.
    fn write(&self, measured: &Measured, request: &ProbeRequest) -> Result<Option<Written>, String>;

    /// For a reproducer: what mentions an item, and exports a quantity as a table of layouts.
    fn excerpt(&self, types: &Types, item: usize, quantity: Option<&Quantity>) -> Option<Insertion>;

    /// What only it knows of each of its items that was compared. The result is in their order, or empty.
    fn review(&self, _: &[Counterpart]) -> Vec<Review> {
        Vec::new()
    }
}

/// What the language of some bindings lets them do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Idioms {
    /// Whether types and fields are named without regard to C's, so that only offsets count.
    pub has_own_names: bool,
    /// Whether a `bool` stands for any integer, as true if that is not 0.
    pub converts_bool: bool,
    /// Whether every type takes room, so that a parameter which is empty in C is rightly left out.
    pub omits_empty_params: bool,
    /// Whether it takes the low bits of a result, so that a narrow type may hold C's enum.
    pub truncates_results: bool,
    /// Whether a reference is an address that the runtime makes for one call, and so is never a handle.
    pub lends_addresses: bool,
    /// Whether an array in a struct holds only numbers, so that one of integers stands for C's structs or rows.
    pub flattens_arrays: bool,
    /// The least alignment of the memory that it gives to C. It then expects none of the memory that it gets.
    pub provided_align: Option<u64>,
}

/// An item that was compared with one of C's.
pub struct Counterpart<'a> {
    pub item: usize,
    /// As C declares it.
    pub declared: &'a Item,
    pub types: Sides<Ty<'a>>,
    /// Whether it has a finding.
    pub is_at_fault: bool,
    /// The arguments, and the result, through which it reaches an error or a warning.
    pub faulty: Vec<Role>,
    /// The types of C's that lead to no fault, each with the name of a type that it agrees with.
    pub agreeing: &'a HashSet<(TypeId, &'a str)>,
}

pub struct Review {
    /// Added to each of its findings.
    pub advice: Option<Advice>,
    pub faults: Vec<Fault>,
}

/// A fault of a binding that the comparison cannot see.
pub struct Fault {
    pub rule: Rule,
    pub cause: String,
    /// The value whose type is at fault, if the advice is to replace that.
    pub role: Option<Role>,
}

/// A place that names a symbol without declaring it.
pub struct Absence {
    pub location: Location,
    pub cause: String,
    /// Whether a condition leaves the declaration out.
    pub is_conditional: bool,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub name: String,
    /// The names by which another language may know it. For a function, its symbol comes first.
    pub symbols: Vec<String>,
    /// Where C's attributes name one.
    pub import: Option<Import>,
    pub location: Option<Location>,
    pub kind: ItemKind,
    pub scope: Scope,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function {
        params: Vec<Param>,
    },
    Variable,
    Constant,
    /// A constant that belongs to a type, so its name alone says little.
    Enumerator,
    /// A struct, a union or an enum, or another name for any type.
    Type {
        is_alias: bool,
    },
}

/// Who can reach an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Declared here, and defined in what it is linked with.
    Declared,
    /// The same, in a system header.
    System,
    /// Imported from the wasm module of this name.
    Imported(String),
    /// Defined here, for others to use.
    Exported,
    /// Defined here, with no symbol that others could use.
    Private,
    /// The same, and not even with C's calling convention.
    Internal,
}

/// What a compiler made of the wanted items.
#[derive(Default)]
pub struct Measured {
    pub types: Types,
    pub items: HashMap<usize, Result<Measurement, Unmeasured>>,
    /// The part of the text that compiles, from which probes take their declarations.
    pub outline: Outline,
}

#[derive(Clone, Debug)]
pub struct Measurement {
    pub ty: TypeId,
    /// For a constant that is a number or a string.
    pub value: Option<ConstantValue>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConstantValue {
    /// An unsigned one above `i128::MAX` is held as its bits.
    Integer(i128),
    Float(f64),
    /// Without a closing zero.
    Text(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unmeasured {
    /// The declaration is at fault, for this cause, such as a compiler's message.
    Faulty(Rule, String),
    /// The declaration may be sound, but cannot be checked for this reason.
    Skipped(String),
}

pub struct ProbeRequest<'a> {
    /// What the names of the caller and the callee end in.
    pub number: usize,
    /// The item that is probed, or one that reaches the probed type.
    pub item: usize,
    pub probed: &'a Probed,
    pub function: &'a Function,
    /// The positions of C's empty parameters, if the bindings leave those out.
    pub omitted: &'a [usize],
}

#[derive(Clone, Debug)]
pub enum Probed {
    /// The item itself, which has this function type.
    Function(TypeId),
    /// A function type that the item reaches through a pointer.
    Callback(TypeId),
    /// A field of this record type. The function's two places are a number and the record.
    Bitfield { record: TypeId, name: String, bits: Range<u64> },
}

/// A number that a compiler can be asked for.
#[derive(Clone, Debug)]
pub enum Quantity {
    Size(TypeId),
    Align(TypeId),
    /// Of the field with this name.
    Offset(TypeId, String),
    /// The low 32 bits of the item, which is a constant.
    Value,
}

pub struct Written {
    pub insertion: Insertion,
    pub has_callee: bool,
}

impl Item {
    /// Whether it is a function or a variable that the linker knows.
    pub fn is_linked(&self) -> bool {
        self.has_symbol() && !matches!(self.scope, Scope::Private | Scope::Internal)
    }

    pub fn symbol(&self) -> &str {
        self.symbols.first().unwrap_or(&self.name)
    }

    /// Its symbol, with the wasm module that it is imported from.
    pub fn key(&self) -> (Option<&str>, &str) {
        (if let Scope::Imported(module) = &self.scope { Some(module) } else { None }, self.symbol())
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, ItemKind::Function { .. })
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.kind, ItemKind::Constant | ItemKind::Enumerator)
    }

    pub fn is_type(&self) -> bool {
        matches!(self.kind, ItemKind::Type { .. })
    }

    /// Whether it is a function or a variable.
    pub fn has_symbol(&self) -> bool {
        self.is_function() || self.kind == ItemKind::Variable
    }

    pub fn params(&self) -> &[Param] {
        if let ItemKind::Function { params } = &self.kind { params } else { &[] }
    }
}

/// How a probe writes a type that it passes by value.
pub fn spelling(ty: Ty<'_>) -> Result<&str, String> {
    ty.node()
        .spelling
        .as_deref()
        .ok_or_else(|| format!("it passes {}, which a probe cannot name", ty.label()))
}

/// The number and the record of a probe of a bitfield.
pub fn bitfield_places(function: &Function) -> Result<[&Place; 2], String> {
    match function.params.as_slice() {
        [number, record] => Ok([number, record]),
        _ => Err("it is not a bitfield".to_owned()),
    }
}
