//! Each broken pipeline is a finding of its own, under its own name.

use crate::prelude::*;

const NAMING: &str = "VK_EXT_debug_utils VK_KHR_maintenance5 maintenance5";

fn vertex(number: u32) -> Vec<u8> {
    shader("Vertex", &format!("%v = var Function uint; OpStore %v %uint_{number}"))
}

/// One fragment shader, behind vertex shaders that each lack its input.
fn play_pairs(game: &Game, numbers: &[u32]) -> Run {
    game.play(|| {
        let (gpu, fragment) =
            (Setup::new(NAMING).create(), shader("Fragment", "%input = var Input float, Location 0"));
        for number in numbers {
            let stages =
                [Stage::inline(Kind::VERTEX, &vertex(*number)), Stage::inline(Kind::FRAGMENT, &fragment)];
            gpu.name(gpu.graphics(&stages).unwrap(), &format!("pair {number}"));
        }
    })
}

#[test]
fn each_broken_pair_is_a_finding_with_its_pipelines_name() {
    let game = fake();
    let (first, all) = (play_pairs(&game, &[1]), play_pairs(&game, &[1, 2, 3]));
    let mut partners =
        Vec::from_iter(all.findings().iter().map(|it| it["other_stage"]["shader"].to_string()));
    let mut wanted = [1, 2, 3].map(|it| json!(hash(&vertex(it))).to_string());
    [&mut partners[..], &mut wanted].into_iter().for_each(<[_]>::sort);
    assert_eq!(partners, wanted);
    let log = all.text("spvguard.log");
    assert_eq!([1, 2, 3].map(|it| log.matches(&format!("pipeline \"pair {it}\"")).count()), [1; 3], "{log}");

    let mut gate = game.spvguard_command("check --baseline");
    spvguard_tests::shell::Said::by(gate.args([first.folder(), all.folder()]))
        .expect(1, &["1 in the baseline"]);
}

#[test]
fn a_suspect_has_its_own_name_among_many_and_from_the_cache() {
    let game = fake().set("SPVGUARD_WATCH", "on");
    for _cold_and_warm in 0..2 {
        let run = game.play(|| {
            let mut gpu = Setup::new(NAMING).create();
            let stage = Stage::compute(gpu.module(&valid(1)).unwrap());
            (0..34_000).for_each(|number| gpu.name(gpu.compute(&stage).unwrap(), &format!("early {number}")));
            gpu.use_layout(&[gpu.set_layout(&[])], &[]);
            let late = gpu.compute(&stage).unwrap();
            gpu.name(late, "late");
            gpu.lose_device();
            _ = gpu.submit(gpu.queue(), gpu.record(gpu.command_buffer(), &[late]), 0);
        });
        assert_eq!(
            [&run.summary()["device_lost"]["suspects"][0]["name"], &run.findings()[0]["pipeline_name"]],
            ["late"; 2]
        );
    }
}
