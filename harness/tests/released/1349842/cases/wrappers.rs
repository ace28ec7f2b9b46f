//! Structs that one field fills exactly, and that travel as that field.

#[repr(C)]
struct WrappedSByte(i8);

#[repr(C)]
struct WrappedSingle(f32);

#[repr(C)]
struct WrappedDouble(f64);

#[repr(C)]
struct WrappedPointer(*mut c_void);

#[repr(C)]
struct WrappedInt128(i128);

#[repr(C)]
struct WrappedQuad(f128);

#[repr(C)]
struct WrappedVector64(Simd<i32, 2>);

#[repr(C)]
struct WrappedVector128(Simd<i32, 4>);

#[repr(C)]
struct WrappedVector256(Simd<i32, 8>);

#[repr(C)]
struct WrappedVector512(Simd<i32, 16>);

#[repr(C)]
struct NestedDouble(WrappedDouble);

#[repr(C)]
struct NestedInt128(WrappedInt128);

#[repr(C)]
struct NestedVector128(WrappedVector128);

#[repr(C)]
struct NestedVector256(WrappedVector256);

/// A declared size that adds no padding.
#[repr(C)]
#[layout(size = 16)]
struct SizedInt128(i128);

/// Unlike `WrappedSByte`, it is a bare integer to C, and so arrives extended.
#[repr(transparent)]
struct TransparentSByte(i8);

#[repr(transparent)]
struct TransparentInt128(i128, PhantomData<u8>);
