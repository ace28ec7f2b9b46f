//! The folders of `rules/`, which the build script lists and the binary carries.

use serde::Serialize;

use super::Rule;

/// Paths and texts, in order of path.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));
/// The test's expected output, which records the commands that were run.
const TRANSCRIPT: &str = "expected.snap";

#[derive(Default, Serialize)]
pub struct Example {
    pub files: Vec<ExampleFile>,
    pub commands: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct ExampleFile {
    pub name: &'static str,
    pub text: &'static str,
}

impl Rule {
    pub fn example(self) -> Example {
        let (folder, mut example) = (format!("rules/{self}/"), Example::default());
        for &(path, text) in FILES {
            match path.strip_prefix(&folder) {
                None => {}
                Some(TRANSCRIPT) => {
                    example.commands.extend(text.lines().filter_map(|it| it.strip_prefix("$ ")))
                }
                Some(name) => example.files.push(ExampleFile { name, text }),
            }
        }
        example
    }
}
