//! Settings for the memory allocators of compilers. They change how long a build takes, never what it makes.

use std::env;

/// A compiler spends much of a large build on page faults, which huge pages avoid. The first variable is read by
/// glibc, which clang uses, and the second by rustc's jemalloc.
const HUGE_PAGES: [(&str, &str); 2] = [
    ("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=1000"),
    ("MALLOC_CONF", "thp:always,narenas:1"),
];

/// Elsewhere a huge page may have 512 MiB, and a jemalloc without them complains.
const HAS_HUGE_PAGES: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// The variables to give a compiler. One that the user has set is left alone.
pub fn settings() -> impl Iterator<Item = (&'static str, &'static str)> {
    HUGE_PAGES.into_iter().filter(|(name, _)| HAS_HUGE_PAGES && env::var_os(name).is_none())
}
