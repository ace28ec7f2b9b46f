//! Reads a [blob](super::blob), lays its types out and writes its signature string.
//!
//! Each entry is reduced, as it is read, to a [`Loaded`]: all that a later entry or a token can ask about it.
//! Entries refer only backwards, so nothing recurses, and each turn of each loop consumes a byte. No blob
//! can therefore exhaust the stack or take more than linear time.

use super::blob::{RADIX, code};
use crate::encoding::{Dialect, Refusal};
use crate::model::Target;

/// The slot count is one digit.
const MAX_SLOTS: u64 = 9;
/// Every argument is aligned to this much anyway, so only a stricter struct needs `A`.
const ARGUMENT_ALIGN: u64 = 8;

/// Writes as much of the blob's string as fits in `buffer`, and returns the length of the whole string.
/// After a refusal the buffer's contents mean nothing.
pub fn write_string(
    blob: &[u8],
    target: Target,
    dialect: Dialect,
    buffer: &mut [u8],
) -> Result<usize, Refusal> {
    let pointer = match target.pointer_size {
        size @ (4 | 8) => Loaded::integer(size),
        size => return Err(Refusal::Malformed(format!("no wasm target has pointers of {size} bytes"))),
    };
    let mut loader = Loader { blob, position: 0, pointer, table: Vec::new() };
    for _ in 0..loader.number()? {
        let entry = loader.entry()?;
        loader.table.push(entry);
    }
    let call = loader.call()?;

    let mut needed = 0;
    let mut emit = |token: &str| {
        for byte in token.bytes() {
            if let Some(cell) = buffer.get_mut(needed) {
                *cell = byte;
            }
            needed += 1;
        }
    };
    emit(&call.result.map_or_else(|| "v".into(), Loaded::result_token));
    if call.this {
        emit("T");
    }
    if call.context {
        emit(&pointer.parameter_token(dialect)?);
    }
    if call.continuation {
        emit("a");
    }
    for parameter in call.parameters {
        emit(&parameter.parameter_token(dialect)?);
    }
    if call.managed {
        emit("p");
    }
    Ok(needed)
}

struct CallFlags {
    managed: bool,
    this: bool,
    context: bool,
    continuation: bool,
    result: Option<Loaded>,
    parameters: Vec<Loaded>,
}

/// The room that a type, or the part of it read so far, takes up.
#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    align: u64,
}

impl Extent {
    const EMPTY: Extent = Extent { size: 0, align: 1 };

    /// With `next` placed after it, as in a struct. `None` on overflow.
    fn then(self, next: Extent) -> Option<Extent> {
        let size = self.size.checked_next_multiple_of(next.align)?.checked_add(next.size)?;
        Some(Extent { size, align: self.align.max(next.align) })
    }

    /// With `other` laid over it, as in a union.
    fn overlay(self, other: Extent) -> Extent {
        Extent { size: self.size.max(other.size), align: self.align.max(other.align) }
    }

    /// With its tail padding. `None` on overflow.
    fn padded(self) -> Option<Extent> {
        Some(Extent { size: self.size.checked_next_multiple_of(self.align)?, ..self })
    }
}

/// The wasm value that a wide intrinsic type is cut into.
#[derive(Clone, Copy)]
struct Slot {
    letter: char,
    size: u64,
}

impl Slot {
    const I64: Slot = Slot { letter: 'l', size: 8 };
    const V128: Slot = Slot { letter: 'V', size: 16 };
}

#[derive(Clone, Copy)]
enum Passing {
    Value(char),
    Slots { letter: char, count: u64 },
    Aggregate,
}

/// A type that has been laid out and classified.
#[derive(Clone, Copy)]
struct Loaded {
    extent: Extent,
    /// The slot of its first leaf, which an intrinsic type that starts with this one inherits.
    slot: Slot,
    passing: Passing,
}

impl Loaded {
    /// A scalar or a vector: one `letter`, unless it is too wide for its slot.
    fn leaf(size: u64, slot: Slot, letter: char) -> Loaded {
        Loaded { extent: Extent { size, align: size }, slot, passing: Passing::Value(letter) }.intrinsic()
    }

    fn integer(size: u64) -> Loaded {
        Loaded::leaf(size, Slot::I64, if size <= 4 { 'i' } else { 'l' })
    }

