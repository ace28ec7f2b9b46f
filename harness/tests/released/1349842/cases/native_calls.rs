//! C calls that mix values of one slot and of several.

extern "C" {
    fn mixed(a: i64, b: i128, c: Simd<i32, 4>, d: Simd<i32, 16>);
    fn mixed_without_wide_vectors(a: i64, b: i128, c: Simd<i32, 4>, d: f32) -> i128;
    fn narrow_integers(a: i8, b: u8, c: i16, d: u16, e: bool) -> i8;
    fn nothing();
}
