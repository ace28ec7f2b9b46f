#[repr(C, packed)] pub struct Header { length: i32, tag: i8 }

unsafe extern "C" {
    fn bad_header() -> Header;
}
