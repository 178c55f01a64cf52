//! `spvguard install`, `uninstall` and `doctor`.

use crate::prelude::*;

const LAYER: &str = "VK_LAYER_SPVGUARD_validation";

fn demo(user: &Game, variables: &[(&str, &str)]) -> Said {
    Said::by(user.command(machine::built().join("demo")).envs(variables.iter().copied()))
}

#[test]
fn either_switch_or_both_check_each_shader_once() {
    let user = Game::user();
    user.spvguard("doctor").expect(2, &["ok: the loader finds llvmpipe", "Run `spvguard install`"]);
    user.spvguard("install").expect(0, &["SPVGUARD=1"]);
    user.spvguard("doctor").expect(0, &["with SPVGUARD=1, a faulty shader is caught", "spvguard works"]);
    assert_eq!(fs::read_dir(user.path("runs")).unwrap().count(), 0);
    for variables in [
        &[("SPVGUARD", "1")][..],
        &[("VK_INSTANCE_LAYERS", LAYER)],
        &[("SPVGUARD", "1"), ("VK_INSTANCE_LAYERS", LAYER)],
    ] {
        let said =
            demo(&user, variables).expect(0, &["process of its own", "5 modules, 3 stages, 3 offenders"]);
        assert_eq!(said.stderr.matches("spvguard: checking").count(), 1);
    }
    let said = Said::by(user.spvguard_command("run").arg(machine::built().join("demo")).env("SPVGUARD", "1"));
    assert_eq!(said.expect(0, &["5 modules, 3 stages"]).stderr.matches("spvguard: checking").count(), 1);

    for variables in [&[][..], &[("SPVGUARD", "0")], &[("SPVGUARD", "1"), ("DISABLE_SPVGUARD", "1")]] {
        let said = Said::by(
            user.spvguard_command("probe").envs(variables.iter().copied()).env("VK_LOADER_DEBUG", "warn"),
        );
        assert!(!said.expect(0, &[]).stderr.contains("spvguard"));
    }
    user.spvguard("uninstall").expect(0, &["removed"]);
    assert!(!user.home().join(".local").exists());
    user.spvguard("uninstall").expect(0, &["nothing is installed"]);
}

#[test]
fn a_prefix_takes_all_and_keeps_what_was_there() {
    let user = Game::user();
    let program = user.path("my prefix é/bin/spvguard");
    fs::hard_link(machine::built().join("spvguard"), &program).unwrap();
    user.write("my prefix é/lib/other.so", "");
    let before = machine::files_in(user.home());
    let own = |words: &[&str]| Said::by(user.command(&program).args(words));
    for _ in 0..2 {
        own(&["install", "--prefix", "my prefix é"]).expect(0, &["export XDG_DATA_DIRS='"]);
    }
    assert!(
        machine::files_in(user.home())
            .iter()
            .all(|it| before.contains(it) || it.starts_with(user.path("my prefix é")))
    );
    own(&["doctor"]).expect(2, &["XDG_DATA_DIRS"]);
    Said::by(user.command(&program).arg("doctor").env("XDG_DATA_DIRS", user.path("my prefix é/share")))
        .expect(0, &[]);
    own(&["uninstall", "--prefix", "my prefix é"]).expect(0, &[]);
    assert_eq!(machine::files_in(user.home()), before);
    assert!(!user.path("my prefix é/share").exists());
}

#[test]
fn a_file_or_a_link_that_is_not_ours_stays_and_nothing_is_installed() {
    for is_link in [false, true] {
        let user = Game::user();
        let manifest = user.path(".local/share/vulkan/explicit_layer.d/VkLayer_spvguard.json");
        let mine = user.write("mine.json", "mine").path("mine.json");
        if is_link { std::os::unix::fs::symlink(mine, &manifest) } else { fs::rename(mine, &manifest) }
            .unwrap();
        user.spvguard("install")
            .expect(2, &["VkLayer_spvguard.json: `spvguard install` did not write this file"]);
        assert_eq!(machine::files_in(&user.path(".local")), std::slice::from_ref(&manifest));
        assert_eq!(
            (fs::read_to_string(&manifest).unwrap().as_str(), manifest.is_symlink()),
            ("mine", is_link)
        );
    }
}

