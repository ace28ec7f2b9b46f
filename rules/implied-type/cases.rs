// The format spells a short vector as an integer, and clang passes a v128.

extern "managed" {
    fn bad_sum(lanes: Simd<i32, 2>);
    fn ok_sum(lanes: Simd<i32, 4>);
}
