//! `SPVGUARD_WATCH`: the suspects of a lost device.

use vk::Handle;

use crate::prelude::*;

const LOST: Result<(), vk::Result> = Err(vk::Result::ERROR_DEVICE_LOST);

fn watched() -> Game {
    fake().set("SPVGUARD_WATCH", "on")
}

/// In their order: each one's only shader.
fn suspects(run: &Run) -> Vec<String> {
    let all = run.summary()["device_lost"]["suspects"].take();
    all.as_array().unwrap().iter().map(|it| it["shaders"][0].as_str().unwrap().into()).collect()
}

fn hashes<const N: usize>(numbers: [u32; N]) -> [String; N] {
    numbers.map(|it| hash(&valid(it)))
}

#[test]
fn suspects_are_ranked_and_dumped_with_their_calls() {
    for way in Game::both_ways() {
        let game = way.on_fake(&generous()).set("SPVGUARD_WATCH", "on");
        let playing = game.start(|| {
            let gpu = Setup::new("VK_EXT_debug_utils VK_EXT_device_fault deviceFaultEXT").create();
            let [finished, old, new, unsubmitted] = [1, 2, 3, 4].map(|it| gpu.compile(&valid(it)).unwrap());
            let (faulty, queue, buffer) =
                (gpu.compile(&invalid(1)).unwrap(), gpu.queue(), gpu.command_buffer());
            gpu.name(new, "bloom");
            gpu.submit(queue, gpu.record(buffer, &[finished, old, faulty]), 1)
                .and_then(|()| gpu.wait_for_fence(1))
                .unwrap();
            gpu.submit(queue, gpu.record(buffer, &[old]), 1).unwrap();
            gpu.submit(queue, gpu.record(gpu.command_buffer(), &[new, faulty]), 2).unwrap();
            gpu.record(gpu.command_buffer(), &[unsubmitted]);
            gpu.lose_device();
            assert_eq!([gpu.wait_for_fence(2), gpu.submit(queue, buffer, 0)], [LOST; 2]);
            std::process::abort();
        });
        let run = playing.wait();
        let words = [
            "vkWaitForFences reported a lost device, with 3 suspects",
            "suspect \"bloom\"",
            "write invalid at 0xbad000",
        ];
        let said = game.spvguard("report --zip bug.zip").expect(0, &words);
        assert!(
            ["culprit", "\x1b", "SPVGUARD_WATCH"].iter().all(|it| !said.stdout.contains(it)),
            "{}",
            said.stdout
        );
        assert_eq!(suspects(&run), [hash(&invalid(1)), hash(&valid(3)), hash(&valid(2))]);
        assert_eq!([1, 2, 3, 4].map(|it| run.dump(&valid(it), "spv").is_some()), [false, true, true, false]);
        assert_eq!(
            game.spvguard("replay bug.zip --format json").stdout.matches("vkCreateComputePipelines").count(),
            3
        );
    }
}

#[test]
fn shader_objects_and_secondary_command_buffers_count() {
    let run = watched().play(|| {
        let gpu = Setup::new("VK_EXT_shader_object shaderObject").create();
        let object = gpu.shader_objects(&[Stage::inline(Kind::COMPUTE, &valid(1)).shader_object()]).unwrap();
        let (primary, secondary) = (gpu.command_buffer(), gpu.command_buffer());
        let [kept, destroyed] = [2, 3].map(|it| gpu.compile(&valid(it)).unwrap());
        // SAFETY: the fake driver takes any handle.
        unsafe {
            let objects = ash::ext::shader_object::Device::new(&gpu.instance, &gpu.device);
            objects.cmd_bind_shaders(
                primary,
                &[Kind::COMPUTE, Kind::VERTEX],
                &[object, vk::ShaderEXT::null()],
            );
            gpu.device.cmd_execute_commands(primary, &[gpu.record(secondary, &[kept, destroyed])]);
            gpu.submit(gpu.queue(), primary, 0).unwrap();
            gpu.device.destroy_pipeline(destroyed, None);
            gpu.lose_device();
            let results = gpu.device.get_query_pool_results(
                vk::QueryPool::from_raw(1),
                0,
                &mut [0u32],
                Default::default(),
            );
            assert_eq!(results, LOST);
        }
    });
    let (mut found, mut wanted, lost) = (suspects(&run), hashes([1, 2]), &run.summary()["device_lost"]);
    [&mut found[..], &mut wanted].into_iter().for_each(<[_]>::sort);
    assert_eq!(found, wanted);
    assert_eq!(
        [&lost["call"], &lost["unknown"], &lost["fault"]],
        [&json!("vkGetQueryPoolResults"), &json!(1), &json!(null)]
    );
    assert_eq!(run.ids(&valid(1)), ["device-lost"]);
}

