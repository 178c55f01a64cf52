//! What is bound at a draw, beside the Khronos layer.

mod cases;
mod scene;

use std::collections::BTreeSet;

use ash::vk::{self, Handle};
use spirv::{Module, Number, Op};
use spvguard_check::rules::catalogue::BOUND;
use spvguard_tests::gpu::MESSAGES;
use spvguard_tests::shell::Said;

use crate::prelude::*;
use cases::{CASES, Case, SAMPLE};
use scene::{Words, record};

const DEVICE: &str = "1.3 VK_EXT_debug_utils VK_KHR_push_descriptor VK_EXT_shader_object shaderObject VK_EXT_mutable_descriptor_type mutableDescriptorType \
    VK_EXT_shader_image_atomic_int64 shaderImageInt64Atomics shaderInt64 descriptorBindingPartiallyBound descriptorBindingSampledImageUpdateAfterBind \
    shaderSampledImageArrayDynamicIndexing";

fn compile((declaration, statement): (&str, &str), words: &Words) -> Option<Vec<u8>> {
    let extensions =
        ["shader_image_load_formatted", "shader_image_int64", "shader_explicit_arithmetic_types"]
            .map(|it| format!("#extension GL_EXT_{it} : enable\n"));
    let (end, mark) = if declaration.ends_with("// here") { ("", "") } else { (";", "// here") };
    let source = format!(
        "#version 460\n{}layout(push_constant) uniform Push {{ uint P, Q; }}; shared float kept;\nlayout(binding = 0) {declaration}{end}\nvoid main() {{\n{statement}; {mark}\n}}",
        extensions.concat()
    );
    let code = spirv::words(&glsl::compile("comp", &source, &["-g"])?);
    // GLSL always writes four components.
    let narrowed = Module::read(&code).each_edited(|editor, it| {
        if it.op == Op::ImageWrite && words.has("narrow") {
            let float = editor.number_type(Number::FLOAT, 1);
            let first = editor.insert_value(it.index, Op::CompositeExtract, float, &[it.words[2], 0]);
            editor.replace_word(it.index, 2, first);
        }
    });
    Some(spirv::bytes(&narrowed.words))
}

fn twin(case: &Case, is_faulty: bool) -> Words {
    let pick =
        |word: &'static str| word.split_once('|').map_or(word, |it| if is_faulty { it.0 } else { it.1 });
    Words(Vec::from_iter(case.words.split(' ').map(pick)).join(" "))
}

/// Gives the run, and those of the Khronos layer's ids that are ours too. That layer stands below ours.
fn play(game: &Game, setup: &Setup, code: &[u8], words: &Words) -> (Run, String) {
    let game = if words.has("needs-formats") {
        game.clone().on_forwarding_driver().set("FAKE_NEEDS_FORMATS", "1")
    } else {
        game.clone()
    };
    let run = game.with_khronos_layer_below().play(|| {
        let mut gpu = setup.create();
        record(&mut gpu, code, words, 1);
        let ids = MESSAGES.lock().unwrap().iter().map(|it| it.0.clone()).collect::<BTreeSet<_>>();
        let own = |id: String| match id {
            _ if id.contains("FormatMismatch") => Some("storage-format".into()),
            _ => BOUND.iter().any(|it| it.has_id(&id)).then(|| short_id(&id)),
        };
        fs::write(
            "theirs",
            Vec::from_iter(ids.into_iter().filter_map(own).collect::<BTreeSet<_>>()).join(" "),
        )
        .unwrap();
    });
    let theirs = fs::read_to_string(run.home().join("theirs")).unwrap();
    (run, theirs)
}