#[test]
fn a_file_that_was_changed_since_is_neither_overwritten_nor_removed() {
    let (user, manifest) = (Game::user(), "prefix/share/vulkan/explicit_layer.d/VkLayer_spvguard.json");
    user.spvguard("install --prefix prefix").expect(0, &[]);
    user.write(manifest, "edited").spvguard("install --prefix prefix").expect(2, &["changed since"]);
    user.spvguard("uninstall --prefix prefix").expect(0, &["kept"]);
    assert_eq!(machine::files_in(&user.path("prefix")), [user.path(manifest)]);
}

#[test]
fn plain_uninstall_undoes_plain_install_and_spares_the_programs_own_prefix() {
    let user = Game::user();
    user.spvguard("install --prefix own").expect(0, &[]);
    let (before, own) = (machine::files_in(user.home()), |word| {
        Said::by(user.command(user.path("own/bin/spvguard")).arg(word))
    });
    own("install").expect(0, &[".local/bin/spvguard"]);
    own("uninstall").expect(0, &[".local/bin/spvguard"]);
    own("uninstall").expect(0, &["nothing is installed", "uninstall --prefix"]);
    assert_eq!(machine::files_in(user.home()), before);
}

#[test]
fn doctor_speaks_of_the_installation_rather_than_of_its_own_folder() {
    let user = Game::user().set("VK_LAYER_PATH", "/nowhere");
    user.spvguard("install").expect(0, &[]);
    user.spvguard("install --prefix unpacked").expect(0, &[]);
    Said::by(user.command(user.path("unpacked/bin/spvguard")).arg("doctor"))
        .expect(2, &[".local/share/vulkan/explicit_layer.d, and VK_LAYER_PATH hides it"]);
}

#[test]
fn doctor_names_what_is_missing() {
    let user = Game::user();
    user.spvguard("install").expect(0, &[]);
    for (name, value, words) in [
        ("VK_DRIVER_FILES", "none", "no Vulkan driver"),
        ("VK_LAYER_PATH", "/nowhere", "VK_LAYER_PATH hides it"),
        ("DISABLE_SPVGUARD", "1", "DISABLE_SPVGUARD keeps"),
        ("SPVGUARD_DUMP_DIR", ".local/bin/spvguard/runs", "is a file"),
        ("SPVGUARD_MODE", "fast", "SPVGUARD_MODE is \"fast\""),
    ] {
        user.clone().set(name, value).spvguard("doctor").expect(2, &[words]);
    }
    for (file, words) in
        [("bin/spvguard", "no spvguard program"), ("lib/libVkLayer_spvguard.so", "does not load")]
    {
        fs::remove_file(user.path(".local").join(file)).unwrap();
        user.spvguard("doctor").expect(2, &[words]);
    }
}

#[test]
fn a_variable_that_silences_the_switch_is_named_with_its_remedy() {
    let user = Game::user();
    for variable in ["VK_LAYER_PATH", "VK_IMPLICIT_LAYER_PATH"] {
        let (user, words) = (
            user.clone().set(variable, "/nowhere"),
            format!("{variable} hides it, so that SPVGUARD=1 does nothing"),
        );
        user.spvguard("install").expect(0, &[&words]);
        if machine::current_stack().is_some() {
            user.spvguard("doctor").expect(2, &[&words]);
        }
    }
    let remedied = user.clone().set(
        "VK_LAYER_PATH",
        format!("/nowhere:{}", user.path(".local/share/vulkan/explicit_layer.d").display()),
    );
    remedied.spvguard("doctor").expect(0, &["with SPVGUARD=1, a faulty shader is caught"]);
}

#[test]
fn doctor_and_the_page_name_the_validator() {
    let (user, Some(carried)) = (Game::user(), machine::carried_validator()) else { return };
    user.spvguard("install").expect(0, &[]);
    user.spvguard("doctor")
        .expect(0, &["the validator is SPIRV-Tools v2025.3 (built in)", "For a newer one"]);
    let user = user.set("VULKAN_SDK", carried);
    user.spvguard("doctor").expect(0, &["the validator is SPIRV-Tools v2026.4"]);
    user.write("a.spv", valid(1))
        .spvguard("check a.spv --out run")
        .expect(0, &["validated with SPIRV-Tools v2026.4"]);
    user.spvguard("report run --html page.html").expect(0, &[]);
    if let Some(mut page) = spvguard_tests::browser::Browser::open(&user.path("page.html")) {
        assert!(page.text("#facts").contains("SPIRV-Tools v2026.4"));
    }
}
