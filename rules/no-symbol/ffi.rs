unsafe extern "C" {
    fn odd_next(n: i32) -> i32;
    fn ok_next(n: i32) -> i32;
}
