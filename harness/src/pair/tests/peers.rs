//! The peers of `c-reference/faulty/`, whose `peer.h` describes them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rstest::rstest;

use super::{CLANG, TARGET, Wrapped, c_reference, cases, quoted, told};
use crate::call::Effect;
use crate::finding::Outcome;
use crate::probe::{Lowering, Probe, Role, callee_name, caller_name};

/// Follows the peer's function in its batch, and must pass whatever the peer did to the memory.
const LATER: &str = r#"#[repr(C)] struct Later(u8, i64); extern "C" { fn later(a: i8, b: Later) -> Later; }"#;

const OPTS: [u8; 2] = [0, 2];

#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Peer {
    case: String,
    side: Replaced,
    kind: crate::finding::Kind,
    rule: String,
    evidence: Option<String>,
}

/// In the order of a finding's tools.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Replaced {
    Caller,
    Callee,
}

impl Peer {
    fn parse(text: &str) -> serde_json::Result<Peer> {
        let comment = text.lines().map_while(|line| line.strip_prefix("//"));
        let pairs = comment.filter_map(|line| line.trim().split_once(": "));
        let fields: BTreeMap<_, _> = pairs.filter(|(key, _)| !key.contains(' ')).collect();
        serde_json::from_value(serde_json::to_value(fields)?)
    }

    fn read(path: &Path) -> Peer {
        Peer::parse(&fs::read_to_string(path).unwrap()).unwrap_or_else(|error| panic!("{path:?}: {error}"))
    }

    /// Checks clang against a clang that links the peer in place of the generated side.
    fn run(&self, path: &Path, is_faulty: bool) -> Outcome {
        let replaced = match self.side {
            Replaced::Caller => caller_name(0),
            Replaced::Callee => callee_name(0),
        };
        let (faulty, places, path) = (u8::from(is_faulty), self.places(), quoted(path));
        let prelude = format!(
            "edit 's/\"{replaced}\"/\"replaced\"/'\nset -- \"$@\" -Xclang -O2 -DFAULTY={faulty} {places} {path}"
        );
        let outcome = Wrapped::new(&CLANG, &prelude).against_clang(&format!("{} {LATER}", self.case), &OPTS);
        let outcome = outcome.unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(outcome.checks, 2 * 4 * OPTS.len() as u64, "two functions, four pairs");
        outcome
    }

    /// The definitions that `peer.h` needs.
    fn places(&self) -> String {
        let (cases, mut lowering) = (cases(&self.case), Lowering::new(TARGET));
        let [subject] = cases.subjects.as_slice() else { panic!("the case must have one subject") };
        let probe = Probe::all_of(subject, &mut lowering).remove(0);
        let function = lowering.lower(&probe.call.signature).unwrap();
        let definitions = function.places().enumerate().map(|(index, place)| {
            let n = if place.role == Role::Result { "RESULT".to_owned() } else { index.to_string() };
            format!("-DSENT_{n}={} -DSEEN_{n}={} -DKEPT_{n}={} ", place.sent, place.seen(), place.kept())
        });
        definitions.collect()
    }
}

#[rstest]
fn a_faulty_peer_is_caught_and_spoils_nothing_else(#[files("c-reference/faulty/*.c")] path: PathBuf) {
    let peer = Peer::read(&path);
    let outcome = peer.run(&path, true);
    let told = told(&outcome);
    assert_eq!(told.len(), 2 * OPTS.len(), "one against clang and one against itself: {told:#?}");
    for (finding, told) in outcome.findings.iter().zip(told) {
        assert_eq!((&*finding.subject, finding.kind, &finding.cause), ("f", peer.kind, &peer.rule), "{told}");
        assert!(finding.tools[peer.side as usize].variant.is_some(), "{told}");
        let is_shown = |evidence: &String| finding.notes.iter().any(|note| note.contains(evidence));
        assert!(peer.evidence.iter().all(is_shown), "{told}");
    }
}

#[rstest]
fn its_sound_twin_passes(#[files("c-reference/faulty/*.c")] path: PathBuf) {
    assert_eq!(told(&Peer::read(&path).run(&path, false)), [""; 0]);
}

#[rstest]
#[case("// kind: value", "", "missing field `kind`")]
#[case("// kind: value", "// kind: valve", "unknown variant `valve`")]
#[case("// side: callee", "// side: both", "unknown variant `both`")]
#[case("// evidence:", "// evidense:", "unknown field `evidense`")]
fn a_malformed_peer_is_refused(#[case] right: &str, #[case] wrong: &str, #[case] message: &str) {
    let text = fs::read_to_string(c_reference().join("faulty/swapped_halves.c")).unwrap();
    let error = Peer::parse(&text.replace(right, wrong)).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn every_effect_has_a_peer() {
    let role = Role::Result;
    // A chain, so that a new effect does not compile until it has a link.
    let next = |effect: &Effect| match effect {
        Effect::NotCalledOnce(_) => Some(Effect::NotExtended { role, raw: 0, extended: 0 }),
        Effect::NotExtended { .. } => Some(Effect::Misaligned { role, align: 0, excess: 0 }),
        Effect::Misaligned { .. } => Some(Effect::NotCopied { role }),
        Effect::NotCopied { .. } => Some(Effect::NotReserved { role, size: 0 }),
        Effect::NotReserved { .. } => Some(Effect::BufferOverrun { size: 0, offset: 0 }),
        Effect::BufferOverrun { .. } => Some(Effect::StackMisaligned { excess: 0 }),
        Effect::StackMisaligned { .. } => Some(Effect::StackNotRestored { side: "", moved: 0 }),
        Effect::StackNotRestored { .. } => Some(Effect::BeyondRedZone { side: "", depth: 0 }),
        Effect::BeyondRedZone { .. } => Some(Effect::StrayWrite { address: 0, place: "" }),
        Effect::StrayWrite { .. } => None,
    };
    let files = fs::read_dir(c_reference().join("faulty")).unwrap().map(|entry| entry.unwrap().path());
    let rules: BTreeSet<String> =
        files.filter(|path| !path.ends_with("peer.h")).map(|path| Peer::read(&path).rule).collect();
    for effect in std::iter::successors(Some(Effect::NotCalledOnce(0)), next) {
        assert!(rules.contains(effect.rule()), "no peer breaks the rule that {}", effect.rule());
    }
}
