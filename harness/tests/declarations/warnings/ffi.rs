#[repr(C)] pub struct Point { x: f32, y: f32 }
#[repr(C)] pub struct Word { a: isize }
const _: () = { ["Size of Word"][core::mem::size_of::<Word>() - 8usize]; };

extern "C" {
    fn odd_swapped(height: i32, width: i32);
    fn ok_other_names(w: i32, h: i32);
    fn odd_vec(all: &Vec<i32>);
    fn odd_pointer_level(point: *mut Point);

    static odd_STATIC: i32;
    fn odd_macro(n: i32) -> i32;
    fn odd_switched_off(n: i32) -> i32;

    fn ok_asserted(word: *mut Word);
}

pub extern "C" fn odd_not_exported(n: i32) -> i32 { n }
#[no_mangle] pub extern "C" fn ok_exported() {}
