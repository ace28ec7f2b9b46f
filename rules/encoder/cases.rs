extern "managed" {
    fn bad_scale(by: f64);
}