fn check_twins(cases: &[Case]) -> Option<()> {
    let (game, setup, mut failures) = (sanitizing("descriptors")?, machine::on_lavapipe(DEVICE)?, Vec::new());
    for case in cases {
        let code = compile(case.source, &twin(case, true))?;
        for is_faulty in [true, false] {
            let (run, theirs) = play(&game, &setup, &code, &twin(case, is_faulty));
            let findings = run.findings();
            let id = |it: &Value| {
                short_id(it["id"].as_str().unwrap()) + if it["severity"] == "warning" { "?" } else { "" }
            };
            let ours = Vec::from_iter(findings.iter().map(id).collect::<BTreeSet<_>>()).join(" ");
            let expected = if is_faulty { case.ours } else { "" };
            let agrees = match case.theirs {
                Some((ids, _)) => theirs == ids || !is_faulty && theirs.is_empty(),
                None => theirs == expected.replace('?', ""),
            };
            if ours != expected || !agrees || !findings.iter().all(|it| line_of(it).ends_with("// here")) {
                failures.push(format!(
                    "{} ({}, faulty: {is_faulty}): ours are {ours:?}, theirs {theirs:?}",
                    case.ours, case.words
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Some(())
}

#[test]
fn each_twin_of_the_first_half() {
    check_twins(&CASES[..CASES.len() / 2]);
}

#[test]
fn each_twin_of_the_second_half() {
    check_twins(&CASES[CASES.len() / 2..]);
}

#[test]
fn every_rule_has_a_case() {
    let tested = BTreeSet::from_iter(CASES.iter().flat_map(|it| it.ours.split([' ', '?'])));
    let untested = BOUND.iter().filter(|it| !it.full_ids().any(|id| tested.contains(&*short_id(&id))));
    assert_eq!(Vec::from_iter(untested.map(|it| it.ids[0])), ["SPVGUARD-unseen-descriptors"]);
}

#[test]
fn a_mismatch_in_every_draw_is_one_finding_with_all_names_and_is_in_the_zip_file() {
    let words = Words("view=3D pushed".into());
    let Some(((game, setup), code)) =
        sanitizing("descriptors").zip(machine::on_lavapipe(DEVICE)).zip(compile(SAMPLE, &words))
    else {
        return;
    };
    let run = game.mode("wait").play(|| {
        let mut gpu = setup.create();
        (0..3).for_each(|_| record(&mut gpu, &code, &words, 10_000));
        drop(gpu);
        assert_eq!(MESSAGES.lock().unwrap().len(), 1);
    });
    assert!(run.findings().len() == 1 && run.summary()["sanitizer"].is_null());
    let expected = [
        "error[VUID-vkCmdDispatch-viewType-07752]: set 0, binding 0 wants a 2D view, and a 3D view is bound",
        "pipeline \"lighting\"",
        "vkCmdDispatch in the command buffer \"frame\" under the label \"shadows\", with the view \"albedo\", the image \"atlas\"",
    ];
    let user = Game::user();
    Said::by(user.spvguard_command("report --zip a.zip").arg(run.folder())).expect(0, &[]);
    user.spvguard("report a.zip").expect(0, &expected[..1]);
    user.spvguard("check a.zip").expect(1, &expected);
    user.spvguard("explain VUID-vkCmdDispatch-viewType-07752").expect(0, &["The view's type"]);
}

#[test]
fn stages_of_libraries_are_checked() {
    let words = "1.3 VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary";
    let program =
        crate::cases::plain("color = texture(picture, vec2(0)); // here").in_stage("frag").program();
    let Some(((game, setup), program)) =
        sanitizing("descriptors").zip(machine::on_lavapipe(words)).zip(program)
    else {
        return;
    };
    let program = Program { route: Route::Libraries, ..program };
    for (data, ids) in [("--view 2D_ARRAY", &["07752"][..]), ("", &[])] {
        assert_eq!(
            game.play(|| _ = Runner::new(&setup).run(&program, Data::parse(data))).ids(program.code()),
            ids
        );
    }
}

#[test]
fn descriptor_buffers_are_said_once_to_be_unchecked() {
    let setup = machine::on_lavapipe("1.3 VK_EXT_descriptor_buffer descriptorBuffer bufferDeviceAddress");
    let Some(((game, setup), code)) =
        sanitizing("descriptors").zip(setup).zip(compile(SAMPLE, &Words(String::new())))
    else {
        return;
    };
    let run = game.play(|| {
        let mut gpu = setup.create();
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
            .descriptor_count(1);
        let (bindings, info) =
            ([binding.stage_flags(vk::ShaderStageFlags::ALL)], vk::DescriptorSetLayoutCreateInfo::default());
        // SAFETY: the objects are this device's, and nothing is submitted.
        unsafe {
            let info =
                info.flags(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT).bindings(&bindings);
            gpu.use_layout(&[gpu.device.create_descriptor_set_layout(&info, None).unwrap()], &[]);
            (0..2).for_each(|_| {
                gpu.device.cmd_dispatch(
                    gpu.record(gpu.command_buffer(), &[gpu.compile(&code).unwrap()]),
                    1,
                    1,
                    1,
                )
            });
        }
    });
    assert_eq!((run.ids(&code), run.counts(["unchecked"])), (vec!["unseen-descriptors".into()], [1]));
}

/// lavapipe would crash by itself on these.
#[test]
fn stale_handles_and_writes_past_a_set_do_not_crash_us() {
    let game =
        Game::new().on_fake(&spvguard_tests::devices::generous()).set("SPVGUARD_SANITIZE", "descriptors");
    let Some(code) = compile(SAMPLE, &Words(String::new())) else { return };
    let run = game.play(|| {
        let mut gpu = Setup::new("1.3").create();
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
            .descriptor_count(1);
        let layout = gpu.set_layout(&[binding.stage_flags(vk::ShaderStageFlags::ALL)]);
        let mut maker = spvguard_tests::running::Maker::new(&gpu);
        let pool = maker.pool(1, Default::default());
        let (set, images) = (
            maker.allocate(pool, layout),
            [vk::DescriptorImageInfo::default().image_view(Handle::from_raw(0xbad)); 9],
        );
        gpu.use_layout(&[layout], &[]);
        let buffer = gpu.record(gpu.command_buffer(), &[gpu.compile(&code).unwrap()]);
        for (set, number, element) in
            [(set, 0, 0), (set, 0, u32::MAX), (set, 7, 0), (Handle::from_raw(0xbad), 0, 0)]
        {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(number)
                .dst_array_element(element)
                .image_info(&images);
            let copy = vk::CopyDescriptorSet::default()
                .src_set(set)
                .dst_set(set)
                .src_array_element(element)
                .descriptor_count(u32::MAX);
            // SAFETY: the fake driver takes any handle.
            unsafe {
                gpu.device.update_descriptor_sets(
                    &[write.descriptor_type(binding.descriptor_type)],
                    &[copy.dst_array_element(1)],
                );
                gpu.device.cmd_bind_descriptor_sets(
                    buffer,
                    vk::PipelineBindPoint::COMPUTE,
                    gpu.layout,
                    element,
                    &[set; 3],
                    &[1],
                );
                gpu.device.cmd_push_constants(
                    buffer,
                    gpu.layout,
                    vk::ShaderStageFlags::ALL,
                    element,
                    &[0; 8],
                );
                gpu.device.cmd_dispatch(buffer, 1, 1, 1);
            }
        }
    });
    assert!(run.findings().is_empty() && run.said("internal error") == 0, "{}", run.stderr());
}

#[test]
fn its_hooks_exist_only_while_it_is_on() {
    for (kinds, is_hooked) in [("on", false), ("descriptors", true)] {
        Game::new().set("SPVGUARD_SANITIZE", kinds).play(|| {
            let gpu = Setup::default().create();
            for command in
                [c"vkCmdDraw", c"vkCmdBindDescriptorSets", c"vkUpdateDescriptorSets", c"vkCreateImageView"]
            {
                // SAFETY: `dladdr` fills the structure, whose name is a C string for an address in a library.
                let library = unsafe {
                    let mut info = std::mem::zeroed();
                    libc::dladdr(gpu.address_of(command).unwrap() as _, &mut info);
                    std::ffi::CStr::from_ptr(info.dli_fname)
                };
                assert_eq!(library.to_bytes().ends_with(b"libVkLayer_spvguard.so"), is_hooked);
            }
        });
    }
}
