unsafe extern "C" {
    fn odd_on_exit(done: extern "C" fn(i32));
    fn ok_on_exit(done: extern "C" fn());
}
