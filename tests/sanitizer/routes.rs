//! Every way to the driver, and every way in which a stage is left as it was.

use spvguard_calls::device::Feature;
use spvguard_tests::assembly::compute;
use spvguard_tests::gpu::Stage;
use spvguard_tests::{devices, samples};

use crate::cases::{self, plain};
use crate::prelude::*;

const OVERRUN: &str = "dst[id] = src[192 + id + P]; // here";

pub fn complaints(run: &Run) -> Vec<String> {
    let output = run.stderr() + &fs::read_to_string(run.home().join("stdout")).unwrap();
    output.split("Validation ").skip(1).map(String::from).collect()
}

#[test]
fn each_route_reports_and_the_khronos_layer_below_has_no_complaint() {
    let Some(game) = sanitizing("all") else { return };
    let in_pixel = plain("color = vec4(src[255 + P]); // here").in_stage("frag");
    for (words, route, case) in [
        ("1.2", Route::Module, plain(OVERRUN)),
        ("1.2 timelineSemaphore shaderInt64", Route::Module, in_pixel),
        ("1.3 VK_KHR_maintenance5 maintenance5", Route::Inline, plain(OVERRUN)),
        ("1.3 VK_KHR_maintenance5 maintenance5", Route::Inline, in_pixel),
        (
            "1.3 VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary",
            Route::Libraries,
            in_pixel,
        ),
        ("1.3 VK_EXT_shader_object shaderObject", Route::ShaderObject, plain(OVERRUN)),
        (
            "1.3 vulkanMemoryModel",
            Route::Module,
            plain("#pragma use_vulkan_memory_model\nmain: dst[id] = src[192 + id + P]; // here"),
        ),
    ] {
        let Some((setup, program)) = machine::on_lavapipe(words).zip(case.program()) else { return };
        let program = Program { route, ..program };
        let run =
            game.clone().with_khronos_layer_below().play(|| _ = Runner::new(&setup).run(&program, push(1)));
        assert_eq!(run.ids(program.code()), ["buffer-bounds"], "{words}: {}", run.stderr());
        assert_eq!(
            (sanitized_stages(&run), complaints(&run)),
            (program.stages.len() as u64, Vec::new()),
            "{words}"
        );
    }
}

#[test]
fn the_khronos_layer_below_has_no_complaint_of_any_check_and_would_have_one() {
    let Some(game) = sanitizing("all").map(Game::with_khronos_layer_below) else { return };
    let all = [
        cases::BOUNDS,
        cases::UNINITIALIZED,
        cases::UNIFORMITY,
        cases::RACES,
        cases::ADDRESSES,
        cases::STAGES,
    ];
    for case in all.concat().iter().filter(|it| it.expected.is_some()).step_by(2) {
        let Some((setup, program)) = machine::on_lavapipe(&format!("1.3 {}", case.needs)).zip(case.program())
        else {
            return;
        };
        let run = game.play(|| _ = Runner::new(&setup).run(&program, push(0)));
        assert_eq!(complaints(&run), [""; 0], "{}", case.source);
    }
    assert!(
        !complaints(&game.play(|| _ = Setup::default().create().module(&samples::invalid(1)))).is_empty()
    );
}

#[test]
fn programs_of_vulkan_1_0_and_1_1() {
    let Some(game) = sanitizing("all") else { return };
    let source =
        "#version 450\nlayout(location = 0) out vec4 color; layout(push_constant) uniform Push { uint P; };
        void main() { color = vec4(1 / float(1 - P)); }";
    for version in ["1.0", "1.1"] {
        let options = ["--target-env", "spirv1.0"];
        let Some(program) =
            glsl::compile("frag", source, &options).and_then(|it| Program::around("frag", it, &options))
        else {
            return;
        };
        let run = game
            .clone()
            .with_khronos_layer_below()
            .play(|| _ = Runner::new(&Setup::new(version)).run(&program, push(1)));
        assert_eq!(run.ids(program.code()), ["nan"], "{version}: {}", run.stderr());
        assert_eq!((sanitized_stages(&run), complaints(&run)), (2, Vec::new()));
    }
}

#[test]
fn what_we_turn_on_is_not_the_programs_and_an_offender_goes_through_as_it_was() {
    let stores = plain("layout(binding = 1) buffer Out { uint dst[]; }; main: dst[P] = 1; color = vec4(1);")
        .in_stage("frag");
    let Some((game, program)) = sanitizing("on").zip(stores.program()) else { return };
    let run = game.play(|| {
        let runner = Runner::new(&Setup::new("1.3"));
        assert_eq!(runner.run(&program, push(3)).words[3], 1);
        runner.gpu.module(&compute("cap PhysicalStorageBufferAddresses")).unwrap();
    });
    assert_eq!(
        (run.ids(program.code()), run.findings().len()),
        (vec!["06340".into()], 2),
        "{}",
        run.stderr()
    );
    assert_eq!(run.summary()["sanitizer"]["not_sanitized"], json!({"it is not known to be valid": 1}));
    assert!(!run.text("device.json").contains("\"bufferDeviceAddress\": true"));
}

