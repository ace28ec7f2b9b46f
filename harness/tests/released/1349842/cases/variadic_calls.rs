//! Calls through `...`. Each is also tried after a leading `int`, which leaves the rest unaligned.

#[repr(C)]
struct Reading {
    sensor: u16,
    value: f64,
}

#[repr(C)]
struct Letter(u8);

#[repr(C, align(32))]
struct Spacious(i64);

#[repr(C)]
struct AlignedNothing([i64; 0]);

#[repr(C, packed)]
struct PackedInt64(i64);

extern "C" {
    /// The types below as named parameters, where none of them goes astray.
    fn not_variadic(a: Reading, b: Letter, c: Spacious, d: AlignedNothing, e: PackedInt64);

    fn variadic_promoted(format: *const c_char, ...) -> c_int;

    #[variadic(i128, f128)]
    fn variadic_wide(count: i32, ...);

    #[variadic(Reading, Letter, Spacious, i32)]
    fn variadic_structs(count: i32, ...) -> Reading;

    #[variadic(Simd<f32, 4>)]
    fn variadic_vector(count: i32, ...);

    #[variadic(Simd<i32, 2>)]
    fn variadic_short_vector(count: i32, ...);

    #[variadic(AlignedNothing, i32)]
    fn variadic_aligned_empty(count: i32, ...);

    #[variadic(PackedInt64)]
    fn variadic_packed(count: i32, ...);

    #[variadic(UBitInt<128>)]
    fn variadic_bit_int(count: i32, ...);

    fn bit_ints(narrow: BitInt<7>, odd: UBitInt<24>, wide: BitInt<100>) -> BitInt<12>;
}
