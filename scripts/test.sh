#!/usr/bin/env bash
# Installs what the tests need and runs them. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

need_packages g++ binutils libvulkan1 mesa-vulkan-drivers spirv-tools vulkan-tools xvfb xauth
cargo build --locked --workspace
cargo test --locked --workspace --no-fail-fast "$@"
