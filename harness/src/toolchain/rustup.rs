//! rustup chooses a toolchain by the current folder, and probes are built in another.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::cache::{is_binary, is_same_program};
use super::compiler::time_limit;
use crate::process::{self, CommandLine};

/// The variable that makes `command`, whose sysroot here is `sysroot`, the same compiler in any folder.
pub fn pin(command: &CommandLine, sysroot: &Path) -> Option<(&'static str, String)> {
    let is_direct = is_same_program(command.program(), &sysroot.join("bin/rustc"));
    let active = (!is_direct).then(|| chosen_rustc(&rustup_for(command)?, None)).flatten();
    let active = active.as_deref().and_then(|rustc| rustc.ancestors().nth(2));
    let folder = active.unwrap_or(sysroot);

    let is_named = folder.parent().is_some_and(|parent| parent.ends_with("toolchains"));
    let name = if is_named { folder.file_name()? } else { active?.as_os_str() };
    Some(("RUSTUP_TOOLCHAIN", name.to_str()?.to_owned()))
}

/// Whether `command` is `rustc`, or rustup's proxy for it, with no wrapper on the way.
pub fn runs_directly(command: &CommandLine, rustc: &Path) -> bool {
    let through_proxy = || {
        // A proxy is rustup under another name: a symbolic link, a hard link or a copy.
        let (program, rustup) = (which::which(command.program()).ok()?, rustup_for(command)?);
        let size = |path| fs::metadata(path).map(|file| file.len()).ok();
        let is_proxy = is_binary(&program) && size(&program)? == size(&rustup)?;
        let toolchain = command.arguments().first().filter(|word| word.starts_with('+'));
        (is_proxy && program.file_stem()? == "rustc").then(|| chosen_rustc(&rustup, toolchain))?
    };
    is_same_program(command.program(), rustc) || through_proxy().is_some_and(|it| is_same_program(it, rustc))
}

fn rustup_for(command: &CommandLine) -> Option<PathBuf> {
    let beside = which::which(command.program()).and_then(|it| which::which(it.with_file_name("rustup")));
    beside.or_else(|_| which::which("rustup")).ok()
}

/// The rustc that rustup uses here, or for `+toolchain`. For a linked toolchain its path goes through
/// the link, which its sysroot does not show.
fn chosen_rustc(rustup: &Path, toolchain: Option<&String>) -> Option<PathBuf> {
    let mut rustup = Command::new(rustup);
    rustup.args(toolchain).args(["which", "rustc"]).env("RUSTUP_AUTO_INSTALL", "0");
    let output = process::run(&mut rustup, time_limit().ok()?).ok().filter(|it| it.status.success())?;
    Some(output.stdout.trim().into())
}
