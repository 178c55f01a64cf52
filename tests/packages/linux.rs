//! A new user on Linux, in a home folder with a space and an accent in its name.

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
    Said::by(user.command(user.path(".local/bin/spvguard")).arg("doctor")).expect(0, &[]);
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
    for binary in [folder.join("bin"), folder.join("lib")].iter().flat_map(|it| machine::files_in(it)) {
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
