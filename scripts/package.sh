#!/usr/bin/env bash
# Writes the relocatable Linux archives and the Windows zip to dist/.
# usage: scripts/package.sh [linux] [arm] [windows]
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
shipped=(--package spvguard --package spvguard-layer --package spvguard-capi)

# usage: add_manifest PREFIX FILE LIBRARY BITS, with the library's path as sed's replacement
add_manifest() {
    sed "s|\"library_path\": .*|\"library_path\": \"$3\",\n    \"library_arch\": \"$4\",|" \
        manifest/VkLayer_spvguard.json > "$1/share/vulkan/explicit_layer.d/$2"
}

# usage: lay_out PREFIX TARGET FLAGS, with the linker's flags by which a program finds the C library at its start
lay_out() {
    mkdir -p "$1"/{bin,lib,share/vulkan/{explicit,implicit}_layer.d,share/doc/spvguard}
    cp manifest/VkLayer_spvguard_auto.json "$1/share/vulkan/implicit_layer.d"
    cp -r README.md CHANGELOG.md LICENSE-MIT LICENSE-APACHE docs "$1/share/doc/spvguard"
    install -D -m 644 -t "$1/include" crates/capi/include/spvguard.h
    install -D -m 644 -t "$1/share/doc/spvguard/examples" crates/capi/examples/check.c
    install -D -m 644 -t "$1/lib/cmake/spvguard" crates/capi/spvguardConfig*.cmake
    install -D -m 644 -t "$1/lib/pkgconfig" crates/capi/spvguard.pc
    sed -i "s/@VERSION@/$version/; s/@RPATH@/$3/" "$1"/lib/{cmake/spvguard,pkgconfig}/*
    scripts/licences.sh "$2" "$1/share/doc/spvguard/licences"
}

# usage: pack_for_linux NAME PROGRAM, with a spvguard that runs on this machine
pack_for_linux() {
    local share=$stage/$1/share
    "$2" man "$share/man/man1"
    "$2" completions bash | install -D -m 644 /dev/stdin "$share/bash-completion/completions/spvguard"
    "$2" completions zsh | install -D -m 644 /dev/stdin "$share/zsh/site-functions/_spvguard"
    "$2" completions fish | install -D -m 644 /dev/stdin "$share/fish/vendor_completions.d/spvguard.fish"
    add_manifest "$stage/$1" VkLayer_spvguard.json ../../../lib/libVkLayer_spvguard.so 64
    tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "dist/$1.tar.gz" "$1"
    echo "dist/$1.tar.gz"
}

# The 64-bit libraries in the archives have the validator, so they also work without the program.
linux() {
    local name=spvguard-$version-linux-x86_64 library=libVkLayer_spvguard.so
    local prefix=$stage/$name built=${CARGO_TARGET_DIR:-target}/release
    local narrow=$cross_folder/$linux_32/release/$library
    local validator
    need_packages g++ binutils "${packages_for_32_bits[@]}"
    validator=$(scripts/validator.sh)
    cargo_for "$linux_32" build --release --package spvguard-layer --no-default-features
    SPVGUARD_CARRY_32=$narrow cargo build --release --locked "${shipped[@]}"
    lay_out "$prefix" x86_64-unknown-linux-gnu "-Wl,-rpath,\${libdir} "
    install -s -t "$prefix/bin" "$built/spvguard"
    install -s -t "$prefix/lib" "$built/$library" "$built/libspvguard.so"
    install -s -D -t "$prefix/lib/i386-linux-gnu" "$narrow"
    install -D -t "$prefix/lib/spvguard" "$validator"/lib/libSPIRV-Tools{,-opt}.so
    install -D -m 644 -t "$prefix/share/doc/spvguard/licences/SPIRV-Tools" "$validator/LICENSE"
    add_manifest "$prefix" VkLayer_spvguard_32.json "../../../lib/i386-linux-gnu/$library" 32
    pack_for_linux "$name" "$built/spvguard"
}

arm() {
    local name=spvguard-$version-linux-aarch64 library=libVkLayer_spvguard.so
    local prefix=$stage/$name built=$cross_folder/$linux_arm/release strip=aarch64-linux-gnu-strip
    need_packages "${packages_for_arm[@]}" qemu-user
    cargo_for "$linux_arm" build --release --package spvguard-layer --no-default-features
    "$strip" -o "$stage/$library" "$built/$library"
    SPVGUARD_CARRY=$stage/$library cargo_for "$linux_arm" build --release "${shipped[@]}"
    lay_out "$prefix" "$linux_arm" "-Wl,-rpath,\${libdir} "
    install -s --strip-program "$strip" -t "$prefix/bin" "$built/spvguard"
    install -s --strip-program "$strip" -t "$prefix/lib" "$built/$library" "$built/libspvguard.so"
    pack_for_linux "$name" run_on_arm
}

run_on_arm() {
    local root=/usr/aarch64-linux-gnu
    qemu-aarch64 "$root/lib/ld-linux-aarch64.so.1" --library-path "$root/lib" "$cross_folder/$linux_arm/release/spvguard" "$@"
}

windows() {
    local name=spvguard-$version-windows-x86_64 library=VkLayer_spvguard.dll
    local prefix=$stage/$name built=$cross_folder/$windows/release strip=x86_64-w64-mingw32-strip
    local narrow=$stage/32/$library
need_packages "${packages_for_windows[@]}"
    cargo_for "$windows_32" build --release --package spvguard-layer --no-default-features
    install -s --strip-program i686-w64-mingw32-strip -D "$cross_folder/$windows_32/release/$library" "$narrow"
    cargo_for "$windows" build --release --package spvguard-layer --no-default-features
    "$strip" -o "$stage/$library" "$built/$library"
    SPVGUARD_CARRY=$stage/$library SPVGUARD_CARRY_32=$narrow cargo_for "$windows" build --release "${shipped[@]}"
    lay_out "$prefix" "$windows" ""
    "$strip" -o "$prefix/bin/spvguard.exe" "$built/spvguard.exe"
    "$strip" -o "$prefix/lib/$library" "$built/$library"
    "$strip" -o "$prefix/bin/spvguard.dll" "$built/spvguard.dll"
    cp "$built/libspvguard.dll.a" "$prefix/lib"
    add_manifest "$prefix" VkLayer_spvguard.json '..\\\\..\\\\..\\\\lib\\\\VkLayer_spvguard.dll' 64
    install -D -t "$prefix/lib/x86" "$narrow"
    add_manifest "$prefix" VkLayer_spvguard_32.json '..\\\\..\\\\..\\\\lib\\\\x86\\\\VkLayer_spvguard.dll' 32
(cd "$stage" && zip -qrX "$name.zip" "$name")
    mv "$stage/$name.zip" dist
    echo "dist/$name.zip"
}

[ $# -gt 0 ] || set -- linux arm windows
for system; do
    case $system in
        linux) linux ;;
        arm) arm ;;
        windows) windows ;;
        *) echo "usage: scripts/package.sh [linux] [arm] [windows]" >&2; exit 2 ;;
    esac
done
