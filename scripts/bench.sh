#!/usr/bin/env bash
# Measures no layer, the Khronos layer and ours on a folder of .spv files, and prints a table.
# usage: scripts/bench.sh FOLDER [WORD], where WORD is offline, hazards, frames, instrumenting, descriptors, cost, growth, or a part of the titles of the rows to measure.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
corpus=$(realpath "${1:-${SPVGUARD_TEST_MATERIAL:-$root/../shared}/corpus}")
cd "$root"
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

if [ -z "${SPVGUARD_TEST_STACK:-}" ] && command -v micromamba >/dev/null; then
    SPVGUARD_TEST_STACK=$(scripts/stack.sh)
    export SPVGUARD_TEST_STACK
fi
[ -n "${SPVGUARD_TEST_STACK:-}" ] || need_packages libvulkan1 mesa-vulkan-drivers vulkan-validationlayers spirv-tools
cargo build --release --locked --workspace
"${CARGO_TARGET_DIR:-target}/release/bench" "$corpus" "${@:2}"
