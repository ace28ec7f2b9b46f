//! Bindings to api.h as a person writes them, with a mistake in each `bad_` function.
#![no_std]
#![deny(warnings)]
#![allow(non_camel_case_types)]

extern crate libc;
extern crate std;

use std::os::raw::*;
use std::string::String;

const PADDING: usize = 3;

#[repr(C)]
struct Size {
    height: c_int,
    width: c_int,
}

#[repr(C)]
pub struct Header {
    id: c_int,
    kind: c_short,
}

#[repr(C)]
pub struct Tally {
    count: c_int,
    total: f32,
}

#[repr(C)]
pub struct Span {
    start: i64,
    end: i64,
}

#[repr(C)]
pub enum TwoColours {
    Red,
    Green,
}

#[link(name = "api")]
extern "C" {
    fn bad_long(value: i64) -> i64;
    fn bad_count(first: c_int) -> c_int;
    fn bad_order(size: Size) -> c_int;
    fn bad_missing(header: Header) -> c_int;
    fn bad_float(tally: Tally) -> c_int;
    fn bad_behind_pointer(span: &Span) -> c_int;
    fn bad_out(out: *mut i64) -> c_int;
    fn bad_sign(delta: u8) -> c_int;
    fn bad_sign_of_result() -> i8;
    fn bad_callback(each: extern "C" fn(i64)) -> c_int;
    fn bad_variadic(format: *const c_char, first: c_int) -> c_int;
    fn bad_variant() -> TwoColours;

    fn odd_only_in_rust();
    #[cfg(windows)]
    fn skipped_only_on_windows(handle: std::os::windows::raw::HANDLE);
}

mod sys {
    mod inner {
        use core::ffi::c_void;
        use core::ptr::NonNull;
        use libc::c_int;

        #[repr(C)]
        struct Point(c_int, f32);

        #[repr(C)]
        struct Item {
            tag: ::libc::c_char,
            _padding: [u8; crate::PADDING],
            item_count: c_int,
            x: c_int,
            y: f32,
            bits: u32,
        }

        enum Handle {}

        #[repr(transparent)]
        struct Owned(NonNull<Handle>);

        impl Drop for Owned {
            fn drop(&mut self) {
                unreachable!()
            }
        }

        #[repr(C)]
        enum Colour {
            Red,
            Green,
            Blue,
        }

        unsafe extern "C" {
            pub safe fn ok_sign(value: i32) -> i32;
            fn ok_renamed(point: Point) -> Point;
            fn ok_flattened(item: Item) -> Item;
            fn ok_handle<'a>(handle: Owned, point: Option<&'a Point>, len: ::libc::size_t) -> &'a mut Handle;
            fn ok_enum(colour: Colour) -> Colour;
            #[link_name = "ok_linked"]
            fn visit(each: Option<unsafe extern "C" fn(*mut c_void, libc::c_long)>, context: usize) -> c_int;
            fn ok_variadic(format: *const u8, ...) -> c_int;
            fn ok_never(code: c_int) -> !;
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn skipped_export() -> usize {
    let text: String = std::format!("{}", unsafe { bad_long(1) });
    text.len()
}
