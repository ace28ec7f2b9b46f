//! Fitting a run to the limits that the machine sets.

use std::fs::File;
use std::{env, io, thread};

use crate::call::has_ample_address_space;
use crate::model::{Result, bail, format_err};
use crate::process::{self, Scratch};

/// The streams of one child, with room for the files that a thread opens beside them.
const FILES_PER_THREAD: usize = 12;

/// A thread's heap and the stack of its parser take over 300 MiB of address space.
const THREADS_IN_LITTLE_SPACE: usize = 4;

/// Starts as many threads as there is room for. Dropping the result removes the temporary files.
pub fn prepare(starts_programs: bool) -> Result<Option<Scratch>> {
    let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let mut threads = asked.or(thread::available_parallelism().ok()).map_or(1, usize::from);
    if !has_ample_address_space() {
        threads = threads.min(THREADS_IN_LITTLE_SPACE);
    } else if starts_programs {
        #[cfg(unix)]
        widen_childrens_stacks();
    }
    if starts_programs && let Ok(free) = free_files(threads.saturating_mul(FILES_PER_THREAD)) {
        threads = free / FILES_PER_THREAD;
        if threads == 0 {
            bail!(
                "too few file descriptors: {free} are free, and a run needs {FILES_PER_THREAD}; raise `ulimit -n`"
            );
        }
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    let scratch = pool.map_err(io::Error::other).and_then(|()| match starts_programs {
        true => process::clean_up_on_signals(),
        false => Ok(None),
    });
    scratch.map_err(|error| format_err!("this machine cannot start a thread (see `ulimit -a`): {error}"))
}

/// clang recurses once for each struct in a chain of pointers, and overflows the usual 8 MiB on 10,000.
#[cfg(unix)]
fn widen_childrens_stacks() {
    use rustix::process::{Resource, getrlimit, setrlimit};
    const WANTED: u64 = 64 << 20;
    let mut limit = getrlimit(Resource::Stack);
    // `None` is no limit.
    limit.current = limit.current.map(|current| current.max(WANTED.min(limit.maximum.unwrap_or(WANTED))));
    let _ = setrlimit(Resource::Stack, limit);
}

/// How many files can be opened, up to `wanted`.
fn free_files(wanted: usize) -> io::Result<usize> {
    let first = File::open(env::current_exe()?)?;
    let others: Vec<File> = (1..wanted).map_while(|_| first.try_clone().ok()).collect();
    Ok(1 + others.len())
}
