//! What findings call an encoder that is a command.

use std::path::Path;

use crate::process::CommandLine;

/// Programs that run a script or a project. A version may follow, as in `python3.12`.
const LAUNCHERS: [&str; 15] = [
    "sh", "bash", "pwsh", "env", "python", "py", "uv", "node", "deno", "ruby", "perl", "java", "dotnet",
    "mono", "wasmtime",
];

/// The name of the program, or of the first file or folder that a launcher is given.
pub fn short(command: &str) -> String {
    let Ok(line) = CommandLine::parse(command) else { return command.to_owned() };
    let is_launcher = |path: &Path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        LAUNCHERS.contains(&stem.trim_end_matches(|it: char| it.is_ascii_digit()))
    };
    let program = Path::new(line.program());
    let launched = line.arguments().iter().map(Path::new).find(|it| it.exists() && !is_launcher(it));
    let name = launched.filter(|_| is_launcher(program)).and_then(Path::file_name).or(program.file_name());
    name.map_or_else(|| command.to_owned(), |name| name.to_string_lossy().into_owned())
}

#[cfg(test)]
#[rstest::rstest]
#[case("./build/encoder --config Cargo.toml", "encoder")]
#[case("/usr/bin/python3.12 -u examples/encoder.py --dialect aligned", "encoder.py")]
#[case("dotnet run --project harness/tests/", "tests")]
#[case("sh -c 'exit 1'", "sh")]
fn a_command_is_named_after_what_it_runs(#[case] command: &str, #[case] name: &str) {
    assert_eq!(short(command), name);
}
