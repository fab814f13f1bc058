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
  suite:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: .ci/run

  npm:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - run: npm install --global npm@11.19.1
      - run: npx -y bun@1.5.0 install --frozen-lockfile
      - run: npx -y bun@1.5.0 run test:install

  # Each binary is built on its own platform, because only there does Bun compile it to machine code.
  binary:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, runner: ubuntu-24.04, tests: test/release test/core }
          - { target: linux-arm64, runner: ubuntu-24.04-arm, tests: test/release test/core }
          - { target: linux-x64-musl, runner: ubuntu-24.04, tests: test/release }
          - { target: linux-arm64-musl, runner: ubuntu-24.04-arm, tests: test/release }
          - { target: darwin-x64, runner: macos-15-intel, tests: test/release }
          - { target: darwin-arm64, runner: macos-15, tests: test/release }
          - { target: windows-x64, runner: windows-2025, tests: test/release/binary.test.ts }
    env:
      BUILD_AND_TEST: >-
        npx -y bun@1.5.0 run build --archive &&
        CADET_TEST_BINARY=dist/cadet${{ matrix.target == 'windows-x64' && '.exe' || '' }}
        npx -y bun@1.5.0 test --timeout 60000 ${{ matrix.tests }}
    steps:
      # The prompts are embedded byte for byte, so Windows must not give them CRLF.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - if: ${{ !endsWith(matrix.target, '-musl') }}
        run: bash -c "$BUILD_AND_TEST"
      - if: ${{ endsWith(matrix.target, '-musl') }}
        run: >-
          docker run --rm --volume "$PWD:/cadet" --workdir /cadet node:22-alpine
          sh -c "apk add bash curl git && $BUILD_AND_TEST"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/release/cadet-${{ matrix.target }}.tar.gz*
          if-no-files-found: error

  publish:
    if: ${{ github.ref_type == 'tag' }}
    needs: [suite, npm, binary]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag names the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - uses: actions/download-artifact@v5
        with:
          path: dist/release
          merge-multiple: true
      - name: Write this release's address into install.sh
        run: |
          url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          sed "s|^published_url=\"\"$|published_url=\"$url\"|" install.sh > dist/release/install.sh
          grep -qF "$url" dist/release/install.sh
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/release/*
        env:
          GH_TOKEN: ${{ github.token }}
