//! 128-bit integers, the decimals, and the 16-byte structs that must not be taken for them.

type Int128 = i128;
type UInt128 = u128;

#[repr(C, align(16))]
#[intrinsic(dotnet = "System.Numerics.Decimal128", c = i128)]
struct Decimal128 {
    lower: u64,
    upper: u64,
}

#[repr(C)]
struct Decimal64 {
    value: u64,
}

#[repr(C)]
struct Decimal32 {
    value: u32,
}

/// `System.Decimal`: as large as an `Int128`, but 8-aligned.
#[repr(C)]
struct Decimal {
    flags: i32,
    high: u32,
    low: u64,
}

#[repr(C)]
struct Guid {
    a: u32,
    b: u16,
    c: u16,
    d: [u8; 8],
}

#[repr(C)]
struct TwoInt64(i64, i64);

/// The size and alignment of an `Int128`, without being intrinsic.
#[repr(C, align(16))]
struct AlignedTwoInt64(i64, i64);

/// As large as `TwoInt128`, but 8-aligned.
#[repr(C)]
struct FourInt64(i64, i64, i64, i64);

#[repr(C)]
struct TwoInt128(i128, i128);
