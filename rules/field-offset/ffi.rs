#[repr(C)] pub struct Size { height: i32, width: i32 }

unsafe extern "C" {
    fn bad_resize(size: *mut Size);
}
