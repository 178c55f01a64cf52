//! A replay gives the driver what the game gave it, as far as this GPU can take it.

use ash::vk::{self, DynamicState as D, ShaderStageFlags as Kind};
use spvguard_calls::model::structures::VkRenderPassCreateInfo;
use spvguard_tests::devices::{changed, generous};
use spvguard_tests::gpu::{Gpu, Setup, Source, Stage};
use spvguard_tests::run::Run;

use crate::prelude::*;

fn record(setup: &Setup, play: impl FnOnce(&Gpu)) -> Run {
    let game = Game::new().on_fake(&changed(generous(), "VK_KHR_swapchain VK_KHR_load_store_op_none"));
    game.set("SPVGUARD_DUMP", "all").play(|| play(&setup.create()))
}

fn draw(gpu: &Gpu, adjust: impl FnOnce(&mut vk::GraphicsPipelineCreateInfo)) {
    let stage = |kind, model| Stage::new(kind, Source::Module(gpu.module(&shader(model, "")).unwrap()));
    gpu.graphics_with(&[stage(Kind::VERTEX, "Vertex"), stage(Kind::FRAGMENT, "Fragment")], adjust).unwrap();
}

fn replay_on(run: &Run, changes: &str) -> Said {
    Said::by(Game::user().on_fake(&changed(generous(), changes)).spvguard_command("replay").arg(run.folder()))
}

#[test]
fn a_layout_or_a_store_operation_that_the_gpu_lacks_is_adapted() {
    let run = record(&Setup::new("VK_KHR_swapchain VK_KHR_load_store_op_none"), |gpu| {
        let attachment = json!({
            "format": 37, "samples": 1, "storeOp": vk::AttachmentStoreOp::NONE.as_raw(),
            "finalLayout": vk::ImageLayout::PRESENT_SRC_KHR.as_raw(),
        });
        let pass =
            json!({"attachmentCount": 1, "attachments": [attachment], "subpassCount": 1, "subpasses": [{}]});
        draw(gpu, |info| info.render_pass = gpu.create(&VkRenderPassCreateInfo, pass));
    });
    assert!(run.text("calls.jsonl").contains("\"finalLayout\":1000001002"));
    for changes in ["", "api=1.2 -VK_KHR_dynamic_rendering"] {
        assert!(!replay_on(&run, changes).expect(0, &["1 compiled"]).stdout.contains("made"));
    }
}

#[test]
fn where_only_state_is_in_the_way_the_shaders_are_tried_in_a_made_up_pipeline() {
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
        D::VIEWPORT,
        D::SCISSOR,
        D::POLYGON_MODE_EXT,
    ]);
    let wide = vk::PipelineRasterizationStateCreateInfo::default().line_width(3.0);
    let run = record(
        &Setup::new("wideLines VK_EXT_extended_dynamic_state3 extendedDynamicState3PolygonMode"),
        |gpu| {
            draw(gpu, |info| {
                (info.p_dynamic_state, info.p_rasterization_state) =
                    ((&raw const dynamic).cast(), (&raw const wide).cast())
            });
        },
    );
    assert!(!replay_on(&run, "").expect(0, &["1 compiled"]).stdout.contains("made"));
    for feature in ["wideLines", "extendedDynamicState3PolygonMode"] {
        let reason = format!("tried in made-up pipelines on local: this GPU lacks the feature {feature}");
        replay_on(&run, &format!("-{feature}"))
            .expect(0, &[&reason, "for 1 call, only the shaders were tried"]);
    }
}

#[test]
fn state_that_is_given_although_all_of_it_is_dynamic_is_kept() {
    let states = [
        D::VIEWPORT_WITH_COUNT,
        D::SCISSOR_WITH_COUNT,
        D::RASTERIZATION_SAMPLES_EXT,
        D::SAMPLE_MASK_EXT,
        D::ALPHA_TO_COVERAGE_ENABLE_EXT,
        D::ALPHA_TO_ONE_ENABLE_EXT,
    ];
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&states);
    let mut control = vk::PipelineViewportDepthClipControlCreateInfoEXT::default().negative_one_to_one(true);
    let viewport = vk::PipelineViewportStateCreateInfo::default().push_next(&mut control);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().sample_shading_enable(true);
    let run = record(&Setup::of(&generous()), |gpu| {
        draw(gpu, |info| {
            (info.p_dynamic_state, info.p_viewport_state) =
                ((&raw const dynamic).cast(), (&raw const viewport).cast());
            info.p_multisample_state = (&raw const multisample).cast();
        });
    });
    let calls = run.text("calls.jsonl");
    assert!(
        calls.contains("\"negativeOneToOne\":1") && calls.contains("\"sampleShadingEnable\":1"),
        "{calls}"
    );
}

#[test]
fn the_programs_names_reach_the_driver_in_a_replay_and_through_an_archive() {
    let run =
        record(&Setup { application: Some([(c"Quest", 7), (c"DXVK", 9)]), ..Setup::default() }, |gpu| {
            draw(gpu, |_| {})
        });
    run.game.spvguard("report --zip bug.zip --foz bug.foz").expect(0, &[]);
    for input in ["bug.zip", "bug.foz"] {
        let user = Game::user().on_fake(&generous());
        Said::by(user.spvguard_command("replay").arg(run.home().join(input))).expect(0, &["1 compiled"]);
        assert!(
            fs::read_to_string(user.path("seen")).unwrap().contains("instance of Quest 7, DXVK 9"),
            "{input}"
        );
    }
}
