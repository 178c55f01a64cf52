#!/usr/bin/env bash
# Installs what the tests need and runs them. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

need_packages "${packages_for_tests[@]}"
cargo build --locked --workspace --all-targets
cargo test --locked --workspace --no-fail-fast "$@"
