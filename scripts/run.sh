#!/usr/bin/env bash
# Builds spvguard and runs a program under it. With no program, runs a demo with faulty shaders.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/packages.sh
. "$root/scripts/packages.sh"

command -v c++ >/dev/null || need_packages g++
# From the root, so that Cargo reads the project's configuration.
(cd "$root" && cargo build --release --locked --workspace)
built=$(cd "$root" && cd "${CARGO_TARGET_DIR:-target}/release" && pwd)

if [ $# -eq 0 ]; then
    # The second has lavapipe, which the loader offers where there is no GPU.
    [ -n "${VK_DRIVER_FILES:-}" ] || need_packages libvulkan1 mesa-vulkan-drivers
    set -- "$built/demo"
fi
exec "$built/spvguard" run -- "$@"
