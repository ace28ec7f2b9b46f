//! A case file whose generated C and Rust are golden files.

#[repr(C)]
struct Pair {
    tag: u8,
    value: f64,
}

#[repr(u8)]
enum Shape {
    Dot,
    Line(u16),
}

extern "C" {
    fn ok_pair(pair: Pair, small: i8) -> Pair;
    fn ok_shape(shape: Shape, visit: extern "C" fn(i64) -> f32) -> bool;
    #[variadic(i64, f64)]
    fn ok_log(level: i32, ...);
}
