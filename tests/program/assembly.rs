//! `.spvasm` as input.

use spvguard_tests::gpu::{Gpu, Stage};

use crate::prelude::*;

const STORES_A_BOOL: &str = "OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%bool = OpTypeBool
%pointer = OpTypePointer Function %uint
%one = OpConstant %uint 1
%true = OpConstantTrue %bool
%main = OpFunction %void None %signature
%start = OpLabel
%flag = OpVariable %pointer Function
OpStore %flag %true
OpReturn
OpFunctionEnd
";

fn corrected() -> String {
    STORES_A_BOOL.replace("%flag %true", "%flag %one")
}

#[test]
fn text_is_checked_however_it_is_saved() {
    let user = Game::user();
    let spaced = format!("\u{feff}\n\n ; a comment\n{}\n\n", STORES_A_BOOL.replace('\n', " \r\n\t"));
    for (name, content) in [
        ("a.spvasm", STORES_A_BOOL.into()),
        ("b.SPVASM", utf_16(STORES_A_BOOL)),
        ("c.txt", spaced.into_bytes()),
    ] {
        let said = user.write(name, content).spvguard(&format!("check {name} --format json")).expect(1, &[]);
        assert_eq!(
            (said.ids(), &said.findings()[0]["origins"][0]["file"]),
            (vec!["08737".into()], &json!(name))
        );
    }
    user.write("a.spvasm", corrected()).spvguard("check a.spvasm").expect(0, &["1 module, 0 offenders"]);
}

#[test]
fn text_that_does_not_assemble_names_its_line() {
    let user = Game::user();
    user.write("a.spvasm", STORES_A_BOOL.replace("OpTypeBool", "OpTypeBoll"));
    user.spvguard("check a.spvasm").expect(2, &["a.spvasm: it does not assemble: line 8: ", "OpTypeBoll"]);
    user.write("a.spvasm", "; only this\n").spvguard("check a.spvasm").expect(2, &["no instruction"]);
}

#[test]
fn the_version_is_the_stated_one_or_else_the_devices() {
    let user = Game::user();
    user.write("a.spvasm", corrected()).spvguard("check a.spvasm --target-env vulkan1.0").expect(0, &[]);
    user.write("a.spvasm", format!("; SPIR-V\n; Version: 1.3\n{}", corrected()));
    user.spvguard("check a.spvasm --target-env vulkan1.0").expect(1, &["is SPIR-V 1.3"]);
}

#[test]
fn in_a_folder_text_counts_unless_its_binary_is_beside_it() {
    let user = Game::user();
    user.write("in/a.spvasm", STORES_A_BOOL).write("in/notes.txt", STORES_A_BOOL);
    user.spvguard("check in").expect(1, &["1 module, 1 offender"]);
    user.write("in/a.spv", valid(1)).spvguard("check in").expect(0, &["1 module, 0 offenders"]);
}

#[test]
fn an_edited_dump_is_checked_as_its_run_used_it() {
    let run = Game::new().play(|| {
        let gpu = Gpu::plain();
        _ = gpu.compute(&Stage::compute(gpu.module(&samples::tiles()).unwrap()).values(&[128, 32]));
    });
    let dump = run.dump(&samples::tiles(), "spvasm").unwrap();
    let check = || Said::by(run.game.spvguard_command("check").arg(&dump));
    check().expect(1, &["as the run enabled it", "06530", "rows=128"]);
    fs::write(&dump, fs::read_to_string(&dump).unwrap().replace("IAdd", "ISub")).unwrap();
    check().expect(0, &["1 stage, 0 offenders"]);
}
