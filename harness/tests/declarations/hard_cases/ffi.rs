use core::cell::{Cell, RefCell};
use core::ffi::*;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicI32, AtomicPtr};

// Fields
#[repr(C)] pub struct Extent { h: i32, w: i32 }
#[repr(C)] pub struct Rect { x: i32, y: i32, size: Extent }
#[repr(C)] pub struct Sprite { y: f32, x: f32, layer: i32 }
pub struct Plain { a: i8, b: i32, c: i8 }
#[repr(C, packed)] pub struct Loose { a: i8, b: i32 }
#[repr(C)] pub struct Tight { a: i32, b: i8 }
#[repr(C)] pub struct Flags { on: bool, level: i32 }
#[repr(C)] pub struct Named { name: *const c_char, id: i32 }
#[repr(C)] pub struct Pos { x: f32, y: f32 }
#[repr(C)] pub struct Pointing { at: Pos, id: i32 }
#[repr(C)] pub struct Paddle { side: i8, score: i32 }
#[repr(C)] pub struct Seats { taken: i32, reserved_share: i32 }
#[repr(C)] pub struct Roomy { used: i32 }
#[repr(C)] pub struct Shifted { a: i32, reserved: [i32; 1], b: i32, more: i32 }
#[repr(C)] pub struct Margin { pad_y: f32, pad_x: f32, n: i32 }
#[repr(C)] pub struct Camel { byte_count: i32, item_count: i32 }
#[repr(C)] pub struct Prefixed { mode: i32, size: i32 }
#[repr(C)] pub struct Slice { n: usize, data: *const c_char }
#[repr(C)] pub struct Maybe { value: Option<i32> }
#[repr(C)] pub struct Label { text: &'static str, id: i32 }
#[repr(C)] pub struct Grown { a: i32, b: i32, c: i32 }
#[repr(C)] pub struct Old { a: i32, b: i32 }
#[repr(C)] pub struct Vertex { x: f32, y: f32, z: f32, w: f32 }
#[repr(C)] pub struct Ctx { opaque: [u64; 8] }
#[repr(C)] pub struct Hash { opaque: [u32; 8] }
#[repr(C)] pub struct Sum { opaque: [u8; 16] }
#[repr(C)] pub struct Wrapped { id: i32 }
#[repr(C)] pub struct Tuple(f32, i32);
#[repr(C)] pub struct Tail { n: i32, items: [i32; 0] }
#[repr(C)] pub struct Bits { a: bool, b: bool, n: i32 }
#[repr(C)] pub struct Words { words: [u32; 5] }
#[repr(C)] pub struct Count { tag: i32, n: i32 }
#[repr(C)] pub struct Head { version: i32, id: i32 }
extern "C" {
    fn bad_group_order(r: *mut Rect);
    fn bad_flattened_order(s: *mut Sprite);
    fn bad_no_repr(p: *mut Plain);
    fn bad_packed(p: *mut Loose);
    fn bad_unpacked_tail(t: Tight);
    fn bad_bool_field(f: *mut Flags);
    fn bad_inline_as_pointer(n: *mut Named);
    fn bad_pointer_as_inline(p: *mut Pointing);
    fn odd_field_like_padding(p: *mut Paddle);
    fn odd_reserved_kind(s: *mut Seats);
    fn bad_reserved_left_out(r: *mut Roomy);
    fn bad_reserved_short(s: *mut Shifted);
    fn odd_padding_swapped(m: Margin);
    fn bad_camel_order(c: *mut Camel);
    fn odd_prefixed_order(p: *mut Prefixed);
    fn odd_renamed_pointer_and_length(s: *mut Slice);
    fn bad_option_field(m: *mut Maybe);
    fn bad_str_field(l: *mut Label);
    fn bad_vec_as_struct(l: *mut Vec<i32>);
    fn bad_larger_result() -> &'static Grown;
    fn bad_smaller_reference(o: &mut Old);
    fn odd_larger_elements(all: *const Vertex, n: usize);
    fn bad_small_blob(c: &mut Ctx);
    fn bad_blob_alignment(h: &mut Hash);
    fn bad_byte_blob_alignment(s: &mut Sum);
    fn bad_wider_only_field(w: *mut Wrapped);
    fn bad_tuple_order(t: *mut Tuple);
    fn bad_tail_offset(t: *mut Tail);
    fn bad_bits_as_bools(b: *mut Bits);
    fn bad_only_field_shorter(w: *mut Words);
    fn bad_field_before_only_field(c: *mut Count);
    fn bad_wrong_head() -> *mut Head;
}

