//! The binary form, and the loader's conduct on short buffers and bad blobs.

use super::{aligned, enumeration, intrinsic, plain, record, simd, union};
use crate::encoding::runtime::blob::{code, leb128, serialise};
use crate::encoding::runtime::loader::write_string;
use crate::encoding::{Dialect, Refusal};
use crate::model::Scalar::{F32, I32, I64, I128, U8};
use crate::model::{EnumRepr, Signature, Target, Type};

fn load(blob: &[u8], buffer: &mut [u8]) -> Result<usize, Refusal> {
    write_string(blob, Target::WASM32, Dialect::Aligned, buffer)
}

#[track_caller]
fn refused(blob: &[u8], message: &str) {
    assert_eq!(load(blob, &mut []), Err(Refusal::Malformed(message.into())));
}

/// Has every kind of entry, and is written `S200V2l2S8S8S4p`.
fn varied() -> Vec<u8> {
    let params = [
        simd(I32, 8),
        record(intrinsic(16), [I64, I64]),
        union(aligned(8), [F32, U8]),
        enumeration(EnumRepr::C, 1, &[&[F32.into()]]),
        enumeration(EnumRepr::Primitive(U8), 4, &[&[U8.into()], &[]]),
    ];
    let result = plain([Type::array(U8.into(), 200)]);
    serialise(&Signature { managed: true, ..Signature::native(params, Some(result)) })
}

#[test]
fn a_blob_holds_each_declaration_once() {
    let signature = Signature::native([plain([I128, I128]), I128.into()], Some(plain([I128, I128])));
    let table = [2, 5, 18, 0, 0, 0, 0, 2, 0, 0, 0, 0].as_slice();
    assert_eq!(serialise(&signature), [table, &[0, 0, 0, 0, 0, 1, 1, 2, 1, 0]].concat());
}

#[test]
fn numbers_are_leb128() {
    assert_eq!(leb128([0, 127, 128, 624_485]), [0, 0x7f, 0x80, 1, 0xe5, 0x8e, 0x26]);
    for (size, expected) in [(128, "S128"), (624_485, "S624485"), (u64::MAX, "S18446744073709551615")] {
        let blob = leb128([1, code::STRUCT, 0, 0, 0, size, 0, 0, 0, 0, 0, 0, 1, 0, 0]);
        let mut buffer = [0; 32];
        let length = load(&blob, &mut buffer).unwrap();
        assert_eq!(&buffer[..length], expected.as_bytes());
    }
}

#[test]
fn any_buffer_gets_what_fits_and_the_length_needed() {
    let whole = b"S200V2l2S8S8S4p....";
    for room in 0..=whole.len() {
        let mut buffer = vec![b'.'; room];
        assert_eq!(load(&varied(), &mut buffer), Ok(15));
        assert_eq!(buffer, whole[..room]);
    }
}

#[test]
fn every_truncation_is_refused() {
    let blob = varied();
    for length in 0..blob.len() {
        refused(&blob[..length], &format!("after {length} bytes, the blob ends early"));
    }
}

#[test]
fn a_changed_byte_gives_a_refusal_or_a_string_of_tokens() {
    let blob = varied();
    for position in 0..blob.len() {
        for byte in 0..=u8::MAX {
            let mut changed = blob.clone();
            changed[position] = byte;
            let mut buffer = [0; 256];
            if let Ok(length) = load(&changed, &mut buffer) {
                assert!(buffer[..length].iter().all(|byte| b"UGMrvilfdVSAeTap0123456789".contains(byte)));
            }
        }
    }
}

#[test]
fn each_fault_is_named_and_located() {
    refused(&[1, 0], "after 2 bytes, an unexpected type code");
    refused(&[1, 16, 16], "after 3 bytes, an unexpected type code");
    refused(&[1, 16, 1, 0], "after 4 bytes, a vector has no lanes");
    refused(&[1, 16, 1, 3], "after 4 bytes, an alignment or lane count is not a power of two");
    refused(&[1, 17, 0, 1], "after 3 bytes, an index names no earlier type");
    refused(&[0, 2], "after 2 bytes, a flag is neither 0 nor 1");
    refused(&[0; 9], "after 8 bytes, bytes follow the signature");
    refused(&[0x80; 11], "after 10 bytes, a number exceeds 64 bits");
    refused(&[[0xff; 9].as_slice(), &[2]].concat(), "after 10 bytes, a number exceeds 64 bits");
}

#[test]
fn a_huge_count_is_not_believed() {
    refused(&leb128([u64::MAX]), "after 10 bytes, the blob ends early");
    refused(&leb128([0, 0, 0, 0, 0, 0, 0, u64::MAX]), "after 17 bytes, the blob ends early");
}

#[test]
fn a_size_that_overflows_is_refused() {
    let overflows = |numbers: &[u64]| {
        let blob = leb128(numbers.iter().copied());
        refused(&blob, &format!("after {} bytes, a size exceeds 64 bits", blob.len()));
    };
    overflows(&[1, code::VECTOR, code::INT16, 1 << 63]);
    overflows(&[2, code::INT16, code::ARRAY, 0, u64::MAX]);
    overflows(&[1, code::STRUCT, 0, 0, 2, u64::MAX, 0]);
    overflows(&[2, code::INT8, code::STRUCT, 0, 0, 0, 0, 1, 0, u64::MAX]);
    for kind in [code::TAG_THEN_UNION, code::UNION_OF_TAGGED] {
        overflows(&[3, code::INT8, code::ARRAY, 0, u64::MAX, kind, code::INT8, 0, 1, 1, 1]);
    }
}

#[test]
fn deep_nesting_takes_no_stack() {
    let depth = 100_000;
    let wrappers = (0..depth).flat_map(|inner| [code::STRUCT, 0, 0, 0, 0, 1, inner, 0]);
    let blob =
        leb128([depth + 1, code::FLOAT32].into_iter().chain(wrappers).chain([0, 0, 0, 0, 0, 0, 1, depth]));
    let mut buffer = [0; 2];
    assert_eq!(load(&blob, &mut buffer), Ok(2));
    assert_eq!(&buffer, b"vf");
}
