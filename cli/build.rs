//! Cargo installs only programs, so the program carries the layer. That copy always has its checker
//! at hand and is built without the validator, which keeps SPIRV-Tools to one compilation.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let is = |name, value| env::var(name).is_ok_and(|it| it == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_POINTER_WIDTH", "64") {
        // `src/allocator.rs` defines these operators.
        for operator in ["_Znwm", "_ZdlPv", "_ZdlPvm"] {
            println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={operator}");
        }
    }
    let library = prebuilt("SPVGUARD_CARRY").map_or_else(|| build(&out), Ok)?;
    fs::write(out.join("layer"), fs::read(library)?)?;
    fs::write(out.join("layer-32"), prebuilt("SPVGUARD_CARRY_32").map_or(Ok(Vec::new()), fs::read)?)
}

/// A library that was built beforehand, as a cross build needs it.
fn prebuilt(variable: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={variable}");
    let path = PathBuf::from(env::var_os(variable)?);
    println!("cargo::rerun-if-changed={}", path.display());
    Some(path)
}

/// In a run of its own, since this one has the validator turned on for every package.
fn build(out: &Path) -> io::Result<PathBuf> {
    for source in ["../crates", "../layer", "../Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let [cargo, target, profile] =
        ["CARGO", "TARGET", "PROFILE"].map(|name| env::var(name).expect("Cargo sets it"));
    let status = Command::new(cargo)
        .args(["build", "--locked", "--package=spvguard-layer", "--no-default-features", "--target", &target])
        .args((profile == "release").then_some("--release"))
        .args(["--config=profile.dev.debug=false", "--config=profile.dev.strip=true"])
        .arg("--target-dir")
        .arg(out.join("target"))
        // Clippy's, under `cargo clippy`.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    let name = if target.contains("windows") { "VkLayer_spvguard.dll" } else { "libVkLayer_spvguard.so" };
    let library = out.join("target").join(target).join(profile).join(name);
    status.success().then_some(library).ok_or_else(|| io::Error::other("the layer did not build"))
}
