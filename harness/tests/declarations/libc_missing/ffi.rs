extern "C" {
    fn bad_clock(x: i64);
}
