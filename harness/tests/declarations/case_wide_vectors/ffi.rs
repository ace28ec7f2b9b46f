//! rustc rejects a wide vector, and the call is still run through its `v128` slots.

extern "C" {
    fn bad_wide(v: Simd<i32, 16>) -> Simd<f32, 8>;
    fn ok_plain(x: u8);
}