#[test]
fn a_call_that_the_driver_refuses_is_made_again_as_it_was() {
    let Some((game, program)) = sanitizing("on").zip(plain(OVERRUN).program()) else { return };
    let run = game.on_forwarding_driver().set("FAKE_REFUSE", "1").play(|| {
        let runner = Runner::new(&Setup::new("1.3"));
        (0..2).for_each(|_| assert_eq!(runner.run(&program, push(0)).words[1], 193));
    });
    assert!(run.findings().is_empty() && run.said("sanitized 1 of 2 stages") == 1, "{}", run.stderr());
    assert_eq!(
        run.summary()["sanitizer"]["not_sanitized"],
        json!({"the driver refused the call with the changed code": 1})
    );
}

#[test]
fn on_a_gpu_without_addresses_everything_goes_through_and_is_counted() {
    let mut device = devices::generous();
    device.extensions.remove("VK_KHR_buffer_device_address");
    device.features.remove(&Feature::bufferDeviceAddress);
    let run = Game::new()
        .on_fake(&device)
        .set("SPVGUARD_SANITIZE", "on")
        .play(|| _ = Setup::new("1.2").create().compile(&samples::valid(1)).unwrap());
    assert_eq!(run.seen_by_driver(), [hash(&samples::valid(1))]);
    assert_eq!(
        run.said("no shader is sanitized, since the GPU lacks bufferDeviceAddress"),
        1,
        "{}",
        run.stderr()
    );
    assert!(
        run.text("summary.txt").contains("not sanitized, since the GPU lacks bufferDeviceAddress: 1 stage")
    );
}

#[test]
fn only_the_named_shaders_are_sanitized() {
    let codes = [1, 2, 3].map(samples::valid);
    let Some(game) = sanitizing("on") else { return };
    let run = game
        .set("SPVGUARD_ONLY", format!(" {} , blur pass", hash(&codes[0])[..6].to_uppercase()))
        .play(|| {
            let gpu = Setup::new("VK_EXT_debug_utils").create();
            let modules = codes.each_ref().map(|it| gpu.module(it).unwrap());
            gpu.name(modules[1], "blur pass");
            modules.into_iter().for_each(|it| _ = gpu.compute(&Stage::compute(it)).unwrap());
        });
    assert_eq!(
        (sanitized_stages(&run), run.said("sanitized 2 of 3 stages; SPVGUARD_ONLY left out 1")),
        (2, 1),
        "{}",
        run.stderr()
    );
}

#[test]
fn the_code_of_an_earlier_run_comes_from_the_cache_and_reports_to_this_one() {
    let Some((game, program)) = sanitizing("on").zip(plain(OVERRUN).program()) else { return };
    for (game, is_cached) in
        [(game.clone(), false), (game.clone(), true), (game.set("SPVGUARD_LOOP_BUDGET", "9"), false)]
    {
        let run = game
            .set("SPVGUARD_LOG", "debug")
            .play(|| _ = Runner::new(&Setup::new("1.3")).run(&program, push(1)));
        assert_eq!(
            (run.said("was sanitized in an earlier run") == 1, run.ids(program.code())),
            (is_cached, vec!["buffer-bounds".into()])
        );
    }
}

#[test]
fn a_checker_on_threads_sanitizes_too() {
    let Some((game, program)) = sanitizing("on").zip(plain(OVERRUN).program()) else { return };
    let run = game.on_threads().play(|| _ = Runner::new(&Setup::new("1.3")).run(&program, push(1)));
    assert_eq!(run.ids(program.code()), ["buffer-bounds"], "{}", run.stderr());
}

#[test]
fn rewrite_shows_the_code_and_replaces_no_file() {
    let (user, Some(program)) = (Game::user(), plain(OVERRUN).program()) else { return };
    user.write("a.spv", program.code())
        .spvguard("rewrite a.spv --with sanitize --out b.spvasm")
        .expect(0, &[]);
    assert!(fs::read_to_string(user.path("b.spvasm")).unwrap().contains("OpArrayLength"));
    user.spvguard("check b.spvasm").expect(0, &[]);
    user.spvguard("rewrite a.spv --with sanitize --out a.spv").expect(2, &["exists already"]);
    user.spvguard("rewrite a.spv --with sanitise --out c.spv").expect(2, &["sanitize"]);
    user.spvguard("rewrite a.spv --with sanitize --entry other --out c.spv")
        .expect(2, &["no entry point \"other\""]);
    user.write("bad.spv", samples::invalid(1))
        .spvguard("rewrite bad.spv --with sanitize --out c.spv")
        .expect(2, &["only a valid shader"]);
    assert_eq!(
        (fs::read(user.path("a.spv")).unwrap(), user.path("c.spv").exists()),
        (program.code().into(), false)
    );
}
