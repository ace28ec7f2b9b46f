use core::mem::MaybeUninit;

#[repr(C)] pub struct Point { y: f32, x: f32 }
#[repr(C)] pub struct Tail { a: i64, c: [i32; 0] }
#[repr(C)] pub struct Bits { bits: [u8; 4], n: i32 }
#[repr(C)] pub struct Small { x: i32 }
#[repr(C)] pub struct Range { start: i64, end: i64 }
#[repr(C)] pub struct Ring { next: *mut Link, value: i32 }
#[repr(C)] pub struct Link { next: *mut Ring, value: f32 }
#[repr(C)] pub enum Access { Write, Read }
#[repr(C)] pub enum Mode { MODE_rgbA, MODE_RGBA }
#[repr(C)] pub enum Status { STATUS_DONE }
#[repr(C)] pub struct Cell { x: i32, y: i32 }

impl Bits {
    pub fn a(&self) -> u32 { (self.bits[0] & 15) as u32 }
    pub fn set_a(&mut self, a: u32) { self.bits[0] = a as u8 }
}

extern "C" {
    fn bad_float_for_integer(n: f32);
    fn bad_typedef(a: u32, b: u64);
    #[link_name = "llabs"]
    fn system_function(n: i32) -> i32;

    fn bad_field_order(point: Point);
    fn bad_missing_field(tail: *mut Tail);
    fn bad_setter(bits: *mut Bits);

    fn bad_overrun(n: *mut MaybeUninit<i32>);
    fn bad_short_array(all: *mut [i32; 16]);
    fn bad_alignment(wide: *mut [u32; 4]);
    fn bad_wrong_type(large: *mut Small);
    fn bad_unrelated_type(point: *mut Range);
    fn bad_circle(ring: *mut Ring);

    fn bad_enum_order(access: Access);
    fn bad_variants_that_differ_in_case(mode: Mode);
    fn bad_missing_variant_in_result() -> Status;
    fn bad_missing_variant_in_target(status: *mut Status);
    fn bad_missing_variant_in_maybe_uninit(status: *mut MaybeUninit<Status>);

    fn bad_callback_result(f: extern "C" fn(i32));
    fn bad_function_for_data(point: extern "C" fn(i32));
    static bad_callback_variable: Option<extern "C" fn(i32) -> i32>;
}

#[export_name = "bad_export_name"] pub extern "C" fn renamed(n: i32) -> i32 { n }
#[no_mangle] pub fn bad_rust_abi(cell: Cell) -> i32 { cell.x }

pub const ok_BASE: u8 = 3;
pub const bad_DERIVED: u32 = 14;
pub const bad_ALL_BITS: u32 = 0xffff_ffff;
pub const bad_SIZE: i32 = 32;
pub const bad_NOT_TEXT: &[u8; 1] = b"\0";
