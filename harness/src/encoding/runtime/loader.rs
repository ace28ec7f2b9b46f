//! Reads a [blob](super::blob), lays its types out and writes its signature string.
//!
//! Each entry is reduced, as it is read, to a [`Loaded`]: all that a later entry or a token can ask about it.
//! Entries refer only backwards, so nothing recurses, and each turn of each loop consumes a byte. No blob
//! can therefore exhaust the stack or take more than linear time.

use super::blob::{RADIX, code, traits};
use super::loaded::{ARGUMENT_ALIGN, Extent, Loaded, Slot};
use crate::encoding::{Dialect, Refusal};
use crate::model::Target;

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
    if call.traits & traits::UNBOXING_STUB != 0 {
        call.write_key(pointer, dialect, &mut emit)?;
        return Ok(needed);
    }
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
    traits: u64,
    result: Option<Loaded>,
    parameters: Vec<Loaded>,
}

impl CallFlags {
    /// The key of the method's unboxing stub: a letter for each wasm value.
    fn write_key(
        &self,
        pointer: Loaded,
        dialect: Dialect,
        emit: &mut impl FnMut(&str),
    ) -> Result<(), Refusal> {
        emit("U");
        if self.context {
            emit(if self.traits & traits::METHOD_CONTEXT == 0 { "G" } else { "M" });
        }
        let result = self.result.map_or_else(|| "v".into(), Loaded::result_token);
        let has_buffer = result.starts_with('S');
        emit(if has_buffer { "vr" } else { &result });
        let [stack_pointer, this, entry_point] = [Some(pointer); 3];
        let hidden =
            [stack_pointer, this, has_buffer.then_some(pointer), self.continuation.then_some(pointer)];
        for value in hidden.iter().flatten().chain(&self.parameters).chain(&entry_point) {
            emit(&value.wasm_values(pointer, dialect)?);
        }
        Ok(())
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
        let mut call = CallFlags {
            managed: self.flag()?,
            this: self.flag()?,
            context: self.flag()?,
            continuation: self.flag()?,
            traits: self.number()?,
            result: self.flag()?.then(|| self.earlier_type()).transpose()?,
            parameters: (0..self.number()?).map(|_| self.earlier_type()).collect::<Result<_, _>>()?,
        };
        if self.position != self.blob.len() {
            return Err(self.malformed("bytes follow the signature"));
        }
        call.continuation |= call.traits & traits::ASYNC_VARIANT != 0
            || call.traits & (traits::ASYNC | traits::RETURNS_TASK) == traits::ASYNC;
        if call.traits & traits::STRING_CONSTRUCTOR != 0 {
            (call.this, call.result) = (false, Some(self.pointer));
        }
        Ok(call)
    }

