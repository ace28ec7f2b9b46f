//! The toolchains of one run, and the target that they all build for.

use std::sync::Arc;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::discover::Environment;
use super::{Language, ToolError, Toolchain};
use crate::model::Target;

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// With none, clang and rustc are looked for.
    pub commands: &'a [String],
    pub target: Option<Target>,
    /// Whether there must be a clang, even beside several other compilers.
    pub needs_clang: bool,
    /// Flags for reading headers, which may set a target too.
    pub clang_flags: &'a [String],
}

/// The toolchains of one run, ready to build, with the reference first and no two tools alike.
///
/// A lone command that is not a clang is compared with the discovered clang.
pub fn select(selection: &Selection) -> Result<Vec<Toolchain>, ToolError> {
    let Selection { commands, target, needs_clang, clang_flags } = *selection;
    let environment = Environment { target, ..Environment::of_process() };
    let mut toolchains = if commands.is_empty() {
        let (clang, rustc) = rayon::join(|| environment.clang(), || environment.rustc());
        vec![clang?, rustc?]
    } else {
        in_order(commands, |command| Toolchain::named(command, target))?
    };
    if (needs_clang || toolchains.len() == 1) && toolchains.iter().all(|it| it.language != Language::C) {
        toolchains.insert(0, environment.clang()?);
    }
    if !clang_flags.is_empty() {
        toolchains = in_order(&toolchains, |toolchain| toolchain.with_target_among(clang_flags, target))?;
    }
    let mut toolchains = on_one_target(&toolchains, target)?;
    toolchains.iter().flat_map(|it| &it.setup.library).try_for_each(|library| library.build_once())?;

    tell_apart(&mut toolchains, |_, toolchain| toolchain.command.to_string());
    tell_apart(&mut toolchains, |index, toolchain| format!("{} #{}", toolchain.command, index + 1));
    Ok(toolchains)
}

/// The given toolchain, or else the discovered clang.
pub fn reference(command: Option<&str>) -> Result<Toolchain, ToolError> {
    let toolchain = match command {
        Some(command) => Toolchain::named(command, None)?,
        None => Environment::of_process().clang()?,
    };
    toolchain.setup.library.iter().try_for_each(|library| library.build_once())?;
    Ok(toolchain)
}

/// `--target` binds every toolchain. Without it, one that cannot follow the others keeps its own target
/// if that has the same ABI.
fn on_one_target(toolchains: &[Toolchain], required: Option<Target>) -> Result<Vec<Toolchain>, ToolError> {
    let asked = required.or_else(|| toolchains.iter().find(|it| it.setup.sets_target).map(Toolchain::target));
    // With no target asked for, a rustc has taken wasip1 if it has that library.
    let all_have_wasip1 = toolchains.iter().all(|toolchain| toolchain.target() == Target::WASIP1);
    let target = asked.unwrap_or(if all_have_wasip1 { Target::WASIP1 } else { Target::UNKNOWN });
    let is_allowed = |own: Target| own == target || (required.is_none() && own.has_abi_of(target));
    in_order(toolchains, |toolchain| match toolchain.for_target(target) {
        Ok(moved) if moved.has_partial_std() && asked.is_none() => Ok(toolchain.clone()),
        Ok(moved) if is_allowed(moved.target()) => Ok(moved),
        Ok(Toolchain { command, setup, .. }) => {
            Err(ToolError::OtherTarget { command: command.to_string(), triple: setup.triple, target })
        }
        Err(ToolError::Unfit { .. }) if is_allowed(toolchain.target()) => Ok(toolchain.clone()),
        Err(error) => Err(error),
    })
}

impl Toolchain {
    /// A clang with the target that `flags` set, if they set one, as a flag of its own.
    fn with_target_among(&self, flags: &[String], target: Option<Target>) -> Result<Toolchain, ToolError> {
        if self.language != Language::C {
            return Ok(self.clone());
        }
        match (self.compiler.inspect)(&self.with_flags(flags).command, target) {
            Ok(setup) if setup.sets_target => {
                let clang = self.with_flags([format!("--target={}", setup.triple)]);
                Ok(Toolchain { setup: (self.compiler.inspect)(&clang.command, target)?, ..clang })
            }
            Err(error @ ToolError::Target { .. }) => Err(error),
            // Any other bad flag is reported when the header is read.
            _ => Ok(self.clone()),
        }
    }
}

/// Runs in parallel, and reports the error of the first item that has one.
fn in_order<T: Sync>(
    items: &[T],
    make: impl Fn(&T) -> Result<Toolchain, ToolError> + Sync + Send,
) -> Result<Vec<Toolchain>, ToolError> {
    items.par_iter().map(make).collect::<Vec<_>>().into_iter().collect()
}

/// Gives a new variant to each toolchain whose tool is also another's.
fn tell_apart(toolchains: &mut [Toolchain], variant: impl Fn(usize, &Toolchain) -> String) {
    let tools: Vec<_> = toolchains.iter().map(|toolchain| Arc::clone(&toolchain.tool)).collect();
    for (index, toolchain) in toolchains.iter_mut().enumerate() {
        if tools.iter().filter(|&tool| *tool == toolchain.tool).count() > 1 {
            let variant = variant(index, toolchain);
            Arc::make_mut(&mut toolchain.tool).variant = Some(variant);
        }
    }
}
