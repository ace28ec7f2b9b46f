name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: Test with wasi-sdk
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      RUST: "1.96.0"
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/wasi-sdk
      - name: Install Rust
        run: |
          rustup toolchain install "$RUST" --profile minimal --component clippy,rustfmt,rust-src --target wasm32-unknown-unknown
          rustup default "$RUST"
      - uses: actions/cache@v4
        with:
          path: target
          key: cargo-${{ env.RUST }}-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
      - run: cargo fmt --check
      - run: cargo clippy --release --all-targets -- -D warnings
      - run: ci/setup cargo run --release -- doctor
      - run: ci/setup cargo test --release
