#[repr(C)] pub struct Options { level: i8, size: i32 }

unsafe extern "C" {
    fn bad_open(options: *mut Options);
}
