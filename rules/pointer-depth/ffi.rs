#[repr(C)] pub struct Db { opaque: [u8; 0] }

unsafe extern "C" {
    fn odd_open(out: *mut Db);
    fn ok_open(out: *mut *mut Db);
}
