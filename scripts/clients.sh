#!/usr/bin/env bash
# Builds the test client for 32-bit Linux and for Windows, installs what runs them, and prints their
# folder for SPVGUARD_TEST_CLIENTS.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh
# shellcheck source=scripts/cross.sh
. scripts/cross.sh
clients=$cross_folder/clients

need_packages "${packages_for_clients[@]}"
cargo_for "$linux_32" build --release --package spvguard-client
cargo_for "$windows" build --release --package spvguard-client
install -D -t "$clients" "$cross_folder/$linux_32/release/client" "$cross_folder/$windows/release/client.exe"
x86_64-w64-mingw32-gcc -shared -o "$clients/bcryptprimitives.dll" tests/client/bcryptprimitives.c
echo "$clients"
