extern "C" {
    pub fn ok_version();
}
