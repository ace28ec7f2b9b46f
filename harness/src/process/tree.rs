//! Ending a process with all that it started: a compiler driver or a wrapper leaves the work to those.
//!
//! A process group would be simpler, but Ctrl-C would not reach it.

use std::fs;
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// How often the list is read again, for processes that were started while it was read.
const MAX_ROUNDS: usize = 8;

pub fn stop(child: &mut Child) -> io::Result<()> {
    if child.try_wait()?.is_some() {
        return Ok(());
    }
    if cfg!(windows) {
        let mut taskkill = Command::new("taskkill");
        taskkill.args(["/T", "/F", "/PID", &child.id().to_string()]);
        let _ = taskkill.stdout(Stdio::null()).stderr(Stdio::null()).status();
    } else {
        signal(Action::Suspend, &[child.id()]);
        stop_descendants(child.id());
    }
    child.kill()?;
    child.wait().map(drop)
}

/// Makes a process whose parent has died a child of this one, so that it can still be found. Ctrl-C ends
/// a wrapper script, but not what that has put in the background.
#[cfg(target_os = "linux")]
pub fn adopt_orphans() {
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// They are suspended first, because the children of a dead process can no longer be found.
pub fn stop_descendants(process: u32) {
    let mut suspended = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let mut new = descendants(process);
        new.retain(|it| !suspended.contains(it));
        if new.is_empty() {
            break;
        }
        signal(Action::Suspend, &new);
        suspended.extend(new);
    }
    signal(Action::Kill, &suspended);
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Suspend,
    Kill,
}

/// A process may have ended by itself meanwhile, so a failure is ignored.
#[cfg(unix)]
fn signal(action: Action, processes: &[u32]) {
    use rustix::process::{Pid, Signal, kill_process};
    let signal = if action == Action::Kill { Signal::KILL } else { Signal::STOP };
    for process in processes.iter().filter_map(|&id| Pid::from_raw(id.try_into().ok()?)) {
        let _ = kill_process(process, signal);
    }
}

#[cfg(not(unix))]
fn signal(_: Action, _: &[u32]) {}

fn descendants(process: u32) -> Vec<u32> {
    if Path::new("/proc/thread-self/children").exists() {
        return below(process, &children_in_proc);
    }
    let table = table_from_ps();
    below(process, &|parent| table.iter().filter(|row| row.1 == parent).map(|row| row.0).collect())
}

fn below(process: u32, children: &dyn Fn(u32) -> Vec<u32>) -> Vec<u32> {
    children(process).into_iter().flat_map(|child| [vec![child], below(child, children)].concat()).collect()
}

fn children_in_proc(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

/// Each process with its parent, for a system without `/proc`, such as macOS.
pub(super) fn table_from_ps() -> Vec<(u32, u32)> {
    let ps = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).stdout(Stdio::piped()).spawn();
    let Ok((own, Ok(output))) = ps.map(|ps| (ps.id(), ps.wait_with_output())) else { return Vec::new() };
    let row = |line: &str| {
        let (process, parent) = line.trim().split_once(' ')?;
        Some((process.parse().ok()?, parent.trim().parse().ok()?))
    };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(row).filter(|row| row.0 != own).collect()
}