// Unions, and enums with fields
#[repr(C)] pub union Number { i: i32, d: f32 }
#[repr(C)] pub struct Either { i: i32, f: f32 }
#[repr(C)] pub union Both { i: i32, f: f32 }
#[repr(C)] pub union CellarData { i: f32, f: i32 }
#[repr(C)] pub struct Cellar { kind: i32, data: CellarData }
#[repr(C)] pub union Reading { a: u32, b: i32 }
#[repr(C)] #[derive(Clone, Copy)] pub struct Xy { y: i16, x: i16 }
#[repr(C)] pub union InputData { at: Xy, key: i32 }
#[repr(C)] pub struct Input { kind: i32, data: InputData }
#[repr(C)] pub union RefData { wide: *mut i32, text: *mut c_char }
#[repr(C)] pub struct Ref { kind: i32, payload: RefData }
#[repr(C)] pub struct Ints { kind: i32, value: f32 }
#[repr(C)] pub enum Shape { Circle(i32), Sides(i32) }
#[repr(C)] pub enum Cmd { Resize { h: i32, w: i32 }, Key(i32) }
#[repr(C)] pub enum Msg { Key(i32), Time(f64) }
#[repr(C)] pub enum Val { Small(i64), Real(f64) }
#[repr(C)] pub enum Opt { None, Some(i32) }
#[repr(C)] pub enum Token { Integer(i32), Float(u32) }
#[repr(u8)] pub enum Small { Count(u8), Scale(f32) }
#[repr(C)] pub enum Tagged { Real(f32), Int(i32) }
extern "C" {
    fn bad_small_union(n: *mut Number);
    fn bad_struct_for_union(e: *mut Either);
    fn bad_union_for_struct(b: *mut Both);
    fn bad_renamed_union(c: *mut Cellar);
    fn odd_renamed_members(r: *mut Reading);
    fn bad_struct_in_anonymous_union(i: *mut Input);
    fn bad_pointer_in_union(r: *mut Ref);
    fn odd_float_for_union(i: *mut Ints);
    fn bad_variant_kind(s: *mut Shape);
    fn bad_variant_order(c: *mut Cmd);
    fn bad_variant_lacks_field(m: *mut Msg);
    fn bad_variant_wider(v: *mut Val);
    fn bad_only_variant(o: *mut Opt);
    fn odd_renamed_variants(t: *mut Token);
    fn bad_primitive_repr_variant(s: *mut Small);
    fn bad_tag_order(t: *mut Tagged);
}

// Enums
#[repr(C)] pub enum Wrap { Clamp, Repeat }
#[repr(C)] pub enum Usage { Read = 2, Write = 1 }
#[repr(C)] pub enum Align { Right, Left }
#[repr(C)] pub enum Cull { CullBack, CullFront }
#[repr(C)] pub enum Log { Info, Warn }
#[repr(C)] pub struct Topology(u32);
impl Topology { pub const POINTS: Self = Self(1); pub const LINES: Self = Self(0); }
#[repr(C)] pub struct Solo(u32);
impl Solo { pub const FIRST: Solo = Solo(0); }
#[repr(C)] pub enum Error { Ok, Io }
#[repr(C)] pub enum Sort { First }
#[repr(C)] pub enum High { None }
#[repr(C)] pub enum Step { A }
#[repr(C)] pub enum Kind { A, B }
extern "C" {
    fn bad_prefix_not_shared(w: Wrap);
    fn bad_stripped_suffix(u: Usage);
    fn bad_camel_prefix(a: Align);
    fn bad_half_prefix(c: Cull);
    fn bad_starts_at_zero(l: Log);
    fn bad_newtype_constants(t: Topology);
    fn bad_one_newtype_constant(l: Solo);
    fn bad_negative_value() -> Error;
    fn odd_last_left_out() -> Sort;
    fn odd_high_bit_left_out() -> High;
    fn bad_real_value_after_count() -> Step;
    fn bad_missing_variant_in_callback(f: extern "C" fn(Kind));
}

// Arrays
#[repr(C)] pub struct Names { all: [[c_char; 4]; 16], n: i32 }
#[repr(C)] pub struct Path { text: [c_char; 255], len: i32 }
extern "C" {
    fn bad_reference_to_first(fds: &mut i32);
    fn bad_reference_to_key(key: &u8);
    fn bad_array_of_one(fds: *mut [i32; 1]);
    fn bad_wider_elements(dims: &mut [u64; 3]);
    fn bad_element_kind(rgba: &[u32; 4]);
    fn bad_short_struct(xyz: &Pos);
    fn bad_struct_of_other_kind(wh: &mut Pos);
    fn odd_transposed_parameter(m: &[[f32; 3]; 4]);
    fn bad_too_few_rows(m: &[[f32; 4]; 3]);
    fn odd_transposed_strings(n: *mut Names);
    fn bad_longer_array_result() -> &'static [i32; 8];
    fn bad_element_for_array(row: &mut i32);
    fn bad_array_field_length(p: *mut Path);
    fn bad_slice(all: &[i32]);
    static bad_table: [i32; 16];
    static odd_matrix: [[f32; 2]; 3];
}

