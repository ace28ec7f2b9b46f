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
      WASI_SDK: "32"
      RUST: "1.96.0"
    steps:
      - uses: actions/checkout@v5
      - name: Install wasi-sdk
        run: |
          release="wasi-sdk-$WASI_SDK.0-x86_64-linux"
          curl --fail --location --silent --show-error --retry 3 --output "$RUNNER_TEMP/wasi-sdk.tar.gz" \
            "https://github.com/WebAssembly/wasi-sdk/releases/download/wasi-sdk-$WASI_SDK/$release.tar.gz"
          tar -xzf "$RUNNER_TEMP/wasi-sdk.tar.gz" -C "$RUNNER_TEMP"
          echo "WASI_SDK_PATH=$RUNNER_TEMP/$release" >>"$GITHUB_ENV"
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
