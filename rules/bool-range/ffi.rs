unsafe extern "C" {
    fn odd_is_ready() -> bool;
    fn ok_is_ready() -> bool;
}
