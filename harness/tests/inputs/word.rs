#[repr(C)]
union Word { signed: i32, unsigned: u32 }
extern "C" { fn take(word: Word); }
