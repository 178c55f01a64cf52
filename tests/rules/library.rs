//! The checker's public interface, as another project uses it.

use spirv::words;
use spvguard_calls::MAX_CODE_SIZE;
use spvguard_checker::{Checker, Device, Findings, Pipeline, Severity, Stage, StageKind};
use spvguard_tests::assembly::{compute, shader};
use spvguard_tests::game::Game;
use spvguard_tests::run::short_id;
use spvguard_tests::samples::{self, invalid, valid};
use spvguard_tests::{devices, machine};

fn checker(device: &Device) -> Checker {
    Checker::builder(device).built_in_validator().build().unwrap()
}

fn ids(findings: Findings) -> Vec<String> {
    findings.iter().map(|it| short_id(it.id())).collect()
}

#[test]
fn a_module_gives_typed_findings_each_time_that_it_is_checked() {
    let mut checker = checker(&Device::default());
    for _ in 0..2 {
        let findings = checker.check_module(&invalid(1));
        let [finding] = &findings[..] else { panic!("{findings}") };
        assert_eq!(
            (finding.severity(), finding.id()),
            (Severity::Error, "VUID-VkShaderModuleCreateInfo-pCode-08737")
        );
        assert_eq!((finding.stage(), finding.entry_point()), (Some("compute"), Some("main")));
        assert_eq!(finding.locations().next().unwrap().text(), "OpStore %flag %true");
        assert!(findings.has_error() && !findings.passed() && finding.help().is_some());
        assert!(checker.check_module(&words(&valid(1))).is_empty());
    }
    assert_eq!(checker.check_module(&compute(samples::THREE_FAULTS)).len(), 3);
}

#[test]
fn findings_print_as_the_program_prints_them() {
    let findings = checker(&Device::default()).check_module(&invalid(1));
    let user = Game::user().set("SPVGUARD_VALIDATOR", "builtin");
    let printed = user.write("a.spv", invalid(1)).spvguard("check a.spv").stdout;
    assert!(printed.replace("  in a.spv\n", "").contains(&findings.to_string()), "{printed}{findings}");

    let mut line = user.spvguard("check a.spv --format json").findings().remove(0);
    line.as_object_mut().unwrap().retain(|name, _| name != "origins" && name != "device");
    assert_eq!(serde_json::from_str::<Vec<serde_json::Value>>(&findings.to_json()).unwrap(), [line]);
}

#[test]
fn what_cannot_be_judged_does_not_pass() {
    let mut checker = checker(&Device::default());
    for code in [compute("OpCapability !7777"), vec![0; MAX_CODE_SIZE as usize + 4]] {
        let findings = checker.check_module(&code);
        assert!(!findings.passed() && !findings.has_error(), "{findings}");
    }
}

#[test]
fn a_device_comes_by_name_profile_or_builder() {
    let profile = devices::generous().to_profile();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &profile).unwrap();
    for device in [
        Device::named(" AMD-RX-5700"),
        Device::named(file.path().to_str().unwrap()),
        Device::from_profile(&profile),
        Device::builder(1, 2).limit("maxComputeSharedMemorySize", 32768).build(),
        Device::default().into_builder().property("maxComputeSharedMemorySize", "32768").build(),
    ] {
        let mut checker = checker(&device.unwrap());
        let [fits, exceeds] =
            [8192, 8193].map(|size| ids(checker.check_module(&samples::with_shared("GLCompute", size))));
        assert_eq!((fits, exceeds), (vec![], vec!["06530".into()]));
    }
    for is_enabled in [false, true] {
        let device = Device::builder(1, 2)
            .feature("shaderInt64", is_enabled)
            .extension("VK_KHR_shader_clock", is_enabled);
        let findings =
            checker(&device.build().unwrap()).check_module(&compute("cap Int64; ext SPV_KHR_shader_clock"));
        assert_eq!(ids(findings), if is_enabled { &[][..] } else { &["08740", "08742"] });
    }
}

