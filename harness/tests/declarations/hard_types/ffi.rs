#![feature(simd_ffi)]
use core::arch::wasm32::v128;
use core::ffi::*;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::num::{NonZeroU32, Wrapping};
use core::ptr::NonNull;
use std::collections::HashMap;

#[repr(C)] pub struct Vec2 { x: f32, y: f32 }
#[repr(C)] pub struct Cell2 { x: i32, y: i32 }
#[repr(C)] pub struct Glyph { corners: [Cell2; 2], id: i32 }
#[repr(C)] pub struct Colour { b: u8, g: u8, r: u8, a: u8 }
#[repr(C)] pub struct Hooks { free: extern "C" fn(*mut c_void), malloc: extern "C" fn(usize) -> *mut c_void }
#[repr(C)] pub struct Vtable { calls: [extern "C" fn(i64) -> i32; 2] }
#[repr(C)] pub struct Linked { next: Option<Box<Linked>>, weight: f32 }
#[repr(C)] pub struct Owned { inner: Vec<u8>, id: i32 }
#[repr(C)] pub struct Counter { hits: core::sync::atomic::AtomicUsize }
#[repr(C)] pub struct Spared { spare_tyres: f32, wheels: i32 }
#[repr(C)] pub struct Unused { used_bytes: i32, unused_bytes: u16 }
#[repr(C)] pub struct Packet { kind: u32, body: [u8; 0] }
#[repr(C)] #[derive(Clone, Copy)] pub struct Words { high: u32, low: u32 }
#[repr(C)] pub union Bits64 { real: f64, words: Words }
#[repr(C)] #[derive(Clone, Copy)] pub union Deep { f: u32, s: i16 }
#[repr(C)] #[derive(Clone, Copy)] pub struct Inner { kind2: i32, value: Deep }
#[repr(C)] pub union Outer { a: Inner, b: i32 }
#[repr(C)] pub struct Nested { kind: i32, data: Outer }
#[repr(C)] pub enum Outcome { Value(i32), Code(i32) }
#[repr(C)] pub enum Key { A = 65, B, Escape }
#[repr(C)] pub enum Channel { Left }
#[repr(transparent)] pub struct Access(u32);
impl Access { pub const READ: Self = Self(1 << 0); pub const WRITE: Self = Self(1 << 1); pub const APPEND: Self = Self(1 << 2); }
#[repr(C)] pub enum Shade { Flat = 0, Other = 5 }
#[repr(u8)] pub enum ByteShade { Flat, Smooth }
pub enum Font {}
pub enum Image {}
#[repr(C)] pub struct Scene { font: *mut Image, image: *mut Font }
#[repr(C)] pub struct Exit { run: Option<extern "C" fn(i32)> }
#[repr(C)] pub enum Paint { BLUE, GREEN, RED }

