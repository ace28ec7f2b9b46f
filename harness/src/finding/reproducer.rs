//! The files that show a finding without wasm-abi.

#[derive(Debug)]
pub struct Reproducer {
    /// `KIND-SUBJECT-TOOLCHAINS`, and a hash that tells two causes or two shapes of one name apart.
    pub name: String,
    /// The README comes first.
    pub files: Vec<File>,
}

#[derive(Debug)]
pub struct File {
    pub name: String,
    pub text: String,
}

impl File {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> File {
        File { name: name.into(), text: text.into() }
    }
}
