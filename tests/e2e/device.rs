//! What the layer knows of the device, held against ash's own structs.

use spvguard_calls::Device;
use spvguard_calls::device::{ApiVersion, Feature, Property};

use crate::prelude::*;

fn recorded(run: &Run, file: &str) -> Device {
    Device::from_profile(&run.text(file)).unwrap()
}

#[test]
fn a_feature_counts_through_whichever_struct_enabled_it() {
    let run = Game::new().play(|| {
        let mut own = vk::PhysicalDeviceShaderFloat16Int8Features::default().shader_int8(true);
        let mut umbrella = vk::PhysicalDeviceVulkan12Features::default().shader_int8(true);
        let core = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let mut wrapped = vk::PhysicalDeviceFeatures2::default().features(core);
        let info = vk::DeviceCreateInfo::default();
        for info in [
            info.enabled_features(&core).push_next(&mut own),
            info.push_next(&mut wrapped).push_next(&mut umbrella),
        ] {
            Setup::default().create_with(info).module(&compute("cap Int8 Int64")).unwrap();
        }
    });
    assert_eq!(run.findings(), NONE);
    assert_eq!(recorded(&run, "device.json").features, [Feature::shaderInt8, Feature::shaderInt64].into());
    assert!(!run.folder().join("device-2.json").exists(), "the second device was described differently");
}

#[test]
fn a_feature_of_vulkan_1_4_counts() {
    let (Some(off), Some(on)) = (on_lavapipe("1.4"), on_lavapipe("1.4 shaderExpectAssume")) else { return };
    let code = compute("cap ExpectAssumeKHR; ext SPV_KHR_expect_assume");
    assert_eq!(modules(&Game::new(), &off, &[&code]).ids(&code), ["08740"]);
    assert_eq!(modules(&Game::new(), &on, &[&code]).ids(&code), NONE);
}

#[test]
fn limits_are_the_drivers() {
    let run = Game::new().play(|| {
        let gpu = Gpu::plain();
        let (mut subgroup, mut newer) =
            <(vk::PhysicalDeviceSubgroupProperties, vk::PhysicalDeviceVulkan12Properties)>::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup).push_next(&mut newer);
        // SAFETY: the instance lives, and has Vulkan 1.2.
        unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut all) };
        let limits = all.properties.limits;
        let device = wait_for("device.json", || {
            Device::from_profile(&fs::read_to_string(own_run_folder().join("device.json")).ok()?).ok()
        });
        assert_eq!(
            device.limit(Property::maxComputeSharedMemorySize),
            Some(limits.max_compute_shared_memory_size.into())
        );
        assert_eq!(
            device.axis_limit(Property::maxComputeWorkGroupSize, 2),
            Some(limits.max_compute_work_group_size[2].into())
        );
        assert_eq!(device.limit(Property::nonCoherentAtomSize), Some(limits.non_coherent_atom_size));
        assert_eq!(device.limit(Property::subgroupSize), Some(subgroup.subgroup_size.into()));
        assert_eq!(
            device.limit(Property::maxTimelineSemaphoreValueDifference),
            Some(newer.max_timeline_semaphore_value_difference)
        );
    });
    assert_eq!(run.said("Vulkan 1.2 (the GPU offers 1."), 1);
}

#[test]
fn the_version_is_the_lower_of_program_and_gpu() {
    let mut older = generous();
    older.properties.insert(Property::apiVersion, json!(vk::make_api_version(0, 1, 1, 200)));
    let run = modules(&Game::new().on_fake(&older), &Setup::new("1.3"), &[valid(1)]);
    assert_eq!(
        (recorded(&run, "device.json").api_version, run.ids(&valid(1))),
        (ApiVersion::new(1, 1), vec!["08737".into()])
    );
}

#[test]
fn a_limit_that_vulkan_1_0_cannot_ask_for_is_unknown_and_not_zero() {
    let limit = |setup| {
        let run = modules(&fake(), &Setup::new(setup), &[valid(1)]);
        recorded(&run, "device.json").limit(Property::maxMeshTotalMemorySize)
    };
    assert_eq!(limit("1.0 VK_NV_mesh_shader"), None);
    assert_eq!(limit("1.0 VK_NV_mesh_shader VK_KHR_get_physical_device_properties2"), Some(16384));
}

#[test]
fn instances_devices_and_threads_at_once_and_again() {
    let needs_int64 = compute("cap Int64");
    for game in Game::both_ways() {
        let run = game.mode("refuse").play(|| {
            for round in 0..2 {
                std::thread::scope(|scope| {
                    for thread in 0..4 {
                        let needs_int64 = &needs_int64;
                        scope.spawn(move || {
                            let gpu = Setup::new(if thread % 2 == 0 { "shaderInt64" } else { "" }).create();
                            assert_eq!(gpu.module(needs_int64).is_ok(), thread % 2 == 0);
                            assert_eq!(gpu.module(&invalid(4 * round + thread)), Err(REFUSED));
                        });
                    }
                });
                // The loader has unloaded the layer by now.
                let summary = || fs::read_to_string(own_run_folder().join("summary.json")).unwrap();
                wait_for("the summary", || summary().contains(r#""ended": "clean""#).then_some(()));
            }
        });
        assert_eq!((run.counts(["modules", "offenders"]), run.said("the checker runs")), ([9, 9], 1));
        let is_device =
            |path: &&std::path::PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("device");
        assert_eq!(
            machine::files_in(run.folder()).iter().filter(is_device).count(),
            2,
            "the eight are of two kinds"
        );
    }
}
