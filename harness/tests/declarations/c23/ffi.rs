use core::ffi::c_void;

#[repr(C)] pub struct Slot { none: *const c_void, value: i32 }
#[repr(C)] pub struct Gaussian { re: i32, im: i32 }
pub const bad_LIMIT: i32 = 100;
pub const ok_SMALL: u8 = 200;

extern "C" {
    fn ok_null(none: *const c_void, after: i32) -> *const c_void;
    fn ok_slot(slot: *mut Slot);
    fn bad_null_as_wide(none: u64);
    fn ok_small(small: u8) -> u8;
    fn ok_complex_int(z: Gaussian);
}

#[link(wasm_import_module = "host")]
extern "C" {
    #[link_name = "tick"]
    fn bad_tick(count: i32);
}
