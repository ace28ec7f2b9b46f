use std::time::Duration;

use rstest::rstest;

use super::{CommandLine, Output, RunError, run, run_with_input};

const AMPLE: Duration = Duration::from_secs(120);

fn shell(script: &str, limit: Duration) -> Result<Output, RunError> {
    run(CommandLine::parse("sh -c").unwrap().command().arg(script), limit)
}

#[test]
fn streams_larger_than_a_pipe_pass_both_ways() {
    let input = "x".repeat(1 << 20);
    let mut command = CommandLine::parse("sh -c 'cat; echo oops >&2; exit 3'").unwrap().command();
    let output = run_with_input(&mut command, input.as_bytes(), AMPLE).unwrap();
    assert!(output.stdout == input);
    assert_eq!((output.status.code(), output.stderr.as_str()), (Some(3), "oops\n"));
}

#[test]
fn a_grandchild_that_holds_the_streams_is_not_waited_for() {
    let grandchild = shell("sleep 600 & echo $!", AMPLE).unwrap().stdout;
    let kill = shell(&format!("kill {grandchild}"), AMPLE).unwrap();
    assert!(kill.status.success(), "it should still have been running");
}

#[test]
#[cfg(target_os = "linux")]
fn a_hang_is_stopped_with_its_descendants() {
    let record = tempfile::NamedTempFile::new().unwrap();
    let script = format!("sleep 600 & echo $! >'{}'; wait", record.path().display());
    // On a busy machine the shell may be stopped before it has started the grandchild.
    let mut attempts = (0..10).map(|doublings| {
        let limit = Duration::from_millis(100 << doublings);
        assert!(matches!(shell(&script, limit), Err(RunError::TimedOut { .. })));
        std::fs::read_to_string(record.path()).unwrap()
    });
    let grandchild = attempts.find(|id| id.ends_with('\n')).unwrap();
    // A process that has died is gone, or has no command line left.
    let await_death = format!("while grep -q sleep /proc/{}/cmdline; do :; done", grandchild.trim());
    assert!(shell(&await_death, AMPLE).is_ok());
}

#[test]
fn endless_output_is_stopped() {
    assert!(matches!(shell("exec yes", AMPLE), Err(RunError::TooMuchOutput { .. })));
}

#[test]
fn a_missing_program_is_named_without_its_environment() {
    let mut command = CommandLine::parse("no-such-program").unwrap().command();
    let message = run(command.env("TOKEN", "secret"), AMPLE).unwrap_err().to_string();
    assert!(message.starts_with("cannot run `no-such-program`") && !message.contains("secret"), "{message}");
}

#[rstest]
#[case("", "the command is empty")]
#[case(" '' -x", "the command is empty")]
#[case("cc 'x", "the command `cc 'x` has an unclosed quote or ends in a backslash")]
fn malformed_commands_are_refused(#[case] text: &str, #[case] error: &str) {
    assert_eq!(CommandLine::parse(text).unwrap_err().to_string(), error);
}

#[test]
fn words_stay_text_with_and_without_a_shell() {
    let command = CommandLine::parse(r#"printf '%s|' "é b" '$HOME;' -a=1,2 '-$x' "it's""#).unwrap();
    let expected = "é b|$HOME;|-a=1,2|-$x|it's|";
    assert_eq!(run(&mut command.command(), AMPLE).unwrap().stdout, expected);
    assert_eq!(shell(&command.to_string(), AMPLE).unwrap().stdout, expected);
}

#[test]
fn relative_paths_are_resolved_where_they_were_given() {
    let here = std::env::current_dir().unwrap();
    assert_eq!(CommandLine::parse("bin/cc").unwrap().program(), here.join("bin/cc").to_str().unwrap());
    for word in ["harness", "-O", "-L", "--cfg=harness"] {
        assert_eq!(super::with_absolute_path(word, &here), word);
    }
}

#[rstest]
#[case("-Iharness", "-I", "harness")]
#[case("--sysroot=harness", "--sysroot=", "harness")]
#[case("--config-user-dir=harness", "--config-user-dir=", "harness")]
#[case("--some-folder=..", "--some-folder=", "..")]
#[case("..", "", "..")]
#[case("Cargo.toml", "", "Cargo.toml")]
#[case("-fsome-list=Cargo.toml", "-fsome-list=", "Cargo.toml")]
fn a_path_that_is_joined_to_an_option_is_resolved(
    #[case] word: &str,
    #[case] option: &str,
    #[case] path: &str,
) {
    let resolved = format!("{option}{}", std::env::current_dir().unwrap().join(path).display());
    assert_eq!(super::with_absolute_path(word, "".as_ref()), resolved);
}

#[test]
fn on_windows_a_backslash_is_part_of_a_path() {
    let words = super::command_line::split(r#""C:\Program Files\clang" -IC:\sdk\ '\\host\x'"#, true);
    assert_eq!(words.unwrap(), [r"C:\Program Files\clang", r"-IC:\sdk\", r"\\host\x"]);
}

#[test]
fn ps_knows_the_parent_of_a_child() {
    let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let table = super::tree::table_from_ps();
    super::stop(&mut child).unwrap();
    assert!(table.contains(&(child.id(), std::process::id())), "this needs `ps`: {table:?}");
}
