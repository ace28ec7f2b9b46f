//! The names that a file may use without declaring them: Rust's, `libc`'s, `Simd` and `BitInt`.

use crate::model::{LibraryType, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LibraryItem {
    Scalar(Scalar),
    /// `NonZeroU32` and its kin, or with `None` the generic `NonZero<T>`.
    NonZero(Option<Scalar>),
    Simd,
    BitInt {
        signed: bool,
    },
    V128,
    Option,
    NonNull,
    /// Has no size, whatever it names.
    Marker(LibraryType),
    /// Passed as what it holds.
    Wrapper {
        /// `None` for a cell, which a probe cannot name because it is not `Copy`.
        kind: Option<LibraryType>,
        /// Whether it keeps `Option` from using that type's null.
        hides_null: bool,
    },
    /// A pointer to it holds a length too.
    Unsized,
    /// Valid, but of use to C only behind a pointer.
    Opaque,
}

pub fn integer(name: &str) -> Option<Scalar> {
    Scalar::ALL.into_iter().find(|scalar| name.starts_with(['i', 'u']) && scalar.name() == name)
}

/// What a path that leads out of the file means. Its last segment decides.
pub fn find(path: &[String]) -> Option<LibraryItem> {
    let (name, modules) = path.split_last()?;
    if let Some(scalar) = scalar(name) {
        return Some(LibraryItem::Scalar(scalar));
    }
    if let Some(scalar) = name.strip_prefix("NonZero").and_then(|rest| integer(&rest.to_lowercase())) {
        return Some(LibraryItem::NonZero(Some(scalar)));
    }
    let standard = modules.first().is_some_and(|root| matches!(&**root, "core" | "std" | "alloc" | "libc"));
    Some(match &**name {
        "NonZero" => LibraryItem::NonZero(None),
        "Simd" => LibraryItem::Simd,
        "BitInt" | "_BitInt" => LibraryItem::BitInt { signed: true },
        "UBitInt" => LibraryItem::BitInt { signed: false },
        "v128" => LibraryItem::V128,
        "Option" => LibraryItem::Option,
        "NonNull" => LibraryItem::NonNull,
        "PhantomData" => LibraryItem::Marker(LibraryType::PhantomData),
        "PhantomPinned" => LibraryItem::Marker(LibraryType::PhantomPinned),
        "ManuallyDrop" => LibraryItem::Wrapper { kind: Some(LibraryType::ManuallyDrop), hides_null: false },
        "Pin" => LibraryItem::Wrapper { kind: Some(LibraryType::Pin), hides_null: false },
        "Wrapping" => LibraryItem::Wrapper { kind: Some(LibraryType::Wrapping), hides_null: false },
        "MaybeUninit" => LibraryItem::Wrapper { kind: Some(LibraryType::MaybeUninit), hides_null: true },
        "Cell" | "UnsafeCell" => LibraryItem::Wrapper { kind: None, hides_null: true },
        "str" | "CStr" | "OsStr" | "Path" => LibraryItem::Unsized,
        "c_void" | "FILE" | "char" | "f16" | "String" | "Vec" | "Box" | "Result" => LibraryItem::Opaque,
        // Every `c_` name is listed above, so another is a typo.
        _ if standard && !name.starts_with("c_") => LibraryItem::Opaque,
        _ => return None,
    })
}

fn scalar(name: &str) -> Option<Scalar> {
    Some(match name {
        "c_schar" | "int8_t" => Scalar::I8,
        "c_uchar" | "uint8_t" => Scalar::U8,
        "c_short" | "int16_t" => Scalar::I16,
        "c_ushort" | "uint16_t" => Scalar::U16,
        "c_int" | "int32_t" | "wchar_t" => Scalar::I32,
        "c_uint" | "uint32_t" => Scalar::U32,
        "c_longlong" | "int64_t" | "intmax_t" => Scalar::I64,
        "c_ulonglong" | "uint64_t" | "uintmax_t" => Scalar::U64,
        "c_ssize_t" | "c_ptrdiff_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" => Scalar::Isize,
        "c_size_t" | "size_t" | "uintptr_t" => Scalar::Usize,
        "c_float" => Scalar::F32,
        "c_double" => Scalar::F64,
        _ => return Scalar::ALL.into_iter().find(|scalar| scalar.name() == name),
    })
}
