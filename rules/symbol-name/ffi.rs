unsafe extern "C" {
    fn odd_open();
    fn ok_start();
}
