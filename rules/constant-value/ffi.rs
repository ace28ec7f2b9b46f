pub const bad_WORD: usize = 8;
pub const ok_WORD: usize = size_of::<core::ffi::c_long>();
