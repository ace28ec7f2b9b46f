unsafe extern "C" {
    fn bad_read(out: *mut u32);
    fn ok_read(out: *mut f32);
}
