//! Wrappers that padding turns into ordinary structs, and packed ones.

#[repr(C)]
#[layout(size = 32)]
struct PaddedInt128(i128);

#[repr(C)]
#[layout(size = 32)]
struct PaddedVector128(Simd<i32, 4>);

#[repr(C)]
#[layout(size = 64)]
struct PaddedVector256(Simd<i32, 8>);

#[repr(C)]
#[layout(size = 8)]
struct PaddedInt32(i32);

#[repr(C)]
struct ShiftedInt128 {
    #[layout(offset = 16)]
    value: i128,
}

#[repr(C)]
struct ShiftedVector128 {
    #[layout(offset = 16)]
    value: Simd<i32, 4>,
}

#[repr(C)]
struct ShiftedSingle {
    #[layout(offset = 4)]
    value: f32,
}

#[repr(C, align(32))]
struct AlignedInt128(i128);

#[repr(C, align(32))]
struct AlignedVector128(Simd<i32, 4>);

#[repr(C, align(16))]
struct AlignedDouble(f64);

/// An exact wrapper does not take away the padding of what it wraps.
#[repr(C)]
struct WrappedPaddedInt128(PaddedInt128);

#[repr(C, packed)]
struct PackedInt128(i128);

#[repr(C, packed)]
struct PackedVector128(Simd<i32, 4>);

#[repr(C, packed(4))]
struct PackedDouble(f64);

#[repr(C, packed)]
struct PackedPair(u8, u64);

#[repr(C, packed(2))]
struct PackedTriple(u8, u32, u8);
