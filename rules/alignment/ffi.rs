#[repr(C)] pub struct Block { words: [i32; 4] }

unsafe extern "C" {
    fn bad_hash(block: &Block);
}
