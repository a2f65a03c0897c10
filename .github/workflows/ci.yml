name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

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

  official-godot:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        godot: [4.4.1-stable, 4.5.1-stable, latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Fetch Godot and its export templates
        env:
          GH_TOKEN: ${{ github.token }}
        run: bash tools/get-official-godot ${{ matrix.godot }} "$RUNNER_TEMP/godot" >>"$GITHUB_ENV"
      - run: rustup update stable
      # The suites need the class Logger, which came with 4.5.
      - if: matrix.godot == '4.4.1-stable'
        run: for checks in demo/ install/zip; do cargo xtask test "$checks"; done
      - if: matrix.godot != '4.4.1-stable'
        run: cargo xtask test

  actionlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: docker://rhysd/actionlint:1.7.12

  apple-libraries:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    runs-on: macos-latest
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      IPHONEOS_DEPLOYMENT_TARGET: "14.0"
    steps:
      - uses: actions/checkout@v4
      - run: |
          rustup update stable
          for target in aarch64-apple-darwin x86_64-apple-darwin aarch64-apple-ios; do
            rustup target add "$target"
            cargo build --release --package spawn_budget --target "$target"
          done
          mkdir dist
          lipo -create -output dist/libspawn_budget.macos.dylib target/*-apple-darwin/release/libspawn_budget.dylib
          codesign --force --sign - dist/libspawn_budget.macos.dylib
          cp target/aarch64-apple-ios/release/libspawn_budget.dylib dist/libspawn_budget.ios.arm64.dylib
      - uses: actions/upload-artifact@v4
        with:
          name: library-apple
          path: dist/*

  android-and-web-libraries:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    strategy:
      matrix:
        platform: [android-arm64, web, web-threads]
    # It comes with the Android NDK.
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - if: startsWith(matrix.platform, 'web')
        uses: mymindstorm/setup-emsdk@v14
        with:
          version: 4.0.9
      # The web's flags are unstable ones, so Rust stays at a version that they are known to work with.
      - run: |
          rustup toolchain install 1.95.0 --profile minimal --component rust-src --target aarch64-linux-android
          rustup override set 1.95.0
          cargo xtask build ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ matrix.platform }}
          path: dist/*

  package:
    needs: [test, official-godot, actionlint, apple-libraries, android-and-web-libraries]
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: library-*
          merge-multiple: true
          path: libraries
      - run: |
          rustup target add x86_64-pc-windows-gnu aarch64-unknown-linux-gnu
          cargo xtask package --with linux-arm64 --add libraries/*
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test -f "dist/spawn_budget-${GITHUB_REF_NAME#v}.zip"
      - uses: actions/upload-artifact@v4
        with:
          name: zip
          path: dist/*.zip

  release:
    if: github.ref_type == 'tag'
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