extern "C" {
    fn bad_array_of_other_structs(g: *mut Glyph);
    fn bad_channel_order(c: *mut Colour);
    fn bad_duration(t: &core::time::Duration);
    fn bad_hooks_order(h: &Hooks);
    fn bad_array_of_callbacks(v: *mut Vtable);
    fn bad_boxed_next(l: *mut Linked);
    fn bad_boxed_slice_field(o: *mut Owned);
    fn bad_narrow_atomic(c: &Counter);
    fn odd_spare_is_a_float(s: *mut Spared);
    fn odd_unused_is_data(u: *mut Unused);
    fn bad_wide_header(p: *mut Packet);
    fn bad_words_order(b: *mut Bits64);
    fn bad_deep_union(n: *mut Nested);
    fn bad_tag_width(o: *mut Outcome);
    fn bad_gap_not_kept(k: Key);
    fn odd_num_in_every_name() -> Channel;
    fn bad_flag_bit(a: Access);
    fn bad_enum_out_lacks_variant(out: &mut Shade);
    fn bad_byte_enum_target(out: *mut ByteShade);
    fn bad_three_by_three(m: &[[f32; 3]; 3]);
    fn bad_static_length(nonce: *const [u8; 12]);
    fn bad_array_of_pointers(names: &[*const c_char; 2]);
    fn bad_uninit_too_short(state: &mut MaybeUninit<[u32; 5]>);
    fn bad_optional_array(out: Option<&mut [f32; 3]>);
    fn bad_structs_too_few(quad: &mut [Vec2; 3]);
    fn bad_bool_out(found: *mut bool);
    fn bad_nonnull_short(total: NonNull<c_long>);
    fn bad_once_cell(n: &core::cell::OnceCell<i32>);
    fn bad_hash_map(b: &HashMap<u8, u8>);
    fn bad_vec_for_bytes(bytes: &Vec<u8>);
    fn bad_cow(text: &std::borrow::Cow<'static, str>);
    fn bad_arc_mutex(v: &std::sync::Arc<std::sync::Mutex<Vec2>>);
    fn bad_tuple_target(v: &mut (f64, f64));
    fn odd_reference_for_value(n: &i32);
    fn bad_vector_as_array(v: [i32; 4]);
    fn ok_load_font() -> *mut Font;
    fn ok_load_image() -> *mut Image;
    fn odd_handle_in_callback(f: extern "C" fn(*mut Font));
    fn odd_handles_in_fields(s: *mut Scene);
    fn odd_bare_callback_field(e: *mut Exit);
    static bad_names: [&'static str; 4];
    static bad_origin: Cell2;
}

#[repr(transparent)] pub struct SecretKey([u8; 32]);
#[repr(C)] pub struct Lanes { low: v128, high: v128 }
pub enum File {}
#[repr(C)] pub struct Renamed { width: i32, height: i32 }
#[repr(u8)] pub enum Mood { Calm, Cross }
#[repr(transparent)] pub struct Side(u32);
impl Side { pub const LEFT: Self = Self(0); pub const RIGHT: Self = Self(1); pub const DEFAULT: Self = Self::RIGHT; }
#[repr(C)] pub struct Generic<T> { items: *mut T, n: i32 }
#[no_mangle] pub extern "C" fn ok_new_map() -> Box<HashMap<u32, String>> { loop {} }
#[no_mangle] pub extern "C" fn ok_free_map(m: Option<Box<HashMap<u32, String>>>) {}
pub const PAGE_SIZE: usize = 4096;
pub const EOF: u8 = 4;

extern "C" {
    fn ok_colour_as_integer(c: *mut [u8; 4]);
    fn ok_colours_as_bytes(all: &[u8; 16]);
    fn ok_points_as_floats(quad: &[f32; 8]);
    fn ok_uninit_array(state: &mut [MaybeUninit<u32>; 8]);
    fn ok_nonnull_elements(state: NonNull<u32>);
    fn ok_transparent_key(key: &SecretKey);
    fn ok_unsafe_cell(n: &core::cell::UnsafeCell<i32>);
    fn ok_manually_dropped(v: &mut ManuallyDrop<Vec2>);
    fn ok_wrapping(n: &mut Wrapping<u32>);
    fn ok_nonzero(id: NonZeroU32);
    fn ok_optional_nonzero(id: &mut Option<NonZeroU32>);
    fn ok_byte_reference_for_void(p: &u8);
    fn ok_pointer_as_usize(p: usize);
    fn ok_vector_as_lanes(v: *const v128);
    fn ok_vectors_in_struct(l: &mut Lanes);
    fn ok_file_as_void(f: *mut c_void);
    fn ok_file_opaque(f: *mut File);
    fn ok_longer_names(r: *mut Renamed);
    fn ok_without_hungarian(h: *mut Renamed);
    fn ok_enum_for_typedef() -> Mood;
    fn ok_newtype_with_extras() -> Side;
    fn ok_typed_items(g: *mut Generic<Vec2>);
    fn ok_union_as_words(a: &mut [u32; 4]);
    fn ok_union_as_integer(s: &mut usize);
}

#[repr(C)] pub enum TagLast { Count(i32), Mask(u32) }
pub const bad_GREETING: &str = "hell";
pub const ok_GREETING: &str = "hello";
unsafe extern "C" {
    fn bad_tag_after_union(t: *mut TagLast);
    fn odd_rusts_char(text: *const char);
    fn ok_rusts_char_for_wide(text: *const char);
    fn odd_callback_and_user_data(data: *mut c_void, callback: extern "C" fn(*mut c_void));
}

#[repr(C)] pub struct EngineBox { _unused: [u8; 0] }
#[repr(C)] pub struct Loader { _unused: [u8; 0] }
unsafe extern "C" { fn ok_opaque_struct_of_one_pointer(it: *mut EngineBox, loader: *const Loader); }
unsafe extern "C" { fn ok_named_callback(f: extern "C" fn(i16)); fn bad_unnamed_callback(f: extern "C" fn(f64)); }
#[repr(C)] pub struct Plugin { version: c_int, find: extern "C" fn(*const c_char) -> extern "C" fn(c_int) }
unsafe extern "C" { fn bad_callback_of_callback(p: *mut Plugin); }
