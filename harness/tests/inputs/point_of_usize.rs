#[repr(C)] struct Point(i32, usize);
extern "C" { fn shift(p: Point) -> Point; }
