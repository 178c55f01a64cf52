#!/usr/bin/env bash
# Installs the SPIRV-Tools that the Linux archive carries from conda-forge, and prints its prefix.
# It needs micromamba, unless SPVGUARD_CARRY_VALIDATOR names a prefix with the libraries in lib/ and a LICENSE.
set -euo pipefail
version=2026.4
prefix=${SPVGUARD_CARRY_VALIDATOR:-${XDG_CACHE_HOME:-$HOME/.cache}/spvguard-validator-$version}

if [ ! -f "$prefix/LICENSE" ]; then
    [ -z "${SPVGUARD_CARRY_VALIDATOR:-}" ] || { echo "$prefix has no LICENSE" >&2; exit 1; }
    command -v micromamba >/dev/null || { echo "install micromamba, or set SPVGUARD_CARRY_VALIDATOR" >&2; exit 1; }
    micromamba create -y -q -p "$prefix" -c conda-forge "spirv-tools=$version" >&2
    package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$prefix"/conda-meta/spirv-tools-*.json)
    cp "$package/info/licenses/LICENSE" "$prefix"
fi
echo "$prefix"
