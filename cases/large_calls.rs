//! Calls that outgrow an encoder's short buffer, narrow counter or limit on depth.

/// Its size has six digits, and needs 17 bits.
#[repr(C)]
struct Large([u64; 12_501]);

#[repr(C)]
struct Aligned([i128; 17]);

/// Its size has zeros in it.
#[repr(C)]
struct Kilo([u8; 1000]);

#[repr(C)]
struct Depth3([[f64; 1]; 1]);

#[repr(C)]
struct Depth18([[[[[[[[[[[[[[Depth3; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]);

extern "managed" {
    fn large_struct(a: i32, x: Large, after: i32) -> Large;
    fn large_aligned_struct(a: i32, x: Aligned, after: i32) -> Aligned;
    fn deep_wrapper(x: Depth18) -> Depth18;

    /// It has over 256 parameters.
    fn long_string(
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8, _: i8,
        _: i8, _: i8, _: i8, _: Kilo, _: i128, _: f32,
    );
}
