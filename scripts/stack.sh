#!/usr/bin/env bash
# Installs a current Vulkan stack from conda-forge, and prints its folder for SPVGUARD_TEST_STACK.
# With --programs it adds the real programs that the tests play. It needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh
cache=${XDG_CACHE_HOME:-$HOME/.cache}
stack=$cache/spvguard-stack

conda_prefix() {
    local prefix=$1
    shift
    [ -d "$prefix/bin" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2
}

# The known differences are those from this Khronos layer.
conda_prefix "$stack" mesa-lavapipe=26.2 libvulkan-loader=1.4.341 libvulkan-headers=1.4.341 vulkan-tools=1.4.341 \
    vulkan-validation-layers=1.4.341 spirv-tools=2026.2 spirv-headers=1.4.350 glslang
# The stack's own SPIRV-Tools is the release that its other packages were built with.
validator=$(scripts/validator.sh)
ln -sfn "$validator" "$stack/carried"
conda_prefix "$cache/spvguard-python" python=3.11 pip
# LunarG's package has a newer vk.xml than conda-forge's headers.
registry=$cache/spvguard-registry-1.4.366
[ -d "$registry" ] || "$cache/spvguard-python/bin/python" -m pip install -q --no-deps --target "$registry" \
    "vulkan-object==${registry##*-}" >&2
ln -sf "$registry/vulkan_object/vk.xml" "$stack/vk.xml"

if [ "${1:-}" = --programs ]; then
    need_packages "${packages_for_programs[@]}"
    conda_prefix "$cache/spvguard-ffmpeg" ffmpeg=9
    conda_prefix "$cache/spvguard-actionlint" actionlint
    ln -sf "$cache/spvguard-actionlint/bin/actionlint" "$stack/bin"
    "$cache/spvguard-python/bin/python" -m pip install -q wgpu==0.33.0 taichi==1.7.4 ruff mypy >&2
    # Slang's makers ship its compiler in this package.
    slang=$cache/spvguard-slang
    [ -d "$slang" ] || "$cache/spvguard-python/bin/python" -m pip install -q --no-deps --target "$slang" slangtorch==1.3.22 >&2
    chmod +x "$slang/slangtorch/bin/slangc"
    ln -sf "$slang/slangtorch/bin/slangc" "$stack/bin/slangc"
    ln -sf "$cache/spvguard-ffmpeg/bin/ffmpeg" "$stack/bin/ffmpeg-with-vulkan"
    ln -sf "$cache/spvguard-python/bin/python" "$stack/bin/python-with-gpu-packages"
fi
echo "$stack"
