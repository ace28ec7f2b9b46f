#[repr(C)] pub struct Stat { mode: i32, size: i32 }
#[repr(C)] pub struct Time { sec: i32, usec: i32 }

unsafe extern "C" {
    fn odd_stat(out: *mut Stat);
    fn ok_time(out: *mut Time);
}
