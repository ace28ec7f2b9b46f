use core::ffi::{c_char, c_void};

#[repr(C)] pub struct bad_Extent { height: i32, width: i32 }
#[repr(C)] pub struct bad_Block { words: [i32; 4] }
#[repr(C)] pub struct bad_Table { open: Option<extern "C" fn(*const c_char) -> i32> }
#[repr(C)] pub struct bad_Flags { bits: [u8; 1], rest: i32 }
impl bad_Flags {
    pub fn level(&self) -> i32 { (self.bits[0] & 31) as i32 }
    pub fn set_level(&mut self, level: i32) { self.bits[0] = self.bits[0] & !31 | level as u8 & 31 }
}
pub type bad_Visitor = Option<extern "C" fn(*mut c_void)>;
pub type bad_Key = [u8; 16];
#[repr(C)] pub struct odd_Grown { a: i32, b: i32 }
#[repr(C)] pub struct ok_Head { version: i32, _private: [u8; 0] }
#[repr(C)] pub struct ok_Storage([u64; 4]);
pub type ok_Compare = Option<extern "C" fn(*const c_void, *const c_void) -> i32>;
#[repr(C)] pub enum ok_Level { Quiet, Loud }
#[repr(C)] pub struct absent_Opaque([u8; 0]);
#[repr(C)] pub struct absent_Incomplete { a: i32 }
#[repr(C)] pub struct absent_Generic<T>(T);
#[repr(C)] pub struct ok_Node { value: i32, weight: i32 }
#[repr(C)] pub struct absent_Shared { second: i32, first: i32 }

extern "C" {
    fn ok_set(value: *mut c_void);
    fn bad_through_another_header(shared: *mut absent_Shared);
}
