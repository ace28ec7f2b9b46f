unsafe extern "C" {
    fn odd_send(bytes: &Vec<u8>);
    fn ok_send(bytes: *const u8);
}
