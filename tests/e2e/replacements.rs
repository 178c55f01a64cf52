//! `SPVGUARD_REPLACE_DIR`, and the whole way from a tester's zip file to a repaired shader.

use std::os::unix::process::ExitStatusExt;
use std::ptr;

use spvguard_calls::model::structures::VkComputePipelineCreateInfo;

use crate::prelude::*;

/// With a file in `fixes` for each pair of an original and what replaces it.
fn replacing(game: Game, pairs: &[(&[u8], &[u8])]) -> Game {
    for (original, repaired) in pairs {
        game.write(&format!("fixes/{}.comp.spv", hash(original)), repaired);
    }
    let folder = game.path("fixes");
    game.set("SPVGUARD_REPLACE_DIR", folder)
}

/// A member is chosen by a huge index, among other work. Its debug info has a home path, which a zip file masks.
fn deadly(model: &str) -> Vec<u8> {
    let work: String =
        (1..40).map(|it| format!("%w{it} = var Private uint; OpStore %w{it} %uint_{it};")).collect();
    shader(
        model,
        &format!(
            "%file = OpString \"/home/ann/game/a.glsl\"; OpSource GLSL 450 %file; {work} %pair = struct v4float uint; %secret = var Private pair; OpName %secret \"secret\"
             %member = OpAccessChain %ptr_Private_uint %secret %uint_268435456; OpStore %member %uint_1"
        ),
    )
}

fn from_the_zip_file_to_the_fix(code: &[u8], game: impl Fn() + Copy) {
    let tester = Game::new();
    let run = tester.start(game).wait();
    assert_eq!(run.status.signal(), Some(libc::SIGSEGV), "{}", run.stderr());
    tester.spvguard("report --zip bug.zip").expect(0, &[]);

    let developer = Game::user();
    developer.write("bug.zip", fs::read(tester.path("bug.zip")).unwrap());
    let words = ["crashed with SIGSEGV", &hash(code), "libvulkan_lvp.so", "the bug is its generator's"];
    developer.spvguard("replay bug.zip --out found").expect(1, &words);
    developer.spvguard(&format!("reduce bug.zip {} --on local --out small.spv", hash(code))).expect(0, &[]);
    let small = fs::read(developer.path("small.spv")).unwrap();
    assert!(small.len() < 400 && code.len() > 1500, "{} bytes of {}", small.len(), code.len());
    developer.spvguard("replay small.spv").expect(1, &["crashed with SIGSEGV"]);

    let dumps = machine::files_in(&developer.path("found/shaders"));
    let is_text = |it: &&std::path::PathBuf| it.extension().is_some_and(|it| it == "spvasm");
    let dump = dumps.iter().filter(is_text).find(|it| it.to_string_lossy().contains(&hash(code))).unwrap();
    let repaired = fs::read_to_string(dump).unwrap().replace("%secret %uint_268435456", "%secret %uint_1");
    assert!(repaired.contains("~/game/a.glsl"), "{repaired}");
    let fix = format!("fixes/{}", dump.file_name().unwrap().display());
    developer.write(&fix, &repaired).spvguard("check fixes --device bug.zip").expect(0, &[]);
    tester.write(&fix, repaired);
    let run = tester.clone().set("SPVGUARD_REPLACE_DIR", tester.path("fixes")).play(game);
    assert_eq!((run.findings().len(), run.said("is replaced by")), (0, 1), "{}", run.stderr());
}

#[test]
fn a_crash_in_a_compute_pipeline_is_replayed_reduced_and_repaired() {
    let code = deadly("GLCompute");
    from_the_zip_file_to_the_fix(&code, || _ = Gpu::plain().compile(&code).unwrap());
}

#[test]
fn a_crash_in_a_graphics_pipeline_is_too() {
    let (vertex, code) = (shader("Vertex", ""), deadly("Fragment"));
    from_the_zip_file_to_the_fix(&code, || {
        let gpu = Gpu::plain();
        let stage = |kind, code| Stage::new(kind, Source::Module(gpu.module(code).unwrap()));
        gpu.graphics(&[stage(Kind::VERTEX, &vertex), stage(Kind::FRAGMENT, &code)]).unwrap();
    });
}

#[test]
fn the_driver_gets_the_replacement_on_every_route() {
    let Some(setup) = on_lavapipe(&format!("{LIBRARIES} {INLINE} VK_EXT_shader_object shaderObject")) else {
        return;
    };
    let (code, fragment) = (deadly("GLCompute"), deadly("Fragment"));
    let run =
        replacing(Game::new(), &[(&code, &valid(1)), (&fragment, &shader("Fragment", ""))]).play(|| {
            let (gpu, inline) = (setup.create(), || Stage::inline(Kind::COMPUTE, &code));
            gpu.compile(&code).unwrap();
            gpu.computes(&[Stage::inline(Kind::COMPUTE, &valid(2)), inline()], ptr::null())
                .0
                .result()
                .unwrap();
            gpu.shader_objects(&[inline().shader_object()]).unwrap();
            let stages = [
                Stage::inline(Kind::VERTEX, &shader("Vertex", "")),
                Stage::inline(Kind::FRAGMENT, &fragment),
            ];
            gpu.graphics(&stages).unwrap();
            gpu.library(vk::GraphicsPipelineLibraryFlagsEXT::FRAGMENT_SHADER, &stages[1..]).unwrap();
        });
    assert_eq!((run.findings().len(), run.said("is replaced by"), run.counts(["modules"])), (0, 2, [4]));
}

