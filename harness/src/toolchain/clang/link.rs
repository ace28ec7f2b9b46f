//! Linking a probe without the driver, which would make a component for wasip2 and share the memory for threads.

use std::iter;

use super::plan::WASM_LD_PATH;
use crate::process::CommandLine;
use crate::toolchain::cache::ANY_JOB;
use crate::toolchain::compiler::{MODULE_FILE, OBJECT_FILE, Request, linker_flags};

/// Whether linking is a step of its own. With `-c` the object is what is wanted, so nothing is linked.
pub fn is_separate(request: &Request) -> bool {
    !request.setup.target.links_plain_module() && !request.own_flags.iter().any(|flag| flag == "-c")
}

/// The driver's own command for wasm-ld, so that the user's linker flags count wherever they were set.
pub fn link(request: &Request) -> Option<CommandLine> {
    let setup = Some(request.setup).filter(|_| is_separate(request))?;
    let (plan, linker) = (setup.plan.as_ref()?, setup.linker.as_ref()?);
    let [planned, actual] = [&ANY_JOB, request.job].map(linker_flags);
    let for_this_job = |word: &str| iter::zip(planned.split(' '), actual.split(' ')).find(|it| it.0 == word);

    let mut words = vec![linker.display().to_string()];
    let mut rest = plan.link_step()?.iter().skip(1).map(String::as_str);
    while let Some(word) = rest.next() {
        match word {
            "-o" | WASM_LD_PATH => _ = rest.next(),
            "--shared-memory" => {}
            _ if plan.outputs().any(|output| output == word) => words.push(OBJECT_FILE.to_owned()),
            _ => words.push(for_this_job(word).map_or(word, |(_, actual)| actual).to_owned()),
        }
    }
    CommandLine::from_words(words.into_iter().chain(["-o", MODULE_FILE].map(String::from))).ok()
}
