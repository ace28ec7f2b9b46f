//! `--help`, grouped by task, with examples.

use clap::Command;

/// Commands that serve one kind of user.
struct Task {
    heading: &'static str,
    /// The arguments of each example, with what it does.
    examples: &'static [(&'static str, &'static str)],
}

const TASKS: [Task; 7] = [
    Task {
        heading: "Check bindings against C",
        examples: &[
            ("check Cargo.toml", "An application or a -sys crate, against its C"),
            ("check Cargo.toml --workspace --deps", "Every member, and all that they link"),
            ("check api.h --bindings ffi.rs", "Rust declarations, against a header"),
            ("check api.h --bindings App.dll", "A .NET assembly's P/Invokes, against a header"),
            ("check api.h -- -Iinclude", "What bindgen makes of a header"),
        ],
    },
    Task {
        heading: "Check built binaries",
        examples: &[
            ("diff main.o libfoo.a", "The signatures of calls, against those of definitions"),
            ("diff App.dll libfoo.a", "P/Invokes, against a built library"),
        ],
    },
    Task {
        heading: "Explain a trap in an indirect call",
        examples: &[
            ("trap app.wasm trace.txt", "The call and the likely callees, from a stack trace"),
            ("instrument app.wasm -o traced.wasm", "A copy whose own stack trace names the callee"),
        ],
    },
    Task {
        heading: "Test a compiler",
        examples: &[
            ("check", "The built-in cases, clang against rustc"),
            ("check cases.rs --toolchain 'rustc +nightly'", "Your cases, with your compiler"),
            ("search --count 5000 --out found", "Generated signatures, with reproducers"),
        ],
    },
    Task {
        heading: "Test an encoder of .NET's signature strings",
        examples: &[
            ("encode --encoder ./my-encoder", "Against the three built-in encoders and clang"),
            ("encode App.dll", "On the methods of an assembly"),
            ("encode --emit-csharp Cases.cs", "The cases as C#, for an encoder of .NET methods"),
            ("search --encoder ./my-encoder", "On generated signatures"),
        ],
    },
    Task {
        heading: "Test an engine or a garbage collector",
        examples: &[
            ("engines --runner 'wasmtime wast'", "Calls that return several values"),
            ("roots app.wasm --profile gc.toml --invoke main", "Objects that are freed while in use"),
        ],
    },
    Task {
        heading: "Look something up",
        examples: &[
            ("explain 'Simd<i32, 8>'", "How a type is laid out, passed and encoded"),
            ("explain --signature vll2ip", "What a signature string means"),
            ("rules type-size", "What a rule means, with an example"),
            ("doctor", "Which tools were found, and how to get the others"),
        ],
    },
];

const EXIT_CODES: &str = "Exit codes:
  0  no new mismatches
  1  a mismatch that no known divergence excuses, or a warning under --deny-warnings
  2  bad input, a missing tool, an internal failure, or nothing was checked";

/// Replaces the list of commands with the tasks, and gives each command its examples.
pub fn with_examples(root: Command) -> Command {
    let tasks = TASKS.map(|task| format!("{}:\n{}\n", task.heading, table(task.examples.iter()))).concat();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{tasks}Options:\n{{options}}\n\n\
         `wasm-abi help COMMAND` shows a command's options.\n\n{EXIT_CODES}\n"
    );
    root.help_template(template).mut_subcommands(|command| {
        let is_own = |(arguments, _): &&(&str, &str)| arguments.split(' ').next() == Some(command.get_name());
        let examples = table(all_examples().filter(is_own));
        command.after_help(format!("Examples:\n{examples}"))
    })
}

fn all_examples() -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    TASKS.iter().flat_map(|task| task.examples)
}

fn table<'a>(examples: impl Iterator<Item = &'a (&'a str, &'a str)>) -> String {
    let width = all_examples().map(|(arguments, _)| arguments.len()).max().unwrap_or_default();
    examples.map(|(arguments, purpose)| format!("  {arguments:width$}  {purpose}\n")).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::CommandFactory;

    use crate::cli::Cli;

    #[test]
    fn every_command_has_an_example_that_it_accepts() {
        let command_of = |(arguments, _): &(&str, &str)| {
            let words = shlex::split(&format!("wasm-abi {arguments}")).unwrap();
            let matches =
                Cli::command().try_get_matches_from(words).unwrap_or_else(|error| panic!("{error}"));
            matches.subcommand_name().unwrap().to_owned()
        };
        let all = BTreeSet::from_iter(Cli::command().get_subcommands().map(|it| it.get_name().to_owned()));
        assert_eq!(BTreeSet::from_iter(super::all_examples().map(command_of)), all);
    }
}
