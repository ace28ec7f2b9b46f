//! Every rule. `rules/ID/` holds the example of each.

use super::{Definition, Group};
use crate::finding::Kind;

macro_rules! rules {
    ($($name:ident { $($field:ident: $value:expr,)* ..$base:expr })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($name,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$name,)*];

            pub fn definition(self) -> &'static Definition {
                match self {
                    $(Rule::$name => &const { Definition { $($field: $value,)* ..$base } },)*
                }
            }
        }
    };
}

const fn of(group: Group, kind: Kind) -> Definition {
    Definition { id: "", group, kind, summary: "", title: "", cause: "" }
}

const DECLARATION_ERROR: Definition = Definition {
    title: "{subject} is declared differently in {tools}",
    cause: "{place} is {contrast}",
    ..of(Group::Declarations, Kind::Layout)
};

const DECLARATION_WARNING: Definition = Definition {
    kind: Kind::Warning,
    title: "{subject} probably means different things in {tools}",
    ..DECLARATION_ERROR
};

rules! {
    TypeSize {
        id: "type-size",
        summary: "A parameter, result, field or variable has two sizes",
        ..DECLARATION_ERROR
    }
    TypeKind {
        id: "type-kind",
        summary: "Two types of one size hold different things, as a float and an integer do",
        ..DECLARATION_ERROR
    }
    WrongType {
        id: "wrong-type",
        summary: "The bindings name another struct than C does",
        cause: "{language} names the wrong type: {place} is {contrast}",
        ..DECLARATION_ERROR
    }
    FieldOffset {
        id: "field-offset",
        summary: "A field lies at two offsets",
        cause: "the offset of {place} is {contrast}",
        ..DECLARATION_ERROR
    }
    MissingField {
        id: "missing-field",
        summary: "The bindings have nothing where C has a field",
        ..DECLARATION_ERROR
    }
    StructSize {
        id: "struct-size",
        summary: "A struct or union has two sizes, though the fields that both sides have agree",
        cause: "the size of {place} is {contrast}",
        ..DECLARATION_ERROR
    }
    Alignment {
        id: "alignment",
        summary: "The side that provides memory aligns it less than the other expects",
        cause: "the alignment of {place} is {contrast}",
        ..DECLARATION_ERROR
    }
    ShortArray {
        id: "short-array",
        summary: "The bindings point to less memory than C's array parameter has",
        ..DECLARATION_ERROR
    }
    ArrayAsPointer {
        id: "array-as-pointer",
        summary: "A variable is an array on one side and a pointer on the other",
        cause: "{place} is {contrast}: one is an array, and the other holds an address",
        ..DECLARATION_ERROR
    }
    FunctionAsData {
        id: "function-as-data",
        summary: "A function pointer meets a data pointer other than `void *`",
        cause: "{place} is {contrast}: one points to a function, and the other to data",
        ..DECLARATION_ERROR
    }
    PointerDepthOverrun {
        id: "pointer-depth-overrun",
        summary: "One side has a level of pointer more, and C's target is the larger",
        cause: "{place} is {contrast}: one has a level of pointer more than the other",
        ..DECLARATION_ERROR
    }
    NarrowString {
        id: "narrow-string",
        summary: "A string has narrower characters than C reads, so C reads past its end",
        cause: "a character of {place} is {reference} bits wide in {c} and {bindings} bits wide in {language}",
        ..DECLARATION_ERROR
    }
    CallingConvention {
        id: "calling-convention",
        summary: "A function or callback lacks C's calling convention",
        cause: "{place} has {bindings} calling convention in {language}, which {c} cannot call; declare it `extern \"C\"`",
        ..DECLARATION_ERROR
    }
    Variadic {
        id: "variadic",
        summary: "A function is variadic on one side only",
        ..DECLARATION_ERROR
    }
    ParameterCount {
        id: "parameter-count",
        summary: "A function has two numbers of parameters",
        cause: "the number of parameters of {place} is {contrast}",
        ..DECLARATION_ERROR
    }
    MissingResult {
        id: "missing-result",
        summary: "A function has a result on one side only",
        ..DECLARATION_ERROR
    }
    EnumeratorValue {
        id: "enumerator-value",
        summary: "An enumerator has two values",
        ..DECLARATION_ERROR
    }
    MissingVariant {
        id: "missing-variant",
        summary: "C may give a value for which a Rust `enum` has no variant",
        cause: "{c} may give {reference} ({place}), for which {bindings} in {language} has no variant",
        ..DECLARATION_ERROR
    }
    ConstantValue {
        id: "constant-value",
        kind: Kind::Value,
        summary: "A constant has two values",
        title: "{subject} has different values in {tools}",
        cause: "its value is {contrast}",
        ..DECLARATION_ERROR
    }
    BitfieldValue {
        id: "bitfield-value",
        summary: "A bitfield that one side sets is read as another number, or setting it changes other bits",
        ..of(Group::Declarations, Kind::Value)
    }
    Marshalling {
        id: "marshalling",
        kind: Kind::Rejected,
        summary: ".NET throws when the P/Invoke is called, because it cannot marshal a type",
        title: "{subject} throws when it is called on {tool}",
        cause: "{fact}",
        ..DECLARATION_ERROR
    }
    SwappedParameters {
        id: "swapped-parameters",
        summary: "Two parameters seem to have changed places, by their names or as a pointer and an integer",
        cause: "parameters seem to be swapped: {place} in {c} is {bindings} in {language}",
        ..DECLARATION_WARNING
    }
    PointerDepth {
        id: "pointer-depth",
        summary: "One side has a level of pointer more than the other",
        cause: "{place} is {contrast}: one has a level of pointer more than the other",
        ..DECLARATION_WARNING
    }
    CollectionPointer {
        id: "collection-pointer",
        summary: "C is given the address of a `String` or a `Vec`, and not of its contents",
        cause: "{place} is {contrast}, which points to the collection and not to its contents",
        ..DECLARATION_WARNING
    }
    WideString {
        id: "wide-string",
        summary: "A string has wider characters than C reads",
        cause: "a character of {place} is {reference} bits wide in {c} and {bindings} bits wide in {language}",
        ..DECLARATION_WARNING
    }
    NarrowInteger {
        id: "narrow-integer",
        summary: "An integer is narrower on the side that sends it, so it arrives whole in one direction only",
        cause: "{place} is {contrast}, so it arrives whole only in this direction",
        ..DECLARATION_WARNING
    }
    BoolRange {
        id: "bool-range",
        summary: "C may give any byte where the bindings have a `bool`",
        cause: "{place} is {contrast}, which allows only 0 and 1",
        ..DECLARATION_WARNING
    }
    SymbolName {
        id: "symbol-name",
        summary: "A binding has the name of a C function to which C gives another symbol",
        cause: "its symbol is {contrast}",
        ..DECLARATION_WARNING
    }
    StandInLibc {
        id: "stand-in-libc",
        summary: "A difference lies in a type of wasip1's libc, which only stands in for the target's libc",
        cause: "but C's is from wasip1's libc, and the target's own libc may differ",
        ..DECLARATION_WARNING
    }
    NotInHeader {
        id: "not-in-header",
        summary: "The bindings declare a function or variable that no header has",
        title: "{subject} is declared in {language}, but in no header",
        cause: "{reference}",
        ..DECLARATION_WARNING
    }
    NoSymbol {
        id: "no-symbol",
        summary: "The bindings import something that is `static` or a macro in C",
        title: "{subject} is declared in {language}, but C gives it no symbol",
        cause: "in C it is {reference}, so a use of it does not link",
        ..DECLARATION_WARNING
    }
    NotExported {
        id: "not-exported",
        summary: "Rust defines a function that C declares, and does not export it",
        title: "{subject} is declared in C and defined in {language}, but not exported",
        cause: "C cannot link to a definition that lacks {reference}",
        ..DECLARATION_WARNING
    }
    LayoutAssertion {
        id: "layout-assertion",
        summary: "The bindings' own layout assertions fail on the target",
        ..DECLARATION_WARNING
    }
    WasiOnlyHeader {
        id: "wasi-only-header",
        summary: "A header works only for WASI, and was read for that target in place of the run's",
        ..DECLARATION_WARNING
    }
    RuntimeBug {
        id: "runtime-bug",
        summary: "A P/Invoke is right, but meets a known bug of the .NET runtime",
        title: "{subject} meets a bug in the runtime",
        cause: "{fact}",
        ..DECLARATION_WARNING
    }

    Signature {
        id: "signature",
        summary: "A caller and a callee have different wasm signatures",
        ..of(Group::Calls, Kind::Signature)
    }
    Layout {
        id: "layout",
        summary: "Two compilers give one type different sizes, alignments or offsets",
        ..of(Group::Calls, Kind::Layout)
    }
    Value {
        id: "value",
        summary: "A value arrives as another, though the wasm signatures match",
        ..of(Group::Calls, Kind::Value)
    }
    Effect {
        id: "effect",
        summary: "A call breaks the ABI's rules on extension, copies, buffers or the stack",
        ..of(Group::Calls, Kind::Effect)
    }
    Trap {
        id: "trap",
        summary: "A call traps or does not return",
        ..of(Group::Calls, Kind::Trap)
    }
    Rejected {
        id: "rejected",
        summary: "A compiler rejects a function, crashes on it or hangs",
        title: "{tool} cannot compile {subject}",
        cause: "{fact}",
        ..of(Group::Calls, Kind::Rejected)
    }

    LinkSignature {
        id: "link-signature",
        summary: "A symbol is used with one wasm signature and defined with another",
        ..of(Group::Binaries, Kind::Signature)
    }
    MismatchStub {
        id: "mismatch-stub",
        summary: "The compiler or the linker has replaced a call with a stub that traps",
        ..of(Group::Binaries, Kind::Signature)
    }
    InvalidCall {
        id: "invalid-call",
        summary: "A binary is invalid, because it calls a function with another signature",
        ..of(Group::Binaries, Kind::Signature)
    }
    WeakSignature {
        id: "weak-signature",
        summary: "A weak symbol differs from a definition that this link does not pull in",
        ..of(Group::Binaries, Kind::Warning)
    }
    IndirectCall {
        id: "indirect-call",
        summary: "A function may be called through a pointer of another type",
        ..of(Group::Binaries, Kind::Warning)
    }
    UndefinedEntryPoint {
        id: "undefined-entry-point",
        summary: "A library lacks the entry point of one P/Invoke, and has those of others",
        ..of(Group::Binaries, Kind::Warning)
    }

    Encoder {
        id: "encoder",
        summary: "An encoder gives a wrong signature string, or none",
        ..of(Group::Encoders, Kind::Encoder)
    }
    ImpliedType {
        id: "implied-type",
        summary: "A signature string implies another way of passing values than the compiler has",
        ..of(Group::Encoders, Kind::Encoder)
    }
    Collision {
        id: "collision",
        summary: "One signature string describes two different frames or wasm types",
        ..of(Group::Encoders, Kind::Collision)
    }

    Engine {
        id: "engine",
        summary: "An engine corrupts a value in a call with several results",
        ..of(Group::Engines, Kind::Engine)
    }

    LostRoot {
        id: "lost-root",
        summary: "A program uses an object that the collector has freed",
        ..of(Group::Roots, Kind::Root)
    }
    CollectionChangesResult {
        id: "collection-changes-result",
        summary: "A program traps or gives another result when collections are forced",
        ..of(Group::Roots, Kind::Value)
    }

    LoneCompiler {
        id: "lone-compiler",
        summary: "A compiler was paired only with itself, so nothing was compared",
        ..of(Group::Toolchains, Kind::Warning)
    }
    TwoTargets {
        id: "two-targets",
        summary: "The compilers of a run build for different targets with one ABI",
        ..of(Group::Toolchains, Kind::Warning)
    }
}
