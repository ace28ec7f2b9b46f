//! rustup chooses a toolchain by the current folder, and probes are built in another.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::cache::{is_binary, is_same_program};
use super::compiler::time_limit;
use crate::process::{self, CommandLine};

/// A command for rustc, which may be rustup's proxy. rustup is asked about it at most once.
pub struct Launcher<'a> {
    command: &'a CommandLine,
    chosen: OnceCell<Option<PathBuf>>,
}

impl Launcher<'_> {
    pub fn new(command: &CommandLine) -> Launcher<'_> {
        Launcher { command, chosen: OnceCell::new() }
    }

    /// The program that the command names, or for a proxy the one that rustup would run.
    pub fn program(&self) -> Option<PathBuf> {
        // A proxy is rustup under another name: a symbolic link, a hard link or a copy.
        let program = which::which(self.command.program()).ok()?;
        let size = |path: &Path| fs::metadata(path).map(|file| file.len()).ok();
        let is_proxy = is_binary(&program)
            && program.file_stem()? == "rustc"
            && self.rustup().is_some_and(|rustup| size(&program) == size(&rustup));
        if is_proxy { self.chosen().map(Path::to_owned) } else { Some(program) }
    }

    /// The variable that makes the command, whose sysroot here is `sysroot`, the same compiler in any folder.
    pub fn pin(&self, sysroot: &Path) -> Option<(&'static str, String)> {
        let is_direct = is_same_program(self.command.program(), &sysroot.join("bin/rustc"));
        let active = (!is_direct).then(|| self.chosen()).flatten();
        let active = active.and_then(|rustc| rustc.ancestors().nth(2));
        let folder = active.unwrap_or(sysroot);

        let is_named = folder.parent().is_some_and(|parent| parent.ends_with("toolchains"));
        let name = if is_named { folder.file_name()? } else { active?.as_os_str() };
        Some(("RUSTUP_TOOLCHAIN", name.to_str()?.to_owned()))
    }

    fn rustup(&self) -> Option<PathBuf> {
        let beside =
            which::which(self.command.program()).and_then(|it| which::which(it.with_file_name("rustup")));
        beside.or_else(|_| which::which("rustup")).ok()
    }

    /// The rustc that rustup uses here, or for `+toolchain`. For a linked toolchain its path goes through
    /// the link, which its sysroot does not show.
    fn chosen(&self) -> Option<&Path> {
        let ask = || {
            let toolchain = self.command.arguments().first().filter(|word| word.starts_with('+'));
            let mut rustup = Command::new(self.rustup()?);
            rustup.args(toolchain).args(["which", "rustc"]).env("RUSTUP_AUTO_INSTALL", "0");
            let output =
                process::run(&mut rustup, time_limit().ok()?).ok().filter(|it| it.status.success())?;
            Some(output.stdout.trim().into())
        };
        self.chosen.get_or_init(ask).as_deref()
    }
}
