name: Package

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      # The fixtures have paths that are longer than git for Windows takes by default.
      - run: git config --global core.longpaths true
        if: runner.os == 'Windows'
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: npm ci
      - run: npm run package
      - name: Repair a damaged home with the executable
        run: |
          cp -r fixtures/cases/unanswered-call "$RUNNER_TEMP/home"
          release/dsh-surgeon repair --yes --home "$RUNNER_TEMP/home"
          release/dsh-surgeon doctor --home "$RUNNER_TEMP/home"
      # An artifact is a zip, which forgets that a file can be run. A tar inside it does not.
      - run: tar -czf dsh-surgeon.tar.gz -C release .
        if: runner.os != 'Windows'
      - uses: actions/upload-artifact@v4
        with:
          name: dsh-surgeon-${{ runner.os }}-${{ runner.arch }}
          path: |
            dsh-surgeon.tar.gz
            release/dsh-surgeon.exe
          if-no-files-found: error
