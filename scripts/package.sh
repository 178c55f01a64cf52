#!/usr/bin/env bash
# Writes the relocatable Linux archive and the Windows zip to dist/.
# usage: scripts/package.sh [linux|windows]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh
# shellcheck source=scripts/cross.sh
. scripts/cross.sh
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist

# usage: add_manifest PREFIX FILE LIBRARY BITS, with the library's path as sed's replacement
add_manifest() {
    sed "s|\"library_path\": .*|\"library_path\": \"$3\",\n    \"library_arch\": \"$4\",|" \
        manifest/VkLayer_spvguard.json > "$1/share/vulkan/explicit_layer.d/$2"
}

# usage: lay_out PREFIX TARGET
lay_out() {
    mkdir -p "$1"/{bin,lib,share/vulkan/{explicit,implicit}_layer.d,share/doc/spvguard}
    cp manifest/VkLayer_spvguard_auto.json "$1/share/vulkan/implicit_layer.d"
    cp -r README.md docs "$1/share/doc/spvguard"
    scripts/licences.sh "$2" "$1/share/doc/spvguard/licences"
}

# The 64-bit libraries in the archives have the validator, so they also work without the program.
linux() {
    local name=spvguard-$version-linux-x86_64 library=libVkLayer_spvguard.so
    local prefix=$stage/$name built=${CARGO_TARGET_DIR:-target}/release
    local narrow=$cross_folder/$linux_32/release/$library
    local validator
    need_packages g++ binutils gcc-multilib
    validator=$(scripts/validator.sh)
    cargo_for "$linux_32" build --release --package spvguard-layer --no-default-features
    SPVGUARD_CARRY_32=$narrow cargo build --release --locked
    lay_out "$prefix" x86_64-unknown-linux-gnu
    install -s -t "$prefix/bin" "$built/spvguard"
    install -s -t "$prefix/lib" "$built/$library"
    install -s -D -t "$prefix/lib/i386-linux-gnu" "$narrow"
    install -D -t "$prefix/lib/spvguard" "$validator"/lib/libSPIRV-Tools{,-opt}.so
    install -D -m 644 -t "$prefix/share/doc/spvguard/licences/SPIRV-Tools" "$validator/LICENSE"
    add_manifest "$prefix" VkLayer_spvguard.json "../../../lib/$library" 64
    add_manifest "$prefix" VkLayer_spvguard_32.json "../../../lib/i386-linux-gnu/$library" 32
    tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "dist/$name.tar.gz" "$name"
    echo "dist/$name.tar.gz"
}

windows() {
    local name=spvguard-$version-windows-x86_64 library=VkLayer_spvguard.dll
    local prefix=$stage/$name built=$cross_folder/$windows/release strip=x86_64-w64-mingw32-strip
    need_packages g++-mingw-w64-x86-64-posix zip
    cargo_for "$windows" build --release --package spvguard-layer --no-default-features
    "$strip" -o "$stage/$library" "$built/$library"
    SPVGUARD_CARRY=$stage/$library cargo_for "$windows" build --release
    lay_out "$prefix" "$windows"
    "$strip" -o "$prefix/bin/spvguard.exe" "$built/spvguard.exe"
    "$strip" -o "$prefix/lib/$library" "$built/$library"
    add_manifest "$prefix" VkLayer_spvguard.json '..\\\\..\\\\..\\\\lib\\\\VkLayer_spvguard.dll' 64
    (cd "$stage" && zip -qrX "$name.zip" "$name")
    mv "$stage/$name.zip" dist
    echo "dist/$name.zip"
}

case ${1:-both} in
    linux) linux ;;
    windows) windows ;;
    both) linux; windows ;;
    *) echo "usage: scripts/package.sh [linux|windows]" >&2; exit 2 ;;
esac
