unsafe extern "C" {
    fn bad_flush(file: i32);
    fn ok_flush(file: i32) -> i32;
}
