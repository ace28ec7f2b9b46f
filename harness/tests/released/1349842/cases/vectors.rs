//! Vectors of each width, and the intrinsic structs of floats that are no vectors to wasm.

/// .NET holds it in one `u64`, while C compilers see a vector.
#[repr(C)]
#[intrinsic(dotnet = "System.Runtime.Intrinsics.Vector64<System.Int32>", c = Simd<i32, 2>)]
struct Vector64 {
    bits: u64,
}

type Vector128 = Simd<i32, 4>;
type Vector256 = Simd<i32, 8>;
type Vector512 = Simd<i32, 16>;

type Vector64OfByte = Simd<u8, 8>;
type Vector64OfSingle = Simd<f32, 2>;

type Vector128OfByte = Simd<u8, 16>;
type Vector128OfInt16 = Simd<i16, 8>;
type Vector128OfInt64 = Simd<i64, 2>;
type Vector128OfSingle = Simd<f32, 4>;
type Vector128OfDouble = Simd<f64, 2>;

type Vector256OfByte = Simd<u8, 32>;
type Vector256OfDouble = Simd<f64, 4>;

type Vector512OfInt64 = Simd<i64, 8>;
type Vector512OfSingle = Simd<f32, 16>;

#[repr(C)]
#[intrinsic(dotnet = "System.Numerics.Vector2")]
struct Vector2 {
    x: f32,
    y: f32,
}

#[repr(C)]
#[intrinsic(dotnet = "System.Numerics.Vector3")]
struct Vector3 {
    x: f32,
    y: f32,
    z: f32,
}

#[repr(C)]
#[intrinsic(dotnet = "System.Numerics.Vector4")]
struct Vector4 {
    x: f32,
    y: f32,
    z: f32,
    w: f32,
}

#[repr(C)]
struct TwoVector128(Vector128, Vector128);
