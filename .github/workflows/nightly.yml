name: Nightly search

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed, to repeat an earlier night. The default is today's date.
        required: false

permissions:
  contents: read

jobs:
  build:
    name: Build wasm-abi
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      RUST: "1.96.0"
    outputs:
      seed: ${{ steps.seed.outputs.seed }}
    steps:
      - uses: actions/checkout@v5
      # Here, so that shards which start on different days still share a seed.
      - name: Choose the seed
        id: seed
        env:
          SEED: ${{ inputs.seed }}
        run: echo "seed=${SEED:-$(date -u +%Y%m%d)}" >>"$GITHUB_OUTPUT"
      - run: rustup toolchain install "$RUST" --profile minimal
      - run: cargo "+$RUST" build --release --locked
      - uses: actions/upload-artifact@v4
        with:
          name: wasm-abi
          path: target/release/wasm-abi
          retention-days: 7

  search:
    name: ${{ matrix.target }}, ${{ matrix.rust }}, shard ${{ matrix.shard }}
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        target: [wasm32-wasip1, wasm32-unknown-unknown, wasm32-unknown-emscripten, wasm64-unknown-unknown]
        rust: [stable, nightly]
        shard: [1, 2, 3, 4]
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: ${{ matrix.rust }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/wasi-sdk
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src
      # rustup has no library for wasm64, so wasm-abi builds that one from rust-src.
      - if: matrix.target != 'wasm64-unknown-unknown'
        run: rustup target add "$TARGET"
      - uses: actions/download-artifact@v5
        with:
          name: wasm-abi
          path: bin
      - run: chmod +x bin/wasm-abi
      # The limit is on this step, so that a search which passes it still has its causes uploaded.
      - name: Search
        timeout-minutes: 120
        env:
          WASM_ABI: bin/wasm-abi
          SEED: ${{ needs.build.outputs.seed }}
          SHARD: ${{ matrix.shard }}/4
          OUT: nightly
        run: ci/nightly-search "$TARGET" "$SHARD"
      - name: Upload the reproducers
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reproducers-${{ matrix.target }}-${{ matrix.rust }}-${{ matrix.shard }}
          path: nightly
          retention-days: 30
