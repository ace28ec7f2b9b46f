//! The wasi-sdk that a clang belongs to, or whose sysroot it is given.

use std::path::{Path, PathBuf};

use super::Toolchain;
use super::discover::setting;
use super::libc::WASI_SYSROOT;

pub const SYSROOT: &str = "share/wasi-sysroot";

/// The wasi-sdk whose `bin` holds `program`, or what that links to. A distribution's `/usr` is none.
pub fn of_program(program: &Path) -> Option<PathBuf> {
    let named = which::which(program).ok()?;
    let link = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    let mut homes = std::iter::successors(Some(named), link).filter_map(|it| Some(it.parent()?.join("..")));
    homes.find_map(|home| of_sysroot(&home.join(SYSROOT)))
}

fn of_sysroot(sysroot: &Path) -> Option<PathBuf> {
    // On Windows, clang does not understand what `canonicalize` gives, and `absolute` resolves `..`.
    let sysroot = if cfg!(windows) { std::path::absolute(sysroot) } else { sysroot.canonicalize() };
    let sysroot = sysroot.ok().filter(|it| it.is_dir() && it.ends_with(SYSROOT))?;
    sysroot.ancestors().nth(2).filter(|home| *home != Path::new("/usr")).map(PathBuf::from)
}

impl Toolchain {
    /// The one that holds the program as it was named, or the compiler behind that.
    pub(super) fn own_sdk(&self) -> Option<PathBuf> {
        let launcher = self.compiler.split(&self.command).0.iter().map(String::as_str);
        let named = [self.command.program()].into_iter().chain(launcher).map(Path::new);
        named.chain(self.setup.program.as_deref()).find_map(of_program)
    }

    /// The one whose sysroot is in force with `flags`, or else is named by the variable.
    pub(super) fn sdk_in_use(&self, flags: &[String]) -> Option<PathBuf> {
        let sysroots = [self.search_path(flags).ok()?.0, setting(WASI_SYSROOT)];
        sysroots.iter().flatten().find_map(|sysroot| of_sysroot(sysroot))
    }
}
