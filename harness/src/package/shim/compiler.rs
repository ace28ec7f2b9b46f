//! Stands before a build script's C compiler. It runs the real one without optimising, and notes what that compiled.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::real_compiler::{MARK, RealCompiler, is_plain_clang, marked};
use super::{Shim, ShimSettings, command, exit_code};
use crate::package::CFile;
use crate::package::copy::PackageCopy;
use crate::package::notes::{self, Compilation};
use crate::toolchain::{ClangFlag, Purpose};

/// Parts of the paths of the files with which `cc`, CMake and autoconf find out what the compiler can do.
const PROBES: [&str; 6] =
    ["flag_check", "detect_compiler_family", "CMakeTmp", "CMakeScratch", "CompilerId", "conftest"];

/// How clang and wasm-ld say that a file of their own is not installed.
const NOT_INSTALLED: [&str; 3] = ["cannot open", "unable to find library", "unable to execute"];

/// A header, and a `linking` section of version 2.
const EMPTY_OBJECT: &[u8] = b"\0asm\x01\0\0\0\0\x09\x07linking\x02";

/// What the shims of one run of a build script share. It lies beside them, since a script may clear its environment.
#[derive(Serialize, Deserialize)]
pub struct Compilers {
    pub settings: ShimSettings,
    pub copy: PackageCopy,
    /// The user's `CC` and `CXX`.
    pub configured: [Option<String>; 2],
    pub leniency: Leniency,
}

/// Which failures of the compiler are hidden from the script.
#[derive(Clone, Serialize, Deserialize)]
pub enum Leniency {
    None,
    /// All but those of probes, and of these commands, which the script is known to survive.
    ExceptProbes(BTreeSet<String>),
    /// Those of probes too, unless they only compile. A target may have no libc to link against.
    ExceptCompilingProbes,
}

/// One run of the compiler.
#[derive(Serialize, Deserialize)]
pub struct CompilerRun {
    /// The same in each run of the script.
    pub command: String,
    pub started: SystemTime,
    pub ended: SystemTime,
    pub error: Option<String>,
    pub is_probe: bool,
    pub is_hidden: bool,
    /// The user's folder that it was not allowed to write to.
    pub refused_folder: Option<PathBuf>,
    /// The files that it has read, and the folders that it has searched.
    pub inputs: BTreeSet<PathBuf>,
    pub compiled: Vec<Compilation>,
    pub remark: Option<String>,
}

/// What `-MJ` writes: the command after wrappers, response files and configuration files have had their say.
#[derive(Deserialize)]
struct DatabaseEntry {
    file: PathBuf,
    output: Option<PathBuf>,
    arguments: Vec<String>,
}

struct Invocation<'a> {
    compilers: &'a Compilers,
    real: RealCompiler,
    arguments: &'a [String],
    flags: Vec<ClangFlag>,
    is_cpp: bool,
    here: PathBuf,
}

impl Compilers {
    pub fn path_in(shims: &Path) -> PathBuf {
        shims.join("compilers.json")
    }

    pub fn runs_in(shims: &Path) -> PathBuf {
        shims.join("runs")
    }

    /// It is asked for once, and only if the script compiles something.
    fn real(&self, is_cpp: bool, shims: &Path) -> io::Result<RealCompiler> {
        let path = shims.join(if is_cpp { "cpp.json" } else { "c.json" });
        notes::read(&path).or_else(|_| {
            let configured = self.configured[usize::from(is_cpp)].as_deref();
            let real = self.settings.clang.resolve(configured, is_cpp, &self.settings.triple);
            notes::write(&path, &real).map(|()| real)
        })
    }
}

pub fn run(shim: Shim, shims: &Path, words: &[String]) -> io::Result<i32> {
    let compilers: Compilers = notes::read(&Compilers::path_in(shims))?;
    let (real, arguments) = match (shim, words.split_first()) {
        (Shim::Launcher, Some((program, arguments))) => match launched(program, arguments) {
            Some(real) => (real, arguments),
            None => return command(words).status().map(exit_code),
        },
        _ => (compilers.real(shim == Shim::Cpp, shims)?, words),
    };
    let here = env::current_dir()?;
    let flags = ClangFlag::all_in(&here, &[real.words.get(1..).unwrap_or_default(), arguments].concat());
    let target = flags.iter().rfind(|flag| flag.purpose == Purpose::Target);
    if target.is_some_and(|it| !it.value.trim_start_matches('=').starts_with("wasm")) {
        return command(&real.words).args(arguments).status().map(exit_code);
    }
    let is_cpp =
        shim == Shim::Cpp || flags.iter().any(|it| it.asks_for_cpp() || CFile::is_cpp_source(&it.value));
    let (noted, code) =
        Invocation { compilers: &compilers, real, arguments, flags, is_cpp, here }.run(shims)?;
    notes::write(
        &notes::path_in(&Compilers::runs_in(shims), &format!("{:?} {}", noted.started, noted.command)),
        &noted,
    )?;
    Ok(code)
}

