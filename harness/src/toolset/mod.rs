//! The tools of one run: the target, the compilers, the engine and the cache.
//!
//! A toolset is made once, before any input is read, and every suite builds through it.

mod keep;
mod memo;

use std::path::Path;
use std::sync::Arc;

use keep::Keep;
use memo::Memo;

use crate::cache_store::Store;
use crate::call::{Backend, Engine};
use crate::finding::{Finding, Outcome, Rule, Tool};
use crate::model::{Result, Target};
use crate::toolchain::{self, BuildError, Job, Language, Toolchain, ToolchainChoice};

#[derive(Clone)]
pub struct Toolset {
    /// The first is the reference. There is at least one.
    toolchains: Vec<Toolchain>,
    /// Whether `--target` chose the target, so that no compiler may have another.
    pub is_target_fixed: bool,
    pub engine: Engine,
    /// `None` if nothing is to be kept between runs.
    pub cache: Option<Store>,
    keep: Option<Keep>,
    memo: Option<Arc<Memo>>,
}

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings<'a> {
    /// Compilers with their flags. With none, they are looked for.
    pub commands: &'a [String],
    pub need: Need,
    pub target: Option<Target>,
    /// For a run in which nothing else sets one. With none, it is one that every compiler has a library for.
    pub default_target: Option<Target>,
    /// Flags for reading headers.
    pub clang_flags: &'a [String],
    /// By default, the quickest that this host has and that can run the modules.
    pub engine: Option<Backend>,
    pub uses_cache: bool,
    /// Where to leave the sources and the commands that build them.
    pub keep: Option<&'a Path>,
}

/// The compilers that a suite cannot do without.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Need {
    /// Compilers to run against each other.
    #[default]
    Pairs,
    /// The same, with a clang among them to read headers.
    PairsWithClang,
    /// A clang to read headers, which also builds the other side.
    Clang,
    /// One compiler, whose signatures count as right.
    Reference,
}

impl Toolset {
    pub fn new(settings: &Settings) -> Result<Toolset> {
        let Settings { commands, need, target, clang_flags, uses_cache, .. } = *settings;
        let is_clang_enough = need == Need::Clang;
        let needs_clang = is_clang_enough || need == Need::PairsWithClang;
        let toolchains = match need {
            Need::Reference => {
                let reference = toolchain::reference(commands.first().map(String::as_str))?;
                vec![if uses_cache { reference.cached() } else { reference }]
            }
            _ => toolchain::select(&ToolchainChoice {
                commands,
                target,
                default_target: settings.default_target,
                needs_clang,
                is_clang_enough,
                clang_flags,
                uses_cache,
            })?,
        };
        let cache = toolchain::cache_store().filter(|_| uses_cache);
        let engine = settings.engine.map_or_else(Engine::quickest_able, Engine::of)?;
        Ok(Toolset {
            toolchains,
            is_target_fixed: target.is_some(),
            engine: engine.cached_in(cache.clone()),
            cache,
            keep: settings.keep.map(Keep::new).transpose()?,
            memo: None,
        })
    }

    /// The same run with other compilers, such as some of its own or the same with more flags.
    pub fn with_toolchains(
        &self,
        reference: Toolchain,
        others: impl IntoIterator<Item = Toolchain>,
    ) -> Toolset {
        Toolset { toolchains: [reference].into_iter().chain(others).collect(), ..self.clone() }
    }

    /// The same run, in which nothing is built twice. The modules stay in memory.
    pub fn remembering(&self) -> Toolset {
        Toolset { memo: Some(Arc::default()), ..self.clone() }
    }

    /// The reference comes first.
    pub fn toolchains(&self) -> &[Toolchain] {
        &self.toolchains
    }

    pub fn reference(&self) -> &Toolchain {
        &self.toolchains[0]
    }

    /// A toolchain that cannot build for it has another target with the same ABI, and reports warn of that.
    pub fn target(&self) -> Target {
        self.reference().target()
    }

    pub fn tools(&self) -> Arc<[Arc<Tool>]> {
        self.toolchains.iter().map(|toolchain| toolchain.tool.clone()).collect()
    }

    /// Adds the target and the compilers to an outcome, for its report to name.
    pub fn named_in(&self, mut outcome: Outcome) -> Outcome {
        outcome.target = Some(self.target());
        outcome.findings.extend(self.toolchains.iter().filter_map(|it| two_targets(self.reference(), it)));
        outcome.tools.splice(..0, self.toolchains.iter().map(|toolchain| toolchain.tool.to_string()));
        outcome
    }

    /// The warning for a run in which the compilers that take part are all one.
    pub fn lone_compiler(&self, takes_part: impl Fn(Language) -> bool) -> Option<Finding> {
        let mut toolchains = self.toolchains.iter().filter(|it| takes_part(it.language));
        let first = toolchains.next()?;
        let message = format!("nothing was compared: {} was paired only with itself", first.tool);
        toolchains.all(|other| other.is_same_as(first)).then(|| Finding {
            cause: "--toolchain replaces both default compilers; add a second, such as `--toolchain rustc`"
                .to_owned(),
            tools: vec![first.tool.clone()],
            ..Finding::new("toolchains", Rule::LoneCompiler, message)
        })
    }

    /// Builds a module. `name` is what `--keep` calls it.
    pub fn module(&self, toolchain: &Toolchain, job: &Job, name: &str) -> Result<Vec<u8>, BuildError> {
        let built = match &self.memo {
            Some(memo) => memo.module(toolchain, job),
            None => toolchain.module(job),
        };
        if let Some(keep) = &self.keep {
            keep.save(name, toolchain, job, built.as_deref().ok())?;
        }
        built
    }
}

fn two_targets(reference: &Toolchain, other: &Toolchain) -> Option<Finding> {
    let (first, second) = (reference.target(), other.target());
    let message = format!("{} builds for {first}, but {} for {second}", reference.tool, other.tool);
    (first != second).then(|| Finding {
        cause: "the two targets have one ABI, but code that tests for the target may differ; --target sets one for all"
            .to_owned(),
        tools: vec![reference.tool.clone(), other.tool.clone()],
        ..Finding::new("target", Rule::TwoTargets, message)
    })
}

#[cfg(test)]
impl Toolset {
    /// Uncached, with the default engine.
    pub fn of(toolchains: &[Toolchain]) -> Toolset {
        let engine = Engine::of(Backend::quickest()).unwrap();
        Toolset {
            toolchains: toolchains.to_vec(),
            is_target_fixed: false,
            engine,
            cache: None,
            keep: None,
            memo: None,
        }
    }
}
