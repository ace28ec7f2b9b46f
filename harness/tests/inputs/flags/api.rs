#[repr(C)] pub struct Pair { a: i8, b: i64, text: [i8; 32] }

extern "C" {
    fn pass(pair: Pair) -> Pair;
    fn done();
}