/// `None` for a compiler that is a shim itself, or that may not understand clang's flags.
fn launched(program: &str, arguments: &[String]) -> Option<RealCompiler> {
    let name = Path::new(program).file_name()?.to_string_lossy();
    let is_clang = ["clang", "emcc", "em++"].iter().any(|it| name.contains(it));
    let has_target = ClangFlag::all(arguments).iter().any(|flag| flag.purpose == Purpose::Target);
    let words = vec![program.to_owned()];
    (is_clang && Shim::of(program.as_ref()).is_none()).then(|| RealCompiler {
        lacks_libc: has_target && is_plain_clang(&words),
        words,
        remark: None,
    })
}

impl Invocation<'_> {
    fn run(&self, shims: &Path) -> io::Result<(CompilerRun, i32)> {
        let (started, scratch) = (SystemTime::now(), tempfile::tempdir_in(shims)?);
        let command = format!("{} {}", self.here.display(), self.arguments.join(" "));
        let within_package = command.replace(&*self.compilers.copy.original.to_string_lossy(), "");
        let is_probe = PROBES.iter().any(|part| within_package.contains(part));
        let mut written =
            ["-o", "-MF"].iter().filter_map(|option| self.value_of(option)).chain(self.outputs());
        let mut noted = CompilerRun {
            command,
            started,
            ended: started,
            error: None,
            is_probe,
            is_hidden: false,
            refused_folder: written.find_map(|path| self.users_folder_of(&path)),
            inputs: BTreeSet::new(),
            compiled: Vec::new(),
            remark: self.real.remark.clone(),
        };
        if let Some(folder) = &noted.refused_folder {
            eprintln!("error: wasm-abi lets no compiler write into {}", folder.display());
            return Ok((noted, 1));
        }

        let (database, includes) = (scratch.path().join("database"), scratch.path().join("includes"));
        let output = self.compile(&database, &includes)?;
        noted.ended = SystemTime::now();
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            let error = said.lines().find(|line| line.contains("error: ")).map(|it| self.with_whole_path(it));
            noted.error = Some(error.unwrap_or_else(|| format!("the compiler failed ({})", output.status)));
            noted.is_hidden = !self.outputs().is_empty() && self.hides_failure(&noted);
        }
        match noted.is_hidden {
            true => self.write_empty_outputs()?,
            false => io::stderr().write_all(&output.stderr)?,
        }

        let includes = fs::read_to_string(includes).unwrap_or_default();
        let includes = BTreeSet::from_iter(includes.lines().map(|line| self.here.join(line)));
        if !is_probe && !self.outputs().is_empty() && (noted.error.is_none() || noted.is_hidden) {
            noted.compiled = self.compilations(&database, &includes, noted.error.is_none());
        }
        // A word may name a file of flags, as `@FILE` and `--config=FILE` do.
        let named = self.real.words.iter().chain(self.arguments).flat_map(|word| word.split(['@', '=']));
        let searched = self.flags.iter().filter(|flag| flag.purpose == Purpose::HeaderFolder);
        noted.inputs.extend(named.map(|word| self.here.join(word)).filter(|path| path.is_file()));
        noted.inputs.extend(self.real.words.first().and_then(|program| which::which(program).ok()));
        noted.inputs.extend(searched.map(|flag| PathBuf::from(&flag.value)).chain(includes));
        let code = if noted.is_hidden { 0 } else { exit_code(output.status) };
        Ok((noted, code))
    }

    fn compile(&self, database: &Path, includes: &Path) -> io::Result<Output> {
        let clang = &self.compilers.settings.clang;
        let mut ours =
            if self.real.lacks_libc { clang.header_flags(&self.flags, self.is_cpp) } else { Vec::new() };
        if !self.outputs().is_empty() {
            ours.extend(["-O0", "-g0", "-fno-lto", "-MJ", &database.to_string_lossy()].map(String::from));
            // The source must be the one that the build would have optimised.
            let level = self.flags.iter().rfind(|flag| flag.purpose == Purpose::Optimisation);
            match level.map_or("0", |flag| &flag.value) {
                "0" => {}
                "s" | "z" => ours.extend(["-D__OPTIMIZE__", "-D__OPTIMIZE_SIZE__"].map(String::from)),
                _ => ours.push("-D__OPTIMIZE__".to_owned()),
            }
        }
        // After `--`, every word is a file.
        let (flags, files) =
            self.arguments.split_at(self.arguments.iter().take_while(|it| *it != "--").count());
        let run = |ours: Vec<String>| {
            let mut command = command(&self.real.words);
            command
                .args(flags)
                .args(marked(ours))
                .args(files)
                .stdin(Stdio::inherit())
                .stdout(Stdio::inherit());
            command.env("CC_PRINT_HEADERS", "1").env("CC_PRINT_HEADERS_FILE", includes).output()
        };
        let output = run(ours.clone())?;
        let said = String::from_utf8_lossy(&output.stderr);
        let lacks_library = self.links() && NOT_INSTALLED.iter().any(|words| said.contains(words));
        match clang.library_flags(&self.flags, self.is_cpp).filter(|_| lacks_library && self.real.lacks_libc)
        {
            Some(libraries) => run([ours, libraries].concat()),
            None => Ok(output),
        }
    }

    fn with_whole_path(&self, error: &str) -> String {
        match error.split_once(':').map(|(file, rest)| (self.here.join(file).canonicalize(), rest)) {
            Some((Ok(file), rest)) if file.is_file() => format!("{}:{rest}", file.display()),
            _ => error.to_owned(),
        }
    }

    fn has(&self, words: &[&str]) -> bool {
        self.flags.iter().any(|flag| flag.words.first().is_some_and(|it| words.contains(&it.as_str())))
    }

    fn links(&self) -> bool {
        !self.has(&["-c", "-S", "--compile"])
    }

    fn value_of(&self, option: &str) -> Option<PathBuf> {
        let is_meant =
            |flag: &&ClangFlag| flag.purpose == Purpose::Output && flag.words[0].starts_with(option);
        self.flags.iter().rfind(is_meant).map(|flag| self.here.join(&flag.value))
    }

    fn sources(&self) -> impl Iterator<Item = &Path> {
        let inputs = self.flags.iter().filter(|flag| flag.purpose == Purpose::Linking);
        inputs.filter(|flag| CFile::is_source(&flag.value)).map(|flag| Path::new(&flag.value))
    }

    /// None if it only preprocesses, or answers a question.
    fn outputs(&self) -> Vec<PathBuf> {
        let object = |source: &Path| Some(self.here.join(source.file_name()?).with_extension("o"));
        match self.value_of("-o") {
            _ if self.has(&["-E", "-M", "-MM", "-fsyntax-only", "-###"]) => Vec::new(),
            Some(output) => vec![output],
            None if self.links() => self.sources().take(1).map(|_| self.here.join("a.out")).collect(),
            None => self.sources().filter_map(object).collect(),
        }
    }

    fn users_folder_of(&self, output: &Path) -> Option<PathBuf> {
        let folder = output.parent()?.canonicalize().ok()?;
        let is_ours = folder.starts_with(&self.compilers.settings.folder.0);
        self.compilers.copy.users_folder_of(&folder).filter(|_| !is_ours)
    }

    fn hides_failure(&self, run: &CompilerRun) -> bool {
        match &self.compilers.leniency {
            Leniency::None => false,
            Leniency::ExceptProbes(survived) => !run.is_probe && !survived.contains(&run.command),
            Leniency::ExceptCompilingProbes => !run.is_probe || self.links(),
        }
    }

    fn write_empty_outputs(&self) -> io::Result<()> {
        self.outputs().iter().try_for_each(|output| fs::write(output, EMPTY_OBJECT))?;
        self.value_of("-MF").map_or(Ok(()), |dependencies| fs::write(dependencies, ""))
    }

    fn compilations(
        &self,
        database: &Path,
        includes: &BTreeSet<PathBuf>,
        has_objects: bool,
    ) -> Vec<Compilation> {
        let text = fs::read_to_string(database).unwrap_or_default();
        let mut entries: Vec<DatabaseEntry> =
            text.lines().filter_map(|line| serde_json::from_str(line.trim_end_matches(',')).ok()).collect();
        // clang writes none if it does not know a flag.
        if entries.is_empty() {
            let arguments = [&self.real.words[..], self.arguments].concat();
            let entry = |file: &Path| DatabaseEntry {
                file: file.into(),
                output: self.value_of("-o"),
                arguments: arguments.clone(),
            };
            entries.extend(self.sources().map(entry));
        }
        let compilation = |DatabaseEntry { file, output, arguments }| {
            let object = output.filter(|_| has_objects).and_then(|it| fs::read(self.here.join(it)).ok());
            let of_build = arguments.split(|word| word == MARK).step_by(2).flatten();
            let words = of_build
                .skip_while(|it| !it.starts_with('-'))
                .filter(|it| !it.ends_with("-no-unused-arguments"));
            let mut compiled = Compilation {
                folder: self.here.clone(),
                source: self.here.join(file),
                words: words.cloned().collect(),
                includes: includes.iter().cloned().collect(),
                object: object.map(|bytes| blake3::hash(&bytes).to_string()),
                inputs: None,
            };
            compiled.inputs = Some(
                compiled.digest_of_inputs(&self.compilers.settings.folder.target(), &mut HashMap::new()),
            );
            compiled
        };
        entries.into_iter().map(compilation).collect()
    }
}
