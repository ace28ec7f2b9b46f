//! `--keep`: a folder for each build, with its source, its command and its module.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::toolchain::{Job, ToolError, Toolchain};

#[derive(Clone)]
pub struct Keep {
    root: PathBuf,
}

impl Keep {
    pub fn new(root: &Path) -> Result<Keep, ToolError> {
        fs::create_dir_all(root).map_err(|error| ToolError::Io { path: root.to_owned(), error })?;
        Ok(Keep { root: root.to_owned() })
    }

    /// `wasm` is `None` for a build that failed.
    pub fn save(
        &self,
        name: &str,
        toolchain: &Toolchain,
        job: &Job,
        wasm: Option<&[u8]>,
    ) -> Result<(), ToolError> {
        let (tool, refused) = (&toolchain.tool, if wasm.is_some() { "" } else { "-refused" });
        let name = format!("{name}-{}-{}-O{}{refused}", tool.name, tool.version, job.opt);
        let save = || {
            let folder = self.new_folder(&name)?;
            let script = format!("#!/bin/sh\ncd \"$(dirname \"$0\")\" &&\n{}\n", toolchain.command_text(job));
            fs::write(folder.join("build.sh"), script)?;
            fs::write(folder.join(toolchain.source_file()), job.source)?;
            wasm.map_or(Ok(()), |wasm| fs::write(folder.join("probe.wasm"), wasm))
        };
        save().map_err(|error| ToolError::Io { path: self.root.clone(), error })
    }

    /// Numbered where the name is taken, so that nothing is overwritten.
    fn new_folder(&self, name: &str) -> io::Result<PathBuf> {
        let (mut folder, mut number) = (self.root.join(name), 1);
        loop {
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                created => return created.map(|()| folder),
            }
            folder = self.root.join(format!("{name}.{number}"));
        }
    }
}