#[test]
fn each_way_of_seeing_work_finish_clears_it_and_what_it_waited_for() {
    let run = watched().play(|| {
        let gpu = Setup::new("1.3 synchronization2 timelineSemaphore").create();
        let queues = [(); 4].map(|()| gpu.queue());
        let submit = |queue: usize, number, wait: Option<(u64, u64)>, signal: Option<(u64, u64)>, fence| {
            let buffer = gpu.record(gpu.command_buffer(), &[gpu.compile(&valid(number)).unwrap()]);
            let [waits, signals] = [wait, signal].map(|it| {
                Vec::from_iter(it.map(|it| {
                    vk::SemaphoreSubmitInfo::default().semaphore(Handle::from_raw(it.0)).value(it.1)
                }))
            });
            let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(buffer)];
            let info = vk::SubmitInfo2::default()
                .command_buffer_infos(&buffers)
                .wait_semaphore_infos(&waits)
                .signal_semaphore_infos(&signals);
            // SAFETY: the fake driver takes any handle.
            unsafe { gpu.device.queue_submit2(queues[queue], &[info], Handle::from_raw(fence)) }
        };
        // SAFETY: as above.
        unsafe {
            submit(3, 1, None, None, 0).and_then(|()| gpu.device.device_wait_idle()).unwrap();
            submit(0, 2, None, Some((7, 0)), 0).unwrap();
            submit(1, 3, Some((7, 0)), Some((8, 1)), 0).unwrap();
            submit(1, 4, None, Some((8, 2)), 0).unwrap();
            submit(2, 5, None, None, 0).unwrap();
            submit(3, 6, None, None, 1).and_then(|()| submit(0, 7, None, None, 2)).unwrap();
            let timeline = [Handle::from_raw(8)];
            gpu.device
                .wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&timeline).values(&[1]), 0)
                .unwrap();
            gpu.device.queue_wait_idle(queues[2]).unwrap();
            gpu.device.wait_for_fences(&[1, 2].map(Handle::from_raw), false, 0).unwrap();
            gpu.device.get_fence_status(Handle::from_raw(1)).unwrap();
        }
        gpu.lose_device();
        assert_eq!(submit(2, 8, None, None, 0), LOST);
    });
    assert_eq!(suspects(&run), hashes([4, 7, 8]));
}

#[test]
fn a_suspect_is_still_known_after_a_checkpoint_and_to_another_checker() {
    let run = watched().play(|| {
        let gpu = Gpu::for_inline_code();
        let pipeline = gpu.compute(&Stage::inline(Kind::COMPUTE, &valid(1))).unwrap();
        gpu.destroy_module(gpu.module(&samples::large(9 << 20)).unwrap());
        gpu.module(&valid(2)).unwrap();
        wait_for("a checkpoint", || own_run_folder().join("journal/checkpoint").exists().then_some(()));
        signal(checkers("stderr".as_ref())[0], libc::SIGKILL);
        wait_for_log("a new one takes over");
        gpu.lose_device();
        assert_eq!(gpu.submit(gpu.queue(), gpu.record(gpu.command_buffer(), &[pipeline]), 0), LOST);
    });
    assert_eq!(fs::read(run.dump(&valid(1), "spv").unwrap()).unwrap(), valid(1));
}

