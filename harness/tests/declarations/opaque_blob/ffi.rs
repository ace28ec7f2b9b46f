// As bindgen writes opaque types on a 64-bit host.
#[repr(C)] pub struct transcoder { _bindgen_opaque_blob: u64 }
#[repr(C)] pub struct large { _bindgen_opaque_blob: u64 }

extern "C" {
    fn works_new() -> *mut transcoder;
    fn works_delete(it: *mut transcoder);
    fn bad_fill(out: &mut large);
}
