#[repr(C)] pub struct Point { x: f64, y: f64 }

unsafe extern "C" {
    fn bad_origin(out: *mut *mut Point);
    fn ok_origin(out: *mut Point);
}
