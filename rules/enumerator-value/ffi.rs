#[repr(C)] pub enum Mode { Read, Write }

unsafe extern "C" {
    fn bad_open(mode: Mode);
}
