unsafe extern "C" {
    fn odd_elapsed(ticks: *mut i32);
}
