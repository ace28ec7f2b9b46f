//! A program that answers line by line, for as long as it makes progress.
//!
//! Each of its streams has a thread, so that no full pipe can stall another. Nothing waits for those
//! threads: a grandchild may keep their pipes open.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::{RunError, spawn, stop, wait};

/// Bytes in one line of output.
pub const LINE_LIMIT: usize = 1 << 20;
/// Bytes kept from the end of standard error.
const TAIL: usize = 2048;
/// Lines read ahead, which bounds the memory that a flood of output takes.
const READ_AHEAD: usize = 16;
/// How long the standard error of a program that has ended may take to arrive.
const STDERR_TIMEOUT: Duration = Duration::from_secs(1);

/// The program is stopped when this is dropped.
pub struct Interactive {
    child: Child,
    timeout: Duration,
    lines: Receiver<Vec<u8>>,
    stderr: Arc<Mutex<Vec<u8>>>,
    /// Disconnects at the end of standard error.
    stderr_open: Receiver<()>,
}

pub enum Event {
    Line(String),
    /// A line past `LINE_LIMIT`.
    TooLong,
    /// There is no more output, and the program has ended.
    Exit(ExitStatus),
    /// It has neither written a line nor ended in time.
    TimedOut,
}

impl Interactive {
    /// Writes each line of `input` as fast as the program reads, then closes its standard input.
    pub fn start(
        command: &mut Command,
        mut input: impl Iterator<Item = String> + Send + 'static,
        timeout: Duration,
    ) -> Result<Interactive, RunError> {
        let program = command.get_program().to_string_lossy().into_owned();
        let failed = |error| RunError::of(program.clone(), error);
        let child = spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        let ((line_sender, lines), (open, stderr_open)) = (mpsc::sync_channel(READ_AHEAD), mpsc::channel());
        let mut it = Interactive {
            child: child.map_err(failed)?,
            timeout,
            lines,
            stderr: Arc::default(),
            stderr_open,
        };

        // A stream that fails has been closed by the program, and its output will tell the rest.
        if let Some(mut stdin) = it.child.stdin.take() {
            let write = move || input.try_for_each(|line| stdin.write_all((line + "\n").as_bytes()));
            thread::Builder::new().spawn(write).map_err(failed)?;
        }
        if let Some(stdout) = it.child.stdout.take() {
            let read = move || lines_of(stdout).try_for_each(|line| line_sender.send(line));
            thread::Builder::new().spawn(read).map_err(failed)?;
        }
        if let Some(stream) = it.child.stderr.take() {
            let tail = Arc::clone(&it.stderr);
            let read = move || (keep_tail(stream, &tail), drop::<mpsc::Sender<()>>(open));
            thread::Builder::new().spawn(read).map_err(failed)?;
        }
        Ok(it)
    }

    pub fn next_event(&mut self) -> Event {
        let limit = match self.lines.recv_timeout(self.timeout) {
            Ok(line) if line.len() > LINE_LIMIT => return Event::TooLong,
            Ok(line) => return Event::Line(String::from_utf8_lossy(&line).into_owned()),
            Err(RecvTimeoutError::Timeout) => Duration::ZERO,
            Err(RecvTimeoutError::Disconnected) => self.timeout,
        };
        wait(&mut self.child, limit, || false).ok().flatten().map_or(Event::TimedOut, Event::Exit)
    }

    /// Stops the program, and gives the end of its standard error.
    pub fn stderr_tail(mut self) -> String {
        let _ = stop(&mut self.child);
        let _ = self.stderr_open.recv_timeout(STDERR_TIMEOUT);
        self.stderr.lock().map(|tail| String::from_utf8_lossy(&tail).into_owned()).unwrap_or_default()
    }
}

impl Drop for Interactive {
    fn drop(&mut self) {
        let _ = stop(&mut self.child);
    }
}

/// A line that is too long is cut one byte past the limit.
fn lines_of(stream: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut reader = BufReader::new(stream);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let count = reader.by_ref().take(LINE_LIMIT as u64 + 1).read_until(b'\n', &mut line).ok()?;
        (count > 0).then_some(line)
    })
}

fn keep_tail(mut stream: impl Read, tail: &Mutex<Vec<u8>>) -> io::Result<()> {
    let mut chunk = [0; 4 * TAIL];
    while let count @ 1.. = stream.read(&mut chunk)? {
        let Ok(mut tail) = tail.lock() else { break };
        tail.extend(chunk.iter().take(count));
        let excess = tail.len().saturating_sub(TAIL);
        tail.drain(..excess);
    }
    Ok(())
}
