#[repr(C)] struct Point { x: i32, y: i32 }
extern "C" { fn shift(p: Point) -> Point; }
