//! Where the integers of a module come from, as far as a function pointer could be among them.

use std::collections::{BTreeSet, HashMap, HashSet};

use wasmparser::FuncType;

/// Past this many operands, only one of two alternatives is kept, which bounds the memory that branches can take.
const MAX_OPERANDS: usize = 1 << 23;
const MAX_TERMS: usize = 6;
/// wasm-ld puts no data below this address.
pub const FIRST_DATA: u64 = 1024;

#[derive(Default)]
pub struct DataFlow {
    /// In the order of their offsets. Those that nothing can reach are left out.
    pub calls: Vec<IndirectCall>,
    /// The functions that are exported, or called directly.
    pub entered: HashSet<u32>,
    /// How many functions are imported.
    pub imports: u32,
    pub changed_tables: HashSet<u32>,
    /// The operands of each indirect call, and of each direct one in a watched function, by its offset.
    pub arguments: HashMap<usize, Vec<FlowValue>>,
    /// What is written to each slot, at any time.
    pub writes: HashMap<FlowSlot, Vec<FlowValue>>,
    /// Every constant in the code. An object in static data is likely to start at one.
    pub constants: BTreeSet<u64>,
    /// The operands of all composite values, which refer to them by index.
    operands: Vec<FlowValue>,
}

pub struct IndirectCall {
    pub caller: u32,
    /// In the file.
    pub offset: usize,
    pub table: u32,
    pub signature: FuncType,
    pub index: FlowValue,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FlowValue {
    Unknown,
    Known(Address),
    /// Some multiple of a stride, as when an array is indexed.
    Multiple(u64),
    /// A parameter, or the result of a direct call.
    Read(FlowSlot),
    Load {
        base: OperandId,
        offset: u64,
        size: u8,
    },
    Sum(OperandId, OperandId),
    Either(OperandId, OperandId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OperandId(usize);

/// A constant, or an address in a stack frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    /// The function whose stack pointer it counts from.
    pub frame: Option<u32>,
    pub offset: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FlowSlot {
    Parameter {
        function: u32,
        position: u32,
    },
    Result {
        function: u32,
    },
    Memory(Address),
    /// This offset from any address that is not known where it is written, such as an object on the heap.
    Field(u64),
}

impl DataFlow {
    pub fn keep(&mut self, value: FlowValue) -> OperandId {
        self.operands.push(value);
        OperandId(self.operands.len() - 1)
    }

    pub fn operand(&self, OperandId(index): OperandId) -> FlowValue {
        self.operands[index]
    }

    pub fn either(&mut self, left: FlowValue, right: FlowValue) -> FlowValue {
        let includes = |whole: FlowValue, part: FlowValue| match whole {
            FlowValue::Either(first, second)
                if [first, second].iter().any(|&it| self.operand(it) == part) =>
            {
                true
            }
            _ => part == whole || part == FlowValue::Unknown,
        };
        if includes(right, left) {
            right
        } else if includes(left, right) || self.operands.len() > MAX_OPERANDS {
            left
        } else {
            FlowValue::Either(self.keep(left), self.keep(right))
        }
    }

    /// The address of the first element, for a pointer that is indexed or stepped.
    pub fn array_start(&self, value: FlowValue) -> Option<Address> {
        let (mut rest, mut offset) = (value, 0);
        for _ in 0..MAX_TERMS {
            let (left, right) = match rest {
                FlowValue::Known(address) => return Some(address.plus(offset)),
                FlowValue::Multiple(_) => return Some(Address { frame: None, offset }),
                FlowValue::Sum(left, right) => (self.operand(left), self.operand(right)),
                _ => return None,
            };
            rest = match (left, right) {
                (other, FlowValue::Multiple(_)) | (FlowValue::Multiple(_), other) => other,
                (other, term) | (term, other) if let Some(term) = term.as_constant() => {
                    offset = offset.wrapping_add(term);
                    other
                }
                _ => return None,
            };
        }
        None
    }

    /// The offset in its object of what is loaded or stored at `base + offset`. A compiler moves a field's offset
    /// into the instruction only if it knows that the sum does not wrap.
    pub fn field(&self, base: FlowValue, offset: u64) -> u64 {
        let FlowValue::Sum(_, added) = base else { return offset };
        offset.wrapping_add(self.operand(added).as_constant().filter(|&it| it < FIRST_DATA).unwrap_or(0))
    }

    /// What a write adds to a variable in a stack frame, which is how unoptimised code steps a pointer.
    pub fn step(&self, slot: FlowSlot, value: FlowValue) -> Option<u64> {
        let FlowValue::Sum(old, added) = value else { return None };
        let FlowValue::Load { base, offset, .. } = self.operand(old) else { return None };
        let FlowValue::Known(frame @ Address { frame: Some(_), .. }) = self.operand(base) else {
            return None;
        };
        self.operand(added).as_constant().filter(|_| slot == FlowSlot::Memory(frame.plus(offset)))
    }

    pub fn write(&mut self, slot: FlowSlot, value: FlowValue) {
        if value != FlowValue::Unknown {
            let values = self.writes.entry(slot).or_default();
            if values.last() != Some(&value) {
                values.push(value);
            }
        }
    }
}

impl FlowValue {
    pub fn constant(offset: u64) -> FlowValue {
        FlowValue::Known(Address { frame: None, offset })
    }

    pub fn as_constant(self) -> Option<u64> {
        match self {
            FlowValue::Known(Address { frame: None, offset }) => Some(offset),
            _ => None,
        }
    }
}

impl Address {
    pub fn plus(self, offset: u64) -> Address {
        Address { offset: self.offset.wrapping_add(offset), ..self }
    }
}
