unsafe extern "C" {
    static bad_version: *const i8;
    static ok_version: [i8; 0];
    fn ok_start();
}
