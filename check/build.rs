//! Hashes this crate's source for `FINGERPRINT`, and links the validator's C++ runtime statically.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    #[cfg(feature = "validator")]
    prefer_static_libstdcxx();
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

/// Games bring old copies of libstdc++, and Windows has none. The linker takes the archive when it meets it first.
#[cfg(feature = "validator")]
fn prefer_static_libstdcxx() {
    const ARCHIVE: &str = "libstdc++.a";
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|it| it == "msvc") {
        return;
    }
    let mut compiler = cc::Build::new().cpp(true).get_compiler().to_command();
    let output = compiler.arg(format!("-print-file-name={ARCHIVE}")).output().expect("no C++ compiler");
    let folder = std::env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::copy(String::from_utf8_lossy(&output.stdout).trim(), Path::new(&folder).join(ARCHIVE))
        .expect("the C++ compiler has no libstdc++.a (on Fedora, install libstdc++-static)");
    println!("cargo::rustc-link-search=native={folder}");
}
