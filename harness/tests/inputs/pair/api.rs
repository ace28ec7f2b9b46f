#[repr(C)] pub struct Pair { a: i8, b: i64 }
extern "C" { fn pass(pair: *mut Pair); }
