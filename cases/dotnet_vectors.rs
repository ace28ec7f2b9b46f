//! .NET's generic vectors as it declares them. The type argument decides whether one is a vector to wasm.

#[repr(C, align(16))]
#[intrinsic(dotnet = "System.Numerics.Vector<System.Single>", lane = f32, c = Simd<f32, 4>)]
struct NumericsVector(u64, u64);

#[repr(C)]
struct TwoNumericsVectors(NumericsVector, NumericsVector);

#[repr(C, align(16))]
#[intrinsic(dotnet = "System.Runtime.Intrinsics.Vector128<System.IntPtr>", lane = isize, c = Simd<i32, 4>)]
struct Vector128OfIntPtr(u64, u64);

#[repr(C, align(16))]
#[intrinsic(dotnet = "System.Runtime.Intrinsics.Vector128<System.Boolean>", lane = bool)]
struct Vector128OfBoolean(u64, u64);

#[repr(C, align(32))]
#[intrinsic(dotnet = "System.Runtime.Intrinsics.Vector256<System.Char>", lane = char)]
struct Vector256OfChar([u64; 2], [u64; 2]);

#[repr(C)]
#[intrinsic(dotnet = "System.Runtime.Intrinsics.Vector64<System.Boolean>", lane = bool)]
struct Vector64OfBoolean(u64);
