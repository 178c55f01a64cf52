//! `check` on modules, folders, pipes, containers and earlier runs.

use std::io::Write;
use std::process::Stdio;

use spvguard_tests::devices::generous;
use spvguard_tests::gpu::{Gpu, Stage};

use crate::prelude::*;

#[test]
fn files_and_folders_are_told_by_content_and_each_offender_is_named() {
    let user = Game::user();
    user.write("in/a.spv", valid(1)).write("in/deep/é b.bin", invalid(1)).write("in/twin.spv", invalid(1));
    user.write("in/notes.txt", "void main").write("in/summary.json", "{}");
    std::os::unix::fs::symlink("..", user.path("in/deep/loop")).unwrap();
    user.spvguard("check in/a.spv")
        .expect(0, &["default device: Vulkan 1.3 with every feature, 1,024 invocations, 65,536 bytes"]);
    let said = user
        .spvguard("check in")
        .expect(1, &["in in/deep/é b.bin\n  in in/twin.spv", "2 modules, 1 offender"]);
    assert!(
        said.stdout.contains("error[VUID-VkShaderModuleCreateInfo-pCode-08737]")
            && !said.stdout.contains("saved as")
    );

    let said = user.spvguard("check in --format json --out in/out").expect(1, &[]);
    assert_eq!(said.stdout, fs::read_to_string(user.path("in/out/findings.jsonl")).unwrap());
    let dump = user.path("in/out").join(said.findings()[0]["file"].as_str().unwrap());
    assert_eq!(fs::read(&dump).unwrap(), invalid(1));
    assert!(fs::read_to_string(dump.with_extension("txt")).unwrap().contains("Found in in/twin.spv"));
    user.spvguard("report in/out").expect(0, &["spvguard check is done: 2 modules"]);
}

#[test]
fn a_damaged_module_is_an_error_and_not_a_shorter_module() {
    let (user, code) = (Game::user(), valid(1));
    let swapped: Vec<_> = code.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    for (bytes, id) in [
        (code[..code.len() - 8].into(), "08737"),
        ([&code[..], &[0; 4]].concat(), "08737"),
        ([&code[..], b"\n"].concat(), "08735"),
        (swapped, "07912"),
    ] {
        assert_eq!(
            user.write("a.spv", bytes).spvguard("check a.spv --format json").expect(1, &[]).ids(),
            [id]
        );
    }
}

