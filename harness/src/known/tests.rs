use rstest::rstest;

use super::Known;
use crate::finding::Tool;
use crate::model::Result;

const ENTRY: &str = "[[divergence]]\nkind = 'value'\ntoolchain = 'rustc'\nsubject = 'f'\nreason = 'é'\n";

pub fn load(text: &str) -> Result<Known> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my known.toml");
    std::fs::write(&path, text).unwrap();
    Known::load(&[path])
}

#[rstest]
#[case("kind = 'value'", "kind = 'valu'", "`signature`, `layout`, `value`", 2)]
#[case("kind = 'value'", "kind = ['trap', 'valu']", "`signature`, `layout`, `value`", 2)]
#[case("kind = 'value'", "kind = []", "at least one", 2)]
#[case("subject = 'f'", "covers = 'unions'", "`union-of-one-scalar`, `wide-vector`", 4)]
#[case("subject = 'f'", "subjects = 'f'", "`covers`, `subject`, `rule`", 4)]
#[case("subject = 'f'", "", "either `covers` or `subject`", 1)]
#[case("subject = 'f'", "subject = 'f'\ncovers = 'wide-vector'", "not both", 1)]
#[case("subject = 'f'", "subject = 'f'\nversions = 'new'", "major version", 5)]
#[case("toolchain = 'rustc'\nsubject = 'f'", "covers = 'wide-vector'", "needs a `toolchain`", 1)]
#[case("'value'\ntoolchain = 'rustc'", "'encoder'\nversions = '1'", "`toolchain` to apply to", 1)]
#[case("kind = 'value'", "", "a `kind` or a `rule`", 1)]
#[case("kind = 'value'", "rule = 'typesize'", "the nearest is `type-size`", 2)]
#[case("subject = 'f'", "subject = 'f'\npath = 'result'", "needs a `rule`", 1)]
#[case("subject = 'f'", "covers = 'wide-vector'\nrule = 'value'", "needs a `subject`", 1)]
#[case("'é'", "' '", "`reason`", 1)]
#[case("'é'", "'é", "string", 5)]
#[case("[[divergence]]", "[[divergences]]", "`format` or `divergence`", 1)]
#[case("[[divergence]]", "novel = 1\nformat = 2\n[[divergence]]", "format 2", 2)]
fn a_bad_file_is_refused_at_the_fault(
    #[case] from: &str,
    #[case] to: &str,
    #[case] expected: &str,
    #[case] line: usize,
) {
    let text = ENTRY.replace(from, to);
    for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
        let error = load(&text).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(error.location().unwrap().line_and_column().0, line, "{error}");
    }
}

#[test]
fn format_1_opens_as_users_save_it() {
    let text = format!("\u{feff}format = 1\n{ENTRY}").replace('\n', "\r\n");
    let known = load(&text).unwrap();
    assert_eq!(known.entries.len(), Known::built_in().entries.len() + 1);
    assert_eq!(known.entries.last().unwrap().reason, "é");
}

#[test]
fn a_file_that_cannot_be_read_names_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let paths = [folder.path().join("known.toml")];
    assert!(Known::load(&paths).unwrap_err().to_string().contains("cannot read"));
    std::fs::write(&paths[0], b"\xff\xfe#\0").unwrap();
    assert!(Known::load(&paths).unwrap_err().to_string().contains("UTF-"));
    std::fs::write(&paths[0], vec![b' '; (16 << 20) + 1]).unwrap();
    assert!(Known::load(&paths).unwrap_err().to_string().contains("16 MiB"));
}

#[test]
fn a_subject_needs_no_toolchain() {
    assert!(
        load(&ENTRY.replace("toolchain = 'rustc'", ""))
            .unwrap()
            .entries
            .last()
            .unwrap()
            .tool_pattern
            .is_none()
    );
}

#[rstest]
#[case("1.97.0", &["union-of-one-scalar", "enum-of-empty-fields", "one-wide-lane", "wide-vector"])]
#[case("1.99.1", &["union-of-one-scalar", "enum-of-empty-fields", "one-wide-lane", "wide-vector"])]
#[case("1.100.0", &["one-wide-lane", "wide-vector"])]
fn a_fault_of_rustc_is_known_until_its_fix(#[case] version: &str, #[case] expected: &[&str]) {
    let rustc = Tool::new("rustc", version.parse().unwrap(), None);
    let entries = Known::built_in().entries;
    let entries = entries.iter().filter(|entry| entry.tool_pattern.as_ref().is_some_and(|it| it.is(&rustc)));
    assert_eq!(entries.flat_map(|entry| entry.names()).collect::<Vec<_>>(), expected);
}
