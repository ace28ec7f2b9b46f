#[repr(C)] struct Pair(u8, u64);
extern "C" { fn pass(pair: Pair) -> Pair; }
