//! Every way that a shader reaches the driver.

use std::ffi::c_void;
use std::ptr;

use vk::{GraphicsPipelineLibraryFlagsEXT as Subset, Handle};

use crate::prelude::*;

const RAYS: &str = "VK_KHR_deferred_host_operations VK_KHR_acceleration_structure VK_KHR_ray_tracing_pipeline rayTracingPipeline";
const GARBAGE: usize = 0xdead_0000;

fn broken(model: &str) -> Vec<u8> {
    shader(model, "%v = var Function uint; OpStore %v %true")
}

#[test]
fn a_stage_is_checked_as_specialized() {
    for game in Game::both_ways() {
        let run = game.mode("refuse").play(|| {
            let gpu = Gpu::plain();
            let module = gpu.module(&samples::tiles()).unwrap();
            gpu.compute(&Stage::compute(module)).unwrap();
            gpu.compute(&Stage::compute(module).values(&[128, 31])).unwrap();
            assert_eq!(gpu.compute(&Stage::compute(module).values(&[128, 32])), Err(REFUSED));
        });
        assert_eq!(run.ids(&samples::tiles()), ["06530"]);
        assert_eq!((run.counts(["modules", "stages"]), run.lines("stages.jsonl").len()), ([1, 3], 3));
    }
}

#[test]
fn a_module_that_its_values_make_invalid_is_found_by_the_process_alone() {
    let play = |game: Game| {
        game.on_fake(&generous()).mode("wait").play(|| {
            let gpu = Gpu::plain();
            let module = gpu.module(&samples::tiles()).unwrap();
            (0..3).for_each(|cols| _ = gpu.compute(&Stage::compute(module).values(&[0, cols])));
        })
    };
    let [by_process, on_threads] = Game::both_ways().map(play);
    assert_eq!(by_process.ids(&samples::tiles()), ["06849"; 3]);
    assert_eq!((on_threads.findings().len(), on_threads.said("not validated again")), (0, 1));
}

#[test]
fn task_and_mesh_stages() {
    let Some(setup) = on_lavapipe("1.3 VK_EXT_mesh_shader meshShader taskShader") else { return };
    let [task, mesh] = ["TaskEXT", "MeshEXT"].map(|model| samples::with_shared(model, 1 << 20));
    let run = Game::new().mode("refuse").play(|| {
        let gpu = setup.create();
        let stage = |kind, code| Stage::new(kind, Source::Module(gpu.module(code).unwrap()));
        assert_eq!(gpu.graphics(&[stage(Kind::TASK_EXT, &task), stage(Kind::MESH_EXT, &mesh)]), Err(REFUSED));
    });
    assert_eq!([run.ids(&task), run.ids(&mesh)], [["08759", "08760"], ["08754", "08755"]]);
}

#[test]
fn inline_code_in_libraries() {
    let Some(setup) = on_lavapipe(LIBRARIES) else { return };
    let run = Game::new().mode("refuse").play(|| {
        let gpu = setup.create();
        assert_eq!(
            gpu.library(Subset::FRAGMENT_SHADER, &[Stage::inline(Kind::FRAGMENT, &broken("Fragment"))]),
            Err(REFUSED)
        );
        let parts = [
            gpu.library(Subset::VERTEX_INPUT_INTERFACE | Subset::FRAGMENT_OUTPUT_INTERFACE, &[]),
            gpu.library(
                Subset::PRE_RASTERIZATION_SHADERS,
                &[Stage::inline(Kind::VERTEX, &shader("Vertex", ""))],
            ),
            gpu.library(Subset::FRAGMENT_SHADER, &[Stage::inline(Kind::FRAGMENT, &shader("Fragment", ""))]),
        ];
        gpu.link(&parts.map(Result::unwrap)).unwrap();
    });
    assert_eq!(
        (run.ids(&broken("Fragment")), run.counts(["modules", "stages", "offenders"])),
        (vec!["08737".into()], [3, 3, 1])
    );
}

