name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  archive:
    name: Archive for x86-64 Linux
    # The oldest runner, since the program needs the glibc that it was built with.
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    env:
      RUST: "1.96.0"
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/wasi-sdk
      - name: Install Rust
        run: |
          rustup toolchain install "$RUST" --profile minimal --component rust-src --target wasm32-wasip1
          rustup default "$RUST"
      - name: Build the archive
        run: |
          archive=$(ci/release dist)
          # cargo binstall finds an archive by the crate's version.
          [[ $archive == *"-$GITHUB_REF_NAME.tar.gz" ]] || { echo "$archive is not for $GITHUB_REF_NAME"; exit 1; }
          ci/check-release "$archive"
      - name: Publish it
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file CHANGELOG.md
