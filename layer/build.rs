//! Makes the library a good guest on Linux.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-env-changed=CXX");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os != "linux") {
        return;
    }
    // The loader unloads a layer with its last instance, while our threads and handlers live on.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    if env::var_os("CARGO_FEATURE_VALIDATOR").is_some() {
        println!("cargo::rustc-cdylib-link-arg=-Wl,--wrap=__cxa_atexit");
        prefer_static_libstdcxx();
    }
}

/// Games bring old copies of libstdc++. The linker takes the archive when it meets it first.
fn prefer_static_libstdcxx() {
    const ARCHIVE: &str = "libstdc++.a";
    let compiler = env::var("CXX").unwrap_or("c++".into());
    let mut words = compiler.split_whitespace();
    let mut command = Command::new(words.next().expect("CXX is empty"));
    let output =
        command.args(words).arg(format!("-print-file-name={ARCHIVE}")).output().expect("no C++ compiler");
    let folder = env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::copy(String::from_utf8_lossy(&output.stdout).trim(), Path::new(&folder).join(ARCHIVE))
        .expect("the C++ compiler has no libstdc++.a (on Fedora, install libstdc++-static)");
    println!("cargo::rustc-link-search=native={folder}");
}
