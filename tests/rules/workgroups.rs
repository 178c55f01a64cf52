//! Sizes of workgroups and of shared memory, where a first attempt goes wrong.

use spirv::Module;
use spvguard_calls::{MapEntry, Route, Specialization, Stage, StageKind, Supply};
use spvguard_check::{Finding, Severity, rules};
use spvguard_tests::assembly::{assemble, compute};
use spvguard_tests::devices;
use spvguard_tests::run::short_id;

fn check(code: &[u8], entry: &str, values: &[u64]) -> Vec<Finding> {
    let entries = (0..).zip(values).map(|(id, value)| MapEntry {
        constant_id: id,
        offset: 4 * id,
        size: 4,
        value: Some(*value),
    });
    let specialization = Specialization {
        entries: entries.collect(),
        data_size: 4 * values.len() as u64,
        ..Default::default()
    };
    let stage = Stage {
        kind: StageKind::COMPUTE,
        entry: Some(entry.into()),
        specialization,
        supply: Supply { module: true, ..Supply::default() },
        ..Stage::default()
    };
    rules::check_stage(&Module::read(&spirv::words(code)), &stage, Route::Compute, &devices::generous())
}

fn verdict(text: &str, values: &[u64]) -> String {
    let findings = check(&compute(text), "main", values);
    findings.iter().map(|it| format!("{} {}", it.severity, short_id(&it.id))).collect::<Vec<_>>().join(", ")
}

#[test]
fn two_entry_points_that_each_fit() {
    let code = assemble(
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %first \"first\"
         OpEntryPoint GLCompute %second \"second\"
         OpEntryPoint GLCompute %both \"both\"
         %void = OpTypeVoid %type = OpTypeFunction %void %uint = OpTypeInt 32 0 %length = OpConstant %uint 8192
         %array = OpTypeArray %uint %length %pointer = OpTypePointer Workgroup %array
         %a = OpVariable %pointer Workgroup %b = OpVariable %pointer Workgroup
         %both = OpFunction %void None %type %l0 = OpLabel
         %r1 = OpFunctionCall %void %first %r2 = OpFunctionCall %void %second OpReturn OpFunctionEnd
         %first = OpFunction %void None %type %l1 = OpLabel %x = OpLoad %array %a OpReturn OpFunctionEnd
         %second = OpFunction %void None %type %l2 = OpLabel %y = OpLoad %array %b OpReturn OpFunctionEnd",
        (1, 0),
    );
    assert_eq!(["first", "second", "both"].map(|entry| check(&code, entry, &[]).len()), [0, 0, 1]);
}

#[test]
fn sizes_do_not_wrap() {
    assert_eq!(verdict("%v = var Workgroup arr1073741824_uint", &[]), "error 06530");
    assert_eq!(verdict("%v = var Workgroup arr134217728_uint", &[]), "error 06530");
    assert_eq!(verdict("%v = var Workgroup arr2147483648_arr2147483648_arr4_uint", &[]), "error 06530");
    assert!(verdict("mode LocalSize 65536 65536 1", &[]).contains("error 06432"));
    assert!(verdict("mode LocalSize 2147483648 2147483648 4", &[]).contains("error 06432"));
}

#[test]
fn padding_alone_gives_a_warning() {
    assert_eq!(verdict("%v = var Workgroup arr2048_v3float", &[]), "");
    assert_eq!(verdict("%v = var Workgroup arr2049_v3float", &[]), "warning 06530");
    assert_eq!(verdict("%v = var Workgroup arr2731_v3float", &[]), "error 06530");
    assert_eq!(verdict("%v = var Workgroup arr8193_bool", &[]), "warning 06530");
}

#[test]
fn explicit_blocks_overlap_and_end_at_their_last_byte() {
    let blocks = |offset: u32| {
        let block = |name| {
            format!(
                "%{name} = struct uint v4uint, Block, 0: Offset {offset}, 1: Offset 0; %{name}v = var Workgroup {name}, Aliased;"
            )
        };
        block("a") + &block("b")
    };
    assert_eq!([verdict(&blocks(32764), &[]), verdict(&blocks(32768), &[])], ["", "error 06530"]);
}

#[test]
fn the_built_in_wins_over_the_mode() {
    let text = "mode LocalSize 4096 1 1; %x = OpSpecConstant %uint 1, SpecId 0
        %size = OpSpecConstantComposite %v3uint %x %uint_2 %uint_1, BuiltIn WorkgroupSize";
    assert_eq!([verdict(text, &[]), verdict(text, &[512]), verdict(text, &[513])], ["", "", "error 06432"]);
}

#[test]
fn chains_of_operations_are_folded() {
    let text = "%wide = OpSpecConstantFalse %bool, SpecId 0; %shift = OpSpecConstant %uint 0, SpecId 1
        %pair = OpSpecConstantComposite %v2uint %uint_1 %shift; %moved = OpSpecConstantOp %v2uint ShiftLeftLogical %pair %pair
        %picked = OpSpecConstantOp %uint CompositeExtract %moved 1; %z = OpSpecConstantOp %uint Select %wide %picked %uint_1
        mode LocalSizeId %uint_1 %uint_1 %z";
    assert_eq!(
        [verdict(text, &[0, 5]), verdict(text, &[1, 4]), verdict(text, &[1, 5])],
        ["", "", "error 06431"]
    );
}

#[test]
fn a_size_without_a_value_is_unchecked() {
    let code = compute(
        "%n = OpSpecConstant %uint 1, SpecId 0; %x = OpSpecConstantOp %uint UDiv %uint_8 %n; mode LocalSizeId %x %x %x",
    );
    assert_eq!(
        check(&code, "main", &[0]).iter().map(|it| it.severity).collect::<Vec<_>>(),
        [Severity::Unchecked]
    );
}
