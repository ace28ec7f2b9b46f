unsafe extern "C" {
    fn bad_seek(offset: i64);
    fn ok_seek(offset: core::ffi::c_long);
}
