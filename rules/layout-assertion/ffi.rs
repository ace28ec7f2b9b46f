#[repr(C)] pub struct Word { value: core::ffi::c_long }
const _: () = assert!(size_of::<Word>() == 8);

unsafe extern "C" {
    fn ok_read(word: *mut Word);
}
