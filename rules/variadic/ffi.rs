unsafe extern "C" {
    fn bad_control(request: i32, value: i32) -> i32;
    fn ok_control(request: i32, ...) -> i32;
}
