unsafe extern "C" {
    fn bad_close(file: i32);
    fn ok_close(file: i32, flags: i32);
}
