//! Ordinary structs, empty types, and the arrays that a compiler may look through.

#[repr(C)]
struct TwoBytes(u8, u8);

#[repr(C)]
struct TwoSingles(f32, f32);

#[repr(C)]
struct InnerPadding(u8, f64);

#[repr(C)]
struct TailPadding(i64, bool);

#[repr(C)]
struct Empty;

#[repr(C)]
struct NestedEmpty(Empty, Empty);

#[repr(C)]
struct DoubleBesideEmpty(Empty, f64);

#[repr(C)]
struct EmptyArray([i32; 0]);

#[repr(C)]
struct Int32BesideEmptyArray(i32, [u8; 0]);

/// The empty array raises the alignment, and so leaves padding.
#[repr(C)]
struct Int32PaddedByEmptyArray(u32, [f64; 0]);

#[repr(C)]
struct ArrayOfOneSingle([f32; 1]);

#[repr(C)]
struct ArrayOfOneInt128([i128; 1]);

#[repr(C)]
struct ArrayOfThreeBytes([u8; 3]);

#[repr(C)]
struct Matrix4x4([[f32; 4]; 4]);
