#[repr(C)] pub union Word { pub a: i32, pub b: u32 }

extern "C" {
    pub fn works_excused(w: Word, n: i64) -> Word;
    pub fn bad_narrow(w: Word, n: i32) -> Word;
    pub fn bad_float(w: Word, n: f64) -> Word;
    pub fn bad_extra(w: Word, n: i64, extra: i32) -> Word;
}
