#!/usr/bin/env bash
# Collects the licences of all that a build for TARGET contains.
# usage: scripts/licences.sh TARGET FOLDER
set -euo pipefail
shopt -s nullglob nocaseglob
target=$1 folder=$2
cd "$(dirname "$0")/.."
rust=$(rustc --print sysroot)/share/doc/rust

mkdir -p "$folder"
cp "$rust"/licenses/{Apache-2.0,MIT,GPL-3.0-or-later,GCC-exception-3.1}.txt "$folder"
cp "$rust/COPYRIGHT-library.html" "$folder/Rust-standard-library.html"
cat > "$folder/INDEX.txt" <<'END'
What spvguard contains. A crate's own notices are in the folder of its name.

spvguard itself: MIT OR Apache-2.0
SPIRV-Tools: Apache-2.0, copyright The Khronos Group Inc. and its contributors
SPIRV-Headers: MIT, copyright The Khronos Group Inc.
Tables made from the Vulkan registry: Apache-2.0 OR MIT, copyright The Khronos Group Inc.
GPU figures from KhronosGroup/Vulkan-Profiles: Apache-2.0; the GPU reports are vulkan.gpuinfo.org's
Figures of phones and the Steam Deck, cut from reports on Sascha Willems's vulkan.gpuinfo.org: CC-BY-4.0
libstdc++ and libgcc: GPL-3.0-or-later WITH GCC-exception-3.1
The Rust standard library: MIT OR Apache-2.0
END
if [[ $target = *windows-gnu ]]; then
    echo "The mingw-w64 runtime and winpthreads: see mingw-w64.txt" >> "$folder/INDEX.txt"
    cp /usr/share/doc/mingw-w64-common/copyright "$folder/mingw-w64.txt"
fi
cargo tree --locked --package spvguard --package spvguard-layer --target "$target" --edges normal,no-proc-macro \
    --prefix none --no-dedupe --format '{p} {l}' | grep -v '^spvguard\|^$' | sort -u |
    while read -r name version licence; do
        echo "$name $version: $licence" >> "$folder/INDEX.txt"
        for notice in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}"/{licen[cs]e,copying,notice}*; do
            install -D -m 644 -t "$folder/$name" "$notice"
        done
    done
