#[repr(C)] pub struct Counter { count: i32 }
#[repr(C)] pub struct Range { low: f64, high: f64 }
#[repr(C)] pub struct Secret { unused: i32 }

#[repr(C)] pub struct Vector { items: *mut i32, len: i32 }

extern "C" {
    fn ok_namesake_of_std(all: *mut Vector);
    #[link_name = "\u{1}_ZN3lib7CounterC2Ei"]
    fn ok_new(this: *mut Counter, start: i32) -> *mut Counter;
    #[link_name = "\u{1}_ZN3lib7CounterD1Ev"]
    fn bad_drop(this: *mut Counter);
    #[link_name = "\u{1}_ZNK3lib7Counter5rangeEv"]
    fn ok_range(this: *const Counter) -> Range;
    fn ok_secret(it: *mut Secret) -> i32;
    fn ok_flag(flag: &mut u8);
    fn bad_flag(flag: *mut u16);
    fn ok_headerless(x: i32) -> i32;
    fn bad_headerless() -> i32;
    fn ok_in_unity_build(text: *mut Text) -> i32;
}

#[repr(C)] pub struct Text { start: *const u8, length: i32 }
