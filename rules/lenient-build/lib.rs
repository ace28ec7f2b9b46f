extern "C" {
    pub fn ok_lock(word: *mut i32) -> i32;
}
