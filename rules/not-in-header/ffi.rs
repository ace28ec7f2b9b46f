unsafe extern "C" {
    fn odd_spawn();
    fn ok_start();
}
