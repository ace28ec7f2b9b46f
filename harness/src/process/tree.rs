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
        quietly(Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]));
    } else {
        signal("STOP", &[child.id()]);
        stop_descendants(child.id());
    }
    child.kill()?;
    child.wait().map(drop)
}

/// Makes a process whose parent has died a child of this one, so that it can still be found. Ctrl-C ends
/// a wrapper script, but not what that has put in the background.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library has no `prctl`")]
pub fn adopt_orphans() {
    use std::ffi::{c_int, c_ulong};
    const PR_SET_CHILD_SUBREAPER: c_int = 36;
    unsafe extern "C" {
        fn prctl(option: c_int, ...) -> c_int;
    }
    // SAFETY: this option takes one number, and touches no memory.
    unsafe { prctl(PR_SET_CHILD_SUBREAPER, 1 as c_ulong) };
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
        signal("STOP", &new);
        suspended.extend(new);
    }
    signal("KILL", &suspended);
}

fn signal(name: &str, processes: &[u32]) {
    if !processes.is_empty() {
        let script = format!(r#"kill -{name} "$@""#);
        quietly(
            Command::new("/bin/sh").args(["-c", &script, "sh"]).args(processes.iter().map(u32::to_string)),
        );
    }
}

/// A process may have ended by itself meanwhile, so a failure means nothing.
fn quietly(command: &mut Command) {
    let _ = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
}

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
