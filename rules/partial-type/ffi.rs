#[repr(C)] pub struct Stream { flags: i32 }
#[repr(C)] pub struct Window { width: i32, _private: [u8; 0] }

unsafe extern "C" {
    fn odd_open() -> *mut Stream;
    fn ok_open() -> *mut Window;
}