    /// A type that is passed as its only field if that fills it, and otherwise through a pointer.
    fn composite(extent: Extent, slot: Slot, only_field: Option<Loaded>) -> Loaded {
        let filling = only_field.filter(|field| field.extent.size == extent.size);
        Loaded { extent, slot, passing: filling.map_or(Passing::Aggregate, |field| field.passing) }
    }

    /// The same type marked intrinsic. Taking several slots wins over being a wrapper.
    fn intrinsic(mut self) -> Loaded {
        let Extent { size, align } = self.extent;
        if align == size && size > self.slot.size {
            self.passing = Passing::Slots { letter: self.slot.letter, count: size / self.slot.size };
        }
        self
    }

    fn result_token(self) -> String {
        match (self.extent.size, self.passing) {
            (0, _) => "v".into(),
            (_, Passing::Value(letter)) => letter.into(),
            (size, Passing::Slots { .. } | Passing::Aggregate) => format!("S{size}"),
        }
    }

    fn parameter_token(self, dialect: Dialect) -> Result<String, Refusal> {
        let Extent { size, align } = self.extent;
        Ok(match (self.passing, dialect) {
            _ if size == 0 => "e".into(),
            (Passing::Value(letter), _) => letter.into(),
            (Passing::Slots { letter, count }, Dialect::MultiSlot | Dialect::Aligned) => match count {
                ..=MAX_SLOTS => format!("{letter}{count}"),
                slots => return Err(Refusal::TooManySlots { slots }),
            },
            (Passing::Aggregate, Dialect::Aligned) if align > ARGUMENT_ALIGN => format!("A{size}"),
            _ => format!("S{size}"),
        })
    }
}

struct Loader<'a> {
    blob: &'a [u8],
    position: usize,
    pointer: Loaded,
    table: Vec<Loaded>,
}

