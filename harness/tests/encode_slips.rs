//! The built-in cases catch a regression: each of these slips, planted in the example encoder, fails a plain run.

use std::collections::BTreeSet;

use crate::support::Sandbox;

const EXAMPLE: &str = include_str!("../../examples/encoder.py");

const HIDDEN: &str = "if request[name]]";
const STRING: &str = r#"{"string": self.string(),"#;
const PARAMS: &str = r#"map(self.parameter, request["params"])"#;
const STRUCT: &str = r#"else f"S{shape.size}"

    def string"#;
const RESULT: &str = r#"shape.count == 1 else f"S{shape.size}""#;
const ALIGNED: &str = r#"dialect == "aligned" and shape.align > 8"#;
const WRAPPER: &str = "len(parts) == 1 and parts[0].size == shape.size";

/// A name, some text of the example, and what takes its place.
#[rustfmt::skip]
const SLIPS: &[(&str, &str, &str)] = &[
    // Hidden parameters
    ("context_lost_beside_this", HIDDEN, r#"if request[name] and (name != "context" or request["continuation"] or not request["this"])]"#),
    ("context_lost_before_continuation", HIDDEN, r#"if request[name] and (name != "context" or request["this"] or not request["continuation"])]"#),
    ("continuation_lost_beside_this", HIDDEN, r#"if request[name] and (name != "continuation" or request["context"] or not request["this"])]"#),
    ("hidden_lost_without_parameters", HIDDEN, r#"if request[name] and (name == "this" or request["params"])]"#),
    ("continuation_before_context", r#""context": self.pointer, "continuation": "a""#, r#""continuation": "a", "context": self.pointer"#),
    ("this_as_a_pointer", r#""this": "T""#, r#""this": self.pointer"#),
    ("p_on_native_calls", r#"("p" if request["managed"] else "")"#, r#""p""#),
    ("no_p_on_a_bare_call", r#"if request["managed"] else"#, r#"if request["managed"] and tokens != ["v"] else"#),
    // Buffers and counters
    ("cut_at_62", STRING, r#"{"string": self.string()[:62],"#),
    ("cut_at_255", STRING, r#"{"string": self.string()[:255],"#),
    ("parameter_count_in_8_bits", PARAMS, r#"map(self.parameter, request["params"][: len(request["params"]) % 256])"#),
    ("size_in_16_bits", STRUCT, "else f\"S{shape.size % 65536}\"\n\n    def string"),
    ("size_of_5_digits", STRUCT, "else f\"S{shape.size}\"[:6]\n\n    def string"),
    ("result_size_in_16_bits", RESULT, r#"shape.count == 1 else f"S{shape.size % 65536}""#),
    ("aligned_size_in_8_bits", r#"f"A{shape.size}""#, r#"f"A{shape.size % 256}""#),
    // Tokens
    ("size_rounded_to_8", STRUCT, "else f\"S{round_up(shape.size, 8)}\"\n\n    def string"),
    ("aligned_from_8", ALIGNED, r#"dialect == "aligned" and shape.align >= 8"#),
    ("aligned_only_at_16", ALIGNED, r#"dialect == "aligned" and shape.align == 16"#),
    ("aligned_result", RESULT, r#"shape.count == 1 else f"{'A' if shape.align > 8 else 'S'}{shape.size}""#),
    ("result_in_one_slot", "shape.letter and shape.count == 1 else", "shape.letter else"),
    ("slots_spelled_out", r#"f"{shape.letter}{shape.count}""#, "shape.letter * shape.count"),
    ("always_two_slots", "count=shape.size // SLOT_SIZE[shape.slot]", "count=2"),
    ("empty_left_out", r#"return "e""#, r#"return """#),
    ("single_as_double", r#""f32": "f""#, r#""f32": "d""#),
    // Classification
    ("padded_wrapper_unwrapped", WRAPPER, "len(parts) == 1"),
    ("first_member_unwrapped", WRAPPER, "parts and parts[0].size == shape.size"),
    ("union_not_unwrapped", WRAPPER, r#"it["kind"] != "union" and len(parts) == 1 and parts[0].size == shape.size"#),
    ("array_of_one_not_unwrapped", r#"element if ty["len"] == 1"#, r#"element if ty["len"] == -1"#),
    ("any_struct_split", r#"if it["intrinsic"] else shape"#, ""),
    ("vector4_split", "shape.align == shape.size >", "shape.size >"),
    ("vector64_as_v128", "if size >= 16", "if size >= 8"),
    ("enum_with_fields_as_its_tag", r#"[] if any(it["variants"]) else [tag]"#, "[tag]"),
    // Layout
    ("pack_ignored", "min(part.align, packed or part.align)", "part.align"),
    ("offset_ignored", r#"field["declared_offset"] or "#, ""),
    ("size_ignored", r#"it["declared_size"] or "#, ""),
    ("align_ignored", r#"max(align, it["align"] or 1)"#, "align"),
    ("no_tail_padding", "or round_up(end, align), align", "or end, align"),
    ("wrapper_takes_its_fields_alignment", "parts[0]._replace(align=align)", "parts[0]"),
    // Offsets
    ("offsets_aligned_above_16", "16 if shape.size and shape.align > 8 else 8", "max(shape.align, 8) if shape.size else 8"),
    ("offsets_aligned_to_8", "16 if shape.size and shape.align > 8 else 8", "8"),
    ("hidden_in_4_bytes", "[], 8 * sum(", "[], 4 * sum("),
    ("offsets_in_16_bits", "return offsets", "return [offset % 65536 for offset in offsets]"),
    // Unboxing keys
    ("contexts_swapped", r#""type": "UG", "method": "UM""#, r#""type": "UM", "method": "UG""#),
    ("no_r", r#""vr" if has_buffer"#, r#""v" if has_buffer"#),
    ("key_without_continuation", r#" + request["continuation"])"#, ")"),
    ("key_with_one_slot", "token[0] * self.shape(ty).count", "token[0]"),
];

/// An encoder's findings do not depend on the others, so one run serves them all.
#[test]
#[ignore = "needs python3"]
fn every_slip_fails_on_the_built_in_cases() {
    let (sandbox, mut args) = (Sandbox::with("sound.py", EXAMPLE), vec!["encode".to_owned()]);
    for (name, right, wrong) in SLIPS {
        assert_eq!(EXAMPLE.matches(right).count(), 1, "{name}");
        sandbox.write(&format!("{name}.py"), EXAMPLE.replace(right, wrong));
        args.push(format!("--encoder=python3 {name}.py"));
    }
    args.push("--encoder=python3 sound.py".to_owned());
    let run = sandbox.json(&Vec::from_iter(args.iter().map(String::as_str))).exits(1);

    // A crash has no cause, and would prove nothing about the cases.
    let failures = run.findings().into_iter().filter(|it| it["known"] == false);
    let causes =
        Vec::from_iter(failures.map(|it| it["cause"].as_str().unwrap_or_else(|| panic!("{it}")).to_owned()));
    let caught =
        BTreeSet::from_iter(causes.iter().map(|it| it.split('`').nth(1).unwrap().trim_end_matches(".py")));
    assert_eq!(caught, BTreeSet::from_iter(SLIPS.iter().map(|slip| slip.0)));
}
