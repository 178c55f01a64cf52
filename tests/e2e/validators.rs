//! Which SPIRV-Tools gives the verdicts, and shaders that are newer than it.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use spvguard_tests::devices;
use spvguard_tests::shell::Said;

use crate::prelude::*;

const FMA: &str = "VK_KHR_shader_fma shaderFmaFloat32";

fn with_fma(result: &str) -> Vec<u8> {
    compute(&format!("cap FMAKHR; ext SPV_KHR_fma; raw FmaKHR %{result} %x %float_1 %float_1 %float_1"))
}

#[test]
fn a_newer_shader_is_unchecked_and_goes_through() {
    let code = with_fma("float");
    let game = fake().set("SPVGUARD_VALIDATOR", "builtin");
    let run = modules(&game.clone().mode("refuse"), &Setup::new(FMA), &[&code]);
    assert_eq!(
        (run.ids(&code), run.counts(["offenders", "unchecked"])),
        (vec!["newer-than-validator".into()], [0, 1])
    );
    assert_eq!(run.seen_by_driver(), [hash(&code)]);
    assert_eq!(
        modules(&game, &Setup::new("VK_KHR_shader_fma"), &[&code]).ids(&code),
        ["08740", "10978", "newer-than-validator"]
    );
}

#[test]
fn a_newer_validator_judges_it() {
    let Some(validator) = machine::spirv_val_since(2026) else { return };
    let (bin, codes) = (validator.parent().unwrap(), [with_fma("float"), with_fma("uint")]);
    let [by_process, on_threads] = Game::both_ways().map(|game| game.on_fake(&generous()).mode("wait"));
    for game in [by_process.set("PATH", bin), on_threads.set("VULKAN_SDK", bin.parent().unwrap())] {
        let run = modules(&game, &Setup::new(FMA), &codes);
        assert_eq!(
            (run.ids(&codes[0]).len(), run.ids(&codes[1])),
            (0, vec!["08737".into()]),
            "{}",
            run.stderr()
        );
        let run = modules(&game.set("SPVGUARD_VALIDATOR", "builtin"), &Setup::new(FMA), &codes);
        assert_eq!(run.counts(["unchecked"]), [2]);
    }
}

#[test]
fn an_older_validator_is_not_asked() {
    let game = fake();
    game.script("bin/spirv-val", "echo 'SPIRV-Tools v2023.1'; [ \"$1\" = --version ]");
    assert_eq!(
        modules(&game, &Setup::new(FMA), &[with_fma("float")])
            .said("the built-in validator (v2025.3) does not know"),
        2
    );
}

#[test]
fn a_chosen_validator_judges_every_shader() {
    for (script, id) in [
        ("echo 'error: line 1: [VUID-Made-up-00001] no'; exit 1", "00001"),
        ("echo 'error: line 1: Invalid opcode: 17'; exit 1", "newer-than-validator"),
        ("echo 'error: Unrecognized target env'; exit 1", "no-validator"),
        ("kill -SEGV $$", "validator-crashed"),
    ] {
        for game in Game::both_ways() {
            let validator = game.script("my validator", script);
            let run = modules(
                &game.mode("wait").set("SPVGUARD_VALIDATOR", validator),
                &Setup::default(),
                &[valid(1)],
            );
            assert_eq!(run.ids(&valid(1)), [id]);
        }
    }
}

const CARRIED: &str = "SPIRV-Tools v2026.4";

/// Only a current validator knows that a 4-byte load must be aligned to 4.
fn misaligned() -> Vec<u8> {
    compute(
        "cap PhysicalStorageBufferAddresses; OpMemoryModel PhysicalStorageBuffer64 GLSL450
         %p = OpBitcast %ptr_PhysicalStorageBuffer_uint %null_v2uint; %x = OpLoad %uint %p Aligned 2",
    )
}

fn play_misaligned(game: &Game) -> Run {
    modules(game, &Setup::new("bufferDeviceAddress"), &[misaligned()])
}

