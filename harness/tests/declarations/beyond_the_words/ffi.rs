pub const bad_PASTED: i32 = 1;
pub const ok_PASTED: i32 = 2;
pub const bad_PASTED_ENUMERATOR: i32 = 1;
pub const ok_SUFFIXED: u64 = 1 << 32;

extern "C" {
    fn bad_typedef_length(out: &mut [u8; 20]);
    fn bad_computed_length(fds: &mut [i32; 3]);
    fn ok_length(fds: &mut [i32; 2]);
    fn bad_length_in_function_typedef(values: &mut [f32; 2]);

    fn renamed_v2() -> i32;
    #[link_name = "_Z5scalef"]
    fn ok_scale_float(x: f32) -> f32;
    #[link_name = "_Z5scaled"]
    fn bad_scale_double(x: f32) -> f32;

    fn bad_old_style(n: i32) -> i32;
    fn skipped_old_style(n: i32) -> i64;

    fn ok_without_simd(x: f32) -> f32;
    fn bad_with_simd(x: f64) -> f64;
}

#[link(wasm_import_module = "host")]
extern "C" {
    #[link_name = "now"]
    fn bad_import() -> f32;
    #[link_name = "sleep"]
    fn ok_import(ms: i32);
    // The host's, and not libc's.
    #[link_name = "write"]
    fn skipped_write(text: *const u8);
}

#[link(wasm_import_module = "clock")]
extern "C" {
    #[link_name = "now"]
    fn ok_other_module() -> i64;
}
