unsafe extern "C" {
    fn bad_shift(by: u8);
    fn ok_shift(by: i8);
}