#[test]
fn so_do_the_routes_that_lavapipe_lacks() {
    let broken = |model| shader(model, "%v = var Function uint; OpStore %v %true");
    let [miss, vertex] = [broken("MissKHR"), broken("Vertex")];
    let pairs = [(&miss[..], &shader("MissKHR", "")[..]), (&vertex, &shader("Vertex", ""))];
    let run = replacing(fake(), &pairs).mode("refuse").play(|| {
        let rays = "VK_KHR_deferred_host_operations VK_KHR_ray_tracing_pipeline rayTracingPipeline VK_NV_ray_tracing";
        let (gpu, stages) = (Setup::new(&format!("{INLINE} {rays}")).create(), [Stage::inline(Kind::MISS_KHR, &miss)]);
        gpu.ray_tracing_nv(&stages).unwrap();
        gpu.ray_tracing(&stages, vk::DeferredOperationKHR::null(), ptr::null()).result().unwrap();
        let stage = Stage::inline(Kind::VERTEX, &vertex);
        let groups = [vk::GraphicsShaderGroupCreateInfoNV::default().stages(std::slice::from_ref(&stage.info))];
        let groups = vk::GraphicsPipelineShaderGroupsCreateInfoNV::default().groups(&groups);
        gpu.graphics_with(&[], |info| info.p_next = ptr::from_ref(&groups).cast()).unwrap();
    });
    assert_eq!((run.findings().len(), run.said("is replaced by")), (0, 2));
}

#[test]
fn the_programs_own_create_info_is_not_changed() {
    let code = invalid(1);
    replacing(fake(), &[(&code, &valid(1))]).play(|| {
        let (gpu, stage) = (Gpu::for_inline_code(), Stage::inline(Kind::COMPUTE, &code));
        let before = stage.shader_object().p_code;
        let info = vk::ComputePipelineCreateInfo::default().stage(stage.info);
        let _: vk::Pipeline = gpu.create_from(&VkComputePipelineCreateInfo, ptr::from_ref(&info).cast());
        // SAFETY: the stage's chain is its inline code.
        let inline = unsafe { *info.stage.p_next.cast::<vk::ShaderModuleCreateInfo>() };
        assert_eq!((inline.p_code.cast(), inline.code_size), (before, code.len()));
    });
}

#[test]
fn a_replacement_is_checked_and_recorded_like_any_shader() {
    let run =
        modules(&replacing(fake(), &[(&valid(1), &invalid(1))]), &Setup::default(), &[valid(1), valid(1)]);
    assert_eq!(
        (run.ids(&invalid(1)), run.seen_by_driver()),
        (vec!["08737".into()], vec![hash(&invalid(1)); 2])
    );
    assert_eq!((run.said("is replaced by"), run.counts(["modules"])), (1, [1]));
}

#[test]
fn a_file_that_cannot_be_used_leaves_the_original_and_says_why() {
    let codes = [1, 2, 3].map(valid);
    for way in Game::both_ways() {
        let game = replacing(
            way.on_fake(&generous()).mode("wait"),
            &[(&codes[0], b"text"), (&codes[1], &valid(9)[..30]), (&valid(4), &valid(5))],
        );
        game.write(&format!("fixes/{}.spvasm", hash(&codes[2]).to_uppercase()), "OpNonsense\r\n")
            .write("fixes/other.spv", valid(6));
        let run = modules(&game, &Setup::default(), &codes);
        assert_eq!(run.seen_by_driver(), codes.each_ref().map(|it| hash(it)));
        let words = [
            "not a SPIR-V module",
            "cut off",
            "OpNonsense",
            &format!("{}.comp.spv was never used", hash(&valid(4))),
            "other.spv was never used",
        ];
        assert_eq!(
            (words.map(|it| run.said(it)), run.said("stays as it is")),
            ([1; 5], 3),
            "{}",
            run.stderr()
        );
    }
    let run = modules(&fake().set("SPVGUARD_REPLACE_DIR", "missing"), &Setup::default(), &codes);
    assert_eq!((run.said("no shader is replaced"), run.seen_by_driver().len()), (1, 3));
}

#[test]
fn a_file_that_was_never_used_is_named_when_the_game_dies_too() {
    let playing = replacing(fake(), &[(&valid(1), &valid(2))]).start(|| {
        std::mem::ManuallyDrop::new(Gpu::plain()).module(&valid(3)).unwrap();
        std::process::abort();
    });
    assert_eq!(playing.wait().said("was never used"), 1);
}
