//! Hashes this crate's source for `FINGERPRINT`, and links the validator's C++ runtime statically.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    if env::var_os("CARGO_FEATURE_VALIDATOR").is_some()
        && env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux")
    {
        prefer_static_libstdcxx();
    }
    let mut hasher = DefaultHasher::new();
    hash_tree(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SPVGUARD_CHECK_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut impl Hasher) -> io::Result<()> {
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}

/// Games bring old copies of libstdc++. The linker takes the archive when it meets it first.
fn prefer_static_libstdcxx() {
    const ARCHIVE: &str = "libstdc++.a";
    println!("cargo::rerun-if-env-changed=CXX");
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