#[test]
fn standard_input_and_pipes_are_read() {
    for name in ["-", "/dev/stdin"] {
        let user = Game::user();
        let mut child = user
            .spvguard_command(&format!("check {name}"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(&invalid(1)).unwrap();
        Said::from(child.wait_with_output().unwrap())
            .expect(1, &[if name == "-" { "in standard input" } else { "in /dev/stdin" }]);
    }
}

#[test]
fn modules_inside_any_file_are_found_with_their_offsets() {
    let (user, parts) = (
        Game::user(),
        [
            b"pak".to_vec(),
            too_large(),
            vec![0xff; 6],
            valid(1),
            invalid(1),
            b"tail".into(),
            valid(2)[..40].into(),
        ],
    );
    let said = user
        .write("game.pak", parts.concat())
        .spvguard("check game.pak --format json")
        .expect(1, &["3 modules", "is cut off"]);
    let found: Vec<_> =
        said.findings().iter().map(|it| (it["shader"].clone(), it["origins"][0]["offset"].clone())).collect();
    assert_eq!(found, [1, 4].map(|part| (json!(hash(&parts[part])), json!(parts[..part].concat().len()))));
    user.write("first.bin", [valid(1), b"trailer".into()].concat())
        .spvguard("check first.bin")
        .expect(0, &["1 module"]);
    user.write("two.spv", [valid(1), invalid(1)].concat())
        .spvguard("check two.spv")
        .expect(1, &["2 modules, 1 offender"]);
}

#[test]
fn input_without_a_shader_never_passes_and_says_what_it_is() {
    let user = Game::user();
    let utf16: Vec<_> = "\u{feff}#version 450".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, words) in [
        (&b""[..], "is empty"),
        (b"#version 450\nvoid main() {}", "GLSL source"),
        (&utf16, "GLSL source"),
        (b"const char *code = \"OpCapability Shader\";", "assembly text"),
        (b"\x1f\x8b\x08", "unpack it"),
        (b"\x81FOSSILIZEDB\0\0\0\x06", "no shader"),
        (b"hello", "no SPIR-V"),
    ] {
        user.write("x", content).spvguard("check x").expect(2, &["spvguard: x: ", words]);
    }
    user.spvguard("check missing").expect(2, &["missing: No such file"]);
    user.write("folder/readme", "hi").spvguard("check folder").expect(2, &["no file in this folder"]);
    user.write("folder/a.spv", invalid(1))
        .write("folder/b.SPV", "")
        .spvguard("check folder")
        .expect(2, &["b.SPV: it is empty", "1 offender"]);
}

#[test]
fn a_lone_module_is_checked_at_each_entry_point_and_a_default_only_warns() {
    let user = Game::user();
    let sized = "%n = OpSpecConstant %uint 20000, SpecId 0; %t = OpTypeArray %uint %n; %v = var Workgroup t";
    let second = "OpEntryPoint GLCompute %wide \"wide\"; OpExecutionMode %wide LocalSize 64 64 1
        %wide = OpFunction %void None %main_type; %l = OpLabel; OpReturn; OpFunctionEnd";
    for (code, exit, severity, entry) in [
        (compute(sized), 0, "warning", "main"),
        (compute(&format!("{sized}; %fixed = var Workgroup arr20000_uint")), 1, "error", "main"),
        (compute(second), 1, "error", "wide"),
    ] {
        let findings =
            user.write("a.spv", code).spvguard("check a.spv --format json").expect(exit, &[]).findings();
        assert_eq!(
            findings.iter().map(|it| json!([it["severity"], it["entry"]])).collect::<Value>(),
            json!([[severity, entry]])
        );
    }
}

#[test]
fn an_earlier_run_is_checked_with_its_specialization_for_another_gpu() {
    for (dump, words) in [("all", "2 modules, 1 stage, 1 offender"), ("offenders", "SPVGUARD_DUMP=all")] {
        let run = Game::new().on_fake(&generous()).set("SPVGUARD_DUMP", dump).play(|| {
            let gpu = Gpu::plain();
            gpu.module(&valid(1)).unwrap();
            gpu.compute(&Stage::compute(gpu.module(&samples::tiles()).unwrap()).values(&[128, 32])).unwrap();
        });
        let said =
            run.game.spvguard("check runs --device amd-rx-5700").expect(1, &["rows=128 cols=32", words]);
        assert_eq!(said.stderr.contains("kept only offenders"), dump == "offenders");
        run.game.spvguard("check runs --device amd-rx-9070-xt").expect(0, &[]);
        let again = Said::by(
            run.game
                .spvguard_command("check runs --format json --device")
                .arg(run.folder().join("device.json")),
        );
        let essence = |findings: Vec<Value>| {
            findings.iter().map(|it| json!([it["id"], it["message"], it["locations"]])).collect::<Value>()
        };
        assert_eq!(essence(again.findings()), essence(run.findings()));
        Said::by(run.game.spvguard_command("check missing --out").arg(run.folder()))
            .expect(2, &["a game's run"]);
    }
}

#[test]
fn out_replaces_only_an_earlier_check() {
    let user = Game::user();
    user.write("a.spv", invalid(1))
        .write("b.spv", invalid(2))
        .spvguard("check a.spv --out out")
        .expect(1, &[]);
    user.write("out/shaders/mine.txt", "").spvguard("check b.spv --out out").expect(1, &["1 offender"]);
    assert_eq!(machine::files_in(&user.path("out/shaders")).len(), 4);
    user.spvguard("check out --out out").expect(2, &["an input too"]);
    user.write("full/mine", "").spvguard("check a.spv --out full").expect(1, &["run folder full/spvguard-"]);
    user.spvguard("check a.spv --out b.spv/below").expect(2, &["b.spv is a file"]);
}

#[test]
fn hostile_modules_are_survived_and_hide_no_other() {
    let Some(hostile) = machine::material("hostile") else { return };
    let user = Game::user();
    user.write("last.spv", too_large());
    let said = Said::by(user.spvguard_command("check --format json").arg(&hostile).arg("last.spv"));
    let ids = said.expect(1, &[&format!("{} modules", machine::files_in(&hostile).len() + 1)]).ids();
    assert!(ids.contains(&"time-limit".into()) && ids.last().unwrap() == "06530", "{ids:?}");
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let Some(script) = machine::program("script") else { return };
    let user = Game::user().set("TERM", "xterm").set("PATH", machine::built());
    user.write("a.spv", valid(1));
    Said::by(user.command(script).args(["-qec", "spvguard check a.spv", "/dev/null"])).expect(0, &["100%"]);
    assert_eq!(user.spvguard("check a.spv").stderr, "");
}
