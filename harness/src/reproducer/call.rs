//! `call.json`: all that `run.mjs` needs to know about one call.

use serde::Serialize;

use super::pair::Pair;
use crate::call::{Arena, Effect, How, Symptom, Value};
use crate::model::{Measures, Target, ValueType};
use crate::probe::{Place, Role, TypeTable};

/// Where the failing values are not known, the first rounds are listed, up to this many bytes.
const MAX_LISTED_BYTES: u64 = 64 << 10;
/// Enough for negative numbers, and for every alignment of the stack.
const MIN_ROUNDS: usize = 4;

#[derive(Serialize)]
pub struct CallFile {
    pages: u64,
    memory64: bool,
    /// The names of the numbers that each module reports, if they are to be compared.
    layouts: Vec<String>,
    places: Vec<Addresses>,
    watch: Option<Watch>,
    rounds: Vec<ReplayedRound>,
}

#[derive(Serialize)]
struct Addresses {
    name: String,
    sent: u64,
    seen: u64,
    kept: Option<u64>,
}

#[derive(Serialize)]
struct ReplayedRound {
    /// The tops of the caller's and the callee's stacks.
    stacks: [u64; 2],
    /// In hex, with `..` for padding.
    values: Vec<String>,
}

/// A rule that shows only between the two sides. `param` counts wasm parameters; none means the result.
#[derive(Serialize)]
#[serde(tag = "rule", rename_all = "lowercase")]
enum Watch {
    Extended {
        name: String,
        param: Option<usize>,
        bits: u64,
        signed: bool,
    },
    Aligned {
        name: String,
        param: usize,
        align: u64,
    },
    Stack,
    Once,
    /// Node cannot observe it.
    Unseen,
}

pub fn describe(pair: &Pair, arena: &Arena, types: &TypeTable) -> CallFile {
    let function = pair.function;
    let mut all: Vec<_> = pair.rounds.iter().cloned().enumerate().collect();
    let (mut layouts, mut watch) = (Vec::new(), None);
    match pair.symptom {
        Symptom::Layout(_) => {
            all.clear();
            layouts = layout_names(types);
        }
        Symptom::Signature(_) | Symptom::Rejected { .. } => all.truncate(2),
        Symptom::Value { mismatch, .. } => {
            let position = function.places().position(|place| place.role == mismatch.role).unwrap_or(0);
            all.retain(|(_, values)| values.get(position) == Some(&mismatch.sent));
        }
        Symptom::Effect(Effect::NotCopied { .. }) => all.truncate(1),
        Symptom::Effect(Effect::StackNotRestored { .. }) | Symptom::Trap(_) => {}
        Symptom::Effect(effect) => watch = Some(Watch::of(effect, pair).unwrap_or(Watch::Unseen)),
    }
    all.truncate(MIN_ROUNDS.max((MAX_LISTED_BYTES / function.bytes().max(1)) as usize));

    let round = |(number, values): (usize, Vec<Value>)| {
        let stacks = arena.stacks(function, number);
        ReplayedRound {
            stacks: [stacks.caller.end, stacks.callee.end],
            values: values.iter().map(hex).collect(),
        }
    };
    let addresses = |place: &Place| Addresses {
        name: place.role.to_string(),
        sent: place.sent,
        seen: place.seen(),
        kept: place.tests_copy.then(|| place.kept()),
    };
    let places = function.places().map(addresses).collect();
    let memory64 = pair.sides[0].toolchain.target().address_type() == ValueType::I64;
    CallFile {
        pages: arena.pages,
        memory64,
        layouts,
        places,
        watch,
        rounds: all.into_iter().map(round).collect(),
    }
}

impl CallFile {
    /// For two modules that only report a number each.
    pub fn of_number(arena: &Arena, name: &str, target: Target) -> CallFile {
        let (layouts, memory64) = (vec![name.to_owned()], target.address_type() == ValueType::I64);
        CallFile {
            pages: arena.pages,
            memory64,
            layouts,
            places: Vec::new(),
            watch: None,
            rounds: Vec::new(),
        }
    }

    pub fn is_unseen(&self) -> bool {
        matches!(self.watch, Some(Watch::Unseen))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

impl Watch {
    fn of(effect: &Effect, pair: &Pair) -> Option<Watch> {
        let (ty, travel) = pair.passing.as_ref()?;
        // JavaScript cannot stand in a call that carries a vector.
        if ty.params.iter().chain(&ty.results).any(|&ty| ty == ValueType::V128) {
            return None;
        }
        let how = |role| travel.params.get(pair.function.params.iter().position(|it| it.role == role)?);
        let param = |role| match how(role) {
            Some(How::Pointer(index)) => Some(*index),
            Some(How::Direct(slots)) => Some(slots.start),
            _ => travel.buffer.filter(|_| role == Role::Result),
        };
        Some(match *effect {
            Effect::NotExtended { role, .. } => {
                let layout = &pair.function.places().find(|place| place.role == role)?.layout;
                let signed = layout.integer()?.is_signed();
                Watch::Extended { name: role.to_string(), param: param(role), bits: 8 * layout.size, signed }
            }
            Effect::Misaligned { role, align, .. } => {
                Watch::Aligned { name: role.to_string(), param: param(role)?, align }
            }
            Effect::StackMisaligned { .. } => Watch::Stack,
            Effect::NotCalledOnce(_) => Watch::Once,
            _ => return None,
        })
    }
}

fn layout_names(types: &TypeTable) -> Vec<String> {
    let mut names = Vec::new();
    for layout in types.measured() {
        let offsets = Measures::fields(layout).map(|field| format!("offset of {}", field.name));
        let numbers = ["size", "alignment"].map(String::from).into_iter().chain(offsets);
        names.extend(numbers.map(|what| format!("{}, {what}", layout.ty)));
    }
    names
}

/// A byte with only some significant bits is followed by its mask, as in `1f&07`.
fn hex(value: &Value) -> String {
    let byte = |(byte, &mask): (&u8, &u8)| match mask {
        0 => "..".to_owned(),
        u8::MAX => format!("{byte:02x}"),
        _ => format!("{byte:02x}&{mask:02x}"),
    };
    value.bytes.iter().zip(&value.mask).map(byte).collect::<Vec<_>>().join(" ")
}
