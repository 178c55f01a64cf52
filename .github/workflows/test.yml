name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: cargo fmt --all --check
      - run: scripts/test.sh
  windows:
    runs-on: windows-2025
    timeout-minutes: 60
    defaults:
      run:
        shell: pwsh
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --locked --package spvguard --package spvguard-layer --package spvguard-capi
      # The tests of games need Linux.
      - run: cargo test --locked --lib --package spvguard-calls --package spvguard-check --package spvguard-journal
      - run: target/debug/spvguard report tests/released/report-1.zip
