unsafe extern "C" {
    fn bad_fill(words: &mut [i32; 4]);
    fn ok_fill(words: &mut [i32; 8]);
}
