#!/usr/bin/env bash
# Builds the test client for the other systems, installs what runs them, and prints their folder for SPVGUARD_TEST_CLIENTS.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh
# shellcheck source=scripts/cross.sh
. scripts/cross.sh
clients=$cross_folder/clients

need_packages "${packages_for_clients[@]}"
# usage: build TARGET FILE NAME
build() {
    cargo_for "$1" build --release --package spvguard-client
    install -D "$cross_folder/$1/release/$2" "$clients/$3"
}
build "$linux_32" client client
build "$linux_arm" client client-arm
build "$windows" client.exe client.exe
build "$windows_32" client.exe client-32.exe
x86_64-w64-mingw32-gcc -shared -o "$clients/bcryptprimitives.dll" tests/client/bcryptprimitives.c
i686-w64-mingw32-gcc -shared -Wl,--kill-at -o "$clients/bcryptprimitives-32.dll" tests/client/bcryptprimitives.c
aarch64-linux-gnu-gcc -shared -fPIC -o "$clients/clone-arm.so" tests/client/clone.c
echo "$clients"