#[test]
fn shader_objects_have_their_own_ids() {
    let Some(setup) = on_lavapipe("1.3 VK_EXT_shader_object shaderObject") else { return };
    let run = Game::new().mode("refuse").play(|| {
        let gpu = setup.create();
        let create = |stage: Stage| gpu.shader_objects(&[stage.shader_object()]).map(drop);
        assert_eq!(create(Stage::inline(Kind::COMPUTE, &valid(1))), Ok(()));
        assert_eq!(create(Stage::inline(Kind::COMPUTE, &invalid(1))), Err(REFUSED));
        assert_eq!(create(Stage::inline(Kind::COMPUTE, &valid(1)).entry(c"other")), Err(REFUSED));
    });
    let ids: Vec<_> = run.findings().iter().map(|it| it["id"].clone()).collect();
    assert_eq!(ids, ["VUID-VkShaderCreateInfoEXT-pCode-08737", "VUID-VkShaderCreateInfoEXT-pName-08440"]);
}

#[test]
fn ray_tracing_stages() {
    let Some(setup) = on_lavapipe(RAYS) else { return };
    let code = shader("RayGenerationKHR", "");
    let run = Game::new().mode("refuse").play(|| {
        let gpu = setup.create();
        let stage = || Stage::new(Kind::RAYGEN_KHR, Source::Module(gpu.module(&code).unwrap()));
        assert_eq!(
            gpu.ray_tracing(&[stage()], vk::DeferredOperationKHR::null(), std::ptr::null()),
            vk::Result::SUCCESS
        );
        assert_eq!(
            gpu.ray_tracing(&[stage().entry(c"other")], vk::DeferredOperationKHR::null(), std::ptr::null()),
            REFUSED
        );
    });
    assert_eq!(run.ids(&code), ["00707"]);
}

#[test]
fn nvidia_ray_tracing_and_shader_groups() {
    let run = fake().play(|| {
        let gpu = Setup::new(&format!("{RAYS} {INLINE} VK_NV_ray_tracing")).create();
        gpu.ray_tracing_nv(&[Stage::inline(Kind::MISS_KHR, &broken("MissKHR"))]).unwrap();
        let stage = Stage::inline(Kind::VERTEX, &broken("Vertex"));
        let groups =
            [vk::GraphicsShaderGroupCreateInfoNV::default().stages(std::slice::from_ref(&stage.info))];
        let groups = vk::GraphicsPipelineShaderGroupsCreateInfoNV::default().groups(&groups);
        gpu.graphics_with(&[], |info| info.p_next = ptr::from_ref(&groups).cast()).unwrap();
    });
    assert_eq!([run.ids(&broken("MissKHR")), run.ids(&broken("Vertex"))], [["08737"]; 2]);
}

/// The start of a struct that is newer than ash.
#[repr(C)]
struct Newer<T>(i32, *const c_void, T);

#[test]
fn identifiers_and_binaries_are_counted_and_not_read() {
    let run = fake().play(|| {
        let gpu = Setup::new("VK_EXT_shader_object").create();
        gpu.compute(&Stage::new(Kind::COMPUTE, Source::Identifier)).unwrap();
        let mut ignored = Stage::compute(vk::ShaderModule::from_raw(1));
        ignored.info.p_next = GARBAGE as _;
        assert_eq!(
            gpu.computes(&[ignored], ptr::from_ref(&Newer(1_000_483_002, ptr::null(), 1u32)).cast()).0,
            vk::Result::SUCCESS
        );
        gpu.shader_objects(&[vk::ShaderCreateInfoEXT {
            code_size: 64,
            p_code: GARBAGE as _,
            ..Default::default()
        }])
        .unwrap();
    });
    assert_eq!(run.counts(["modules", "stages", "identifier_stages", "binary_stages"]), [0, 0, 1, 2]);
    assert_eq!((run.findings().len(), run.said("not read: ")), (0, 2));
}

