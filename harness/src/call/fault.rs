//! What can go wrong in a call.

use super::error::Trap;
use super::values::Value;
use crate::probe::Role;

#[derive(Clone, Debug)]
pub enum Fault {
    /// A value changed on the way. With other values, the same call may have trapped.
    Value(Mismatch, Option<Trap>),
    Effect(Effect),
    Trap(Trap),
}

#[derive(Clone, Debug)]
pub struct Mismatch {
    pub role: Role,
    pub sent: Value,
    pub received: Vec<u8>,
    /// The first byte that is wrong.
    pub offset: usize,
}

impl Mismatch {
    /// The 16 bytes around the first wrong one, to follow the name of the value. Padding shows as `..`.
    pub fn bytes(&self) -> String {
        const WINDOW: usize = 16;
        let start = self.offset - self.offset % WINDOW;
        let hex = |bytes: &[u8]| {
            let byte =
                |(byte, &mask): (&u8, &u8)| if mask == 0 { "..".to_owned() } else { format!("{byte:02x}") };
            bytes.iter().zip(&self.sent.mask).skip(start).take(WINDOW).map(byte).collect::<Vec<_>>().join(" ")
        };
        let from = if start == 0 { String::new() } else { format!(", from byte {start}") };
        format!("{from}: sent {}, received {}", hex(&self.sent.bytes), hex(&self.received))
    }
}

/// A broken rule. Each displays as its evidence.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Effect {
    #[error("{role} travels as {raw:#010x}, not {extended:#010x}")]
    NotExtended { role: Role, raw: u128, extended: u128 },
    #[error("{role} lies {excess} bytes past a multiple of its alignment, {align}")]
    Misaligned { role: Role, align: u64, excess: u64 },
    #[error("the callee overwrote its {role}, and the caller's own variable changed")]
    NotCopied { role: Role },
    #[error("the {size} bytes of {role} do not lie within the caller's frame, apart from the other values")]
    NotReserved { role: Role, size: u64 },
    #[error("the buffer has {size} bytes, and the callee wrote at offset {offset}")]
    BufferOverrun { size: u64, offset: i64 },
    #[error("at the call it is {excess} bytes past a multiple of 16")]
    StackMisaligned { excess: u64 },
    #[error("the {side} left it moved by {moved} bytes")]
    StackNotRestored { side: &'static str, moved: i64 },
    #[error("the {side} wrote {depth} bytes below the lowest value of its stack pointer")]
    BeyondRedZone { side: &'static str, depth: u64 },
    #[error("a byte changed {place}, at address {address:#x}")]
    StrayWrite { address: u64, place: &'static str },
    #[error("it made {0} calls")]
    NotCalledOnce(usize),
}

impl Effect {
    /// The value that it is about, if any.
    pub fn role(&self) -> Option<Role> {
        match self {
            Effect::NotExtended { role, .. }
            | Effect::Misaligned { role, .. }
            | Effect::NotCopied { role }
            | Effect::NotReserved { role, .. } => Some(*role),
            Effect::BufferOverrun { .. } => Some(Role::Result),
            _ => None,
        }
    }

    /// The rule, in words that fit any function.
    pub fn rule(&self) -> &'static str {
        match self {
            Effect::NotExtended { .. } => "a bare narrow integer must be extended to 32 bits",
            Effect::Misaligned { .. } => "a value passed by pointer must be aligned for its type",
            Effect::NotCopied { .. } => "an argument passed by pointer must be a copy",
            Effect::NotReserved { .. } => "the caller must reserve the whole of a value that it points to",
            Effect::BufferOverrun { .. } => "the callee must stay inside the result buffer",
            Effect::StackMisaligned { .. } => "the stack pointer must be 16-aligned",
            Effect::StackNotRestored { .. } => "the stack pointer must be restored",
            Effect::BeyondRedZone { .. } => "a function may use at most 128 bytes below the stack pointer",
            Effect::StrayWrite { .. } => "nothing may change but the outputs and the callee's stack",
            Effect::NotCalledOnce(_) => "the caller must make the call, once",
        }
    }
}