fn validator_of(run: &Run) -> String {
    let named = run.summary()["validator"].as_str().unwrap().to_owned();
    assert_eq!(run.said(&format!("the validator is {named}")), 1, "{}", run.stderr());
    named
}

fn library_in(prefix: &Path) -> std::path::PathBuf {
    prefix.join("lib/libSPIRV-Tools-shared.so")
}

#[test]
fn the_newest_library_is_found_in_the_sdk_beside_a_program_or_by_name() {
    let (Some(stack), Some(carried)) = (machine::current_stack(), machine::carried_validator()) else {
        return;
    };
    let linked = fake();
    symlink(carried.join("bin/spirv-val"), linked.path("bin/spirv-val")).unwrap();
    let both =
        |first: &Path, second: &Path| std::env::join_paths([first.join("bin"), second.join("bin")]).unwrap();
    for game in [
        fake().set("VULKAN_SDK", &carried),
        fake().set("VULKAN_SDK", &stack).set("PATH", both(&stack, &carried)),
        fake().set("PATH", both(&carried, &stack)),
        fake().set("SPVGUARD_VALIDATOR", library_in(&carried)),
        linked,
    ] {
        let run = play_misaligned(&game);
        let named = validator_of(&run);
        assert!(named.starts_with(CARRIED) && named.ends_with(".so)"), "{named}");
        assert_eq!(
            (run.ids(&misaligned()), &run.findings()[0]["validator"]),
            (vec!["06314".into()], &json!(CARRIED))
        );
    }
    let run = play_misaligned(&fake().set("VULKAN_SDK", &carried).set("SPVGUARD_VALIDATOR", "builtin"));
    assert_eq!((validator_of(&run).as_str(), run.findings().len()), ("SPIRV-Tools v2025.3 (built in)", 0));
}

#[test]
fn a_program_serves_where_it_is_newer_than_every_library() {
    let (Some(stack), Some(carried)) = (machine::current_stack(), machine::carried_validator()) else {
        return;
    };
    let game = fake().set("VULKAN_SDK", stack);
    let program = game.script("bin/spirv-val", &format!("exec '{}/bin/spirv-val' \"$@\"", carried.display()));
    let run = play_misaligned(&game);
    assert_eq!(
        (validator_of(&run), run.ids(&misaligned())),
        (format!("{CARRIED} ({})", program.display()), vec!["06314".into()])
    );
}

#[test]
fn no_library_is_loaded_into_the_game() {
    let Some(carried) = machine::carried_validator() else { return };
    for game in Game::both_ways() {
        let game = game.on_fake(&generous()).mode("refuse").set("VULKAN_SDK", &carried);
        game.set("SPVGUARD_VALIDATOR", library_in(&carried)).play(|| {
            assert_eq!(Setup::new("bufferDeviceAddress").create().module(&misaligned()), Err(REFUSED));
            assert!(!fs::read_to_string("/proc/self/maps").unwrap().contains("SPIRV-Tools"));
        });
    }
}

#[test]
fn a_library_that_does_not_load_is_passed_over_unless_it_was_named() {
    let game = fake();
    let library = game.path("sdk/lib/libSPIRV-Tools-shared.so");
    fs::write(&library, "no library").unwrap();
    let run = modules(&game.clone().set("VULKAN_SDK", "sdk"), &Setup::default(), &[invalid(1)]);
    assert_eq!(
        (run.said("libSPIRV-Tools-shared.so is not used"), run.ids(&invalid(1))),
        (1, vec!["08737".into()])
    );
    let run = modules(&game.set("SPVGUARD_VALIDATOR", library), &Setup::default(), &[valid(1)]);
    assert_eq!(run.ids(&valid(1)), ["no-validator"]);
}

#[test]
fn a_pass_under_one_validator_is_not_taken_from_the_cache_under_another() {
    let (game, Some(carried)) = (fake(), machine::carried_validator()) else { return };
    assert_eq!(play_misaligned(&game.clone().set("SPVGUARD_VALIDATOR", "builtin")).findings().len(), 0);
    assert_eq!(play_misaligned(&game.set("VULKAN_SDK", carried)).ids(&misaligned()), ["06314"]);
}

