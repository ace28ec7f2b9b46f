use rstest::rstest;

use super::parse::Flaw;
use super::{RaiseError, Raised, Role, StandIns};
use crate::encoding::{Dialect, Frame, compiler};
use crate::model::limits::Limit;
use crate::model::{Hidden, Scalar, Signature, Target, Type};

fn raise(string: &str) -> Raised {
    Raised::parse(string, Target::WASM32).unwrap()
}

#[rstest]
#[case("v", "() -> ()", &[], 0)]
#[case("dfd", "(f32 f64) -> f64", &[0, 8], 16)]
#[case("vll2ip", "(i32 i64 i64 i64 i32 i32) -> ()", &[0, 16, 32], 40)]
#[case("vll2VV4", "(i64 i64 i64 v128 v128 v128 v128 v128) -> ()", &[0, 16, 32, 48], 112)]
#[case("viV2", "(i32 v128 v128) -> ()", &[0, 16], 48)]
#[case("VlS17A32", "(i64 i32 i32) -> v128", &[0, 8, 32], 64)]
#[case("vlS16A32", "(i64 i32 i32) -> ()", &[0, 8, 32], 64)]
#[case("ileVe", "(i64 v128) -> i32", &[0, 8, 16, 32], 32)]
#[case("S16Tial4p", "(i32 i32 i32 i32 i32 i64 i64 i64 i64 i32) -> ()", &[0, 8, 16, 32], 64)]
#[case("S1S1048576V8", "(i32 i32 v128 v128 v128 v128 v128 v128 v128 v128) -> ()", &[0, 1 << 20], (1 << 20) + 128)]
fn a_string_gives_a_type_a_frame_and_stand_ins(
    #[case] string: &str,
    #[case] wasm_type: &str,
    #[case] offsets: &[u64],
    #[case] size: u64,
) {
    let (raised, target) = (raise(string), Target::WASM32);
    let frame = raised.frame();
    assert_eq!(raised.wasm_type().to_string(), wasm_type);
    assert_eq!(frame.entries.iter().map(|entry| entry.offset).collect::<Vec<_>>(), offsets);
    assert_eq!(frame.size, size);

    let stand_ins = StandIns::default().signature(&raised);
    assert_eq!(compiler::encode(&stand_ins, target, Dialect::Aligned).unwrap(), string);
    assert!(Frame::of(&stand_ins, target).unwrap().coincides_with(&frame));
}

#[test]
fn hidden_parameters_keep_their_order() {
    let raised = raise("S24Tiadp");
    let spans: Vec<_> = raised.tokens.iter().map(|lexeme| lexeme.span.clone()).collect();
    assert_eq!(spans, [0..3, 3..4, 4..5, 5..6, 6..7, 7..8]);
    let roles: Vec<_> = raised.wasm_params().iter().map(|(role, _)| role.to_string()).collect();
    assert_eq!(
        roles.join(", "),
        "managed call, this, result, context, continuation, argument 0, managed call"
    );
    assert_eq!(raised.frame().offsets(), [24]);
}

#[test]
fn a_context_is_as_wide_as_a_pointer() {
    let wide = Target { pointer_size: 8, ..Target::WASM32 };
    let raised = Raised::parse("vTlaS4", wide).unwrap();
    assert!(raised.has(Role::Context));
    assert_eq!(raised.wasm_type().to_string(), "(i64 i64 i64 i64) -> ()");
    assert_eq!(Raised::parse("via", wide).unwrap_err().flaw, Flaw::Misplaced('a'));
}

#[rstest]
#[case("", 0, Flaw::NoResult)]
#[case("A16", 0, Flaw::NoResult)]
#[case("ep", 0, Flaw::NoResult)]
#[case("l2p", 1, Flaw::MultiSlotResult)]
#[case("vv", 1, Flaw::NoParameter('v'))]
#[case("vi2", 2, Flaw::NoParameter('2'))]
#[case("vié", 2, Flaw::NoParameter('é'))]
#[case("viT", 2, Flaw::Misplaced('T'))]
#[case("viia", 3, Flaw::Misplaced('a'))]
#[case("vpi", 2, Flaw::AfterEnd)]
#[case("vpp", 2, Flaw::AfterEnd)]
#[case("vS", 2, Flaw::NoSize)]
#[case("vS0", 2, Flaw::LeadingZero)]
#[case("S016", 1, Flaw::LeadingZero)]
#[case("vA24", 2, Flaw::Unaligned)]
#[case("vl1", 2, Flaw::SlotCount)]
#[case("vl3", 2, Flaw::SlotCount)]
#[case("vl10", 2, Flaw::SlotCount)]
#[case("vV22", 2, Flaw::SlotCount)]
#[case("vS1048577", 2, Flaw::Limit(Limit::Value))]
#[case("vS99999999999999999999999", 2, Flaw::Limit(Limit::Value))]
fn a_malformed_string_names_the_character(#[case] string: &str, #[case] position: usize, #[case] flaw: Flaw) {
    assert_eq!(Raised::parse(string, Target::WASM32), Err(RaiseError { position, flaw }));
}

#[test]
fn a_thousand_wasm_parameters_is_the_limit() {
    let slots = "l2".repeat(499);
    assert_eq!(raise(&format!("i{slots}p")).wasm_type().params.len(), 1000);
    let error = Raised::parse(&format!("S8{slots}p"), Target::WASM32).unwrap_err();
    assert_eq!(error, RaiseError { position: 1000, flaw: Flaw::Limit(Limit::WasmParams) });
}

#[test]
fn a_struct_resolves_to_the_first_met_and_results_keep_apart() {
    let pair = |name| Type::tuple(name, [Scalar::I64.into(), Scalar::I64.into()]);
    let mut stand_ins = StandIns::default();
    stand_ins.meet(&Signature::native([], Some(Scalar::I128.into())), &raise("S16"));
    let hidden = Hidden { context: true, ..Hidden::default() };
    let with_context = Signature { hidden, ..Signature::native([pair("First"), pair("Second")], None) };
    stand_ins.meet(&with_context, &raise("viS16S16"));
    assert_eq!(stand_ins.signature(&raise("S16S16A16l2")).to_string(), "fn(First, Aligned16, i128) -> i128");
}

#[test]
fn arguments_are_numbered_from_zero() {
    let roles: Vec<_> = raise("vTifd").tokens.iter().map(|lexeme| lexeme.role).collect();
    assert_eq!(roles, [Role::Result, Role::This, Role::Argument(0), Role::Argument(1), Role::Argument(2)]);
}

#[rstest]
#[case::an_offset("vlS32", "vlA32")]
#[case::a_size("vS8", "vS16")]
#[case::an_entry("vi", "vii")]
fn frames_do_not_coincide_that_differ_in(#[case] one: &str, #[case] other: &str) {
    assert!(!raise(one).frame().coincides_with(&raise(other).frame()));
}

#[test]
fn a_limit_is_told_from_a_flaw_of_grammar() {
    let is_limit = |string| Raised::parse(string, Target::WASM32).unwrap_err().is_limit();
    assert_eq!([is_limit("vS1048577"), is_limit("vS0")], [true, false]);
}

#[test]
fn a_struct_token_promises_no_more_alignment_than_the_area_has() {
    assert_eq!(raise("vA64S64").arguments().map(|token| token.align()).collect::<Vec<_>>(), [16, 1]);
}
