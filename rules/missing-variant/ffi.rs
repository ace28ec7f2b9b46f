#[repr(C)] pub enum Status { Done, Busy }

unsafe extern "C" {
    fn bad_poll() -> Status;
    fn ok_poll() -> u32;
}
