//! The toolchains of one run, and the target that they all build for.

use std::sync::Arc;

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::clang::may_set_target;
use super::compiler::{Compiler, Inquiry};
use super::discover::Environment;
use super::{Language, ToolError, Toolchain};
use crate::model::{Target, format_err};
use crate::process::CommandLine;

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToolchainChoice<'a> {
    /// With none, clang and rustc are looked for.
    pub commands: &'a [String],
    pub target: Option<Target>,
    /// For a run in which no option and no compiler sets one.
    pub default_target: Option<Target>,
    /// Whether there must be a clang, even beside several other compilers.
    pub needs_clang: bool,
    /// Whether a clang is enough, so that no rustc is looked for.
    pub is_clang_enough: bool,
    /// Flags for reading headers, which may set a target too.
    pub clang_flags: &'a [String],
    pub uses_cache: bool,
}

/// The toolchains of one run, ready to build, with the reference first and no two tools alike.
///
/// A lone command that is not a clang is compared with the discovered clang.
pub fn select(selection: &ToolchainChoice) -> Result<Vec<Toolchain>, ToolError> {
    let ToolchainChoice { commands, target, needs_clang, is_clang_enough, clang_flags, uses_cache, .. } =
        *selection;
    let inquiry = Inquiry { target, uses_cache, prefers_unknown: false };
    let environment = |inquiry| Environment { inquiry, ..Environment::of_process() };
    let mut toolchains = if commands.is_empty() && !is_clang_enough {
        let rustc = environment(inquiry).rustc();
        vec![environment(inquiry.beside(&rustc)).clang()?, rustc?]
    } else {
        all_named(commands, inquiry)?
    };
    if (needs_clang || toolchains.len() == 1) && toolchains.iter().all(|it| it.language != Language::C) {
        toolchains.insert(0, environment(inquiry.beside(&toolchains)).clang()?);
    }
    if may_set_target(clang_flags) {
        toolchains = in_order(&toolchains, |toolchain| toolchain.with_target_among(clang_flags, target))?;
    }
    if uses_cache {
        toolchains = toolchains.into_iter().map(Toolchain::cached).collect();
    }
    let mut toolchains = on_one_target(&toolchains, target, selection.default_target)?;
    toolchains.iter().flat_map(|it| &it.setup.library).try_for_each(|library| library.build_once())?;

    tell_apart(&mut toolchains, |_, toolchain| toolchain.command.to_string());
    tell_apart(&mut toolchains, |index, toolchain| format!("{} #{}", toolchain.command, index + 1));
    Ok(toolchains)
}

/// The given toolchain, or else the discovered clang.
pub fn reference(command: Option<&str>) -> Result<Toolchain, ToolError> {
    let toolchain = match command {
        Some(command) => Toolchain::named(&CommandLine::parse(command)?, Inquiry::default())?,
        None => Environment::of_process().clang()?,
    };
    toolchain.setup.library.iter().try_for_each(|library| library.build_once())?;
    Ok(toolchain)
}

/// The clangs are inspected last, when the others have shown which target the run is likely to have.
fn all_named(commands: &[String], inquiry: Inquiry) -> Result<Vec<Toolchain>, ToolError> {
    let commands = commands.iter().map(|it| CommandLine::parse(it)).collect::<Result<Vec<_>, _>>()?;
    let is_clang = |command| Compiler::guess(command).is_some_and(|it| it.language == Language::C);
    let others: Vec<_> =
        commands.par_iter().map(|it| (!is_clang(it)).then(|| Toolchain::named(it, inquiry))).collect();
    let inquiry = inquiry.beside(others.iter().flatten().flatten());
    let all = others.into_par_iter().zip(&commands);
    let all = all.map(|(other, command)| other.unwrap_or_else(|| Toolchain::named(command, inquiry)));
    all.collect::<Vec<_>>().into_iter().collect()
}

impl Inquiry {
    fn beside<'a>(self, others: impl IntoIterator<Item = &'a Toolchain>) -> Inquiry {
        Inquiry { prefers_unknown: others.into_iter().any(|it| it.target() == Target::UNKNOWN), ..self }
    }
}

/// `--target` binds every toolchain. Without it, one that cannot follow the others keeps its own target
/// if that has the same ABI.
fn on_one_target(
    toolchains: &[Toolchain],
    required: Option<Target>,
    default: Option<Target>,
) -> Result<Vec<Toolchain>, ToolError> {
    let of_compiler = toolchains.iter().find(|it| it.setup.sets_target).map(Toolchain::target);
    let asked = required.or(of_compiler).or(default);
    // With no target asked for, a rustc has taken wasip1 if it has that library.
    let all_have_wasip1 = toolchains.iter().all(|toolchain| toolchain.target() == Target::WASIP1);
    let target = asked.unwrap_or(if all_have_wasip1 { Target::WASIP1 } else { Target::UNKNOWN });
    let is_allowed = |own: Target| own == target || (required.is_none() && own.has_abi_of(target));
    in_order(toolchains, |toolchain| match toolchain.for_target(target) {
        Ok(moved) if moved.has_partial_std() && asked.is_none() => Ok(toolchain.clone()),
        Ok(moved) if is_allowed(moved.target()) => Ok(moved),
        Ok(Toolchain { command, setup, .. }) => {
            let error = format_err!("`{command}` compiles for {}, but the run is for {target}", setup.triple);
            Err(error.with_remedy("set the target once, with --target").into())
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
        match (self.compiler.inspect)(&self.with_flags(flags).command, Inquiry::of(target)) {
            Ok(setup) if setup.sets_target => {
                let clang = self.with_flags([format!("--target={}", setup.triple)]);
                Ok(Toolchain {
                    setup: (self.compiler.inspect)(&clang.command, Inquiry::of(target))?,
                    ..clang
                })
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
