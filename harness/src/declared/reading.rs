//! Reads what the user named into a comparison, for one pair of toolchains.

use std::path::PathBuf;

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::c::{Generated, Header, order};
use super::comparison::Comparison;
use super::dotnet::PInvokes;
use super::front_end::FrontEnd;
use super::rust::Bindings;
use super::{Against, ComparisonRequest, DeclaredError};
use crate::casefile::is_cpp_header;
use crate::finding::{Finding, Outcome, Rule, Sides};
use crate::model::{Error, Target};
use crate::package::CFile;
use crate::toolchain::{Language, Toolchain};
use crate::toolset::Toolset;

/// With it comes what the report must say of how the two sides were read.
pub fn comparison<'a>(
    request: &ComparisonRequest<'a>,
    toolchains: Sides<&Toolchain>,
    toolset: &Toolset,
) -> Result<(Comparison<'a>, Outcome), DeclaredError> {
    let ((clang, other), mut caveats) = (toolchains.split(), Outcome::default());
    let read = |clang| headers(request, &[], clang, toolset);
    let comparison = match request.against {
        Against::Assembly(build, runtime) => {
            let headers = read(clang)?;
            let pinvokes = PInvokes::new(build, *runtime, &headers, other, &mut caveats);
            Comparison::with_users(headers, pinvokes)
        }
        _ if other.language == Language::C => {
            let (first, second) = rayon::join(|| read(clang), || read(other));
            let (first, second) = (first?, second?);
            add_caveats(&mut caveats, &second, other);
            Comparison::with_tools(first.into_iter().zip(second))
        }
        Against::Bindgen => {
            let generate = |header: Header| {
                let Generated { text, withheld } = header.bindgen()?;
                Ok((header, Bindings::of_generated(&text, withheld, other)?))
            };
            Comparison::with_tools(
                read(clang)?.into_iter().map(generate).collect::<Result<Vec<_>, DeclaredError>>()?,
            )
        }
        Against::File(path) => {
            let (headers, bindings) = rayon::join(|| read(clang), || Bindings::of_file(path, other));
            let (headers, mut bindings) = (headers?, bindings?);
            caveats.findings.append(&mut bindings.warnings);
            Comparison::with_users(headers, bindings)
        }
        Against::Package(_) => return Err(Error::internal("a package is read with its graph").into()),
    };
    comparison.groups.iter().for_each(|(headers, _)| add_caveats(&mut caveats, headers, clang));
    Ok((comparison, caveats))
}

/// Unless `--target` was given, a header that is only for WASI is read for that target, which has the same ABI.
/// `build` has the C files whose flags the headers may need.
pub fn headers(
    request: &ComparisonRequest,
    build: &[CFile],
    clang: &Toolchain,
    toolset: &Toolset,
) -> Result<Vec<Header>, DeclaredError> {
    let may_move = !toolset.is_target_fixed && clang.target() == Target::UNKNOWN;
    let read_for = |file: Option<&CFile>, path: &PathBuf, earlier: &[PathBuf]| {
        let of_build = file.map(CFile::words).unwrap_or_default();
        let flags = [&of_build, request.clang_flags, &order::flags_to_include(earlier)].concat();
        let for_wasi = || {
            let clang = clang.for_target(Target::WASIP1).ok().filter(|it| it.target() == Target::WASIP1)?;
            Header::read(path, &clang, &flags).ok()
        };
        match Header::read(path, clang, &flags) {
            Ok(header) if may_move && !header.has_functions() => {
                Ok(for_wasi().filter(Header::has_functions).unwrap_or(header))
            }
            Err(error @ DeclaredError::Refused { .. }) if may_move => for_wasi().ok_or(error),
            header => header,
        }
    };
    // C++ may include a plain C header within `extern "C"`, which the header itself does not show.
    let read = |path: &PathBuf, earlier: &[PathBuf]| match CFile::including(path, build) {
        Some(file) if file.is_cpp && !is_cpp_header(path) => {
            match read_for(Some(&file.as_c()), path, earlier) {
                Ok(header) if !header.knows_of_cpp() => Ok(header),
                as_c => read_for(Some(file), path, earlier).or_else(|error| as_c.or(Err(error))),
            }
        }
        file => read_for(file, path, earlier),
    };
    let alone: Vec<_> = request.headers.par_iter().map(|path| read(path, &[])).collect();
    let (mut headers, mut needed) = (Vec::new(), 0);
    for (position, (path, mut header)) in request.headers.iter().zip(alone).enumerate() {
        // The files of a folder are in no order that the user chose.
        if (header.is_err() || request.named.contains(path)) && order::needs_earlier(&header, &headers) {
            match read(path, &request.headers[..position]) {
                Ok(after) => (header, needed) = (Ok(after), position),
                // A fault of its own says more than a name that it lacks alone.
                Err(error) if header.is_err() && error.is_within(path) => return Err(error),
                Err(_) => {}
            }
        }
        headers.push(header?);
    }
    let mut unneeded = request.headers.iter().zip(&headers).skip(needed);
    match unneeded.find(|(path, header)| !header.has_functions() && request.named.contains(path)) {
        Some((path, _)) if matches!(request.against, Against::Bindgen) => {
            Err(DeclaredError::NoFunctions(path.clone()))
        }
        _ => Ok(headers),
    }
}

pub fn add_caveats(caveats: &mut Outcome, headers: &[Header], clang: &Toolchain) {
    caveats.remarks.extend(headers.iter().flat_map(Header::remarks));
    for header in headers.iter().filter(|header| header.toolchain().target() != clang.target()) {
        let (name, own, asked) = (header.name(), header.toolchain().target(), clang.target());
        let message =
            format!("{name} is only for {own}, so it is read for that target, and the rest for {asked}");
        caveats.record(Finding {
            cause: format!(
                "the two have one ABI, but code that tests for the target may differ; pass --target {own}"
            ),
            tools: vec![clang.tool.clone()],
            ..Finding::new(name, Rule::WasiOnlyHeader, message)
        });
    }
}
