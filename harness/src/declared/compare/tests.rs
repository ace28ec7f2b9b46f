//! The rules, on graphs that are built by hand.

use std::cell::RefCell;

use rstest::rstest;

use super::{Caller, Comparison, Severity, constants};
use crate::declared::front_end::{Param, Value};
use crate::declared::graph::{Enum, Kind, Member, Node, Pointer, Prototype, Record, TypeId, Types};
use crate::model::Scalar;

/// A type, which adds itself to a graph.
type Shape = Box<dyn Fn(&RefCell<Types>) -> TypeId>;

fn add(types: &RefCell<Types>, name: &str, kind: Kind, size: u64, align: u64) -> TypeId {
    types.borrow_mut().add(Node { name: name.to_owned(), align: Some(align), ..Node::new(kind, size) })
}

fn measures(types: &RefCell<Types>, id: TypeId) -> (u64, u64) {
    let node = types.borrow().get(id).node().clone();
    (node.size, node.align.unwrap())
}

fn scalar(scalar: Scalar, size: u64) -> Shape {
    Box::new(move |types| add(types, scalar.name(), Kind::Scalar(scalar), size, size))
}

fn byte() -> Shape {
    scalar(Scalar::U8, 1)
}

fn int() -> Shape {
    scalar(Scalar::I32, 4)
}

fn long() -> Shape {
    scalar(Scalar::I64, 8)
}

fn float() -> Shape {
    scalar(Scalar::F32, 4)
}

fn void() -> Shape {
    Box::new(|types| add(types, "void", Kind::Void, 0, 1))
}

fn pointer(target: Shape) -> Shape {
    Box::new(move |types| {
        let pointer = Pointer {
            target: target(types),
            target_align: None,
            is_reference: false,
            is_const: false,
            is_text: false,
        };
        add(types, "", Kind::Pointer(pointer), 4, 4)
    })
}

fn array(element: Shape, len: u64) -> Shape {
    Box::new(move |types| {
        let element = element(types);
        let (size, align) = measures(types, element);
        add(types, "", Kind::Array { element, len, is_vector: false }, size * len, align)
    })
}

/// Laid out as in C.
fn record<const N: usize>(name: &'static str, fields: [(&'static str, Shape); N]) -> Shape {
    Box::new(move |types| {
        let (mut members, mut end, mut most) = (Vec::new(), 0u64, 1);
        for (name, shape) in &fields {
            let ty = shape(types);
            let (size, align) = measures(types, ty);
            let offset = end.next_multiple_of(align);
            members.push(Member { name: (*name).to_owned(), ty, bit_offset: 8 * offset, width: None });
            (end, most) = (offset + size, most.max(align));
        }
        add(types, name, Kind::Record(Record { is_union: false, members }), end.next_multiple_of(most), most)
    })
}

fn enumeration(names: &'static [&'static str], is_closed: bool) -> Shape {
    let variants = Vec::from_iter(names.iter().map(|name| (*name).to_owned()).zip(0..));
    Box::new(move |types| {
        add(types, "E", Kind::Enum(Enum { tag: Scalar::U32, variants: variants.clone(), is_closed }), 4, 4)
    })
}

fn function<const N: usize>(params: [Shape; N], result: Option<Shape>) -> Shape {
    Box::new(move |types| {
        let (params, result) =
            (params.iter().map(|it| it(types)).collect(), result.as_ref().map(|it| it(types)));
        add(types, "", Kind::Function(Prototype { params, result, ..Prototype::default() }), 0, 1)
    })
}

fn point() -> Shape {
    record("Point", [("x", float()), ("y", float())])
}

/// The errors and warnings on two declarations of a function.
fn compare(functions: [Shape; 2], names: [&[&str]; 2]) -> Vec<(Severity, String)> {
    let graphs = [(); 2].map(|()| RefCell::default());
    let ids = [0, 1].map(|side| functions[side](&graphs[side]));
    let graphs = graphs.map(RefCell::into_inner);
    let names =
        names.map(|names| Vec::from_iter(names.iter().map(|it| Param { name: (*it).to_owned(), len: None })));
    let mut comparison = Comparison::new(graphs.each_ref(), ["C", "Rust"]);
    comparison.function(ids, [&names[0], &names[1]], Caller::Bindings);
    let differences = comparison.differences.into_iter().map(|(it, _)| (it.severity, it.text));
    differences.filter(|(severity, _)| *severity != Severity::Narrower).collect()
}

fn as_arguments(ours: Shape, theirs: Shape) -> Vec<(Severity, String)> {
    compare([function([ours], None), function([theirs], None)], [&[], &[]])
}

