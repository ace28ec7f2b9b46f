unsafe extern "C" {
    fn odd_listen(port: u16);
    fn ok_listen(port: i32);
}
