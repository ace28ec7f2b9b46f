//! What the loader keeps of a type, and the tokens that follow from it.

use crate::encoding::{Dialect, Refusal};

/// The slot count is one digit.
const MAX_SLOTS: u64 = 9;
/// Every argument is aligned to this much anyway, so only a stricter struct needs `A`.
pub const ARGUMENT_ALIGN: u64 = 8;

/// The room that a type, or the part of it read so far, takes up.
#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

impl Extent {
    pub const EMPTY: Extent = Extent { size: 0, align: 1 };

    /// With `next` placed after it, as in a struct. `None` on overflow.
    pub fn then(self, next: Extent) -> Option<Extent> {
        let size = self.size.checked_next_multiple_of(next.align)?.checked_add(next.size)?;
        Some(Extent { size, align: self.align.max(next.align) })
    }

    /// With `other` laid over it, as in a union.
    pub fn overlay(self, other: Extent) -> Extent {
        Extent { size: self.size.max(other.size), align: self.align.max(other.align) }
    }

    /// With its tail padding. `None` on overflow.
    pub fn padded(self) -> Option<Extent> {
        Some(Extent { size: self.size.checked_next_multiple_of(self.align)?, ..self })
    }
}

/// The wasm value that a wide intrinsic type is cut into.
#[derive(Clone, Copy)]
pub struct Slot {
    letter: char,
    pub size: u64,
}

impl Slot {
    pub const I64: Slot = Slot { letter: 'l', size: 8 };
    pub const V128: Slot = Slot { letter: 'V', size: 16 };
}

#[derive(Clone, Copy)]
enum Passing {
    Value(char),
    Slots { letter: char, count: u64 },
    Aggregate,
}

/// A type that has been laid out and classified.
#[derive(Clone, Copy)]
pub struct Loaded {
    pub extent: Extent,
    /// The slot of its first leaf, which an intrinsic type that starts with this one inherits.
    pub slot: Slot,
    passing: Passing,
    /// A number of up to 8 bytes, a pointer or an enum. Auto layout moves these to the front.
    pub is_primitive: bool,
    /// As an argument.
    pub align: u64,
}

impl Loaded {
    /// A scalar or a vector: one `letter`, unless it is too wide for its slot.
    pub fn leaf(size: u64, slot: Slot, letter: char) -> Loaded {
        let (extent, is_primitive) = (Extent { size, align: size }, size <= Slot::I64.size);
        Loaded { extent, slot, passing: Passing::Value(letter), is_primitive, align: size }.intrinsic()
    }

    pub fn integer(size: u64) -> Loaded {
        Loaded::leaf(size, Slot::I64, if size <= 4 { 'i' } else { 'l' })
    }

    /// A type that is passed as its only field if that fills it, and otherwise through a pointer.
    pub fn composite(extent: Extent, slot: Slot, only_field: Option<Loaded>) -> Loaded {
        let filling = only_field.filter(|field| field.extent.size == extent.size);
        let passing = filling.map_or(Passing::Aggregate, |field| field.passing);
        Loaded { extent, slot, passing, is_primitive: false, align: extent.align }
    }

    /// A struct or union of these fields.
    pub fn record(extent: Extent, fields: &[Loaded]) -> Loaded {
        let first = fields.first().copied();
        Loaded::composite(extent, first.map_or(Slot::I64, |it| it.slot), first.filter(|_| fields.len() == 1))
    }

    /// The same type marked intrinsic. Taking several slots wins over being a wrapper.
    pub fn intrinsic(mut self) -> Loaded {
        let Extent { size, align } = self.extent;
        if align == size && size > self.slot.size {
            self.passing = Passing::Slots { letter: self.slot.letter, count: size / self.slot.size };
        }
        self
    }

    pub fn result_token(self) -> String {
        match (self.extent.size, self.passing) {
            (0, _) => "v".into(),
            (_, Passing::Value(letter)) => letter.into(),
            (size, Passing::Slots { .. } | Passing::Aggregate) => format!("S{size}"),
        }
    }

    /// A letter for each wasm parameter that it takes.
    pub fn wasm_values(self, pointer: Loaded, dialect: Dialect) -> Result<String, Refusal> {
        let token = self.parameter_token(dialect)?;
        Ok(match self.passing {
            _ if self.extent.size == 0 => String::new(),
            Passing::Value(_) => token,
            Passing::Slots { letter, count } if dialect != Dialect::SizeOnly => {
                (0..count).map(|_| letter).collect()
            }
            Passing::Slots { .. } | Passing::Aggregate => pointer.result_token(),
        })
    }

    pub fn parameter_token(self, dialect: Dialect) -> Result<String, Refusal> {
        let (size, align) = (self.extent.size, self.align);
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
