unsafe extern "C" {
    fn odd_resize(height: i32, width: i32);
    fn ok_resize(width: i32, height: i32);
}
