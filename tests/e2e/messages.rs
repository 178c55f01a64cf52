//! What someone who must fix a shader is told.

use crate::prelude::*;

#[test]
fn a_missing_feature_is_one_message_and_each_id_is_kept() {
    let code = shader_of_version(
        (1, 0),
        "GLCompute",
        "cap StorageBuffer16BitAccess Int64; ext SPV_KHR_16bit_storage SPV_KHR_storage_buffer_storage_class
         %block = struct half, Block, 0: Offset 0; %data = var StorageBuffer block, DescriptorSet 0, Binding 0",
    );
    let game = Game::new()
        .on_fake(&spvguard_tests::devices::changed(generous(), "VK_KHR_storage_buffer_storage_class"));
    let run = modules(&game, &Setup::new("1.0 VK_KHR_storage_buffer_storage_class"), &[&code]);
    assert!(run.findings().len() >= 4, "{}", run.stderr());
    let texts = [
        run.stderr(),
        game.spvguard("report").stdout,
        game.spvguard(&format!("check runs/{}", run.folder().file_name().unwrap().display())).stdout,
    ];
    for (text, times) in texts.iter().zip([2, 2, 1]) {
        let headlines = Vec::from_iter(text.lines().filter(|it| it.contains("error[")));
        let with = |name| headlines.iter().filter(|it| it.contains(name)).count();
        assert_eq!(
            [with("storageBuffer16BitAccess"), with("shaderInt64"), headlines.len()],
            [times, times, 2 * times],
            "{text}"
        );
        assert!(text.contains("08742 (enable VK_KHR_16bit_storage too)"), "{text}");
    }
    assert!(texts[2].contains("2 errors"));
}

#[test]
fn a_module_that_is_too_new_names_both_versions_and_both_ways_out() {
    let run = modules(&fake(), &Setup::new("1.1"), &[shader_of_version((1, 6), "GLCompute", "")]);
    let words = [
        "the module is SPIR-V 1.6; the program asked for Vulkan 1.1, which takes up to SPIR-V 1.3",
        "ask for Vulkan 1.3 in VkApplicationInfo's apiVersion, or compile the shader for Vulkan 1.1",
    ];
    assert!(words.iter().all(|it| run.said(it) > 0), "{}", run.stderr());
}

#[test]
fn a_limit_on_locations_points_at_the_variable() {
    let position = "%position = var Output v4float, BuiltIn Position; OpStore %position %null_v4float";
    let codes = [31, 32].map(|location| {
        let outputs = format!("%first = var Output v4float, Location 0; %last = var Output v4float, Location {location}; OpName %last \"last\"");
        shader("Vertex", &format!("{outputs}; {position}"))
    });
    let run = modules(&fake(), &Setup::default(), &codes);
    for code in &codes {
        let places =
            Vec::from_iter(run.findings_of(code).iter().map(|it| it["locations"][0]["text"].to_string()));
        assert!(matches!(&places[..], [only] if only.contains("%last = OpVariable")), "{}", run.stderr());
    }
}

#[test]
fn a_refusal_warns_once_of_the_null_handle() {
    let said = |mode| {
        modules(&fake().mode(mode), &Setup::default(), &[invalid(1), invalid(2)])
            .said("may crash on the null handle")
    };
    assert_eq!(["refuse", "wait"].map(said), [1, 0]);
}
