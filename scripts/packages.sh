# shellcheck shell=bash
# Sourced by the other scripts.

# They stand together so that CI can install them all at once.
# shellcheck disable=SC2034
{
    packages_for_tests=(g++ binutils libvulkan1 mesa-vulkan-drivers spirv-tools spirv-cross vulkan-tools xvfb xauth)
    packages_for_programs=(glmark2-x11 libgl1-mesa-dri libglx-mesa0 libgl1 vkd3d-demos mpv)
    packages_for_windows=(g++-mingw-w64-x86-64-posix gcc-mingw-w64-i686-posix zip)
    # Plain gcc-multilib cannot be installed beside a cross compiler.
    packages_for_32_bits=("gcc-$(cc -dumpversion)-multilib")
    packages_for_arm=(g++-aarch64-linux-gnu)
    packages_for_clients=("${packages_for_windows[@]}" "${packages_for_32_bits[@]}" "${packages_for_arm[@]}" qemu-user wine wine64 wine32:i386
        {libvulkan1,mesa-vulkan-drivers}:{i386,arm64} unzip bubblewrap cmake make pkgconf)
}

# A bare name is listed once for each architecture, and means the native one.
is_installed() {
    local wanted
    wanted="all|$(dpkg --print-architecture)"
    [[ $1 != *:* ]] || wanted=${1#*:}
    dpkg-query -W -f='${db:Status-Status} ${Architecture}\n' "$1" 2>/dev/null | grep -Ex "installed ($wanted)" >/dev/null
}

# Installs those of the named Debian or Ubuntu packages that are missing.
need_packages() {
    local package missing=() sudo=()
    command -v apt-get >/dev/null || { echo "no apt-get here: install the likes of $*" >&2; return 0; }
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    echo "installing ${missing[*]}" >&2
    for package in "${missing[@]}"; do
        [[ $package != *:* ]] || "${sudo[@]}" dpkg --add-architecture "${package#*:}"
    done
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
