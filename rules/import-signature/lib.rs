#[link(wasm_import_module = "host")]
extern "C" {
    #[link_name = "log"]
    pub fn log_number(number: i32);
    #[link_name = "log"]
    pub fn odd_log(number: i64);
}

extern "C" {
    pub fn ok_flush();
}

#[export_name = "ok_flush"]
pub extern "C" fn flush() {}
