#[repr(C)] pub struct Style { padding_top: i32, padding_left: i32 }
#[repr(C)] pub struct Token { kind: i8, value: i32 }

unsafe extern "C" {
    fn odd_apply(style: *mut Style);
    fn ok_apply(token: *mut Token);
}
