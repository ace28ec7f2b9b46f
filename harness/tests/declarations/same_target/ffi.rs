extern "C" {
    #[cfg(target_os = "wasi")] fn ok_by_target(x: i64);
    #[cfg(not(target_os = "wasi"))] fn ok_by_target(x: i32);
}
