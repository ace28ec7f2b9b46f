name: Install wasi-sdk
description: Downloads wasi-sdk, and sets WASI_SDK_PATH for the later steps.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        WASI_SDK: "32"
      run: |
        release="wasi-sdk-$WASI_SDK.0-x86_64-linux"
        curl --fail --location --silent --show-error --retry 3 --output "$RUNNER_TEMP/wasi-sdk.tar.gz" \
          "https://github.com/WebAssembly/wasi-sdk/releases/download/wasi-sdk-$WASI_SDK/$release.tar.gz"
        tar -xzf "$RUNNER_TEMP/wasi-sdk.tar.gz" -C "$RUNNER_TEMP"
        echo "WASI_SDK_PATH=$RUNNER_TEMP/$release" >>"$GITHUB_ENV"
