//! Every scalar and kind of pointer. The 128-bit integers are in `wide.rs`.

type Boolean = bool;
type SByte = i8;
type Byte = u8;
type Int16 = i16;
type UInt16 = u16;
type Int32 = i32;
type UInt32 = u32;
type Int64 = i64;
type UInt64 = u64;
type IntPtr = isize;
type UIntPtr = usize;
type Single = f32;
type Double = f64;
type Quad = f128;
type CChar = c_char;
type CLong = c_long;
type CULong = c_ulong;
type RawPointer = *mut c_void;
type Reference = &'static i32;
type OptionalReference = Option<&'static i32>;
type Callback = extern "C" fn(i32) -> i32;
type OptionalCallback = Option<extern "C" fn(i32) -> i32>;
