//! Files of flags: `@FILE`, and clang's `--config FILE`.
//!
//! They are read once, and their flags take their place. So a flag does the same from
//! a file as on the command line, and the cache and reproducers see it.

use std::path::{self, Path, PathBuf};
use std::{fs, io};

use super::ToolError;

/// Files that are read for one command. A file that names itself ends here.
const MAX_FILES: usize = 100;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Words with quotes and backslashes, in files that may name others.
    Words,
    /// The same, and clang's configuration files.
    WordsAndConfig,
    /// One flag on each line, as rustc reads them.
    Lines,
}

struct Reader<'a> {
    /// Where the compiler would run.
    folder: &'a Path,
    syntax: Syntax,
    files_read: usize,
    /// clang puts these before all others.
    from_config: Vec<String>,
}

/// A `--config NAME` without a folder stays, since clang looks for it in folders of its own.
pub fn expand(flags: &[String], syntax: Syntax, folder: &Path) -> Result<Vec<String>, ToolError> {
    let mut reader = Reader { folder, syntax, files_read: 0, from_config: Vec::new() };
    let flags = reader.expand(flags, None)?;
    Ok([reader.from_config, flags].concat())
}

impl Reader<'_> {
    /// `config_folder` is that of the configuration file that holds `flags`.
    fn expand(&mut self, flags: &[String], config_folder: Option<&Path>) -> Result<Vec<String>, ToolError> {
        let (mut words, mut expanded) = (flags.iter(), Vec::new());
        while let Some(word) = words.next() {
            let config = match word.as_str() {
                _ if self.syntax != Syntax::WordsAndConfig => None,
                "--config" => words.next().map(String::as_str),
                _ => word.strip_prefix("--config="),
            };
            match (config, word.strip_prefix('@'), config_folder) {
                (Some(name), ..) if !name.contains(path::is_separator) => {
                    expanded.push(format!("--config={name}"));
                }
                (Some(name), _, Some(folder)) | (_, Some(name), Some(folder)) => {
                    expanded.extend(self.config(&folder.join(name))?);
                }
                (Some(name), _, None) => {
                    let flags = self.config(&self.folder.join(name))?;
                    self.from_config.extend(flags);
                }
                (None, Some(name), None) => expanded.extend(self.response(&self.folder.join(name))?),
                (None, None, _) => expanded.push(word.clone()),
            }
        }
        Ok(expanded)
    }

    fn response(&mut self, path: &Path) -> Result<Vec<String>, ToolError> {
        let text = self.read(path)?;
        match self.syntax {
            Syntax::Lines => Ok(text.lines().map(String::from).collect()),
            _ => self.expand(&words(&text), None),
        }
    }

    fn config(&mut self, path: &Path) -> Result<Vec<String>, ToolError> {
        let text = self.read(path)?.replace("\\\r\n", "").replace("\\\n", "");
        let folder =
            path::absolute(path).ok().and_then(|it| it.parent().map(PathBuf::from)).unwrap_or_default();
        let flags = text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(words);
        // `$` marks a flag for the linker.
        let resolve =
            |flag: String| flag.trim_start_matches('$').replace("<CFGDIR>", &folder.to_string_lossy());
        self.expand(&Vec::from_iter(flags.map(resolve)), Some(&folder))
    }

    fn read(&mut self, path: &Path) -> Result<String, ToolError> {
        let failed = |problem: String| ToolError::FlagFile { path: path.to_owned(), problem };
        self.files_read += 1;
        if self.files_read > MAX_FILES {
            return Err(failed(format!("more than {MAX_FILES} files of flags name each other")));
        }
        let mut bytes = Vec::new();
        fs::File::open(path)
            .and_then(|file| io::copy(&mut io::Read::take(file, MAX_BYTES + 1), &mut bytes))
            .map_err(|error| failed(error.to_string()))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(failed(format!("it has more than {} MiB", MAX_BYTES >> 20)));
        }
        decode(bytes).ok_or_else(|| failed("it is not text in UTF-8 or UTF-16".to_owned()))
    }
}

/// PowerShell writes UTF-16, and clang reads it.
fn decode(bytes: Vec<u8>) -> Option<String> {
    let text = match bytes.strip_prefix(b"\xff\xfe") {
        Some(rest) => {
            String::from_utf16(&Vec::from_iter(rest.as_chunks().0.iter().map(|&it| u16::from_le_bytes(it))))
                .ok()?
        }
        None => String::from_utf8(bytes).ok()?,
    };
    (!text.contains('\0')).then(|| text.trim_start_matches('\u{feff}').to_owned())
}

/// LLVM's rules are not a shell's: `#` starts no comment, and a backslash escapes within any quotes.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => word.push(characters.next().unwrap_or(character)),
            ('"' | '\'', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            (' ' | '\t' | '\r' | '\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use rstest::rstest;

    use super::{Syntax, expand};

    fn read(option: &str, text: &[u8], syntax: Syntax) -> Result<Vec<String>, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("flags");
        fs::write(&path, text).unwrap();
        fs::write(folder.path().join("inner"), "-inner").unwrap();
        let flags =
            expand(&["-first".to_owned(), format!("{option}{}", path.display())], syntax, "".as_ref());
        let mask = |flag: &String| flag.replace(folder.path().to_str().unwrap(), "DIR");
        flags.map(|flags| flags.iter().map(mask).collect()).map_err(|error| error.to_string())
    }

    #[rstest]
    #[case(br#"-a "b c"'d\'' e\ f #g"#, &["-a", "b cd'", "e f", "#g"])]
    #[case(b"\xef\xbb\xbf-a\r\n-b\r\n", &["-a", "-b"])]
    #[case(b"\xff\xfe-\0\xe9\0\r\0\n\0", &["-é"])]
    fn a_response_file_is_split_as_clang_splits_it(#[case] text: &[u8], #[case] expected: &[&str]) {
        assert_eq!(read("@", text, Syntax::Words).unwrap()[1..], *expected);
    }

    #[test]
    fn rustc_has_one_flag_on_each_line() {
        assert_eq!(
            read("@", b"--cfg\r\na=\"b c\"\n", Syntax::Lines).unwrap(),
            ["-first", "--cfg", "a=\"b c\""]
        );
    }

    #[test]
    fn a_configuration_comes_first_and_names_files_from_its_own_folder() {
        let text =
            b" # it's a comment\n-I<CFGDIR>/include -l\\\nm @inner --config=./inner --config=searched.cfg";
        assert_eq!(
            read("--config=", text, Syntax::WordsAndConfig).unwrap(),
            ["-IDIR/include", "-lm", "-inner", "-inner", "--config=searched.cfg", "-first"]
        );
    }

    #[rstest]
    #[case(b"@flags", "name each other")]
    #[case(b"@absent", "absent")]
    #[case(b"\0asm", "not text")]
    #[case(&vec![b' '; 2 << 20], "more than 1 MiB")]
    fn a_bad_file_is_refused(#[case] text: &[u8], #[case] expected: &str) {
        let error = read("--config=", text, Syntax::WordsAndConfig).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
