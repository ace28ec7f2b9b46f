#[repr(C)] pub struct Point { x: f32, y: f32 }
#[repr(C)] pub struct Point3 { base: Point, z: f32 }
#[repr(C)] pub struct Pair { first: i32, second: i32 }
pub type ok_PointRef = *mut Point;

#[repr(C)] pub struct Reader { r#in: i32 }
#[repr(C)] pub struct io_Writer { out: i32 }
#[repr(C)] pub struct Stream { writer: io_Writer, reader: Reader }
#[repr(C)] pub struct Duplex { _base: io_Writer, _base_1: Reader }
#[repr(C)] pub struct Socket { reader: Reader, writer: io_Writer }
#[repr(C)] pub struct Channel { out: i32, r#in: i32 }
#[repr(C)] pub struct Link { r#in: i32, out: i32 }
#[repr(C)] pub struct Pipe { r#in: i32, second: Reader }
pub enum db_Table {}
pub enum db_Index {}

#[repr(C)] pub struct ok_status { code: i32, line: i32 }
#[repr(C)] pub struct ok_Untagged { code: i32, line: i32 }
pub type ok_Level = i16;

pub const bad_NAME: &str = "abd";
pub const ok_NAME: &[u8; 4] = b"abc\0";

extern "C" {
    fn bad_wider_than_byte(n: *mut u32);
    fn bad_array_for_one() -> *mut [i32; 2];
    fn bad_struct_for_one() -> *mut Pair;
    fn bad_bytes_for_one() -> &'static [u8; 8];
    fn bad_callback_sees_more(f: extern "C" fn(&mut [i32; 2]));
    fn bad_short_array(all: &mut [i32; 2]);
    fn ok_first_of_array(all: &mut [i32; 2]);
    fn ok_derived(point: *mut Point3);
    static ok_reference_variable: *mut f64;
    static bad_reference_variable: f32;

    fn bad_base_order(stream: *mut Stream);
    fn bad_numbered_base_order(stream: *mut Duplex);
    fn ok_bases_renamed(stream: *mut Socket);
    fn odd_flattened_base_order(stream: *mut Channel);
    fn ok_bases_flattened(stream: *mut Link);
    fn ok_base_flattened_beside_its_like(pipe: *mut Pipe);
    fn bad_function_for_object(f: extern "C" fn());
    fn bad_option(it: *mut Option<i32>);
    fn odd_namespaced_handles(a: *mut db_Index, b: *mut db_Table);
    fn ok_status(code: i32) -> i32;
}
