# shellcheck shell=bash
# What the set-up scripts share. They print to standard error only, since a command's output may follow.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/wasm-abi
wasm_target=wasm32-unknown-unknown

say() { echo "${0##*/}: $*" >&2; }
fail() { say "$*"; exit 2; }
has() { command -v "$1" >/dev/null; }

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        fail "this needs root, and there is no sudo: $*"
    fi
}

apt_install() {
    has apt-get || fail "there is no apt here. Install the equivalent of these and run this again: $*" \
        "(wasi-sdk, with WASI_SDK_PATH set, provides clang, lld and wasi-libc)"
    say "installing $* with apt"
    local unattended=(as_root env DEBIAN_FRONTEND=noninteractive)
    {
        # Finishes whatever an interrupted run left half done.
        "${unattended[@]}" dpkg --configure -a || true
        "${unattended[@]}" apt-get -qq update || say "could not update every package list; going on"
        "${unattended[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "$@" ||
            fail "apt could not install $*. If this release lacks them, add LLVM's own apt repository," \
                "or install wasi-sdk and set WASI_SDK_PATH"
    } >&2 </dev/null
}

# conda_install FOLDER PACKAGE...
# The folder gets its name only once it is complete, so an interrupted run leaves nothing to mistake for a tool.
conda_install() {
    local name=$1 staging
    shift
    has micromamba || fail "installing $* needs micromamba on PATH"
    say "installing $* from conda-forge into $cache/$name"
    mkdir -p "$cache"
    staging=$(mktemp -d "$cache/.partial.XXXXXX")
    (
        trap 'rm -rf "$staging"' EXIT
        micromamba create --yes --quiet --no-deps -p "$staging/$name" --override-channels -c conda-forge "$@" ||
            fail "micromamba could not install $*"
        rm -rf "${cache:?}/$name"
        mv "$staging/$name" "$cache/$name"
    ) >&2 </dev/null
}

# conda_install_rust VERSION [PACKAGE...]
conda_install_rust() { conda_install "rust-$1" "rust=$1" "rust-std-$wasm_target=$1" "${@:2}"; }

has_wasm_target() {
    local sysroot
    sysroot=$("$1" --print sysroot 2>/dev/null) || return
    [ -d "$sysroot/lib/rustlib/$wasm_target/lib" ] || [ -d "$sysroot/lib/rustlib/wasm32-wasip1/lib" ]
}

# rust-src serves the targets that rustc has no library for, and the host's library serves build scripts.
has_rust_libraries() {
    has_wasm_target "$1" &&
        [ -f "$("$1" --print sysroot)/lib/rustlib/src/rust/library/core/Cargo.toml" ] &&
        compgen -G "$("$1" --print target-libdir)/libstd-*.rlib" >/dev/null
}

# clang prints a bare name for a linker that it cannot find.
has_wasm_linker() {
    "$1" --target=wasm32-wasip1 -### -nostdlib -x c /dev/null 2>&1 | grep '^ "/[^"]*wasm-ld' >/dev/null
}

# The exit code of ci/setup-newest when there are no tools to be had, which is no fault of this project's.
newest_unavailable=75

# use_glibc_of ROOT PROGRAM
# Makes a program run on the glibc that is unpacked in ROOT, which that folder's libraries need.
use_glibc_of() {
    local libraries
    libraries=$(dirname "$1"/usr/lib/*-linux-*/libc.so.6)
    patchelf --set-interpreter "$libraries/$(basename "$(patchelf --print-interpreter "$2")")" \
        --force-rpath --set-rpath "$libraries:$1/usr/lib:\$ORIGIN/../lib" "$2"
}
