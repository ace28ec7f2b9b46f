#[repr(C)] pub struct Point { x: i32, y: i32 }
#[repr(C)] pub struct Colour { red: u8, green: u8, blue: u8 }

unsafe extern "C" {
    fn bad_move(point: *mut Colour);
    fn ok_move(point: *mut Point);
}
