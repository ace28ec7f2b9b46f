//! Structs that .NET lays out by rules that C does not have.

/// It is `S1` to .NET and nothing to clang, so a P/Invoke that takes one traps.
#[layout(sequential)]
struct OneByteEmpty;

/// `(Int128, Int128)`. Unlike `TwoInt128`, it is 8-aligned.
#[layout(auto)]
struct AutoTwoInt128(i128, i128);

/// The `i64` moves to the front.
#[layout(auto)]
struct AutoReordered(u8, i64, u8);

/// A struct that fits in a pointer is rounded up to a power of two.
#[layout(auto)]
struct AutoThreeBytes(u8, u8, u8);

#[layout(explicit)]
struct OverlappingHalf {
    whole: i64,
    #[layout(offset = 4)]
    upper: i32,
}

#[layout(explicit)]
struct MisalignedInt32 {
    tag: u8,
    #[layout(offset = 1)]
    value: i32,
}

#[layout(explicit)]
struct ByteOverInt128 {
    narrow: u8,
    wide: i128,
}

/// A `bool` is not blittable, so as an argument this has only a pointer's alignment.
#[layout(explicit)]
struct BoolOverInt128 {
    flag: bool,
    wide: i128,
}
