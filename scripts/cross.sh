# shellcheck shell=bash
# Sourced by the other scripts.

cross_folder=$(realpath -m "${CARGO_TARGET_DIR:-target}")/cross
# shellcheck disable=SC2034
linux_32=i686-unknown-linux-gnu linux_arm=aarch64-unknown-linux-gnu windows=x86_64-pc-windows-gnu windows_32=i686-pc-windows-gnu
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc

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
    source=$source/lib/rustlib/src/rust/library
    [ "$target" != "$windows_32" ] || build_startup_objects "$source"
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source \
        cargo "$command" -Zbuild-std --locked --target "$target" --target-dir "$cross_folder" "$@"
}

# usage: build_startup_objects SOURCE
# Unwinding on 32-bit MinGW needs these two, which Cargo does not build with the standard library.
build_startup_objects() {
    local name folder=$cross_folder/startup
    mkdir -p "$folder"
    for name in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc -O --target "$windows_32" --emit obj -o "$folder/$name.o" "$1/rtstartup/$name.rs"
    done
    export CARGO_TARGET_I686_PC_WINDOWS_GNU_RUSTFLAGS="-Lnative=$folder"
}

# A check links nothing, so MSVC's compiler may do nothing, and its librarian write an empty file.
lint_for_msvc() {
    install -D /dev/stdin "$cross_folder/librarian" <<'END'
#!/bin/sh
for word; do case $word in -out:*) : > "${word#-out:}" ;; esac; done
END
    CXX_x86_64_pc_windows_msvc=true AR_x86_64_pc_windows_msvc=$cross_folder/librarian SPVGUARD_CARRY=/dev/null \
        cargo_for x86_64-pc-windows-msvc clippy --package spvguard --package spvguard-layer --package spvguard-capi -- -D warnings
}