// What a pointer points to
pub enum Conn {}
pub enum Stmt {}
extern "C" { fn ok_conn(c: *mut Conn); fn ok_stmt(s: *mut Stmt); }
extern "C" {
    fn bad_cell_of_byte(n: &Cell<u8>);
    fn bad_optional_byte(n: Option<&mut u8>);
    fn bad_byte_for_pointer(out: &mut u8);
    fn bad_boxed_byte(n: Box<u8>);
    fn bad_option_target(n: &mut Option<i32>);
    fn bad_mutex(n: &std::sync::Mutex<i32>);
    fn bad_rc(p: std::rc::Rc<Pos>);
    fn bad_cstring(s: *const std::ffi::CString);
    fn bad_path(s: &std::path::PathBuf);
    fn bad_cstr(s: &CStr);
    fn odd_reference_to_str(s: &&str);
    fn bad_optional_string(s: &Option<String>);
    fn bad_strings(all: *const String);
    fn bad_strs(all: *const &str);
    fn bad_utf16(s: *const u16);
    fn odd_value_for_pointer(n: i32);
    fn odd_one_level_more(p: &&Pos);
    fn odd_other_handle(s: *mut Conn);
    fn odd_other_handle_out(out: *mut *mut Stmt);
    fn odd_handle_for_struct(p: *mut Conn);
}

// Functions and callbacks
#[no_mangle] pub extern "C" fn bad_exported_longer(wh: &mut [i32; 4]) {}
extern "C" {
    fn odd_numbered_swap(arg2: i32, arg1: i32);
    fn odd_bare_callback_result(f: extern "C" fn() -> i32);
    fn bad_callback_without_user_data(f: extern "C" fn());
    fn bad_closure(f: &Box<dyn Fn(i32)>);
    fn bad_callback_reference(f: extern "C" fn(&mut u8));
    fn bad_callback_short_array(f: extern "C" fn(&mut [i32; 4]));
    fn bad_callback_larger_struct(f: extern "C" fn(&Grown));
    fn bad_never_returns() -> !;
}

// Constants, and types that no function reaches
#[repr(C)] pub struct Mode(u32);
impl Mode { pub const FAST: Self = Self(1); }
pub const bad_PI: f64 = 3.14159;
pub type bad_mode_t = u16;
pub type bad_Hook = Option<extern "C" fn(i64) -> i32>;
#[repr(C)] pub struct bad_Settings { b: f32, a: i32 }
#[repr(C)] pub enum bad_Opcode { Sub, Add }
#[repr(C)] pub union bad_Payload { n: i64, text: *mut c_char }

