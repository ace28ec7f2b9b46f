//! Running other programs.
//!
//! A child's standard streams are temporary files. Unlike pipes, they never fill up, and nothing
//! has to wait for a grandchild to close them.

mod command_line;
mod interactive;
mod interrupt;
#[cfg(test)]
mod tests;
mod tree;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, thread};

pub use command_line::{CommandLine, program_file, quote, with_absolute_path};
pub use interactive::{Event, Interactive, LINE_LIMIT};
use interrupt::temporary_folder;
pub use interrupt::{Scratch, clean_up_on_signals};
use tree::stop;

/// Has the loader call an `extern "C" fn()` before `main`, so that a child can be this same program in another role.
macro_rules! before_main {
    ($start:ident) => {
        #[expect(
            unsafe_code,
            reason = "with `Check`, the program is a user's test, whose `main` is not ours"
        )]
        #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
        #[cfg_attr(not(any(target_vendor = "apple", windows)), unsafe(link_section = ".init_array"))]
        #[used]
        static START: extern "C" fn() = $start;
    };
}
pub(crate) use before_main;

/// The most that a program may write to each of its output streams.
const OUTPUT_LIMIT: u64 = 64 << 20;

/// A child is polled at intervals of its age divided by this, within the bounds below.
const PAUSE_DIVISOR: u32 = 64;
const SHORTEST_PAUSE: Duration = Duration::from_micros(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// How the system, LLVM, Rust and the dynamic loader say that the machine has run out of something.
const SHORTAGES: [&str; 9] = [
    "Too many open files",
    "Cannot allocate memory",
    "No space left on device",
    "Disk quota exceeded",
    "Resource temporarily unavailable",
    "LLVM ERROR: out of memory",
    "std::bad_alloc",
    "memory allocation of ",
    "failed to map segment",
];

/// What a program left behind. A byte that is not UTF-8 becomes an octal escape, which keeps
/// its value in a C literal.
#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Why a program did not run to its end. One that ends with a failure is an [`Output`].
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// It could not be started, or its streams could not be kept.
    #[error("cannot run `{program}`: {error}")]
    Io { program: String, error: io::Error },
    /// It was stopped at the time limit.
    #[error("`{program}` did not finish in {limit:?}")]
    TimedOut { program: String, limit: Duration },
    /// It was stopped at the output limit.
    #[error("`{program}` wrote more than {} MiB of output", OUTPUT_LIMIT >> 20)]
    TooMuchOutput { program: String },
    /// It lacked memory, disk space, threads or file descriptors.
    #[error("this machine ran out of resources for `{program}` (see `ulimit -a` and `df`): {said}")]
    Shortage { program: String, said: String },
    /// There is nowhere to keep its streams.
    #[error("cannot make a temporary file in {}, which TMPDIR chooses: {}", folder.display(), error.kind())]
    NoTemporaryFolder { folder: PathBuf, error: io::Error },
}

impl RunError {
    /// Whether any other program might have failed in the same way.
    pub fn is_of_machine(&self) -> bool {
        matches!(self, RunError::Shortage { .. } | RunError::NoTemporaryFolder { .. })
    }

    pub fn in_temporary_folder(error: io::Error) -> RunError {
        RunError::NoTemporaryFolder { folder: temporary_folder(), error }
    }

    fn of(program: String, error: io::Error) -> RunError {
        match shortage_in(&error.to_string()) {
            Some(said) => RunError::Shortage { program, said },
            None => RunError::Io { program, error },
        }
    }
}

enum ChildEnd {
    Exited(Output),
    TimedOut,
    TooMuchOutput,
}

impl Output {
    /// Standard output, then standard error.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }
}

/// Runs `command` with no input, for at most `limit`.
pub fn run(command: &mut Command, limit: Duration) -> Result<Output, RunError> {
    run_with_input(command, &[], limit)
}

/// Runs `command` with `input` on its standard input, for at most `limit`.
pub fn run_with_input(command: &mut Command, input: &[u8], limit: Duration) -> Result<Output, RunError> {
    run_fully(command, input, limit, &|_| {})
}

/// Like [`run`], but `watch` is shown the end of the standard error while the program runs.
pub fn run_watched(command: &mut Command, limit: Duration, watch: &dyn Fn(&str)) -> Result<Output, RunError> {
    run_fully(command, &[], limit, &|stderr| watch(&tail(stderr)))
}

fn run_fully(
    command: &mut Command,
    input: &[u8],
    limit: Duration,
    watch: &dyn Fn(&File),
) -> Result<Output, RunError> {
    let program = command.get_program().to_string_lossy().into_owned();
    let streams = streams(input).map_err(|error| match RunError::of(program.clone(), error) {
        RunError::Io { error, .. } => RunError::in_temporary_folder(error),
        shortage => shortage,
    })?;
    match supervise(command, streams, limit, watch) {
        Ok(ChildEnd::Exited(output)) => match output.status.success() {
            false if let Some(said) = shortage_in(&output.stderr) => {
                Err(RunError::Shortage { program, said })
            }
            _ => Ok(output),
        },
        Ok(ChildEnd::TimedOut) => Err(RunError::TimedOut { program, limit }),
        Ok(ChildEnd::TooMuchOutput) => Err(RunError::TooMuchOutput { program }),
        Err(error) => Err(RunError::of(program, error)),
    }
}

fn shortage_in(text: &str) -> Option<String> {
    let line = text.lines().find(|line| SHORTAGES.iter().any(|words| line.contains(words)))?;
    Some(line.trim().chars().take(200).collect())
}

fn streams(input: &[u8]) -> io::Result<[File; 3]> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    Ok([stdin, tempfile::tempfile()?, tempfile::tempfile()?])
}

fn supervise(
    command: &mut Command,
    [stdin, stdout, stderr]: [File; 3],
    limit: Duration,
    watch: &dyn Fn(&File),
) -> io::Result<ChildEnd> {
    let mut child = spawn(command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?))?;
    let is_flooding =
        || [&stdout, &stderr].iter().any(|it| it.metadata().is_ok_and(|it| it.len() > OUTPUT_LIMIT));
    let status = wait(&mut child, limit, || {
        watch(&stderr);
        is_flooding()
    })?;
    stop(&mut child)?;
    Ok(match status {
        _ if is_flooding() => ChildEnd::TooMuchOutput,
        Some(status) => ChildEnd::Exited(Output { status, stdout: read(stdout)?, stderr: read(stderr)? }),
        None => ChildEnd::TimedOut,
    })
}

fn spawn(command: &mut Command) -> io::Result<Child> {
    // The child may work in another folder.
    if env::temp_dir().is_relative() && command.get_envs().all(|(name, _)| name != "TMPDIR") {
        command.env("TMPDIR", temporary_folder());
    }
    interrupt::start(|| command.spawn())
}

/// `None` if the child is still running. Polling takes no file descriptor and no signal handler.
fn wait(child: &mut Child, limit: Duration, give_up: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        interrupt::wait_if_interrupted();
        if status.is_some() || start.elapsed() >= limit || give_up() {
            return Ok(status);
        }
        thread::sleep((start.elapsed() / PAUSE_DIVISOR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
}

/// The child shares the file's position, which must not move.
fn tail(file: &File) -> String {
    let mut bytes = [0; 256];
    let start = file.metadata().map_or(0, |it| it.len().saturating_sub(bytes.len() as u64));
    #[cfg(unix)]
    let _ = std::os::unix::fs::FileExt::read_at(file, &mut bytes, start);
    String::from_utf8_lossy(&bytes).into_owned()
}

fn read(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    Ok(text)
}
