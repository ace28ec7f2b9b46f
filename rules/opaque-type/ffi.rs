#[repr(C)] pub struct Reader([u8; 0]);
#[repr(C)] pub struct Writer([u8; 0]);

unsafe extern "C" {
    fn odd_flush(writer: *mut Reader);
    fn ok_flush(writer: *mut Writer);
}
