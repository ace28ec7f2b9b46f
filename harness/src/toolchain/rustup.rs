//! rustup chooses a toolchain by the current folder, and probes are built in another.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::compiler::time_limit;
use crate::process::{self, CommandLine};

/// The variable that makes `command`, whose sysroot here is `sysroot`, the same compiler in any folder.
pub fn pin(command: &CommandLine, sysroot: &Path) -> Option<(&'static str, String)> {
    let program = which::which(command.program()).ok();
    let real = |path: &Path| path.canonicalize().ok();
    let own = real(&sysroot.join("bin/rustc"));
    let is_direct = own.is_some() && program.as_deref().and_then(real) == own;
    let active = if is_direct { None } else { active_toolchain(program.as_deref()) };
    let folder = active.as_deref().unwrap_or(sysroot);

    let is_named = folder.parent().is_some_and(|parent| parent.ends_with("toolchains"));
    let name = if is_named { folder.file_name()? } else { active.as_ref()?.as_os_str() };
    Some(("RUSTUP_TOOLCHAIN", name.to_str()?.to_owned()))
}

/// The folder of the toolchain that rustup uses here. For a linked toolchain this is the link, which
/// its sysroot does not show.
fn active_toolchain(program: Option<&Path>) -> Option<PathBuf> {
    let beside = program.and_then(|program| which::which(program.with_file_name("rustup")).ok());
    let mut rustup = Command::new(beside.or_else(|| which::which("rustup").ok())?);
    rustup.args(["which", "rustc"]).env("RUSTUP_AUTO_INSTALL", "0");
    let output = process::run(&mut rustup, time_limit().ok()?).ok().filter(|it| it.status.success())?;
    Path::new(output.stdout.trim()).ancestors().nth(2).map(Path::to_owned)
}