#[test]
fn a_library_finds_further_faults_and_specializes_what_the_built_in_one_cannot_read() {
    let Some(carried) = machine::carried_validator() else { return };
    let needs = "cap FMAKHR; ext SPV_KHR_fma; raw FmaKHR %float %fused %float_1 %float_1 %float_1";
    let three = compute(&format!("{needs}; {}", samples::THREE_FAULTS));
    let sized = compute(&format!(
        "{needs}; %n = OpSpecConstant %uint 1, SpecId 0; %a = OpTypeArray %uint %n; %v = var Private a"
    ));
    let play = |game: Game| {
        game.play(|| {
            let gpu = Setup::new(FMA).create();
            gpu.module(&three).unwrap();
            let module = gpu.module(&sized).unwrap();
            [0, 4].into_iter().for_each(|length| _ = gpu.compute(&Stage::compute(module).values(&[length])));
        })
    };
    let run = play(fake().set("VULKAN_SDK", &carried));
    assert_eq!(
        (run.ids(&three), run.ids(&sized)),
        (vec!["08737".into(); 3], vec!["06849".into()]),
        "{}",
        run.stderr()
    );
    assert!(
        fs::read_to_string(run.dump(&three, "spvasm").unwrap()).unwrap().contains("OpFmaKHR %float %float_1")
    );
    // A program comes without an optimizer. The length of 4 needs none, since it cannot make the module invalid.
    let run = play(fake().set("SPVGUARD_VALIDATOR", carried.join("bin/spirv-val")));
    assert_eq!(
        (run.ids(&three).len(), run.ids(&sized)),
        (3, vec!["unknown-value".into()]),
        "{}",
        run.stderr()
    );
}

#[test]
fn the_sizes_of_descriptors_come_from_the_device() {
    const AFTER_AN_IMAGE: &str = r#"OpCapability Shader
        OpCapability DescriptorHeapEXT
        OpCapability UntypedPointersKHR
        OpExtension "SPV_EXT_descriptor_heap"
        OpExtension "SPV_KHR_untyped_pointers"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %heap
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %heap BuiltIn ResourceHeapEXT
        OpMemberDecorateIdEXT %pair 0 OffsetIdEXT %zero
        OpMemberDecorateIdEXT %pair 1 OffsetIdEXT %second
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %second = OpConstant %uint 32
        %image = OpTypeImage %uint 2D 0 0 0 1 Unknown
        %pair = OpTypeStruct %image %image
        %pointer = OpTypeUntypedPointerKHR UniformConstant
        %heap = OpUntypedVariableKHR %pointer UniformConstant
        %main = OpFunction %void None %signature
        %start = OpLabel
        %first = OpUntypedAccessChainKHR %pointer %pair %heap %zero
        OpReturn
        OpFunctionEnd"#;
    let (user, Some(carried)) = (Game::user(), machine::carried_validator()) else { return };
    user.write("heap.spvasm", AFTER_AN_IMAGE);
    let mut assembler = Command::new(carried.join("bin/spirv-as"));
    Said::by(assembler.args(["heap.spvasm", "-o", "heap.spv"]).current_dir(user.home())).expect(0, &[]);
    let code = fs::read(user.path("heap.spv")).unwrap();
    let others = "bufferDescriptorSize=16 bufferDescriptorAlignment=8 samplerDescriptorSizeOfDescriptorHeapPropertiesEXT=24 \
        samplerDescriptorAlignment=4 tensorDescriptorSizeOfDescriptorHeapTensorPropertiesARM=48 tensorDescriptorAlignment=16";
    for validator in [library_in(&carried), carried.join("bin/spirv-val")] {
        for (size, offenders) in [(32, 0), (64, 1)] {
            let device = devices::changed(
                generous(),
                &format!("{others} imageDescriptorSize={size} imageDescriptorAlignment=32"),
            );
            let game = Game::new()
                .on_fake(&device)
                .set("SPVGUARD_VALIDATOR", &validator)
                .set("SPVGUARD_DUMP", "all");
            let run = modules(&game, &Setup::of(&device), &[&code]);
            assert_eq!(run.counts(["offenders", "unchecked"]), [offenders, 0], "{}", run.stderr());
            let options = format!(
                "--buffer-descriptor-layout 16:8 --image-descriptor-layout {size}:32 --sampler-descriptor-layout 24:4 \
                 --tensor-descriptor-layout 48:16"
            );
            assert!(run.reasons(&code).replace('\'', "").contains(&options), "{}", run.reasons(&code));
        }
    }
}

