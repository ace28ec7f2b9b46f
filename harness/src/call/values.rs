//! The values that a function is called with. Each is valid for its type.

use std::collections::HashMap;

use super::arena::WIRE;
use super::poison::POISON;
use crate::model::{Error, Layout, Parts, Placed, Pointer, Result, Scalar, Type, bail};
use crate::probe::TypeKey;

/// With more union members and enum variants than this to try, an even sample is taken.
const MAX_CHOICES: u64 = 256;
/// Up to this many choices are each tried with every pattern. Beyond that, each gets only the first pattern.
const MAX_CHOICES_IN_FULL: u64 = 8;
/// Bounds the sample further for large values.
const MAX_TOTAL_BYTES: u64 = 32 << 20;

/// The bytes of one value. Padding holds poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub bytes: Vec<u8>,
    /// The bits of each byte that must arrive unchanged.
    pub mask: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pattern {
    /// 11 12 13 and so on, through the whole call.
    Counting,
    /// Scrambled bytes, each with its top bit set.
    Negative,
    /// The largest signed integer, which as a float is a quiet NaN with a full payload.
    Largest,
    /// The smallest signed integer, which as a float is -0.
    Smallest,
    /// Integers with every bit set, and signalling NaNs.
    Ones,
    Zero,
}

const PATTERNS: [Pattern; 6] =
    [Pattern::Counting, Pattern::Negative, Pattern::Largest, Pattern::Smallest, Pattern::Ones, Pattern::Zero];

/// For each round, one value for each of `layouts`.
pub fn rounds(layouts: &[&Layout]) -> Result<Vec<Vec<Value>>> {
    let mut filler = Filler { pattern: Pattern::Counting, count: 0, choices: HashMap::new() };
    let choices = layouts.iter().map(|layout| filler.choices(layout)).max().unwrap_or(1);
    let bytes: u64 = layouts.iter().map(|layout| layout.size).sum();
    let tried = choices.min(MAX_CHOICES).min(MAX_TOTAL_BYTES / bytes.max(1)).max(1);
    let sample =
        (0..tried).map(|n| (u128::from(n) * u128::from(choices - 1) / u128::from((tried - 1).max(1))) as u64);

    let mut rounds = Vec::new();
    for choice in sample {
        let in_full = choice == 0 || choices <= MAX_CHOICES_IN_FULL;
        for pattern in PATTERNS.into_iter().take(if in_full { PATTERNS.len() } else { 1 }) {
            (filler.pattern, filler.count) = (pattern, 0);
            rounds.push(layouts.iter().map(|layout| filler.value(layout, choice)).collect::<Result<_, _>>()?);
        }
    }
    Ok(rounds)
}

impl Value {
    /// The offset of the first byte of `received` that is wrong.
    pub fn first_difference(&self, received: &[u8]) -> Result<Option<usize>> {
        if received == self.bytes {
            return Ok(None);
        }
        if received.len() != self.bytes.len() {
            bail!(
                "internal error: a value of {} bytes was compared with {} bytes",
                self.bytes.len(),
                received.len()
            );
        }
        let mut bytes = self.bytes.iter().zip(&self.mask).zip(received);
        Ok(bytes.position(|((sent, mask), received)| (sent ^ received) & mask != 0))
    }

    fn put(&mut self, offset: u64, size: u64, bits: u128) -> Filled {
        self.put_masked(offset, size, bits, u128::MAX)
    }

    fn put_masked(&mut self, offset: u64, size: u64, bits: u128, significant: u128) -> Filled {
        let (range, len) = (offset as usize..(offset + size) as usize, self.bytes.len());
        let (Some(bytes), Some(mask)) = (self.bytes.get_mut(range.clone()), self.mask.get_mut(range)) else {
            bail!("internal error: {size} bytes at offset {offset} lie outside a value of {len} bytes");
        };
        for ((byte, mask), new) in
            bytes.iter_mut().zip(mask).zip(bits.to_le_bytes().into_iter().zip(significant.to_le_bytes()))
        {
            (*byte, *mask) = new;
        }
        Ok(())
    }
}

type Filled = Result<()>;

struct Filler {
    pattern: Pattern,
    /// Bytes made so far in this round.
    count: u64,
    choices: HashMap<TypeKey, u64>,
}

impl Filler {
    /// How many values it takes to show every union member and enum variant once.
    fn choices(&mut self, layout: &Layout) -> u64 {
        if layout.size == 0 || matches!(layout.parts, Parts::Leaf) {
            return 1;
        }
        let key = TypeKey::of(layout);
        if let Some(&choices) = self.choices.get(&key) {
            return choices;
        }
        let choices =
            alternatives(layout).map(|fields| self.choices_among(fields)).fold(0, u64::saturating_add);
        let choices =
            if let Parts::Array { element, .. } = &layout.parts { self.choices(element) } else { choices };
        self.choices.insert(key, choices);
        choices
    }

    fn choices_among(&mut self, fields: &[Placed]) -> u64 {
        fields.iter().map(|field| self.choices(&field.layout)).max().unwrap_or(1)
    }

