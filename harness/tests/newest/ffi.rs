use core::ffi::{c_int, c_void};

#[repr(C)]
pub struct point {
    pub x: f32,
    pub y: f32,
}

pub type visitor = Option<unsafe extern "C" fn(at: point, context: *mut c_void) -> c_int>;

extern "C" {
    pub fn midpoint(a: point, b: point) -> point;
    pub fn walk(points: *const point, count: usize, visit: visitor, context: *mut c_void) -> c_int;
    pub fn save(file: *mut c_void, at: *const point) -> c_int;
    // The planted fault: C returns 64 bits.
    pub fn send_all(socket: c_int, bytes: *const c_void, length: u32) -> isize;
}
