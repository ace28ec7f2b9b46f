#[repr(C)] pub enum Blend { Add, Min }

unsafe extern "C" {
    fn odd_get_blend() -> Blend;
    fn ok_set_blend(blend: Blend);
}
