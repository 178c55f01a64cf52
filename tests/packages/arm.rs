//! The aarch64 archive, under qemu-user, with Debian's arm64 loader and lavapipe.

use crate::prelude::*;

const SHADERS: &str = "good.comp.spv bad.spv tiles.comp.spv";

/// The working folder has `client`, its shaders, and the unpacked archive as `archive`.
fn user() -> Option<Game> {
    let user = on_system_stack().set("VK_DRIVER_FILES", "/usr/share/vulkan/icd.d/lvp_icd.aarch64.json");
    machine::program("qemu-aarch64")?;
    fs::rename(unpack(&user, "linux-aarch64.tar.gz")?, user.path("archive")).unwrap();
    fs::copy(machine::client("client-arm")?, user.path("client")).unwrap();
    fs::copy(machine::client("clone-arm.so")?, user.path("clone.so")).unwrap();
    Some(user.set("QEMU_SET_ENV", "LD_PRELOAD=./clone.so"))
}

/// Our programs start each other, so the kernel must know the emulator. It does so in this script's namespace only.
fn emulated(user: &Game, script: &str) -> Said {
    let script = format!(
        r"mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
        printf %s ':arm:M:18:\xb7\x00::/usr/bin/qemu-aarch64:' > /proc/sys/fs/binfmt_misc/register
        PATH=$PWD/archive/bin:$PATH; {script}"
    );
    Said::by(user.command("unshare").args(["--map-root-user", "--mount", "sh", "-ec", &script]))
}

#[test]
fn a_game_is_checked_from_the_archive_and_once_it_is_installed() {
    let Some(user) = user() else { return };
    let words = [
        "process of its own",
        "good.comp.spv: Ok",
        "bad.spv: Err",
        "needs 33,792 bytes",
        "3 modules, 2 stages, 2 offenders",
    ];
    emulated(&user, &format!("spvguard run --mode refuse -- ./client {SHADERS}")).expect(0, &words);
    let run = only_entry(&user.path("runs"));
    assert_eq!(fs::read(run.join(format!("shaders/{}.comp.spv", hash(&invalid(1))))).unwrap(), invalid(1));
    // A developer on x86-64 reads the tester's zip file.
    emulated(&user, "spvguard report --zip bug.zip").expect(0, &[]);
    user.spvguard("check bug.zip --device bug.zip").expect(1, &["2 offenders"]);

    let installed =
        format!("spvguard install; rm -r archive; SPVGUARD=1 SPVGUARD_MODE=refuse ./client {SHADERS}");
    emulated(&user, &installed).expect(0, &words);
}

#[test]
fn on_threads_the_journal_names_the_shader_that_the_game_died_in() {
    let Some(user) = user().map(|it| it.unset("QEMU_SET_ENV")) else { return };
    let crash = "./client --through archive/lib/libVkLayer_spvguard.so --end crash good.comp.spv bad.spv";
    let in_flight = format!("vkCreateShaderModule had not returned (shader {})", hash(&invalid(1)));
    emulated(&user, &format!("ulimit -c 0; {crash} || spvguard report"))
        .expect(0, &["on threads", "client died", "1 offender", &in_flight]);
}

#[test]
fn check_finds_in_a_real_archive_what_it_finds_on_x86_64() {
    let (Some(user), Some(material)) = (user(), machine::material("")) else { return };
    std::os::unix::fs::symlink(material, user.path("in")).unwrap();
    let (user, words) = (
        user.set("SPVGUARD_VALIDATOR", "builtin"),
        "check in/archives bad.spv --device android-2022 --format json",
    );
    let on_arm = emulated(&user, &format!("spvguard {words}")).expect(1, &[]).findings();
    let here = user.set("SPVGUARD_CACHE_DIR", "off").spvguard(words).expect(1, &[]).findings();
    assert!(here.len() > 10 && on_arm == here, "{} and {}", on_arm.len(), here.len());
}