    fn entry(&mut self) -> Result<Loaded, Refusal> {
        match self.number()? {
            code::VECTOR => self.vector(),
            code::GENERIC_VECTOR => self.generic_vector(),
            code::ARRAY => self.array(),
            code::STRUCT => self.record(Extent::then),
            code::UNION => self.record(|members, next| Some(members.overlay(next))),
            code::SEQUENTIAL => self.laid_out(false),
            code::EXPLICIT => self.explicit(),
            code::AUTO => self.auto(),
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
        if size < Slot::V128.size {
            let bits = Loaded::integer(size);
            return Ok(Loaded::record(bits.extent, &[bits]));
        }
        Ok(Loaded::leaf(size, Slot::V128, 'V'))
    }

    /// The numerical element types run from `I1` to `R8`, and then come `I` and `U`.
    fn generic_vector(&mut self) -> Result<Loaded, Refusal> {
        let is_numerical = matches!(self.number()?, 0x04..=0x0d | 0x18 | 0x19);
        let declared = self.earlier_type()?;
        let Extent { size, align } = declared.extent;
        let is_vector = is_numerical && size == align && size >= Slot::V128.size;
        Ok(if is_vector { Loaded::leaf(size, Slot::V128, 'V') } else { declared })
    }

    /// An inline array is a struct whose only field is the first element, with room after it for the others.
    fn array(&mut self) -> Result<Loaded, Refusal> {
        let element = self.earlier_type()?;
        let length = self.number()?;
        let size = self.fits(element.extent.size.checked_mul(length))?;
        Ok(Loaded::record(Extent { size, align: element.extent.align }, &[element]))
    }

    /// A struct or a union, which differ only in how they `place` the next field.
    fn record(&mut self, place: fn(Extent, Extent) -> Option<Extent>) -> Result<Loaded, Refusal> {
        let intrinsic = self.flag()?;
        let packed = self.power_of_two()?.unwrap_or(u64::MAX);
        let align = self.power_of_two()?.unwrap_or(1);
        let declared = Extent { size: self.number()?, align };

        let (mut extent, mut fields) = (Extent::EMPTY, Vec::new());
        for _ in 0..self.number()? {
            let field = self.earlier_type()?;
            fields.push(field);
            extent.size = extent.size.max(self.number()?);
            let capped = Extent { size: field.extent.size, align: field.extent.align.min(packed) };
            extent = self.fits(place(extent, capped))?;
        }
        let record = Loaded::record(self.fits(extent.overlay(declared).padded())?, &fields);
        Ok(if intrinsic { record.intrinsic() } else { record })
    }

    /// A .NET struct whose layout its author chose.
    fn laid_out(&mut self, has_offsets: bool) -> Result<Loaded, Refusal> {
        let packed = self.power_of_two()?.unwrap_or(u64::MAX);
        let declared_size = self.number()?;

        let (mut extent, mut fields) = (Extent::EMPTY, Vec::new());
        for _ in 0..self.number()? {
            let field = self.earlier_type()?;
            fields.push(field);
            let (size, align) = (field.extent.size, field.extent.align.min(packed));
            let with_field = match has_offsets {
                true => self.number()?.checked_add(size).map(|size| extent.overlay(Extent { size, align })),
                false => extent.then(Extent { size, align }),
            };
            extent = self.fits(with_field)?;
        }
        extent.size = extent.size.max(declared_size).max(1);
        Ok(Loaded::record(if declared_size == 0 { self.fits(extent.padded())? } else { extent }, &fields))
    }

    fn explicit(&mut self) -> Result<Loaded, Refusal> {
        let is_blittable = self.flag()?;
        let mut loaded = self.laid_out(true)?;
        if !is_blittable {
            loaded.align = self.pointer.align;
        }
        Ok(loaded)
    }

    /// The primitives go in order of falling size, which leaves no gaps, so their sum is all that matters.
    fn auto(&mut self) -> Result<Loaded, Refusal> {
        let fields: Vec<_> = (0..self.number()?).map(|_| self.earlier_type()).collect::<Result<_, _>>()?;
        let word = self.pointer.extent.size;
        let (primitives, structs): (Vec<&Loaded>, Vec<_>) = fields.iter().partition(|it| it.is_primitive);
        let front = Extent {
            size: primitives.iter().map(|it| it.extent.size).sum(),
            align: primitives.iter().map(|it| it.extent.size.max(word)).fold(1, u64::max),
        };
        let mut extent =
            self.fits(structs.iter().try_fold(front, |placed, next| placed.then(next.extent)))?;
        extent.size = extent.size.max(1);
        extent.align = if extent.size > word {
            extent.align.min(ARGUMENT_ALIGN)
        } else {
            extent.size.next_power_of_two()
        };
        Ok(Loaded::record(self.fits(extent.padded())?, &fields))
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
        let mut loaded = Loaded::composite(self.fits(extent)?, tag.slot, only_field);
        loaded.is_primitive =
            only_field.is_some_and(|it| it.is_primitive && it.extent.size == loaded.extent.size);
        Ok(loaded)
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
