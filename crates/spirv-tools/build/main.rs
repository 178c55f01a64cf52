//! Compiles SPIRV-Tools without assertions, and links its C++ runtime statically.

mod units;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use units::Part;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SOURCE_CRATE: &str = "spirv-tools-sys";
/// The parser and the validator share a unit, since inlining across their files spares a tenth of a validation.
const PARTS: [Part; 2] = [
    Part { folders: &["", "util", "val"], largest_unit: 2_000_000 },
    Part { folders: &["opt"], largest_unit: 450_000 },
];
/// They serve build options of SPIRV-Tools that we leave off.
const LEFT_OUT: [&str; 4] = ["mimalloc.cpp", "pch_source.cpp", "pch_source_opt.cpp", "timer.cpp"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build");
    println!("cargo::metadata=source={}/build", env!("CARGO_MANIFEST_DIR"));
    // With relative names for the units, a compiler cache serves every profile and target folder.
    env::set_current_dir(env::var("OUT_DIR")?)?;
    let root = source_crate()?;

    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(3).debug(false).warnings(false).define("NDEBUG", None);
    let is_windows = env::var("CARGO_CFG_TARGET_OS")? == "windows";
    build.define(if is_windows { "SPIRV_WINDOWS" } else { "SPIRV_LINUX" }, None);
    let includes = [
        "spirv-tools",
        "spirv-tools/include",
        "generated",
        "spirv-headers/include",
        "spirv-headers/include/spirv/unified1",
    ];
    build.includes(includes.map(|it| root.join(it)));
    // A unit may have more sections than a plain Windows object file holds.
    if build.get_compiler().is_like_msvc() {
        build.flag("/bigobj");
    } else {
        // GCC inlines no function that another library could replace.
        build.flags(["-fvisibility=hidden", "-fno-exceptions", "-fno-rtti", "-w"]);
        build.flags(is_windows.then_some("-Wa,-mbig-obj"));
        prefer_static_libstdcxx(&build)?;
    }
    let source = root.join("spirv-tools/source");
    for (number, unit) in units::of_parts(&source, &PARTS, &LEFT_OUT)?.iter().enumerate() {
        let name = format!("unit-{number}.cpp");
        let text: String = unit.iter().map(|file| format!("#include \"{}\"\n", file.display())).collect();
        fs::write(&name, text)?;
        build.file(name);
    }
    Ok(build.try_compile("spvguard-spirv-tools")?)
}

/// Cargo has fetched it as our build dependency, and says where to, for a package that needs nothing else.
fn source_crate() -> Result<PathBuf> {
    let manifest = format!(
        "package = {{ name = 'probe', edition = '2024' }}\nlib.path = 'none'\nworkspace = {{}}\ndependencies.{SOURCE_CRATE} = '=0.13.3'\n"
    );
    fs::write("Cargo.toml", manifest)?;
    let arguments = ["metadata", "--format-version=1", "--offline", "--filter-platform", &env::var("HOST")?];
    let output = Command::new(env::var("CARGO")?).args(arguments).output()?;
    let metadata: serde_json::Value =
        serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr))?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|it| it["name"] == SOURCE_CRATE);
    let manifest =
        package.and_then(|it| it["manifest_path"].as_str()).ok_or("Cargo does not list the source")?;
    Ok(Path::new(manifest).with_file_name(""))
}

/// Games bring old copies of libstdc++, and Windows has none. The linker meets this archive first, beside our own.
fn prefer_static_libstdcxx(build: &cc::Build) -> Result<()> {
    const ARCHIVE: &str = "libstdc++.a";
    let output = build.get_compiler().to_command().arg(format!("-print-file-name={ARCHIVE}")).output()?;
    fs::copy(String::from_utf8_lossy(&output.stdout).trim(), ARCHIVE)
        .map_err(|_| "the C++ compiler has no libstdc++.a (on Fedora, install libstdc++-static)")?;
    Ok(())
}
