# shellcheck shell=bash
# Sourced by the other scripts, after packages.sh.

cross_folder=$(realpath -m "${CARGO_TARGET_DIR:-target}")/cross

# usage: cargo_for TARGET COMMAND ARGUMENTS...
# Where rustup has not added the target, the standard library is built from conda-forge's copy of its source.
cargo_for() {
    local target=$1 command=$2 version source
    shift 2
    if [ -d "$(rustc --print target-libdir --target "$target")" ]; then
        cargo "$command" --locked --target "$target" --target-dir "$cross_folder" "$@"
        return
    fi
    command -v micromamba >/dev/null || { echo "run: rustup target add $target" >&2; return 1; }
    version=$(rustc -vV | sed -n 's/^release: //p')
    source=${XDG_CACHE_HOME:-$HOME/.cache}/spvguard-rust-src-$version
    [ -d "$source/lib" ] || micromamba create -y -q -p "$source" -c conda-forge --no-deps "rust-src=$version" >&2
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source/lib/rustlib/src/rust/library \
        cargo "$command" -Zbuild-std --locked --target "$target" --target-dir "$cross_folder" "$@"
}
