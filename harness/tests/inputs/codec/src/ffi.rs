extern "C" {
    fn total(codec: *mut crate::codec) -> i64;
}
