name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # Debian 12 sets the library's glibc floor, and has the way to Godot that the xtask knows.
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: |
          git config --global --add safe.directory '*'
          rustup component add clippy rustfmt
          rustup target add x86_64-pc-windows-gnu
      - run: .ci/run

  actionlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: docker://rhysd/actionlint:1.7.12

  macos-library:
    if: github.ref_type == 'tag'
    runs-on: macos-latest
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v4
      - run: |
          rustup update stable
          rustup target add aarch64-apple-darwin x86_64-apple-darwin
          cargo build --release --package spawn_budget --target aarch64-apple-darwin --target x86_64-apple-darwin
          lipo -create -output libspawn_budget.macos.dylib target/*-apple-darwin/release/libspawn_budget.dylib
          codesign --force --sign - libspawn_budget.macos.dylib
      - uses: actions/upload-artifact@v4
        with:
          name: macos-library
          path: libspawn_budget.macos.dylib

  package:
    needs: [test, actionlint, macos-library]
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: macos-library
      - run: |
          rustup target add x86_64-pc-windows-gnu
          cargo xtask package --add libspawn_budget.macos.dylib
      - name: Check that the tag names this version
        run: test -f "dist/spawn_budget-${GITHUB_REF_NAME#v}.zip"
      - uses: actions/upload-artifact@v4
        with:
          name: zip
          path: dist/*.zip

  release:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: zip
      - run: gh release create "$GITHUB_REF_NAME" ./*.zip --draft --generate-notes
