use rstest::rstest;

use super::{fixture, method, types, value_type};
use crate::assembly::{Assembly, Layout, Layouts, Pointee, Runtime, Shape, View};

/// Its size, its alignment and the offset of its last field.
type Measures = (u64, u64, u64);

fn measure(
    assembly: &Assembly,
    name: &str,
    runtime: Runtime,
    pointer: u64,
    view: View,
) -> Result<Measures, String> {
    let layout =
        Layouts::new(assembly, runtime, pointer).of(&value_type(assembly, &format!("Types.{name}")), view);
    let layout = layout.map_err(|error| error.to_string())?;
    Ok((layout.size, layout.align, layout.fields().last().map_or(0, |field| field.offset)))
}

/// As seen on Mono wasm 10.0.12, and on CoreCLR for x86-64 if that differs.
#[rstest]
#[case("Empty", (1, 1, 0), None)]
#[case("AfterEmpty", (16, 8, 8), None)]
#[case("BoolCharBool", (6, 2, 4), None)]
#[case("Packed", (10, 2, 2), None)]
#[case("Size6", (6, 4, 0), None)]
#[case("Size2", (4, 4, 0), None)]
#[case("Overlapping", (8, 8, 4), None)]
#[case("Unaligned", (8, 4, 1), None)]
#[case("WithFixed", (12, 4, 8), None)]
#[case("WithInline", (12, 4, 8), None)]
#[case("WithGuid", (20, 4, 4), None)]
#[case("WithInt128", (24, 8, 8), Some((32, 16, 16)))]
#[case("WithVector128", (24, 8, 8), Some((32, 16, 16)))]
#[case("WithVector256", (40, 8, 8), Some((64, 32, 32)))]
#[case("Auto", (24, 8, 16), Some((16, 8, 9)))]
fn a_layout_is_the_runtimes(#[case] name: &str, #[case] mono: Measures, #[case] core: Option<Measures>) {
    assert_eq!(measure(&types(), name, Runtime::Mono, 4, View::Managed), Ok(mono));
    assert_eq!(measure(&types(), name, Runtime::CoreClr, 8, View::Managed), Ok(core.unwrap_or(mono)));
}

#[rstest]
#[case::auto_layout_aligns_to_8("WithTuple", View::Managed, (32, 8, 0))]
#[case::references_come_first("WithReference", View::Managed, (8, 4, 4))]
#[case("WithReference", View::MarshalledFields, (12, 4, 8))]
#[case("WithPointers", View::Managed, (16, 4, 12))]
#[case("WithOther", View::Managed, (6, 2, 2))]
#[case("WithGenerics", View::Managed, (32, 8, 24))]
#[case("BoolCharBool", View::MarshalledFields, (12, 4, 8))]
#[case("Inlined", View::MarshalledFields, (48, 8, 40))]
fn coreclr_lays_out_for_wasm32(#[case] name: &str, #[case] view: View, #[case] expected: Measures) {
    assert_eq!(measure(&types(), name, Runtime::CoreClr, 4, view), Ok(expected));
}

#[rstest]
#[case(
    "WithUnknown",
    "`Color` is defined in System.Drawing.Primitives.dll, which is not beside the assembly"
)]
#[case("WithOther", "`Small` is defined in Other.dll, which is not beside the assembly")]
#[case("Pair`2", "`!0` stands for a type argument")]
#[case("Huge", "a type is past the limit of 4194304 fields in a value that is written out in full")]
fn a_type_that_cannot_be_laid_out_has_its_reason(#[case] name: &str, #[case] reason: &str) {
    let alone = Assembly::parse(&std::fs::read(fixture("Types.dll")).unwrap()).unwrap();
    assert_eq!(measure(&alone, name, Runtime::Mono, 4, View::Managed), Err(reason.to_owned()));
}

fn sketch(layouts: &mut Layouts, layout: &Layout) -> String {
    match &layout.shape {
        Shape::Scalar(scalar) => scalar.name().to_owned(),
        Shape::Pointer(Pointee::Value(ty, view) | Pointee::Elements(ty, view)) => {
            let target = layouts.of(ty, *view).unwrap();
            format!("*{}", sketch(layouts, &target))
        }
        Shape::Pointer(Pointee::Delegate(delegate)) => {
            let call = layouts.delegate_call(delegate).unwrap();
            format!("fn({})", sketch(layouts, &call.params[0]))
        }
        Shape::Pointer(Pointee::Unknown(_)) => "*?".to_owned(),
        Shape::Pointer(_) => "*".to_owned(),
        _ => format!("{{{}}}", layout.size),
    }
}

/// The result comes last.
#[rstest]
#[case("Scalars", "u8 u8 i8 f64 i32")]
#[case("Wide", "*u16 *u8 u16")]
#[case("Pointers", "*u8 *i32 *{10} * *{16} fn(u16) *? *")]
#[case("Result", "i32 *f64 i32")]
#[case("Generated", "*u8 i32")]
#[case("TakesPlain", "`Plain` cannot be marshalled: it is a class without a `StructLayout`, or an interface")]
#[case("TakesAuto", "`Auto` cannot be marshalled: it has `LayoutKind.Auto`")]
#[case("TakesGeneric", "`Action<int>` cannot be marshalled: it is a generic delegate")]
#[case("TakesList", "`__arglist` cannot be marshalled: .NET supports it only on Windows")]
fn a_call_is_marshalled(#[case] name: &str, #[case] expected: &str) {
    let assembly = types();
    let mut layouts = Layouts::new(&assembly, Runtime::Mono, 4);
    let found = layouts.native_call(&method(&assembly, name)).map(|call| {
        Vec::from_iter(call.params.iter().chain(&call.result).map(|it| sketch(&mut layouts, it))).join(" ")
    });
    assert_eq!(found.unwrap_or_else(|error| error.to_string()), expected);
}
