//! Some cases of each topic give the same findings in a game, on the fake driver.

use spvguard_tests::case::assert_same;
use spvguard_tests::game::Game;
use spvguard_tests::gpu::Setup;

use crate::{cases, in_parallel};

#[test]
fn every_tenth_case_of_each_topic() {
    let sample: Vec<_> = cases::TOPICS.iter().flat_map(|topic| topic.iter().step_by(10)).collect();
    in_parallel(&sample, |case| {
        for (scene, expected) in case.twins().iter().zip([case.expected, &[]]) {
            let device = scene.device();
            let game = Game::new().on_fake(&device).set("SPVGUARD_HAZARDS", scene.words("hazards").concat());
            let run = game.play(|| scene.play(Setup::of(&device).create()));
            assert_same(&run.findings(), expected, case.name);
        }
    });
}
