//! Unions. Only one with a single member that takes room travels as that member.

#[repr(C)]
union Word {
    signed: i32,
    unsigned: u32,
}

#[repr(C)]
union Int32OrSingle {
    integer: i32,
    float: f32,
}

#[repr(C)]
union ByteOrInt64 {
    narrow: u8,
    wide: i64,
}

#[repr(C)]
union Int128OrHalves {
    whole: i128,
    halves: [u64; 2],
}

#[repr(C)]
union OnlyDouble {
    value: f64,
}

#[repr(C)]
union OnlyInt128 {
    value: i128,
}

#[repr(C)]
union Int32OrNothing {
    value: i32,
    nothing: (),
}