    fn value(&mut self, layout: &Layout, choice: u64) -> Result<Value> {
        let size = layout.size as usize;
        let mut value = Value { bytes: vec![POISON; size], mask: vec![0; size] };
        self.fill(&mut value, 0, layout, choice)?;
        Ok(value)
    }

    fn fill(&mut self, value: &mut Value, offset: u64, layout: &Layout, choice: u64) -> Filled {
        match (&layout.parts, &layout.ty) {
            _ if layout.size == 0 => Ok(()),
            (Parts::Array { element, len }, _) => (0..*len)
                .try_for_each(|index| self.fill(value, offset + index * element.size, element, choice)),
            (Parts::Leaf, Type::Vector { lane, lanes }) => {
                let size = layout.size / u64::from(*lanes);
                (0..u64::from(*lanes))
                    .try_for_each(|n| value.put(offset + n * size, size, self.scalar(*lane, size)))
            }
            (Parts::Leaf, Type::Scalar(Scalar::BitInt { bits, signed })) => {
                let spare = 128 - u32::from(*bits);
                let high = self.scalar(Scalar::U128, layout.size).rotate_left(128 - 8 * layout.size as u32)
                    >> spare
                    << spare;
                let extended =
                    if *signed { (high.cast_signed() >> spare).cast_unsigned() } else { high >> spare };
                value.put_masked(offset, layout.size, extended, u128::MAX >> spare)
            }
            (Parts::Leaf, Type::Scalar(scalar)) => {
                value.put(offset, layout.size, self.scalar(*scalar, layout.size))
            }
            (Parts::Leaf, Type::Pointer(pointer)) => {
                value.put(offset, layout.size, self.pointer(*pointer, layout.size))
            }
            _ => self.fill_alternative(value, offset, layout, choice),
        }
    }

    fn fill_alternative(&mut self, value: &mut Value, offset: u64, layout: &Layout, choice: u64) -> Filled {
        let mut choice = choice % self.choices(layout).max(1);
        for (index, fields) in alternatives(layout).enumerate() {
            let choices = self.choices_among(fields);
            if choice >= choices {
                choice -= choices;
                continue;
            }
            if let Parts::Enum { tag, variants } = &layout.parts
                && let Some(variant) = variants.get(index)
            {
                value.put(offset, tag.size, variant.discriminant.cast_unsigned())?;
            }
            return fields
                .iter()
                .try_for_each(|field| self.fill(value, offset + field.offset, &field.layout, choice));
        }
        Err(Error::missing(format!("a value of `{}`", layout.ty)))
    }

    fn scalar(&mut self, scalar: Scalar, size: u64) -> u128 {
        let fresh = (0..size).fold(0, |bits, n| bits | u128::from(self.next_byte()) << (8 * n));
        let sign = 1u128 << (8 * size - 1);
        match (self.pattern, scalar) {
            (Pattern::Zero, _) | (Pattern::Smallest, Scalar::Bool) => 0,
            (Pattern::Counting | Pattern::Negative, Scalar::Bool) => fresh & 1,
            (_, Scalar::Bool) => 1,
            (Pattern::Counting | Pattern::Negative, _) => fresh,
            (Pattern::Largest, _) => sign - 1,
            (Pattern::Smallest, _) => sign,
            (Pattern::Ones, Scalar::F32) => 0x7f80_0000 | fresh & 0xffff,
            (Pattern::Ones, Scalar::F64) => 0x7ff0 << 48 | fresh & 0xffff,
            (Pattern::Ones, Scalar::F128) => 0x7fff << 112 | fresh & 0xffff,
            (Pattern::Ones, _) => u128::MAX,
        }
    }

    fn pointer(&mut self, pointer: Pointer, size: u64) -> u128 {
        let bits = self.scalar(Scalar::Usize, size);
        match (pointer, bits) {
            (Pointer::Raw, _) | (Pointer::OptionalReference | Pointer::OptionalFunction, 0) => bits,
            _ => 1 + bits % u128::from(WIRE - 1),
        }
    }

    fn next_byte(&mut self) -> u8 {
        self.count += 1;
        match self.pattern {
            Pattern::Negative => {
                let spread = self.count.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                0x80 | ((spread ^ spread >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 56) as u8
            }
            _ => 0x11 + ((self.count - 1) % 0xee) as u8,
        }
    }
}

/// The sets of fields of which a value holds exactly one.
fn alternatives(layout: &Layout) -> Box<dyn Iterator<Item = &[Placed]> + '_> {
    match &layout.parts {
        Parts::Struct(fields) => Box::new(std::iter::once(fields.as_slice())),
        Parts::Union(members) => Box::new(members.chunks(1)),
        Parts::Enum { variants, .. } => Box::new(variants.iter().map(|variant| variant.fields.as_slice())),
        Parts::Leaf | Parts::Array { .. } => Box::new(std::iter::empty()),
    }
}

#[cfg(test)]
mod tests;
