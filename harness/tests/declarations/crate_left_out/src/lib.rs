extern "C" {
    fn ok_built() -> i32;
    fn works_tell() -> i32;
    fn bad_size() -> i32;
}
