extern "C" {
    fn ok_own(port: i32, alarm: i32, own: i32);
    fn bad_own(port: i32, alarm: i32, own: i64);
}
