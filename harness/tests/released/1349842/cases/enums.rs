//! Enums without fields, which are their tags, and each layout of those with fields.

#[repr(C)]
enum CEnum {
    Negative = -1,
    Zero,
    Largest = 0x7fff_ffff,
}

#[repr(u8)]
enum ByteEnum {
    Low,
    High = 0xff,
}

#[repr(i8)]
enum SByteEnum {
    Lowest = -128,
    Highest = 127,
}

#[repr(u64)]
enum UInt64Enum {
    Low = 1,
    High = 0x8000_0000_0000_0000,
}

#[repr(C)]
enum TaggedUnion {
    Nothing,
    Integer(i32),
    Float(f64),
}

#[repr(C, u8)]
enum ByteTaggedUnion {
    Narrow(u8),
    Wide(u64),
}

/// Each variant starts with the tag, so `Narrow` has its field at offset 1.
#[repr(u8)]
enum UnionOfTagged {
    Narrow(u8),
    Wide(u64),
}

/// No more than its tag in size, but to C a union of two structs.
#[repr(i32)]
enum EmptyFields {
    With(()),
    Without,
}
