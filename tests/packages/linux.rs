//! A new user on Linux, in a home folder with a space and an accent in its name.

use std::collections::BTreeSet;

use spvguard_tests::assembly::compute;

use crate::prelude::*;

pub fn assert_vkcube_is_checked(user: &Game) {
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
    let Some(folder) = unpack(&user, LINUX) else { return };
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
    let Some(folder) = unpack(&user, LINUX) else { return };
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
        (unpack(&user, LINUX), machine::material("corpus"), machine::carried_validator())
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
    let Some(folder) = unpack(&user, LINUX) else { return };
    assert_vkcube_is_checked(&user.set("VK_ADD_LAYER_PATH", folder.join("share/vulkan/explicit_layer.d")));
}

#[test]
fn the_archive_has_its_licences_and_needs_only_glibc_and_libgcc() {
    let user = Game::user();
    let Some(folder) = unpack(&user, LINUX) else { return };
    assert_has_licences(&folder, &["SPIRV-Tools: Apache-2.0", "libstdc++", "\nlibc v"]);
    assert!(folder.join("share/doc/spvguard/licences/SPIRV-Tools/LICENSE").is_file());
    // The validator that it carries needs libstdc++ too, and the program does without it.
    let binaries = [folder.join("bin"), folder.join("lib")].map(|it| machine::files_in(&it)).concat();
    let others = ["lib/spvguard", "lib/cmake", "lib/pkgconfig"].map(|it| folder.join(it));
    for binary in binaries.into_iter().filter(|it| !others.iter().any(|other| it.starts_with(other))) {
        let needed = imports(&binary);
        let is_basic = |name: &String| {
            ["libc.so", "libm.so", "ld-linux", "libgcc_s.so"].iter().any(|it| name.starts_with(it))
        };
        assert!(!needed.is_empty() && needed.iter().all(is_basic), "{binary:?}: {needed:?}");
    }
}

#[test]
fn the_example_builds_from_the_archive_with_pkg_config_and_with_cmake() {
    let user = on_system_stack();
    let Some(folder) = unpack(&user, LINUX) else { return };
    user.write("CMakeLists.txt", from_the_manual("cmake"));
    fs::copy(folder.join("share/doc/spvguard/examples/check.c"), user.path("check.c")).unwrap();
    // pkg-config escapes the spaces in the folder's name, for a shell to read.
    let build = r#"eval "cc check.c $(PKG_CONFIG_PATH="$0/lib/pkgconfig" pkg-config --cflags --libs spvguard) -o check"
        cmake -B build -DCMAKE_PREFIX_PATH="$0" && cmake --build build"#;
    Said::by(user.command("sh").args(["-ec", build]).arg(&folder)).expect(0, &[]);
    for example in ["check", "build/check"] {
        let check = |file| Said::by(user.command(user.path(example)).arg(file));
        check("bad.spv")
            .expect(1, &["error[VUID-VkShaderModuleCreateInfo-pCode-08737]", "OpStore %flag %true"]);
        assert_eq!(check("good.comp.spv").expect(0, &[]).stdout, "");
    }
    // Only the validator that the archive carries knows this capability.
    user.write("new.spv", compute("cap FMAKHR; ext SPV_KHR_fma"));
    Said::by(user.command(user.path("check")).arg("new.spv")).expect(0, &[]);
}
