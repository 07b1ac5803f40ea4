# A tag such as v0.1.0 publishes a release. Started by hand, this only builds and tries the files.
name: release
on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Take the oldest Rust that the crates allow
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal
          rustup default "$rust"
      - name: Hold the tag to the version
        if: github.event_name == 'push'
        run: |
          version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag must be v$version, where the action and cargo binstall look."
            exit 1
          fi
      - run: cargo xtask dist --try
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: target/dist
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: built
      - name: Gather the files under one list of checksums
        # Both runners pack the crates, under the same names.
        run: |
          mkdir release
          for folder in built/*; do
            (cd "$folder" && sha256sum --check SHA256SUMS)
            cp "$folder"/provtrace* release
          done
          cd release
          sha256sum provtrace* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes release/*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