#[test]
fn a_pipeline_inside_a_request_for_binaries() {
    let run = fake().play(|| {
        let gpu = Setup::new(&format!("{INLINE} VK_KHR_pipeline_binary")).create();
        let stage = Stage::inline(Kind::COMPUTE, &invalid(1));
        let pipeline = vk::ComputePipelineCreateInfo::default().stage(stage.info);
        let wrapper = Newer(1_000_483_007, ptr::from_ref(&pipeline).cast(), ());
        let info = Newer(1_000_483_001, ptr::null(), [0, 0, ptr::from_ref(&wrapper) as u64]);
        type Create = unsafe extern "system" fn(
            vk::Device,
            &Newer<[u64; 3]>,
            usize,
            &mut Newer<[u64; 2]>,
        ) -> vk::Result;
        // SAFETY: the types have the layouts of that command's.
        let result = unsafe {
            let create: Create = std::mem::transmute(gpu.address_of(c"vkCreatePipelineBinariesKHR").unwrap());
            create(gpu.device.handle(), &info, 0, &mut Newer(1_000_483_009, ptr::null(), [0; 2]))
        };
        assert_eq!(result, vk::Result::SUCCESS);
    });
    assert_eq!(run.ids(&invalid(1)), ["08737"]);
}

#[test]
fn stages_outside_a_librarys_subset_are_not_followed() {
    let run = fake().play(|| {
        let gpu = Setup::new(LIBRARIES).create();
        let part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(Subset::VERTEX_INPUT_INTERFACE);
        let flags =
            vk::PipelineCreateFlags2CreateInfoKHR::default().flags(vk::PipelineCreateFlags2KHR::LIBRARY);
        for p_next in [ptr::from_ref(&part).cast(), ptr::from_ref(&flags).cast()] {
            gpu.graphics_with(&[], |info| {
                (info.p_next, info.stage_count, info.p_stages) = (p_next, 2, GARBAGE as _)
            })
            .unwrap();
        }
        gpu.module(&valid(1)).unwrap();
    });
    assert_eq!(run.counts(["stages"]), [0]);
}

#[test]
fn a_refused_batch_has_only_nulls_and_never_reaches_the_driver() {
    let run = fake().mode("refuse").play(|| {
        let gpu = Gpu::for_inline_code();
        let stages = [
            Stage::inline(Kind::COMPUTE, &valid(1)),
            Stage::inline(Kind::COMPUTE, &valid(1)).entry(c"crash"),
        ];
        assert_eq!(gpu.computes(&stages, ptr::null()), (REFUSED, vec![vk::Pipeline::null(); 2]));
    });
    assert_eq!(run.ids(&valid(1)), ["00707"]);
}

#[test]
fn a_handle_that_two_modules_share_outlives_the_first() {
    let run = fake().play(|| {
        let gpu = Gpu::plain();
        let [first, second] = [(); 2].map(|()| gpu.module(&samples::tiles()).unwrap());
        assert_eq!(first, second);
        gpu.destroy_module(first);
        gpu.compute(&Stage::compute(second).values(&[128, 32])).unwrap();
        gpu.destroy_module(second);
        gpu.compute(&Stage::compute(second).values(&[256, 32])).unwrap();
    });
    assert_eq!((run.findings().len(), run.counts(["stages", "unknown_stages"])), (1, [1, 1]));
}

#[test]
fn execution_graph_pipelines_are_said_to_be_unchecked() {
    let game = Game::new().on_fake(&spvguard_tests::devices::changed(generous(), "VK_AMDX_shader_enqueue"));
    let run = game.play(|| (0..2).for_each(|_| drop(Setup::new("VK_AMDX_shader_enqueue").create())));
    assert_eq!(run.said("execution graph pipelines are not checked"), 1);
}