// Sound: fields
#[repr(C)] pub struct Gap { tag: i8, n: i32 }
#[repr(C)] pub struct NoGap { tag: i8, _pad: [u8; 3], n: i32 }
#[repr(C)] pub struct Spare { n: i32, _reserved: [usize; 2] }
#[repr(C)] pub struct Pads { a: i8, _pad1: [u8; 1], b: i16, c: i8, _pad2: [u8; 3], d: i32 }
#[repr(C)] pub struct Line { x: f32, y: f32, x2: f32, y2: f32 }
#[repr(C)] pub struct Area { at: Pos, size: Pos }
#[repr(C)] pub struct Texel { uv: Pos, xy: [f32; 2] }
#[repr(C)] pub struct Shared { count: AtomicI32, next: AtomicPtr<c_void> }
#[repr(C)] pub struct Borrowed<'a> { text: *const c_char, life: PhantomData<&'a str> }
#[repr(C)] pub struct Keyword { r#type: i32, ref_: i32 }
#[repr(C)] pub struct Pair<T>(T, T);
#[repr(C)] pub struct Stream { version: i32, flags: i32 }
extern "C" { fn works_head() -> *mut Stream; }
#[repr(C)] pub struct Window { w: i32, h: i32, _private: [u8; 0] }
extern "C" { fn ok_marked_head_out(out: *mut *mut Window); }
#[repr(C)] pub struct Info { id: i32 }
#[repr(C)] pub struct Public { version: i32, flags: i32, name: String }
#[no_mangle] pub extern "C" fn works_private_tail() -> Box<Public> { loop {} }
#[no_mangle] pub extern "C" fn works_private_tail_back(p: Box<Public>) {}
#[repr(C)] pub struct Base { kind: i32, refs: i32 }
#[repr(C)] pub struct Derived { base: Base, more: f64 }
#[repr(C, align(8))] pub struct Sha([u8; 128]);
#[repr(C)] pub struct Entry { len: i32, name: [c_char; 64] }
extern "C" {
    fn ok_padding_as_gap(g: Gap) -> Gap;
    fn ok_gap_as_padding(g: NoGap) -> NoGap;
    fn ok_reserved_merged(s: *mut Spare);
    fn works_padding_renumbered(p: Pads);
    fn ok_two_points_flattened(l: *mut Line);
    fn ok_two_groups(a: *mut Area);
    fn ok_group_with_other_names(t: *mut Texel);
    fn ok_atomics(s: &Shared);
    fn ok_phantom(b: &Borrowed<'_>);
    fn ok_keywords(k: Keyword);
    fn ok_generic(p: Pair<i32>);
    fn works_head_passed_back(s: *mut Stream);
    fn ok_marked_head(w: &Window);
    fn works_head_in_callback(f: extern "C" fn(&Info));
    fn ok_derived(b: *mut Derived);
    fn ok_roomy_blob(s: *mut Sha);
    fn ok_uninit_blob(s: &mut MaybeUninit<[u64; 8]>);
    fn works_longer_last_field(e: &mut Entry);
}

// Sound: unions, and enums with fields
#[repr(C)] pub struct Touch { kind: i32, force: f32 }
#[repr(C)] pub struct Knob { kind: i32, value: f32 }
#[repr(C)] #[derive(Clone, Copy)] pub struct KeyEv { x: i32, y: i32 }
#[repr(C)] pub union Ev { key: KeyEv }
#[repr(C)] pub union Word { real: f32, whole: i32, bytes: [u8; 4] }
#[repr(C)] pub struct Vec3 { x: f32, y: f32, z: f32 }
#[repr(C)] pub enum Figure { Round(f32), Square { w: i32, h: i32 }, Empty }
#[repr(C)] pub enum Lit { Text(*const c_char), Real(f64), Whole(i64) }
#[repr(u8)] pub enum Op { Push(i32), Jump { by: i16 }, Halt }
extern "C" {
    fn ok_one_member_chosen(t: *mut Touch);
    fn ok_one_member_renamed(k: *mut Knob);
    fn ok_member_left_out(e: *mut Ev);
    fn ok_members_renamed_and_turned(w: *mut Word);
    fn ok_struct_for_union(v: *mut Vec3);
    fn ok_tagged_union(f: *mut Figure);
    fn ok_variants_renamed(l: &Lit);
    fn ok_primitive_repr(o: &Op);
}

// Sound: enums
#[repr(C)] pub enum Ready { Waiting, Ready }
#[repr(C)] pub enum Dim { D1, D2 }
extern "C" { fn ok_sentinels_not_sent(d: Dim); }
#[repr(transparent)] pub struct Perm(u32);
impl Perm { pub const READ: Self = Self(1); pub const WRITE: Self = Self(2); pub const ALL: Self = Self(3); }
#[repr(C)] pub enum Alias { Grey, Red }
#[repr(C)] pub enum Dst { Zero = 2, One }
pub enum Level { High, Low }
extern "C" {
    fn ok_suffix_by_chance(r: Ready);
    fn works_sentinels() -> Dim;
    fn ok_flags(p: Perm) -> Perm;
    fn ok_aliases() -> Alias;
    fn ok_half_of_an_enum(t: Dst);
}

// Sound: arrays and pointers
#[repr(C)] pub struct Fp { l: [u64; 6] }
#[repr(C)] pub struct Fp2 { fp: [Fp; 2] }
#[repr(C)] pub struct Big { size: i32, limbs: *mut c_void }
#[no_mangle] pub extern "C" fn ok_boxed_string() -> Box<String> { loop {} }
#[no_mangle] pub extern "C" fn ok_borrowed_string(t: &String) -> usize { 0 }
extern "C" {
    fn ok_struct_for_array(xy: &Pos);
    fn ok_longer_buffer(name: &mut [u8; 64]);
    fn ok_flat_matrix(m: &[f32; 16]);
    fn ok_first_row(m: *const [f32; 4]);
    fn ok_rows_of_flat(m: &[[f32; 4]; 4]);
    fn ok_bytes_as_struct(raw: &Pos);
    fn ok_nested_limbs(out: *mut Fp2);
    fn ok_array_of_one(n: &mut Big);
    fn ok_reference_to_char(c: &mut u8);
    fn ok_cell(n: &Cell<i32>);
    fn ok_pinned(p: core::pin::Pin<&mut Pos>);
    fn ok_user_data(f: extern "C" fn(&mut Vec<u8>), user: *mut Vec<u8>);
    fn ok_cell_as_user_data(user: &RefCell<i32>);
    fn ok_handle_as_void(c: *mut c_void);
    fn ok_numbered_from_one(arg1: i32, arg2: i32, arg3: i32);
    fn ok_float_lanes(all: *mut core::arch::wasm32::v128);
}

// Sound: names that are only shared
#[repr(C)] pub struct works_Client(*mut c_void);
pub struct absent_Config { name: String }
#[repr(u8)] pub enum works_Tone { Low, High }
