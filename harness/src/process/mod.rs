//! Running other programs.
//!
//! A child's standard streams are temporary files. Unlike pipes, they never fill up, and nothing
//! has to wait for a grandchild to close them.

mod command_line;
mod interactive;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub use command_line::{CommandLine, CommandLineError, quote};
pub use interactive::{Event, Interactive, LINE_LIMIT};
use wait_timeout::ChildExt;

/// The most that a program may write to each of its output streams.
const OUTPUT_LIMIT: u64 = 64 << 20;

/// How often the size of the output is checked. The child's exit is noticed at once.
const OUTPUT_CHECK_INTERVAL: Duration = Duration::from_millis(20);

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
}

enum Ending {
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
    let program = command.get_program().to_string_lossy().into_owned();
    match supervise(command, input, limit) {
        Ok(Ending::Exited(output)) => Ok(output),
        Ok(Ending::TimedOut) => Err(RunError::TimedOut { program, limit }),
        Ok(Ending::TooMuchOutput) => Err(RunError::TooMuchOutput { program }),
        Err(error) => Err(RunError::Io { program, error }),
    }
}

fn supervise(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Ending> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let start = Instant::now();
    let ending = loop {
        let status = child.wait_timeout(OUTPUT_CHECK_INTERVAL)?;
        if stdout.metadata()?.len().max(stderr.metadata()?.len()) > OUTPUT_LIMIT {
            break Ending::TooMuchOutput;
        }
        if let Some(status) = status {
            return Ok(Ending::Exited(Output { status, stdout: read(stdout)?, stderr: read(stderr)? }));
        }
        if start.elapsed() >= limit {
            break Ending::TimedOut;
        }
    };
    stop(&mut child)?;
    Ok(ending)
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

/// Ends a child and, where the system lists them, its descendants: a compiler driver or a wrapper
/// leaves the work to those. A process group would be simpler, but Ctrl-C would not reach it.
fn stop(child: &mut Child) -> io::Result<()> {
    if child.try_wait()?.is_some() {
        return Ok(());
    }
    let descendants = descendants(&child.id().to_string());
    child.kill()?;
    if !descendants.is_empty() {
        let mut kill = Command::new("sh");
        kill.args(["-c", r#"kill -KILL "$@""#, "sh"]).args(descendants).stderr(Stdio::null()).status()?;
    }
    child.wait().map(drop)
}

fn descendants(process: &str) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let with_descendants = |child: &str| descendants(child).into_iter().chain([child.to_owned()]);
    children.split_whitespace().flat_map(with_descendants).collect()
}
