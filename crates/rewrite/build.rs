//! Names this crate's source, for the fingerprint that `spvguard-checker` keeps its verdicts under.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}/src", env!("CARGO_MANIFEST_DIR"));
}
