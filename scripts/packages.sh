# shellcheck shell=bash
# Sourced by the other scripts.

# Installs those of the named Debian or Ubuntu packages that are missing.
need_packages() {
    local package missing=() sudo=()
    command -v apt-get >/dev/null || { echo "no apt-get here: install the likes of $*" >&2; return 0; }
    for package in "$@"; do
        [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    echo "installing ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
