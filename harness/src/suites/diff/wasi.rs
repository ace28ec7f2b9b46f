//! The wasm signatures of WASI preview 1.

use wasmparser::{FuncType, ValType};

pub const MODULE: &str = "wasi_snapshot_preview1";

/// The parameters of each function: `i` is an `i32`, `l` an `i64`, and `p` a pointer or a size.
const FUNCTIONS: [(&str, &str); 46] = [
    ("args_get", "pp"),
    ("args_sizes_get", "pp"),
    ("clock_res_get", "ip"),
    ("clock_time_get", "ilp"),
    ("environ_get", "pp"),
    ("environ_sizes_get", "pp"),
    ("fd_advise", "illi"),
    ("fd_allocate", "ill"),
    ("fd_close", "i"),
    ("fd_datasync", "i"),
    ("fd_fdstat_get", "ip"),
    ("fd_fdstat_set_flags", "ii"),
    ("fd_fdstat_set_rights", "ill"),
    ("fd_filestat_get", "ip"),
    ("fd_filestat_set_size", "il"),
    ("fd_filestat_set_times", "illi"),
    ("fd_pread", "ipplp"),
    ("fd_prestat_dir_name", "ipp"),
    ("fd_prestat_get", "ip"),
    ("fd_pwrite", "ipplp"),
    ("fd_read", "ippp"),
    ("fd_readdir", "ipplp"),
    ("fd_renumber", "ii"),
    ("fd_seek", "ilip"),
    ("fd_sync", "i"),
    ("fd_tell", "ip"),
    ("fd_write", "ippp"),
    ("path_create_directory", "ipp"),
    ("path_filestat_get", "iippp"),
    ("path_filestat_set_times", "iipplli"),
    ("path_link", "iippipp"),
    ("path_open", "iippillip"),
    ("path_readlink", "ippppp"),
    ("path_remove_directory", "ipp"),
    ("path_rename", "ippipp"),
    ("path_symlink", "ppipp"),
    ("path_unlink_file", "ipp"),
    ("poll_oneoff", "pppp"),
    ("proc_exit", "i"),
    ("proc_raise", "i"),
    ("random_get", "pp"),
    ("sched_yield", ""),
    ("sock_accept", "iip"),
    ("sock_recv", "ippipp"),
    ("sock_send", "ippip"),
    ("sock_shutdown", "ii"),
];

/// WASI is defined for a 32-bit memory. For a 64-bit one, Emscripten widens its pointers and sizes.
pub fn signature(name: &str, has_memory64: bool) -> Option<FuncType> {
    let (_, params) = FUNCTIONS.iter().find(|(known, _)| *known == name)?;
    let ty =
        |letter| if letter == 'l' || (letter == 'p' && has_memory64) { ValType::I64 } else { ValType::I32 };
    let errno = (name != "proc_exit").then_some(ValType::I32);
    Some(FuncType::new(params.chars().map(ty), errno))
}
