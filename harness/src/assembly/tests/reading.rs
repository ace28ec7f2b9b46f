use std::fs;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rstest::rstest;

use super::{fixture, method, types};
use crate::assembly::{Assembly, CharSet, Type, exercise};

#[test]
fn a_method_has_its_name_token_and_signature() {
    let assembly = types();
    let instance = method(&assembly, "Instance");
    assert_eq!(instance.to_string(), "Types.Methods::Instance");
    assert!(instance.signature.has_this && instance.arity == (0, 0) && instance.import.is_none());
    let params = Vec::from_iter(instance.signature.params.iter().map(Type::to_string));
    assert_eq!(params, ["ref int[]", "delegate* unmanaged<void*, int>"]);
    assert_eq!(format!("{:#}", instance.signature.result), "System.Span`1<System.Numerics.Vector2>");
    assert_eq!(method(&assembly, "Generic").arity, (0, 1));
    assert!(method(&assembly, "Exported").is_called_by_native_code);
    assert!(assembly.methods.iter().zip(0x0600_0001..).all(|(method, token)| method.token == token));
}

#[rstest]
#[case("Scalars", "one", "renamed", CharSet::Ansi)]
#[case("Wide", "one", "Wide", CharSet::Unicode)]
#[case::by_library_import("Generated", "two", "Generated", CharSet::Ansi)]
fn an_import_is_read(#[case] name: &str, #[case] library: &str, #[case] entry: &str, #[case] set: CharSet) {
    let import = method(&types(), name).import.clone().unwrap();
    assert_eq!((&*import.library, &*import.entry_point, import.char_set), (library, entry, set));
}

#[rstest]
#[case(b"", "it is empty")]
#[case(b"using System;", "it does not start with `MZ`")]
#[case(b"\x7fELF\x02", "it is native code")]
#[case(b"\0asm\x01\0\0\0", "it is a wasm module")]
#[case(b"MZ", "the DOS header is cut short")]
fn another_kind_of_file_is_named(#[case] bytes: &[u8], #[case] cause: &str) {
    assert!(Assembly::parse(bytes).unwrap_err().to_string().contains(cause));
}

#[test]
fn a_dll_without_a_cli_header_is_native() {
    let mut bytes = fs::read(fixture("Native.dll")).unwrap();
    let directory = usize::from(bytes[0x3c]) + 24 + 96 + 14 * 8;
    bytes[directory..directory + 8].fill(0);
    assert!(Assembly::parse(&bytes).unwrap_err().to_string().starts_with("it is native code"));
}

#[test]
fn every_truncation_is_refused() {
    let bytes = fs::read(fixture("Native.dll")).unwrap();
    for length in 2..bytes.len() {
        let cause = Assembly::parse(&bytes[..length]).unwrap_err().to_string();
        assert!(cause.starts_with("it is truncated"), "{length}: {cause}");
    }
}

#[rstest]
fn damage_is_refused_or_laid_out_without_a_panic(
    #[values("Types.dll", "Idioms.dll", "Entries.dll", "Mono.dll")] name: &str,
) {
    let sound = fs::read(fixture(name)).unwrap();
    assert!(exercise(&sound));
    let start = sound.windows(4).position(|bytes| bytes == b"BSJB").unwrap();
    let (mut random, mut refused, rounds) = (ChaCha8Rng::seed_from_u64(14), 0, 300);
    for _ in 0..rounds {
        let mut bytes = sound.clone();
        for _ in 0..=random.next_u32() % 4 {
            let at = start + random.next_u32() as usize % (sound.len() - start);
            let noise = random.next_u32().to_le_bytes();
            bytes[at] = [0, 0xff, bytes[at] ^ 1 << (noise[0] % 8), noise[0]][usize::from(noise[1] % 4)];
        }
        refused += usize::from(!exercise(&bytes));
    }
    assert!((rounds / 10..rounds * 9 / 10).contains(&refused), "{refused} were refused");
}
