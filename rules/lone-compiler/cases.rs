extern "C" {
    fn ok_add(a: i32, b: i32) -> i32;
}
