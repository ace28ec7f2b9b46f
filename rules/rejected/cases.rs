extern "C" {
    fn bad_sum(lanes: Simd<i32, 8>);
    fn ok_sum(lanes: Simd<i32, 4>);
}
