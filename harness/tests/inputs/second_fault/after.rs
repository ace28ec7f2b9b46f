#[repr(C)] pub struct Span { start: f64, len: i32 }
#[repr(C)] pub struct Pair { left: f64, right: i32 }
#[repr(C)] pub struct Ops { read: extern "C" fn(i32), write: extern "C" fn(i32) }
#[repr(C)] pub enum Status { Done = 0 }
#[repr(C)] pub enum Mode { Read = 0, Write = 5, Create = 6, Append = 9 }

extern "C" {
    fn copy(from: *mut Span, to: *mut Span);
    fn join(first: Pair, second: Pair);
    fn watch(on_start: extern "C" fn(i32), on_end: extern "C" fn(i32));
    fn install(ops: *mut Ops);
    fn poll_status() -> Status;
    fn set_mode(mode: Mode);
    fn place(height: i32, width: i32, y: i32, x: i32);
}
