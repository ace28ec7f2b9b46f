//! Every rule. `rules/ID/` holds the example of each. To add one:
//!
//! 1. Add a row. Its cause may use the placeholders of `wording/differences.rs`, and its kind gives its default level.
//! 2. Call `self.report` from the file of `declared/compare/` for that kind of type. A fault that only one language
//!    can have comes from its `FrontEnd::review`. Another suite calls `Finding::new`; if the rule is not of that
//!    suite's group, list it in `CheckKind::applies`, or its known divergences never turn stale.
//! 3. Add `rules/ID/` with a `bad_` or `odd_` declaration and an `ok_` one. `wasm-abi rules ID` prints it, so keep
//!    it to a few lines.

use super::{Definition, Group};
use crate::finding::Kind;

macro_rules! rules {
    ($($name:ident($id:literal, $defaults:expr) { $($field:ident: $value:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($name,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$name,)*];

            pub fn definition(self) -> &'static Definition {
                match self {
                    $(Rule::$name => &const { Definition { id: $id, $($field: $value,)* ..$defaults } },)*
                }
            }
        }
    };
}

const fn of(group: Group, kind: Kind) -> Definition {
    Definition { id: "", group, kind, summary: "", fix: "", title: "", cause: "" }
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
    TypeSize("type-size", DECLARATION_ERROR) {
        summary: "A parameter, result, field or variable has two sizes",
        fix: "Give the bindings a type of C's size. On wasm32, `long`, `size_t` and pointers have 32 bits",
    }
    TypeKind("type-kind", DECLARATION_ERROR) {
        summary: "Two types of one size hold different things, as a float and an integer do",
        fix: "Use the kind of type that C has: a float for a float, and an integer for an integer",
    }
    WrongType("wrong-type", DECLARATION_ERROR) {
        summary: "The bindings name another struct than C does",
        fix: "Name the struct that the header names",
        cause: "{language} names the wrong type: {place} is {contrast}",
    }
    FieldOffset("field-offset", DECLARATION_ERROR) {
        summary: "A field lies at two offsets",
        fix: "Give the struct C's fields, order and packing. In Rust it needs `#[repr(C)]`",
        cause: "the offset of {place} is {contrast}",
    }
    MissingField("missing-field", DECLARATION_ERROR) {
        summary: "The bindings have nothing where C has a field",
        fix: "Add the field. The header may be newer than the bindings, or configured otherwise",
    }
    StructSize("struct-size", DECLARATION_ERROR) {
        summary: "A struct or union has two sizes, though the fields that both sides have agree",
        fix: "Add or remove the fields at the end, and give both sides the same packing and alignment",
        cause: "the size of {place} is {contrast}",
    }
    Alignment("alignment", DECLARATION_ERROR) {
        summary: "The side that provides memory aligns it less than the other expects",
        fix: "Align the type as C does, as with `#[repr(C, align(16))]`",
        cause: "the alignment of {place} is {contrast}",
    }
    ShortArray("short-array", DECLARATION_ERROR) {
        summary: "The bindings point to less memory than C's array parameter has",
        fix: "Point to an array of the length that C declares",
    }
    ArrayAsPointer("array-as-pointer", DECLARATION_ERROR) {
        summary: "A variable is an array on one side and a pointer on the other",
        fix: "Declare an array as an array, of length 0 if C gives none, and a pointer as a pointer",
        cause: "{place} is {contrast}: one is an array, and the other holds an address",
    }
    FunctionAsData("function-as-data", DECLARATION_ERROR) {
        summary: "A function pointer meets a data pointer other than `void *`",
        fix: "Use a function pointer where C has one. On wasm it is an index into a table, and no address",
        cause: "{place} is {contrast}: one points to a function, and the other to data",
    }
    PointerDepthOverrun("pointer-depth-overrun", DECLARATION_ERROR) {
        summary: "One side has a level of pointer more, and C's target is the larger",
        fix: "Give the bindings as many levels of pointer as C has",
        cause: "{place} is {contrast}: one has a level of pointer more than the other",
    }
    NarrowString("narrow-string", DECLARATION_ERROR) {
        summary: "A string has narrower characters than C reads, so C reads past its end",
        fix: "Marshal the string with C's width of character. `wchar_t` has 32 bits on wasm, so pass an array of `int`",
        cause: "a character of {place} is {reference} bits wide in {c} and {bindings} bits wide in {language}",
    }
    NoCLayout("no-c-layout", DECLARATION_ERROR) {
        summary: "A type such as `String`, `Vec` or `RefCell` stands where C has a complete type",
        fix: "Declare a pointer to the contents, and pass `as_ptr()`; for text, that of a `CString`",
        cause: "{place} is {contrast}, whose layout is private and is not that of its contents",
    }
    CallingConvention("calling-convention", DECLARATION_ERROR) {
        summary: "A function or callback lacks C's calling convention",
        fix: "Declare the function or the function pointer `extern \"C\"`",
        cause: "{place} has {bindings} calling convention in {language}, which {c} cannot call; declare it `extern \"C\"`",
    }
    Variadic("variadic", DECLARATION_ERROR) {
        summary: "A function is variadic on one side only",
        fix: "Use `...` on both sides. Where the language lacks it, call a C wrapper with fixed parameters",
    }
    ParameterCount("parameter-count", DECLARATION_ERROR) {
        summary: "A function has two numbers of parameters",
        fix: "Declare every parameter that C has, and no other",
        cause: "the number of parameters of {place} is {contrast}",
    }
    MissingResult("missing-result", DECLARATION_ERROR) {
        summary: "A function has a result on one side only",
        fix: "Declare the result as C does, even if it is never used",
    }
    EnumeratorValue("enumerator-value", DECLARATION_ERROR) {
        summary: "An enumerator has two values",
        fix: "Give the enumerator C's value",
    }
    MissingVariant("missing-variant", DECLARATION_ERROR) {
        summary: "C may give a value for which a Rust `enum` has no variant",
        fix: "Add the variant, or bind the enum as an integer with constants",
        cause: "{c} may give {reference} ({place}), for which {bindings} in {language} has no variant",
    }
    ConstantValue("constant-value", DECLARATION_ERROR) {
        kind: Kind::Value,
        summary: "A constant has two values",
        fix: "Give the constant the value that C has on this target",
        title: "{subject} has different values in {tools}",
        cause: "its value is {contrast}",
    }
    BitfieldValue("bitfield-value", of(Group::Declarations, Kind::Value)) {
        summary: "A bitfield that one side sets is read as another number, or setting it changes other bits",
        fix: "Make the accessors use C's bits, and extend the sign of a signed bitfield",
    }
    Marshalling("marshalling", DECLARATION_ERROR) {
        kind: Kind::Rejected,
        summary: ".NET throws when the P/Invoke is called, because it cannot marshal a type",
        fix: "Pass a blittable type with sequential or explicit layout, or a pointer to one",
        title: "{subject} throws when it is called on {tool}",
        cause: "{fact}",
    }
    GenericParameter("generic-parameter", DECLARATION_ERROR) {
        kind: Kind::Rejected,
        summary: "Mono aborts on a P/Invoke that takes a generic struct by value",
        fix: "Declare a struct with the same fields that is not generic, and is not nested in a generic type",
        title: "{subject} aborts {tool}",
        cause: "{fact}",
    }
    ManagedFunctionPointer("managed-function-pointer", DECLARATION_ERROR) {
        summary: "C is given a managed `delegate*`, and traps when it calls that",
        fix: "Declare it `delegate* unmanaged`, and give it a method with `[UnmanagedCallersOnly]`",
        cause: "{place} is a `delegate*` without `unmanaged` in {language}, which {c} cannot call",
    }
    SwappedParameters("swapped-parameters", DECLARATION_WARNING) {
        summary: "Two parameters seem to have changed places, by their names or by their types",
        fix: "Put the parameters in C's order, or correct their names",
        cause: "parameters seem to be swapped: {place} in {c} is {bindings} in {language}",
    }
    SwappedFields("swapped-fields", DECLARATION_WARNING) {
        summary: "Two renamed fields seem to have changed places, by their names or by their types",
        fix: "Put the fields in C's order",
        cause: "fields seem to be swapped: the offset of {place} is {contrast}",
    }
    PointerDepth("pointer-depth", DECLARATION_WARNING) {
        summary: "One side has a level of pointer more than the other",
        fix: "Give the bindings as many levels of pointer as C has",
        cause: "{place} is {contrast}: one has a level of pointer more than the other",
    }
    CollectionPointer("collection-pointer", DECLARATION_WARNING) {
        summary: "C's `void *` is given the address of a `String` or a `Vec`, and not of its contents",
        fix: "Declare a raw pointer to the elements, and pass `as_ptr()`",
        cause: "{place} is {contrast}, which points to the collection and not to its contents",
    }
    WideString("wide-string", DECLARATION_WARNING) {
        summary: "A string has wider characters than C reads",
        fix: "Marshal the string as UTF-8. In Rust, C's `char` is `c_char`",
        cause: "a character of {place} is {reference} bits wide in {c} and {bindings} bits wide in {language}",
    }
    NarrowInteger("narrow-integer", DECLARATION_WARNING) {
        summary: "An integer is narrower on the side that sends it, so it arrives whole in one direction only",
        fix: "Give the integer C's width",
        cause: "{place} is {contrast}, so it arrives whole only in this direction",
    }
    BoolRange("bool-range", DECLARATION_WARNING) {
        summary: "C may give any byte where the bindings have a `bool`",
        fix: "Take C's integer type, and compare it with 0",
        cause: "{place} is {contrast}, which allows only 0 and 1",
    }
    SymbolName("symbol-name", DECLARATION_WARNING) {
        summary: "A binding has the name of a C function to which C gives another symbol",
        fix: "Import the symbol that C defines, as with `#[link_name]`",
        cause: "its symbol is {contrast}",
    }
    PartialType("partial-type", DECLARATION_WARNING) {
        summary: "One side declares only the start of what a pointer points to, and the other seems to provide the memory",
        fix: "Declare the whole type, or end a public head with a field such as `_private: [u8; 0]`",
        cause: "{place} is {contrast}, which works only for a single value that the larger side provides",
    }
    ArrayShape("array-shape", DECLARATION_WARNING) {
        summary: "An array has one size, and rows of two lengths",
        fix: "Reverse the lengths: `float[2][3]` is `[[f32; 3]; 2]`",
        cause: "{place} is {contrast}, whose rows have another length",
    }
    OpaqueType("opaque-type", DECLARATION_WARNING) {
        summary: "An opaque type meets another type than the one that it stands for elsewhere",
        fix: "Give each of C's opaque types one type of its own",
        cause: "{place} is {contrast}, and one of them stands for another type elsewhere",
    }
    UnionMember("union-member", DECLARATION_WARNING) {
        summary: "A renamed member of a union, or a variant of an enum, suits no member on the other side",
        fix: "Give the member C's name and C's type",
        cause: "{place} has no namesake, and seems to be {contrast}",
    }
    BareCallback("bare-callback", DECLARATION_WARNING) {
        summary: "A callback has parameters or a result where C declares `void (*)(void)`",
        fix: "Declare `extern \"C\" fn()`, and transmute to it only where C casts the pointer back",
        cause: "{place} has no parameters and no result in {c}, so a call traps unless {c} casts it to the type that it has in {language}",
    }
    PaddingName("padding-name", DECLARATION_WARNING) {
        summary: "A difference lies in a field whose name suggests that it is padding",
        fix: "Declare the field as C does, unless it is never used",
        cause: "but its name suggests that it is padding",
    }
    SentinelName("sentinel-name", DECLARATION_WARNING) {
        summary: "A Rust `enum` lacks an enumerator that may only count the others or widen the type",
        fix: "Add the variant, unless C never gives it",
        cause: "but it may only count the others or widen the type",
    }
    SharedName("shared-name", DECLARATION_WARNING) {
        summary: "A constant, or a type that no function reaches, differs from one of C's that may only share its name",
        fix: "Make the two agree, or rename yours if it means something else",
        cause: "but the two may only share their name",
    }
    StandInLibc("stand-in-libc", DECLARATION_WARNING) {
        summary: "A difference lies in a type of wasip1's libc, which only stands in for the target's libc",
        fix: "Install the target's own headers, such as Emscripten's, and check again",
        cause: "but C's is from wasip1's libc, and the target's own libc may differ",
    }
    NotInHeader("not-in-header", DECLARATION_WARNING) {
        summary: "The bindings declare a function or variable that no header has",
        fix: "Correct the name, add the header or the `-D` flag that declares it, or remove the binding",
        title: "{subject} is declared in {language}, but in no header",
        cause: "{reference}",
    }
    NoSymbol("no-symbol", DECLARATION_WARNING) {
        summary: "The bindings import something that is `static` or a macro in C",
        fix: "Write it again in the bindings' language, or export a C function that wraps it",
        title: "{subject} is declared in {language}, but C gives it no symbol",
        cause: "in C it is {reference}, so a use of it does not link",
    }
    NotExported("not-exported", DECLARATION_WARNING) {
        summary: "Rust defines a function that C declares, and does not export it",
        fix: "Make the definition `extern \"C\"`, with `#[unsafe(no_mangle)]`",
        title: "{subject} is declared in C and defined in {language}, but not exported",
        cause: "C cannot link to a definition that lacks {reference}",
    }
    LayoutAssertion("layout-assertion", DECLARATION_WARNING) {
        summary: "The bindings' own layout assertions fail on the target",
        fix: "Generate the bindings for this target, or without layout tests",
    }
    SwitchedOff("switched-off", DECLARATION_WARNING) {
        summary: "A crate declares functions that its C build switches off",
        fix: "Give the bindings the same condition, as with a feature, or build the library with those functions",
    }
    LenientBuild("lenient-build", DECLARATION_WARNING) {
        summary: "A crate's C does not compile for the target, so its declarations were read past the errors",
        fix: "Mend the first error, or choose a target or features with which the library builds",
    }
    UncheckedPackage("unchecked-package", DECLARATION_WARNING) {
        summary: "One of several packages does not build, or has nothing to be compared with",
        fix: "Check it alone with `--package`, with its header or a feature such as `vendored`",
    }
    ImportSignature("import-signature", DECLARATION_WARNING) {
        summary: "One function of the host's is imported with two wasm signatures, which only JavaScript can serve",
        fix: "Declare it in one place, as the host defines it",
    }
    WasiOnlyHeader("wasi-only-header", DECLARATION_WARNING) {
        summary: "A header works only for WASI, and was read for that target in place of the run's",
        fix: "Pass `--target wasm32-wasip1`, or leave the header out",
    }
    NarrowBool("narrow-bool", DECLARATION_WARNING) {
        summary: "A P/Invoke returns a `bool` of one byte where C returns a wider integer",
        fix: "Use `[return: MarshalAs(UnmanagedType.Bool)]`, or allow the rule if C returns only 0 and 1",
        title: "{subject} may lose a true result on {tool}",
        cause: "{fact}",
    }
    AddressAsInteger("address-as-integer", DECLARATION_WARNING) {
        summary: "A P/Invoke has `ref`, `out`, a string or an array where C has a number",
        fix: "Pass the number itself. If C does expect an address there, pass an `nint`",
        cause: "{place} is {contrast}, which is passed as an address",
    }
    UnmarkedCallback("unmarked-callback", DECLARATION_WARNING) {
        summary: "A P/Invoke takes a delegate whose target lacks `[MonoPInvokeCallback]`, so Mono throws or traps",
        fix: "Use a static method with `[MonoPInvokeCallback]`, an attribute that you declare in any namespace",
        title: "{subject} is given a callback that fails on {tool}",
        cause: "{fact}",
    }
    OverloadCount("overload-count", DECLARATION_WARNING) {
        summary: "One entry point is declared with two numbers of parameters, so Mono's build drops it",
        fix: "Keep one number of parameters, and write the other overloads in C# or as C wrappers",
        title: "{subject} is not linked by {tool}",
        cause: "{fact}",
    }
    RuntimeBug("runtime-bug", DECLARATION_WARNING) {
        summary: "A P/Invoke is right, but meets a known bug of the .NET runtime",
        fix: "Declare the P/Invoke as the finding advises, until the runtime is mended",
        title: "{subject} meets a bug in the runtime",
        cause: "{fact}",
    }

    Signature("signature", of(Group::Calls, Kind::Signature)) {
        summary: "A caller and a callee have different wasm signatures",
        fix: "Pass the value by pointer, or use compilers that agree on its type",
    }
    Layout("layout", of(Group::Calls, Kind::Layout)) {
        summary: "Two compilers give one type different sizes, alignments or offsets",
        fix: "Remove the flag that changes layouts, or give it to every compiler",
    }
    Value("value", of(Group::Calls, Kind::Value)) {
        summary: "A value arrives as another, though the wasm signatures match",
        fix: "Pass the value by pointer, or use compilers that agree on its type",
    }
    Effect("effect", of(Group::Calls, Kind::Effect)) {
        summary: "A call breaks the ABI's rules on extension, copies, buffers or the stack",
        fix: "Give a narrow integer the same sign on both sides. Any other cause is a compiler's fault, to be reported",
    }
    Trap("trap", of(Group::Calls, Kind::Trap)) {
        summary: "A call traps or does not return",
        fix: "Pass a struct or union by pointer if the sides disagree on it. Under `roots`, mend the trap and run again",
    }
    Rejected("rejected", of(Group::Calls, Kind::Rejected)) {
        summary: "A compiler rejects a function, crashes on it or hangs",
        fix: "Use a type that the compiler can pass, or pass it by pointer",
        title: "{tool} cannot compile {subject}",
        cause: "{fact}",
    }

    LinkSignature("link-signature", of(Group::Binaries, Kind::Signature)) {
        summary: "A symbol is used with one wasm signature and defined with another",
        fix: "Correct the declaration, and build both sides from one header with the same flags",
    }
    MismatchStub("mismatch-stub", of(Group::Binaries, Kind::Signature)) {
        summary: "The compiler or the linker has replaced a call with a stub that traps",
        fix: "Correct the declaration or the cast, and link with `-Wl,--fatal-warnings`",
    }
    InvalidCall("invalid-call", of(Group::Binaries, Kind::Signature)) {
        summary: "A binary is invalid, because it calls a function with another signature",
        fix: "Rename a function that has the name of one in the compiler's library, or correct its declaration",
    }
    WeakSignature("weak-signature", of(Group::Binaries, Kind::Warning)) {
        summary: "A weak symbol differs from a definition that this link does not pull in",
        fix: "Give the weak symbol the signature of the definition",
    }
    IndirectCall("indirect-call", of(Group::Binaries, Kind::Warning)) {
        summary: "A function may be called through a pointer of another type",
        fix: "Store a wrapper that has the pointer's type, in place of the cast function",
    }
    UnnamedStub("unnamed-stub", of(Group::Binaries, Kind::Warning)) {
        summary: "A stripped module calls what looks like one of the linker's stubs, which trap",
        fix: "Link with `-Wl,--fatal-warnings` or keep the function names, to see which function it stands for",
    }
    UndefinedEntryPoint("undefined-entry-point", of(Group::Binaries, Kind::Warning)) {
        summary: "A library lacks the entry point of one P/Invoke, and has those of others",
        fix: "Correct the `EntryPoint`, or build the library with that function",
    }

    Encoder("encoder", of(Group::Encoders, Kind::Encoder)) {
        summary: "An encoder gives a wrong signature string, or none",
        fix: "Mend the encoder. `wasm-abi explain TYPE` shows the right token",
    }
    ImpliedType("implied-type", of(Group::Encoders, Kind::Encoder)) {
        summary: "A signature string implies another way of passing values than the compiler has",
        fix: "Pass the type by pointer, or change it so that the format and the compiler agree",
    }
    Collision("collision", of(Group::Encoders, Kind::Collision)) {
        summary: "One signature string describes two different frames or wasm types",
        fix: "Use a dialect that tells the types apart, or pass one of them by pointer",
    }

    Engine("engine", of(Group::Engines, Kind::Engine)) {
        summary: "An engine corrupts a value in a call with several results",
        fix: "Upgrade the engine, or report the case that `--out DIR` saves",
    }

    LostRoot("lost-root", of(Group::Roots, Kind::Root)) {
        summary: "A program uses an object that the collector has freed",
        fix: "Store the reference where the collector looks, before any call that may allocate",
    }
    CollectionChangesResult("collection-changes-result", of(Group::Roots, Kind::Value)) {
        summary: "A program traps or gives another result when collections are forced",
        fix: "Keep addresses out of the result, and give the heap room for every allocation",
    }

    LoneCompiler("lone-compiler", of(Group::Toolchains, Kind::Warning)) {
        summary: "A compiler was paired only with itself, so nothing was compared",
        fix: "Add a second `--toolchain`, or give none",
    }
    TwoTargets("two-targets", of(Group::Toolchains, Kind::Warning)) {
        summary: "The compilers of a run build for different targets with one ABI",
        fix: "Take the target out of each `--toolchain`, and pass `--target` once",
    }
}
