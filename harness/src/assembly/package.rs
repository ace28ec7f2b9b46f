//! NuGet packages. One holds a build for each framework, and a browser's app gets only one of those.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use miniz_oxide::inflate::decompress_to_vec_with_limit;
use rawzip::{CompressionMethod, ZipArchive};

use super::files::{Files, MAX_FILE};
use crate::model::{Error, FileKind, Result, bail, format_err};

/// How well the assemblies of a folder suit a browser's app. The fields are in the order of their weight.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// If not, it is for iOS or the like.
    runs_in_browser: bool,
    is_in_runtimes: bool,
    /// .NET is above .NET Standard, and that above .NET Framework.
    family: u8,
    version: Vec<u32>,
    names_browser: bool,
}

/// The DLLs and PDBs of the folder that fits best. Nothing is written to the disk.
pub fn unpack(path: &Path) -> Result<HashMap<PathBuf, Vec<u8>>> {
    let bytes = Files::Disk.read(path).map_err(Error::new)?;
    let archive = ZipArchive::from_slice(&*bytes).map_err(damaged)?;
    let (mut entries, mut all) = (Vec::new(), archive.entries());
    while let Some(entry) = all.next_entry().map_err(damaged)? {
        let name = String::from_utf8_lossy(entry.file_path().as_ref()).replace('\\', "/");
        if let Some((folder, file)) = name.rsplit_once('/') {
            entries.push((folder.to_owned(), PathBuf::from(file), entry));
        }
    }
    let dlls = entries.iter().filter(|(_, file, _)| FileKind::of(file) == Some(FileKind::Assembly));
    let Some((_, best)) = dlls.filter_map(|(folder, ..)| Some((fit(folder)?, folder))).max() else {
        bail!("it has no assembly under lib/; pass the package that has the C# bindings");
    };

    let (mut files, mut allowance) = (HashMap::new(), MAX_FILE);
    for (folder, file, entry) in &entries {
        if folder != best || !FileKind::is_among(&[FileKind::Assembly, FileKind::DotnetSymbols], file) {
            continue;
        }
        let size = entry.uncompressed_size_hint();
        let past = || format_err!("it unpacks past the limit of {} MiB", MAX_FILE >> 20);
        allowance = allowance.checked_sub(size.max(entry.compressed_size_hint())).ok_or_else(past)?;
        let packed = archive.get_entry(entry.wayfinder()).map_err(damaged)?;
        let unpacked = match entry.compression_method() {
            CompressionMethod::STORE => packed.data().to_vec(),
            CompressionMethod::DEFLATE => decompress_to_vec_with_limit(packed.data(), size as usize)
                .map_err(|_| {
                    damaged(format_args!("{} does not unpack to its stated size", file.display()))
                })?,
            _ => bail!("{} is compressed in another way than NuGet's", file.display()),
        };
        io::copy(packed.verifying_reader(&unpacked[..]).by_ref(), &mut io::sink()).map_err(damaged)?;
        files.insert(path.join(folder).join(file), unpacked);
    }
    Ok(files)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    format_err!("it is not a zip archive, or is damaged: {cause}")
}

/// `None` unless it is such as `lib/net8.0`, or `runtimes/browser-wasm/lib/net8.0`.
fn fit(folder: &str) -> Option<Fit> {
    let folder = folder.to_ascii_lowercase();
    let (runtime, moniker) = match Vec::from_iter(folder.split('/'))[..] {
        ["lib"] => (None, "net"),
        ["lib", moniker] => (None, moniker),
        ["runtimes", runtime, "lib", moniker] => (Some(runtime), moniker),
        _ => return None,
    };
    let (framework, platform) = moniker.split_once('-').map_or((moniker, None), |(it, os)| (it, Some(os)));
    let name = framework.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let version = &framework[name.len()..];
    let family = match name {
        "net" | "netcoreapp" if version.contains('.') => 3,
        "netstandard" => 2,
        "net" => 1,
        _ => 0,
    };
    Some(Fit {
        runs_in_browser: runtime.into_iter().chain(platform).all(|it| it.starts_with("browser")),
        is_in_runtimes: runtime.is_some(),
        family,
        version: version.split('.').filter_map(|number| number.parse().ok()).collect(),
        names_browser: platform.is_some(),
    })
}

#[cfg(test)]
mod tests {
    use super::fit;

    #[test]
    fn folders_are_ranked_as_for_a_browser() {
        let ascending = [
            "lib/net10.0-ios18.0",
            "runtimes/win/lib/net10.0",
            "lib/MonoAndroid10",
            "lib/net462",
            "lib/netstandard2.0",
            "lib/netcoreapp3.1",
            "lib/net8.0",
            "lib/net8.0-browser1.0",
            "lib/net10.0",
            "runtimes/browser-wasm/lib/net8.0",
        ];
        assert!(ascending.map(|it| fit(it).unwrap()).is_sorted_by(|one, other| one < other));
        assert_eq!(["ref/net8.0", "lib/net8.0/de", "runtimes/win-x64/native"].map(fit), [None, None, None]);
    }
}