#[test]
fn a_mistake_in_a_device_is_named() {
    for (device, words) in [
        (Device::named("voodoo"), "none of minimum-1.0"),
        (Device::from_profile("{"), "not JSON"),
        (Device::builder(13, 0).build(), "no Vulkan 13.0"),
        (
            Device::builder(1, 3).feature("shaderInt65", true).limit("maxClipDistances", 8).build(),
            "no feature shaderInt65",
        ),
        (Device::builder(1, 3).limit("maxComputeWorkGroupSize", 64).build(), "where a list belongs"),
        (Device::builder(1, 3).property("maxClipDistances", "many").build(), "where a whole number belongs"),
    ] {
        let message = device.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_stage_is_checked_as_it_is_specialized() {
    let mut checker = checker(&Device::from_profile(&devices::generous().to_profile()).unwrap());
    let tiles = |rows| Stage::new(StageKind::COMPUTE, &samples::tiles()).constant(0, rows).constant(1, 31);
    assert_eq!(ids(checker.check_stage(&tiles(128))), [""; 0]);
    assert_eq!(ids(checker.check_stage(&tiles(129))), ["06530"]);
    let empty = checker.check_stage(&tiles(0));
    assert!(empty[0].message().contains("[%uint_0"), "{empty}");
    assert_eq!(ids(empty), ["06849"]);
    assert_eq!(ids(checker.check_stage(&tiles(1).entry_point("other"))), ["00707"]);
    assert_eq!(ids(checker.check_stage(&tiles(1).required_subgroup_size(12))), ["02760"]);
    assert_eq!(
        ids(checker.check_stage(
            &tiles(1).flags(ash::vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS.as_raw())
        )),
        ["02759"]
    );
}

#[test]
fn a_pipeline_is_held_against_what_is_given_of_it() {
    use ash::vk::{DescriptorType, Format};
    let mut checker = checker(&Device::default());
    let vertex = shader("Vertex", "%i = var Input float, Location 0; %o = var Output float, Location 0");
    let stages = |location: u32| {
        let uniform = "%b = struct uint, Block, 0: Offset 0; %v = var Uniform b, DescriptorSet 1, Binding 2; %x = OpLoad %b %v";
        let fragment = shader("Fragment", &format!("%i = var Input float, Location {location}; {uniform}"));
        Pipeline::new([Stage::new(StageKind::FRAGMENT, &fragment), Stage::new(StageKind::VERTEX, &vertex)])
    };
    let whole = |kind: DescriptorType, format: Format| {
        stages(0).binding(1, 2, kind.as_raw(), 1, StageKind::FRAGMENT.0).vertex_attribute(0, format.as_raw())
    };
    for (pipeline, expected) in [
        (stages(0), &[][..]),
        (stages(1), &["08743"]),
        (stages(0).push_constants(StageKind::VERTEX.0, 0, 4), &["07988"]),
        (whole(DescriptorType::UNIFORM_BUFFER, Format::R32_SFLOAT), &[]),
        (whole(DescriptorType::STORAGE_BUFFER, Format::R32_SFLOAT), &["07990"]),
        (whole(DescriptorType::UNIFORM_BUFFER, Format::R32_UINT), &["08733"]),
    ] {
        assert_eq!(ids(checker.check_pipeline(&pipeline)), expected);
    }
}

#[test]
fn workers_give_the_same_findings_and_must_be_of_this_release() {
    let builder = Checker::builder(&Device::default()).built_in_validator();
    let mut in_workers = builder.clone().workers(machine::built().join("spvguard")).build().unwrap();
    assert_eq!(in_workers.check_module(&invalid(1)), checker(&Device::default()).check_module(&invalid(1)));

    let user = Game::user();
    let other =
        user.script("other", &format!("exec '{}' worker 0", machine::built().join("spvguard").display()));
    for program in [other, user.path("missing")] {
        let error = builder.clone().workers(program).build().err().unwrap().to_string();
        assert!(error.contains("is no spvguard of this release"), "{error}");
    }
    assert!(builder.validator("/bin/true").build().is_err());
}

#[test]
fn a_named_library_validates_in_this_process() {
    let Some(carried) = machine::carried_validator() else { return };
    let library = carried.join("lib/libSPIRV-Tools.so");
    let mut checker = Checker::builder(&Device::default()).validator(library).build().unwrap();
    assert!(
        checker.validator().starts_with("SPIRV-Tools v2026.4")
            && checker.check_module(&invalid(1)).has_error()
    );
}
