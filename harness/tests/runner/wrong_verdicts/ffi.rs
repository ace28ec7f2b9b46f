extern "C" {
    fn absent_passes(n: i32);
    fn bad_passes(n: i32);
    fn bad_warns(height: i32, width: i32);
    fn odd_passes(n: i32);
    fn works_fails(n: i32);
    fn ok_fails(n: i32);
    fn ok_warns(height: i32, width: i32);
    fn skipped_passes(n: i32);
    fn unprefixed(n: i32);
}
