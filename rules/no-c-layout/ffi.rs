unsafe extern "C" {
    fn bad_greet(name: &String);
    fn ok_greet(name: *const core::ffi::c_char);
}
