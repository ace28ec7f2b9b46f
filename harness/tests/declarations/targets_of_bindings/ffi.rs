use std::os::raw::c_char;

#[repr(C)] pub struct Long { tag: c_char, value: u32 }
#[repr(C)] pub struct Quad { tag: c_char, value: u128 }
#[repr(C)] pub struct Locked { value: i32 }
#[repr(C)] pub struct Handle { #[cfg(target_env = "p2")] resource: i32, kind: i32, value: i32 }
pub const ok_NARROW_LIMIT: usize = 0xffff_ffff;
pub const ok_LIMIT: usize = usize::MAX;

extern "C" {
    pub fn ok_unsigned_long(s: *mut Long);
    pub fn ok_long_double(s: *mut Quad);
    pub fn ok_by_atomics(s: *mut Locked);
    pub fn ok_by_environment(s: *mut Handle);
}
