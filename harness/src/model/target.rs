//! The targets, and what differs between their C ABIs.

use std::fmt;
use std::str::FromStr;

use super::ValueType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// As rustc names it. clang accepts the same name.
    pub triple: &'static str,
    /// Bytes in a pointer, a `usize` and a C `long`.
    pub pointer_size: u64,
    /// The alignment of C's `long double` and Rust's `f128`.
    pub long_double_align: u64,
}

impl Target {
    pub const WASIP1: Target = Target { triple: "wasm32-wasip1", pointer_size: 4, long_double_align: 16 };
    pub const WASIP2: Target = Target { triple: "wasm32-wasip2", ..Target::WASIP1 };
    pub const WASIP1_THREADS: Target = Target { triple: "wasm32-wasip1-threads", ..Target::WASIP1 };
    pub const UNKNOWN: Target = Target { triple: "wasm32-unknown-unknown", ..Target::WASIP1 };
    pub const EMSCRIPTEN: Target =
        Target { triple: "wasm32-unknown-emscripten", long_double_align: 8, ..Target::WASIP1 };
    pub const WASM64: Target = Target { triple: "wasm64-unknown-unknown", pointer_size: 8, ..Target::WASIP1 };

    pub const ALL: [Target; 6] = [
        Target::WASIP1,
        Target::UNKNOWN,
        Target::EMSCRIPTEN,
        Target::WASM64,
        Target::WASIP2,
        Target::WASIP1_THREADS,
    ];

    /// The basic 32-bit C ABI, for work that involves no compiler.
    pub const WASM32: Target = Target::WASIP1;

    /// The target that stands for a compiler's triple, such as `wasm32-unknown-wasi` or `wasm32v1-none`.
    pub fn of_triple(triple: &str) -> Option<Target> {
        let is_emscripten = triple.contains("emscripten");
        match triple.get(..6)? {
            "wasm32" if is_emscripten => Some(Target::EMSCRIPTEN),
            "wasm32" if triple.contains("wasip2") => Some(Target::WASIP2),
            "wasm32" if triple.contains("wasip") && !triple.contains("wasip1") => None,
            "wasm32" if triple.contains("wasi") && triple.ends_with("-threads") => {
                Some(Target::WASIP1_THREADS)
            }
            "wasm32" if triple.contains("wasi") => Some(Target::WASIP1),
            "wasm32" => Some(Target::UNKNOWN),
            "wasm64" if !is_emscripten => Some(Target::WASM64),
            _ => None,
        }
    }

    pub fn is_wasi(self) -> bool {
        self.triple.contains("wasi")
    }

    pub fn has_libc(self) -> bool {
        self.is_wasi() || self == Target::EMSCRIPTEN
    }

    /// Whether compilers link a core module with an unshared memory for it, which is what a probe must be.
    pub fn links_plain_module(self) -> bool {
        self != Target::WASIP2 && self != Target::WASIP1_THREADS
    }

    /// The wasm type of a pointer, and of an address in the memory.
    pub fn address_type(self) -> ValueType {
        if self.pointer_size == 8 { ValueType::I64 } else { ValueType::I32 }
    }

    /// Whether the two lay out and pass every type alike.
    pub fn has_abi_of(self, other: Target) -> bool {
        Target { triple: other.triple, ..self } == other
    }

    /// All the triples, for a message.
    pub fn list() -> String {
        Target::ALL.map(|target| target.triple).join(", ")
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.triple)
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Target, String> {
        let target = Target::ALL.into_iter().find(|target| target.triple == text);
        target.ok_or_else(|| format!("the targets are {}", Target::list()))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Target;

    #[rstest]
    #[case("wasm32", Some(Target::UNKNOWN))]
    #[case("wasm32v1-none", Some(Target::UNKNOWN))]
    #[case("wasm32-unknown-wasi", Some(Target::WASIP1))]
    #[case("wasm32-unknown-wasip1-threads", Some(Target::WASIP1_THREADS))]
    #[case("wasm32-wasi-threads", Some(Target::WASIP1_THREADS))]
    #[case("wasm32-unknown-wasip2", Some(Target::WASIP2))]
    #[case("wasm32-wasip3", None)]
    #[case("wasm32-emscripten", Some(Target::EMSCRIPTEN))]
    #[case("wasm64-freestanding", Some(Target::WASM64))]
    #[case::whose_long_double_is_8_aligned("wasm64-unknown-emscripten", None)]
    #[case("x86_64-unknown-linux-gnu", None)]
    #[case("", None)]
    fn a_triple_stands_for_the_target_with_its_abi(#[case] triple: &str, #[case] target: Option<Target>) {
        assert_eq!(Target::of_triple(triple), target);
    }
}
