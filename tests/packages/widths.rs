//! A 32-bit game, through the 32-bit loader, with the 64-bit checker.

use crate::prelude::*;

/// Gives what its run folder says of the device and the findings.
fn play(user: &Game, client: &Path) -> [Value; 2] {
    let mut command = user.command(client);
    command.args(["good.comp.spv", "bad.spv", "tiles.comp.spv"]).env("SPVGUARD_MODE", "refuse");
    let said = Said::by(command.env("VK_LOADER_DEBUG", "error,warn")).expect(
        0,
        &[
            "process of its own",
            "good.comp.spv: Ok",
            "bad.spv: Err",
            "tiles.comp.spv: Err",
            "3 modules, 2 stages, 2 offenders",
        ],
    );
    assert!(!said.stderr.contains("libVkLayer_spvguard"), "the loader complains: {}", said.stderr);
    let run = only_entry(&user.path("runs"));
    assert_eq!(fs::read(run.join(format!("shaders/{}.comp.spv", hash(&invalid(1))))).unwrap(), invalid(1));
    let written =
        [read_json(&run.join("device.json")), fs::read_to_string(run.join("findings.jsonl")).unwrap().into()];
    fs::rename(&run, user.path("earlier/run").with_file_name(run.file_name().unwrap())).unwrap();
    written
}

#[test]
fn each_width_gets_its_own_library_and_the_same_verdicts() {
    let user = on_system_stack();
    let (Some(folder), Some(narrow)) = (unpack(&user, LINUX), machine::client("client")) else { return };
    assert_eq!(fs::read(&narrow).unwrap()[..5], *b"\x7fELF\x01");
    let unpacked = user.clone().set("VK_ADD_LAYER_PATH", folder.join("share/vulkan/explicit_layer.d"));
    let in_archive = play(&unpacked.set("VK_INSTANCE_LAYERS", LAYER), &narrow);

    Said::by(user.command(folder.join("bin/spvguard")).arg("install")).expect(0, &["i386-linux-gnu"]);
    fs::remove_dir_all(folder).unwrap();
    let user = user.set("SPVGUARD", "1");
    assert_eq!(play(&user, &narrow), in_archive);
    // Every feature and property is read at its place for that width.
    assert_eq!(play(&user, &machine::built().join("client")), in_archive);
}

#[test]
fn a_32_bit_journal_names_the_shader_that_the_game_died_in() {
    let user = on_system_stack();
    let (Some(folder), Some(narrow)) = (unpack(&user, LINUX), machine::client("client")) else { return };
    // Without a program at hand, this library only records.
    let library = user.path("alone/lib/here/layer.so");
    fs::rename(folder.join("lib/i386-linux-gnu/libVkLayer_spvguard.so"), &library).unwrap();
    let mut command = user.command(narrow);
    command.arg("--through").arg(library).args(["--end", "crash", "good.comp.spv", "bad.spv"]);
    assert_eq!(Said::by(&mut command).code, None);
    let in_flight = format!("vkCreateShaderModule had not returned (shader {})", hash(&invalid(1)));
    user.spvguard("report").expect(0, &["client died", "2 modules, 1 stage, 1 offender", &in_flight]);
}
