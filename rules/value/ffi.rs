// clang passes a pointer to the union, which is an i32 too.

unsafe extern "C" {
    fn bad_set(word: i32);
}