#[test]
fn a_death_outside_any_creation_call_suggests_the_setting() {
    let said = |game: Game, entry| {
        let playing = game.start(|| {
            let code = compute("OpEntryPoint GLCompute %main \"crash\"");
            _ = std::mem::ManuallyDrop::new(Gpu::for_inline_code())
                .compute(&Stage::inline(Kind::COMPUTE, &code).entry(entry));
            std::process::abort();
        });
        playing.wait().said("SPVGUARD_WATCH=on")
    };
    assert_eq!([said(fake(), c"main"), said(fake(), c"crash"), said(watched(), c"main")], [1, 0, 0]);
}

#[test]
fn a_frozen_game_that_is_killed_names_and_dumps_its_suspects() {
    for (way, goes_on) in [false, true].into_iter().flat_map(|it| Game::both_ways().map(|way| (way, it))) {
        let playing = way.on_fake(&generous()).set("SPVGUARD_WATCH", "on").start(|| {
            let gpu = Setup::new("VK_EXT_debug_utils").create();
            let ([finished, endless], queue) =
                ([1, 2].map(|it| gpu.compile(&valid(it)).unwrap()), gpu.queue());
            gpu.name(endless, "bloom");
            gpu.submit(queue, gpu.record(gpu.command_buffer(), &[finished]), 1)
                .and_then(|()| gpu.wait_for_fence(1))
                .unwrap();
            gpu.submit(queue, gpu.record(gpu.command_buffer(), &[endless]), 2).unwrap();
            let journal = || {
                let files = machine::files_in(&own_run_folder().join("journal"));
                let segments = files.iter().filter(|it| it.extension().is_some_and(|it| it == "segment"));
                segments
                    .flat_map(fs::read)
                    .map(|it| it.iter().take(1 << 16).filter(|it| **it != 0).count())
                    .sum::<usize>()
            };
            let before = journal();
            wait_for("the stall's record", || (journal() != before).then_some(()));
            // The watch's thread may be in the middle of its record, and this waits for it.
            gpu.wait_for_fence(if goes_on { 2 } else { 1 }).unwrap();
            signal(std::process::id().cast_signed(), libc::SIGKILL);
        });
        let run = playing.wait();
        let said = run.game.spvguard("report").expect(0, &[]).stdout;
        assert_eq!(
            said.contains("had stalled, with 1 suspect in unfinished work\n    suspect \"bloom\""),
            !goes_on,
            "{said}"
        );
        assert_eq!([1, 2].map(|it| run.dump(&valid(it), "spv").is_some()), [false, !goes_on]);
        assert_eq!(run.ids(&valid(2)) == ["stalled-work"], !goes_on);
    }
}

#[test]
fn a_stray_value_on_a_binary_semaphore_keeps_no_finished_work_suspect() {
    let run = watched().play(|| {
        let gpu = Setup::new("1.3 synchronization2").create();
        let buffer = |number| gpu.record(gpu.command_buffer(), &[gpu.compile(&valid(number)).unwrap()]);
        // SAFETY: the fake driver takes any handle.
        unsafe {
            let binary = gpu.device.create_semaphore(&Default::default(), None).unwrap();
            let [signal, wait] =
                [77, 5].map(|value| [vk::SemaphoreSubmitInfo::default().semaphore(binary).value(value)]);
            let first = [vk::CommandBufferSubmitInfo::default().command_buffer(buffer(1))];
            let info = vk::SubmitInfo2::default();
            gpu.device
                .queue_submit2(
                    gpu.queue(),
                    &[info.command_buffer_infos(&first).signal_semaphore_infos(&signal)],
                    vk::Fence::null(),
                )
                .unwrap();
            gpu.device
                .queue_submit2(gpu.queue(), &[info.wait_semaphore_infos(&wait)], Handle::from_raw(1))
                .unwrap();
        }
        gpu.wait_for_fence(1).unwrap();
        gpu.lose_device();
        assert_eq!(gpu.submit(gpu.queue(), buffer(2), 0), LOST);
    });
    assert_eq!(suspects(&run), hashes([2]));
}
