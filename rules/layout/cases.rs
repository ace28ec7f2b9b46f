#[repr(C)] pub struct Entry { tag: u8, value: u64 }

extern "C" {
    fn bad_add(entry: Entry);
    fn ok_add(tag: u8, value: u64);
}
