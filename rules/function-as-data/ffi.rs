unsafe extern "C" {
    fn bad_on_exit(hook: *const i32);
    fn ok_on_exit(hook: extern "C" fn(i32));
}
