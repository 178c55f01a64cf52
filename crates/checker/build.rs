//! Hashes all source that can change a verdict: this crate's, and that of each crate which names its folder.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use xxhash_rust::xxh3::Xxh3;

fn main() -> io::Result<()> {
    let named = ["CALLS", "CHECK", "REWRITE", "SPIRV", "SPIRV_TOOLS"]
        .map(|it| env::var_os(format!("DEP_SPVGUARD_{it}_SOURCE")).expect("its build script sets it"));
    let mut hasher = Xxh3::new();
    for source in named.into_iter().map(PathBuf::from).chain(["src".into()]) {
        println!("cargo::rerun-if-changed={}", source.display());
        hash_tree(&source, &mut hasher)?;
    }
    println!("cargo::rustc-env=SPVGUARD_FINGERPRINT={:016x}", hasher.digest());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    if path.is_file() {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}
