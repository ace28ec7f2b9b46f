#![no_std]

extern "C" {
    #[cfg(feature = "static")]
    pub fn total() -> i64;
    #[cfg(not(feature = "static"))]
    pub fn total() -> i32;
    pub fn excused() -> i32;
    pub fn resize(height: i32, width: i32);
}