impl Loader<'_> {
    fn call(&mut self) -> Result<CallFlags, Refusal> {
        let call = CallFlags {
            managed: self.flag()?,
            this: self.flag()?,
            context: self.flag()?,
            continuation: self.flag()?,
            result: self.flag()?.then(|| self.earlier_type()).transpose()?,
            parameters: (0..self.number()?).map(|_| self.earlier_type()).collect::<Result<_, _>>()?,
        };
        if self.position != self.blob.len() {
            return Err(self.malformed("bytes follow the signature"));
        }
        Ok(call)
    }

    fn entry(&mut self) -> Result<Loaded, Refusal> {
        match self.number()? {
            code::VECTOR => self.vector(),
            code::ARRAY => self.array(),
            code::STRUCT => self.record(Extent::then),
            code::UNION => self.record(|members, next| Some(members.overlay(next))),
            code::TAG_THEN_UNION => self.enumeration(TagPlace::BeforeTheUnion),
            code::UNION_OF_TAGGED => self.enumeration(TagPlace::InEachVariant),
            other => self.primitive_of(other),
        }
    }

    fn primitive(&mut self) -> Result<Loaded, Refusal> {
        self.number().and_then(|code| self.primitive_of(code))
    }

    fn primitive_of(&self, code: u64) -> Result<Loaded, Refusal> {
        Ok(match code {
            code::INT8 => Loaded::integer(1),
            code::INT16 => Loaded::integer(2),
            code::INT32 => Loaded::integer(4),
            code::INT64 => Loaded::integer(8),
            code::INT128 | code::FLOAT128 => Loaded::integer(16),
            code::NATIVE_INT => self.pointer,
            code::FLOAT32 => Loaded::leaf(4, Slot::I64, 'f'),
            code::FLOAT64 => Loaded::leaf(8, Slot::I64, 'd'),
            _ => return Err(self.malformed("an unexpected type code")),
        })
    }

    fn vector(&mut self) -> Result<Loaded, Refusal> {
        let lane = self.primitive()?;
        let lanes = self.power_of_two()?.ok_or_else(|| self.malformed("a vector has no lanes"))?;
        let size = self.fits(lane.extent.size.checked_mul(lanes))?;
        Ok(if size < Slot::V128.size { Loaded::integer(size) } else { Loaded::leaf(size, Slot::V128, 'V') })
    }

    fn array(&mut self) -> Result<Loaded, Refusal> {
        let element = self.earlier_type()?;
        let length = self.number()?;
        let size = self.fits(element.extent.size.checked_mul(length))?;
        Ok(Loaded::composite(Extent { size, align: element.extent.align }, element.slot, None))
    }

    /// A struct or a union, which differ only in how they `place` the next field.
    fn record(&mut self, place: fn(Extent, Extent) -> Option<Extent>) -> Result<Loaded, Refusal> {
        let intrinsic = self.flag()?;
        let packed = self.power_of_two()?.unwrap_or(u64::MAX);
        let align = self.power_of_two()?.unwrap_or(1);
        let declared = Extent { size: self.number()?, align };
        let count = self.number()?;

        let mut extent = Extent::EMPTY;
        let mut first = None;
        for _ in 0..count {
            let field = self.earlier_type()?;
            first.get_or_insert(field);
            extent.size = extent.size.max(self.number()?);
            let capped = Extent { size: field.extent.size, align: field.extent.align.min(packed) };
            extent = self.fits(place(extent, capped))?;
        }
        let extent = self.fits(extent.overlay(declared).padded())?;
        let slot = first.map_or(Slot::I64, |field| field.slot);
        let record = Loaded::composite(extent, slot, first.filter(|_| count == 1));
        Ok(if intrinsic { record.intrinsic() } else { record })
    }

    fn enumeration(&mut self, tag_place: TagPlace) -> Result<Loaded, Refusal> {
        let tag = self.primitive()?;
        let declared = Extent { size: 0, align: self.power_of_two()?.unwrap_or(1) };
        let (before_union, before_fields) = match tag_place {
            TagPlace::BeforeTheUnion => (tag.extent, Extent::EMPTY),
            TagPlace::InEachVariant => (Extent::EMPTY, tag.extent),
        };

        // Nothing follows a variant or their union, so the enum's own tail padding covers theirs.
        let mut union = before_fields;
        let mut only_field = Some(tag);
        for _ in 0..self.number()? {
            let mut variant = before_fields;
            for _ in 0..self.number()? {
                let field = self.earlier_type()?;
                variant = self.fits(variant.then(field.extent))?;
                only_field = None;
            }
            union = union.overlay(variant);
        }
        let extent = before_union.then(union).and_then(|whole| whole.overlay(declared).padded());
        Ok(Loaded::composite(self.fits(extent)?, tag.slot, only_field))
    }

    fn earlier_type(&mut self) -> Result<Loaded, Refusal> {
        let index = usize::try_from(self.number()?).ok();
        let entry = index.and_then(|index| self.table.get(index));
        entry.copied().ok_or_else(|| self.malformed("an index names no earlier type"))
    }

    /// A power of two, or `None` for 0.
    fn power_of_two(&mut self) -> Result<Option<u64>, Refusal> {
        match self.number()? {
            0 => Ok(None),
            number if number.is_power_of_two() => Ok(Some(number)),
            _ => Err(self.malformed("an alignment or lane count is not a power of two")),
        }
    }

    fn flag(&mut self) -> Result<bool, Refusal> {
        match self.number()? {
            0 => Ok(false),
            1 => Ok(true),
            _ => Err(self.malformed("a flag is neither 0 nor 1")),
        }
    }

    fn number(&mut self) -> Result<u64, Refusal> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(RADIX.ilog2() as usize) {
            let byte = *self.blob.get(self.position).ok_or_else(|| self.malformed("the blob ends early"))?;
            self.position += 1;
            let Some(digit) = u64::from(byte % RADIX).checked_mul(1 << shift) else { break };
            number += digit;
            if byte < RADIX {
                return Ok(number);
            }
        }
        Err(self.malformed("a number exceeds 64 bits"))
    }

    fn fits<T>(&self, checked: Option<T>) -> Result<T, Refusal> {
        checked.ok_or_else(|| self.malformed("a size exceeds 64 bits"))
    }

    fn malformed(&self, problem: &str) -> Refusal {
        Refusal::Malformed(format!("after {} bytes, {problem}", self.position))
    }
}

/// Where an enum keeps its tag.
#[derive(Clone, Copy)]
enum TagPlace {
    BeforeTheUnion,
    InEachVariant,
}
