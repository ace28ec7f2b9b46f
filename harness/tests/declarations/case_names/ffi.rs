//! Keywords of C, functions of libc and the probes' own names are fine in a case file.

#[repr(C)] struct int { double: u8, r#struct: f64, é: i16 }
#[repr(u8)] enum switch { default, case(u32) }

extern "C" {
    fn memcpy(char: int) -> switch;
    fn main();
    fn r#while(long: i128);
    fn callee_0();
    fn layouts();
}
