// The union needs the derived `Copy`, which the 2015 edition expands with other paths.
#[repr(C)] #[derive(Clone, Copy)] pub struct Part(i32);
#[repr(C)] pub union Whole { part: Part }
#[repr(C)] pub struct codec { dummy: i32 }
#[repr(transparent)] pub struct absent_Scalar([u8; 32]);

extern "C" {
    fn ok_plain() -> i32;
    fn ok_headerless();
    fn ok_by_flag() -> i64;
    fn ok_by_macro() -> i64;
    fn bad_in_cpp() -> f64;
    fn ok_derived(it: *mut Whole);
    fn ok_public(it: *mut codec) -> i32;
    fn ok_private(it: *mut codec) -> i32;
}
