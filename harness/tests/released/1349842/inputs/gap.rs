#[repr(C)]
struct Gap(u8, u64);

struct Loose(u8);

extern "C" {
    fn take(gap: Gap);
    fn sound(a: u8);
}
