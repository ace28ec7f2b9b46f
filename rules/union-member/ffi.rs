#[repr(C)] pub union Reading { degrees: u32, bits: i32 }
#[repr(C)] pub union Word { real: f32, whole: i32 }

unsafe extern "C" {
    fn odd_read(out: *mut Reading);
    fn ok_read(out: *mut Word);
}
