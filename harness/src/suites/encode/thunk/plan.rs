//! What the thunks of one string must move, and where. All of it comes from the string.

use crate::encoding::{AREA_ALIGN, Raised, Role, Token};
use crate::model::{ValueType, WasmType};

/// Room for any wasm value.
pub const CELL: u64 = 16;

#[derive(Clone, Debug)]
pub struct Plan {
    pub ty: WasmType,
    pub address: ValueType,
    /// The wasm parameters that are not in the area, by index.
    pub stack_pointer: Option<u32>,
    pub buffer: Option<u32>,
    pub entry_point: Option<u32>,
    /// A multiple of the area's alignment.
    pub area_size: u64,
    /// Area to call: from the area.
    pub loads: Vec<Move>,
    /// Call to area: into the area.
    pub stores: Vec<Move>,
    /// Import: into its own frame, and back.
    pub saves: Vec<Move>,
    pub restores: Vec<Move>,
}

/// One wasm parameter and its place in memory.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub param: u32,
    pub offset: u64,
    pub payload: Payload,
}

#[derive(Clone, Copy, Debug)]
pub enum Payload {
    /// The parameter itself lies there.
    Slot(ValueType),
    /// The parameter points to a struct, which lies there inline.
    Struct { size: u64 },
}

impl Plan {
    pub fn of(raised: &Raised) -> Plan {
        let (frame, params) = (raised.frame(), raised.wasm_params());
        let having = |wanted| (0..).zip(&params).filter(move |(_, (role, _))| *role == wanted);

        let mut in_area = Vec::new();
        for entry in &frame.entries {
            in_area.extend(having(entry.role).zip(0..).map(|((param, &(_, slot)), nth)| Move {
                param,
                offset: entry.offset + nth * slot.size(),
                payload: match entry.token {
                    Some(Token::Struct { size, .. }) => Payload::Struct { size },
                    _ => Payload::Slot(slot),
                },
            }));
        }
        let in_cell = |(param, &(_, slot)): (u32, &(Role, ValueType))| Move {
            param,
            offset: u64::from(param) * CELL,
            payload: Payload::Slot(slot),
        };
        let in_cells: Vec<_> = (0..).zip(&params).map(in_cell).collect();
        let nth = |role, nth| having(role).nth(nth).map(|(param, _)| param);
        Plan {
            ty: raised.wasm_type(),
            address: raised.target.address_type(),
            stack_pointer: nth(Role::Managed, 0),
            buffer: nth(Role::Result, 0),
            entry_point: nth(Role::Managed, 1),
            area_size: frame.size.next_multiple_of(AREA_ALIGN),
            loads: in_area.clone(),
            stores: in_area,
            saves: in_cells.clone(),
            restores: in_cells,
        }
    }
}
