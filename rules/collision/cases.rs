#[repr(C)] pub struct Plain { a: u64, b: u64 }
#[repr(C, align(16))] pub struct Aligned { a: u64, b: u64 }

extern "managed" {
    fn ok_plain(first: i32, value: Plain);
    fn bad_aligned(first: i32, value: Aligned);
}
