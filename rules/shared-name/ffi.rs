pub const BUFSIZ: usize = 4000;

#[repr(C)] pub struct odd_Client(*mut u8);
#[repr(C)] pub struct ok_Options { level: i32 }
