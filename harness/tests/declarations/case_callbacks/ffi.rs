//! Function pointers in a case file.

// A fault in a callback is reported on all that reaches it.
#[repr(C)] union Word { signed: i32, unsigned: u32 }
type OnWord = Option<unsafe extern "C" fn(word: Word)>;
#[repr(C)] struct Ops { next: *mut Ops, on_word: [OnWord; 2] }
#[repr(C)] struct bad_Unused(extern "C" fn(Word));

extern "C" {
    fn bad_parameter(callback: extern "C" fn(Word));
    fn bad_result() -> OnWord;
    fn bad_field(ops: *const Ops);
    fn bad_nested(outer: extern "C" fn(inner: OnWord));
    static bad_VARIABLE: Ops;
    fn ok_callback(callback: extern "C" fn(*mut Word, i64, ...) -> f32);
}

// A pointer to a function with Rust's ABI is an error, unless C cannot see it.
#[repr(C)] struct RustOps(Option<extern "Rust" fn()>);
struct Opaque(fn());
#[repr(C)] struct Marked(u8, PhantomData<fn()>);
static HOOK: fn() = g;

extern {
    fn bad_rust_abi(callback: fn(i32));
    fn bad_rust_abi_in_field(ops: &RustOps);
    fn ok_unseen(a: *mut Opaque, b: Marked, c: *mut Vec<fn()>);
}

// A callback that cannot be called is listed.
extern {
    fn skipped_callbacks(text: extern fn(&str), foreign: extern fn(other::Type));
}
