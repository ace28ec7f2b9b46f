#[repr(C)] pub struct point { limbs: [u64; 2] }
#[repr(C)] pub struct pairing { _private: [u8; 0] }
#[repr(C)] pub struct tree { _private: [u8; 0] }

extern "C" {
    fn ok_is_zero(p: *const point) -> bool;
    fn ok_multiply(scratch: *mut u64);
    fn bad_generator() -> *const point;
    fn bad_definition(x: i32) -> i32;
    fn ok_pair(p: *mut pairing);
    fn ok_grow(t: *mut tree);
    fn ok_never_built();
}
