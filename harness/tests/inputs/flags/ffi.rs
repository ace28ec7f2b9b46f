#[repr(C)] struct Pair(u8, u64, [u8; 32]);

extern "C" {
    fn pass(pair: Pair) -> Pair;
    fn done();
}