#[rstest]
#[case::opaque(pointer(point()), pointer(void()))]
#[case::bytes(pointer(point()), pointer(byte()))]
#[case::handle(pointer(point()), int())]
#[case::viewed_as_array(pointer(point()), pointer(array(float(), 2)))]
#[case::wrapped(pointer(long()), pointer(record("MaybeUninit", [("value", long())])))]
#[case::renamed(point(), record("Vec2", [("a", float()), ("b", float())]))]
#[case::grouped(record("Line", [("x", float()), ("y", float()), ("n", int())]), record("Line", [("at", point()), ("n", int())]))]
#[case::any_function(pointer(function([], None)), pointer(function([int()], Some(int()))))]
#[case::function_as_void(pointer(function([int()], None)), pointer(void()))]
#[case::prefixes(enumeration(&["MODE_READ", "MODE_WRITE"], false), enumeration(&["Read", "Write"], true))]
fn an_idiom_that_works_is_no_finding(#[case] ours: Shape, #[case] theirs: Shape) {
    assert_eq!(as_arguments(ours, theirs), []);
}

#[rstest]
#[case::float_for_integer(int(), float(), "argument 0 is `i32` in C and `f32` in Rust")]
#[case::overrun(pointer(long()), pointer(record("MaybeUninit", [("value", int())])), "`i64` (8 bytes) in C")]
#[case::short_array(pointer(array(int(), 32)), pointer(array(int(), 16)), "(128 bytes) in C")]
#[case::order(point(), record("Point", [("y", float()), ("x", float())]), "the offset of `x` of `Point` is 0 in C and 4")]
#[case::missing_field(pointer(record("S", [("a", long()), ("b", int())])), pointer(record("S", [("a", long()), ("c", array(int(), 0))])), "`b` of `S`")]
#[case::alignment(pointer(record("S", [("a", long()), ("b", long())])), pointer(array(scalar(Scalar::U32, 4), 4)), "the alignment of")]
#[case::wrong_type(pointer(point()), pointer(record("Range", [("start", long()), ("end", long())])), "names the wrong type")]
#[case::enum_order(enumeration(&["A_READ", "A_WRITE"], false), enumeration(&["Write", "Read"], true), "`A_READ` of `E` is 0 in C and 1")]
#[case::missing_variant(pointer(enumeration(&["A", "B"], false)), pointer(enumeration(&["A"], true)), "has no variant")]
#[case::callback_result(pointer(function([int()], Some(int()))), pointer(function([int()], None)), "`i32` in C and nothing in Rust")]
#[case::function_for_data(pointer(point()), pointer(function([int()], None)), "one points to a function")]
fn a_fault_is_one_error(#[case] ours: Shape, #[case] theirs: Shape, #[case] words: &str) {
    let found = as_arguments(ours, theirs);
    assert!(matches!(&found[..], [(Severity::Error, text)] if text.contains(words)), "{found:?}");
}

#[test]
fn a_level_of_pointer_and_swapped_names_are_warnings() {
    let found = as_arguments(pointer(pointer(point())), pointer(point()));
    assert!(
        matches!(&found[..], [(Severity::Warning, text)] if text.contains("a level of pointer")),
        "{found:?}"
    );
    let sized =
        |names| compare([(); 2].map(|()| function([int(), int()], None)), [&["width", "height"], names]);
    assert!(
        matches!(&sized(&["height", "width"])[..], [(Severity::Warning, text)] if text.contains("swapped"))
    );
    assert_eq!(sized(&["w", "h"]), []);
}

#[test]
fn a_long_circle_of_structs_is_compared_without_recursion() {
    let circle = |last: Scalar| -> Shape {
        Box::new(move |types| {
            let first = record("First", [])(types);
            let mut next = first;
            for n in 0..50_000 {
                let payload = if n == 0 { scalar(last, 4) } else { int() };
                next =
                    record("Link", [("next", pointer(Box::new(move |_| next))), ("value", payload)])(types);
            }
            let closing = types.borrow().get(next).node().clone();
            *types.borrow_mut().node_mut(first) = closing;
            first
        })
    };
    assert_eq!(as_arguments(pointer(circle(Scalar::I32)), pointer(circle(Scalar::I32))), []);
    assert_eq!(as_arguments(pointer(circle(Scalar::I32)), pointer(circle(Scalar::F32))).len(), 1);
}

#[rstest]
#[case(int(), Value::Integer(-1), Value::Integer(0xffff_ffff), true)]
#[case(long(), Value::Integer(-1), Value::Integer(0xffff_ffff), false)]
#[case(float(), Value::Float(0.1f32.into()), Value::Float(0.1), true)]
#[case(int(), Value::Integer(64), Value::Integer(32), false)]
#[case(int(), Value::Integer(0), Value::Text(Vec::new()), false)]
fn constants_agree_in_the_type_that_c_gives_them(
    #[case] ty: Shape,
    #[case] ours: Value,
    #[case] theirs: Value,
    #[case] agree: bool,
) {
    let types = RefCell::default();
    let (id, types) = (ty(&types), types.into_inner());
    assert_eq!(constants([types.get(id); 2], [Some(&ours), Some(&theirs)], ["C", "Rust"]).is_none(), agree);
}
