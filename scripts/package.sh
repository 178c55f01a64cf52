#!/usr/bin/env bash
# Writes a relocatable archive to dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
built=$(realpath -m "${CARGO_TARGET_DIR:-target}")
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist

name=spvguard-$version-linux-x86_64 prefix=$stage/spvguard-$version-linux-x86_64
cargo build --release --locked --package spvguard --package spvguard-layer
"$built/release/spvguard" install --prefix "$prefix" >/dev/null
rm -r "$prefix/share/spvguard"
sed -i "s|\"$prefix/|\"../../../|" "$prefix"/share/vulkan/explicit_layer.d/*.json
# This one has the validator, so it also works without the program.
cp "$built/release/libVkLayer_spvguard.so" "$prefix/lib"
strip "$prefix/bin/spvguard" "$prefix"/lib/*.so
mkdir -p "$prefix/share/doc/spvguard"
cp -r README.md docs "$prefix/share/doc/spvguard"
scripts/licences.sh x86_64-unknown-linux-gnu "$prefix/share/doc/spvguard/licences"
tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "dist/$name.tar.gz" "$name"
echo "dist/$name.tar.gz"
