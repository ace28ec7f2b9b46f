//! Managed calls. A leading `i64` leaves the next argument 8-aligned, unless it asks for more.

#[repr(C, align(16))]
#[intrinsic(dotnet = "System.Numerics.Decimal128", c = i128)]
struct Decimal128 {
    lower: u64,
    upper: u64,
}

#[repr(C)]
struct Guid {
    a: u32,
    b: u16,
    c: u16,
    d: [u8; 8],
}

#[repr(C)]
struct FourInt64(i64, i64, i64, i64);

#[repr(C)]
struct TwoInt128(i128, i128);

#[repr(C)]
#[intrinsic(dotnet = "System.Runtime.Intrinsics.Vector64<System.Int32>", c = Simd<i32, 2>)]
struct Vector64 {
    bits: u64,
}

extern "managed" {
    fn managed_vector128(a: i64, x: Simd<i32, 4>, p: *mut i32);
    fn managed_int128(a: i64, x: i128, p: *mut i32);
    fn managed_decimal128(a: i64, x: Decimal128, p: *mut i32);
    fn managed_vector256(a: i64, x: Simd<i32, 8>, p: *mut i32);
    fn managed_vector512(a: i64, x: Simd<i32, 16>, p: *mut i32);
    fn managed_guid(a: i64, x: Guid, p: *mut i32);
    fn managed_four_int64(a: i64, x: FourInt64, p: *mut i32);
    fn managed_two_int128(a: i64, x: TwoInt128, p: *mut i32);
    fn managed_vector64(a: i64, x: Vector64, p: *mut i32);
    fn managed_mixed(a: i64, b: i128, c: Simd<i32, 4>, d: Simd<i32, 16>);

    #[hidden(this)]
    fn hidden_this(x: i128) -> i32;
    #[hidden(context)]
    fn hidden_context(x: i128) -> f64;
    #[hidden(continuation)]
    fn hidden_continuation(x: i128);
    #[hidden(this, context, continuation)]
    fn hidden_all(x: i128) -> Guid;
    #[hidden(this, context)]
    fn hidden_this_and_context(x: i128) -> i64;
    #[hidden(this, continuation)]
    fn hidden_this_and_continuation(x: i32) -> f32;
    #[hidden(context, continuation)]
    fn hidden_context_and_continuation(x: i32, y: TwoInt128) -> i128;
    #[hidden(context)]
    fn hidden_context_and_buffer(x: i32) -> Guid;
    #[hidden(this)]
    fn hidden_this_and_buffer(x: TwoInt128) -> Guid;
    #[hidden(this, context, continuation)]
    fn hidden_alone();
    fn managed_nothing();

    // Each of these has an unboxing stub too.
    #[hidden(this = struct)]
    fn unboxed(x: i64) -> i32;
    #[hidden(this = struct)]
    fn unboxed_with_buffer() -> Guid;
    #[hidden(this = struct, context)]
    fn unboxed_with_type_context(a: Guid, b: i128, c: Simd<i32, 8>, d: f32) -> i128;
    #[hidden(this = struct, context = method)]
    fn unboxed_with_method_context(a: TwoInt128, b: f64) -> Simd<i32, 4>;
    #[hidden(this = struct, context = method, continuation)]
    fn unboxed_with_continuation(x: i64);
}
