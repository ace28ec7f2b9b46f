#[repr(C)] pub struct codec { dummy: i32 }
mod ffi;