/// `source` is the text of its one file, if it has any, and `line` where the body claims to be.
fn with_debug_info(source: &str, line: u32, body: &str) -> Vec<u8> {
    compute(&format!(
        "ext SPV_KHR_non_semantic_info; %set = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
         %file = OpString \"a.comp\"; %text = OpString \"one line\"; %source = OpExtInst %void %set DebugSource %file {source}
         %v = var Function uint; %at = OpExtInst %void %set !103 %source %uint_{line} %uint_{line} %uint_0 %uint_0; {body}"
    ))
}

#[test]
fn faulty_debug_info_is_a_warning_and_hides_no_error() {
    let Some(carried) = machine::carried_validator() else { return };
    const FAULT: &str = "OpStore %v %true";
    let cases = [
        (with_debug_info("%text", 1, ""), &[][..]),
        (with_debug_info("%text", 9, ""), &["debug-info"]),
        (with_debug_info("%text", 9, FAULT), &["08737", "debug-info"]),
        // The validator quotes the source after its complaint, and crashes where there is none.
        (with_debug_info("%text", 1, FAULT), &["08737"]),
        (with_debug_info("", 1, FAULT), &["08737"]),
    ];
    for validator in [library_in(&carried), carried.join("bin/spirv-val")] {
        let game = fake().mode("refuse").set("SPVGUARD_VALIDATOR", validator);
        let run = modules(&game, &Setup::new("1.3"), &cases.each_ref().map(|it| &it.0));
        assert_eq!(run.seen_by_driver(), [hash(&cases[0].0), hash(&cases[1].0)]);
        for (code, ids) in &cases {
            assert_eq!(run.ids(code), *ids, "{}", run.stderr());
        }
        for error in run.findings().iter().filter(|it| it["severity"] == "error") {
            assert!(error["message"].as_str().unwrap().ends_with("'s type."), "{error}");
            assert!(error["locations"][0]["text"].as_str().unwrap().starts_with("OpStore"), "{error}");
        }
    }
}

#[test]
fn the_built_in_validator_names_the_fault_on_which_another_crashes() {
    let game = fake();
    let game = game.clone().set("SPVGUARD_VALIDATOR", game.script("fragile", "kill -SEGV $$"));
    assert_eq!(modules(&game, &Setup::default(), &[invalid(1)]).ids(&invalid(1)), ["08737"]);
}

#[test]
fn a_fault_that_both_we_and_the_validator_check_is_reported_once_and_alike() {
    let Some(carried) = machine::carried_validator() else { return };
    let codes = [
        compute("%n = var Workgroup uint; %x = OpAtomicLoad %uint %n %uint_2 %uint_272"),
        compute("OpMemoryBarrier %uint_2 %uint_8"),
        shader("MeshEXT", "%o = var Output arr3_float, Location 0; %x = OpLoad %arr3_float %o"),
    ];
    let [old, new] = ["builtin".into(), library_in(&carried)].map(|validator| {
        let run = modules(
            &fake().set("SPVGUARD_VALIDATOR", validator),
            &Setup::new("VK_EXT_mesh_shader meshShader"),
            &codes,
        );
        assert_eq!(codes.each_ref().map(|it| run.ids(it)), [["10866"], ["10870"], ["07107"]]);
        codes.each_ref().map(|it| run.findings_of(it))
    });
    assert_eq!(old, new);
}
