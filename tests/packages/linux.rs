//! A new user on Linux, in a home folder with a space and an accent in its name.

use std::collections::BTreeSet;
use std::env;

use crate::prelude::*;

fn assert_vkcube_is_checked(user: &Game) {
    let (Some(xvfb), Some(vkcube)) = (machine::program("xvfb-run"), machine::program("vkcube")) else {
        return;
    };
    let user = user.clone().unset("SPVGUARD_DUMP_DIR").unset("LD_PRELOAD").set("PATH", "/usr/bin:/bin");
    let mut command = user.command(xvfb);
    command.arg("-a").arg(vkcube).args(["--c", "5"]).env("VK_INSTANCE_LAYERS", LAYER);
    Said::by(&mut command).expect(
        0,
        &[
            "process of its own",
            "vkcube is done: 2 modules, 2 stages, 0 offenders",
            ".local/state/spvguard/vkcube-",
        ],
    );
}

#[test]
fn the_archive_installs_and_is_then_not_needed() {
    let user = Game::user();
    let Some(folder) = unpack(&user, ".tar.gz") else { return };
    Said::by(user.command(folder.join("bin/spvguard")).arg("install")).expect(0, &[]);
    fs::remove_dir_all(folder).unwrap();
    assert_vkcube_is_checked(&user);
    let installed = |word| Said::by(user.command(user.path(".local/bin/spvguard")).arg(word));
    installed("doctor").expect(0, &["the validator is SPIRV-Tools v2026.4", ".local/lib/spvguard/"]);
    installed("uninstall").expect(0, &[]);
    assert!(!user.home().join(".local/lib").exists());
}

#[test]
fn the_archives_validator_serves_a_run_and_gives_way_where_it_does_not_load() {
    let user = Game::user();
    let Some(folder) = unpack(&user, ".tar.gz") else { return };
    let run =
        || Said::by(user.command(folder.join("bin/spvguard")).arg("run").arg(machine::built().join("demo")));
    run().expect(0, &["the validator is SPIRV-Tools v2026.4", "3 offenders"]);
    // As on a system whose libstdc++ is too old.
    let library = folder.join("lib/spvguard/libSPIRV-Tools.so");
    let needs = regex::bytes::Regex::new(r"GLIBCXX_3\.4\.29").unwrap();
    fs::write(&library, needs.replace_all(&fs::read(&library).unwrap(), b"GLIBCXX_9.9.99")).unwrap();
    run().expect(0, &["GLIBCXX_9.9.99", "the validator is SPIRV-Tools v2025.3", "3 offenders"]);
}

#[test]
fn the_archive_alone_agrees_with_a_current_spirv_val_on_the_corpus() {
    let user = Game::user();
    let (Some(folder), Some(corpus), Some(carried)) =
        (unpack(&user, ".tar.gz"), machine::material("corpus"), machine::carried_validator())
    else {
        return;
    };
    let mut check = user.command(folder.join("bin/spvguard"));
    let said = Said::by(check.args(["check", "--format=json"]).arg(&corpus))
        .expect(1, &["lib/spvguard/libSPIRV-Tools.so"]);
    let is_about_validity = |it: &&Value| {
        it["id"] == "SPVGUARD-debug-info"
            || it["severity"] == "error"
                && spvguard_check::rules::overlap::is_validators(it["id"].as_str().unwrap())
    };
    let findings = said.findings();
    let origins = findings.iter().filter(is_about_validity).flat_map(|it| it["origins"].as_array().unwrap());
    let ours: BTreeSet<PathBuf> = origins.map(|it| it["file"].as_str().unwrap().into()).collect();

    let options = spvguard_check::validator::Options::for_device(&spvguard_calls::Device::boundless());
    let options = options.with_arguments(&["--target-env=vulkan1.3".into()]).unwrap().arguments();
    let is_invalid = |file: &PathBuf| {
        Said::by(Command::new(carried.join("bin/spirv-val")).args(&options).arg(file)).code != Some(0)
    };
    let theirs: BTreeSet<_> = machine::files_in(&corpus).into_iter().filter(is_invalid).collect();
    assert!(theirs.len() > 50 && ours == theirs, "{:?}", ours.symmetric_difference(&theirs));
}

#[test]
fn the_archive_works_where_it_is_unpacked() {
    let user = Game::user();
    let Some(folder) = unpack(&user, ".tar.gz") else { return };
    assert_vkcube_is_checked(&user.set("VK_ADD_LAYER_PATH", folder.join("share/vulkan/explicit_layer.d")));
}

#[test]
fn the_archive_has_its_licences_and_needs_only_glibc_and_libgcc() {
    let user = Game::user();
    let Some(folder) = unpack(&user, ".tar.gz") else { return };
    assert_has_licences(&folder, &["SPIRV-Tools: Apache-2.0", "libstdc++", "\nlibc v"]);
    assert!(folder.join("share/doc/spvguard/licences/SPIRV-Tools/LICENSE").is_file());
    // The validator that it carries needs libstdc++ too, and the program does without it.
    let binaries = [folder.join("bin"), folder.join("lib")].map(|it| machine::files_in(&it)).concat();
    for binary in binaries.into_iter().filter(|it| !it.starts_with(folder.join("lib/spvguard"))) {
        let needed = imports(&binary);
        let is_basic = |name: &String| {
            ["libc.so", "libm.so", "ld-linux", "libgcc_s.so"].iter().any(|it| name.starts_with(it))
        };
        assert!(!needed.is_empty() && needed.iter().all(is_basic), "{binary:?}: {needed:?}");
    }
}

#[test]
fn cargo_installs_a_working_layer_from_git() {
    // The archive's build has compiled SPIRV-Tools for this profile, and this one uses that.
    let Some(_) = machine::package(".tar.gz") else { return };
    let user = Game::user();
    let name = format!("spvguard-test-{}", std::process::id());
    let source = tempfile::tempdir().unwrap();
    let copy = "git ls-files -z -co --exclude-standard | tar c --null --ignore-failed-read -T - | tar x --one-top-level=\"$0\"
        cd \"$0\" && git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test";
    Said::by(
        Command::new("sh").args(["-c", copy]).arg(source.path().join(&name)).current_dir(machine::root()),
    )
    .expect(0, &[]);
    // Cargo takes a git checkout to be unchanged, and would install the archive's program.
    let clean = ["clean", "--release", "--package=spvguard"];
    Said::by(Command::new(env!("CARGO")).args(clean)).expect(0, &[]);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "install",
        "--locked",
        "spvguard",
        "--git",
        &format!("file://{}/{name}", source.path().display()),
    ]);
    cargo.arg("--root").arg(user.path(".cargo")).arg("--target-dir").arg(machine::built().parent().unwrap());
    Said::by(&mut cargo).expect(0, &["Compiling spvguard v"]);

    drop(source);
    let cargo_home = env::var_os("CARGO_HOME").map_or(env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let clones = ["git/db", "git/checkouts"]
        .iter()
        .flat_map(|it| fs::read_dir(cargo_home.join(it)).unwrap())
        .flatten();
    let is_ours = |it: &Path| it.file_name().unwrap().to_string_lossy().starts_with(&name);
    clones.map(|it| it.path()).filter(|it| is_ours(it)).for_each(|it| fs::remove_dir_all(it).unwrap());
    Said::by(user.command(user.path(".cargo/bin/spvguard")).arg("install")).expect(0, &[]);
    assert_vkcube_is_checked(&user);
}
