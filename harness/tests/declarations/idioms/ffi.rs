use core::ffi::c_void;
use core::mem::MaybeUninit;

#[repr(C)] pub struct Ctx(c_void);
#[repr(C)] pub struct Ring { next: *mut Ring, value: i32 }
#[repr(C)] pub struct Vec2 { a: f32, b: f32 }
#[repr(C)] pub struct Point { x: f32, y: f32 }
#[repr(C)] pub struct Line { at: Point, n: i32 }
#[repr(C)] pub enum Access { Read, Write }
#[repr(C)] pub enum Mode { MODE_RGBA, MODE_rgbA }
#[repr(C)] pub enum Status { STATUS_DONE }

extern "C" {
    fn ok_opaque(point: *mut c_void);
    fn ok_bytes(point: *mut u8);
    fn ok_handle(point: i32);
    fn ok_viewed_as_array(point: *mut [f32; 2]);
    fn ok_wrapped(n: *mut MaybeUninit<i64>);
    fn ok_newtype_of_void(ctx: *mut Ctx);
    fn ok_circle(ring: *mut Ring);

    fn ok_renamed(point: Vec2);
    fn ok_grouped(line: Line);

    fn ok_function_as_void(f: *mut c_void);

    fn ok_without_prefix(access: Access);
    fn ok_variants_that_differ_in_case(mode: Mode);
    fn ok_result_in_maybe_uninit() -> MaybeUninit<Status>;
}

pub const ok_ALL_BITS: u32 = 0xffff_ffff;
pub const ok_TENTH: f64 = 0.1;

#[no_mangle] pub extern "C" fn ok_exported() {}
fn skipped_namesake(bytes: &mut [u8]) {}
