//! Games played under the layer, through the real loader.

mod bad_input;
mod bisect;
mod bug_reports;
mod cache;
mod cache_keys;
mod calls;
mod checker;
mod deaths;
mod device;
mod driver_bugs;
mod forks;
mod guest;
mod hard_reset;
mod hostile;
mod ignored_state;
mod journals;
mod long_play;
mod lost_device;
mod messages;
mod mishaps;
mod names;
mod never_held;
mod pipeline_reports;
mod programs;
mod replacements;
mod report;
mod routes;
mod settings;
mod shader_names;
mod snapshots;
mod targets;
mod validation;
mod validators;

mod prelude {
    pub use std::fs;

    pub use ash::vk::{self, ShaderStageFlags as Kind};
    pub use serde_json::json;
    pub use spvguard_tests::assembly::{compute, shader, shader_of_version, twins};
    pub use spvguard_tests::devices::generous;
    pub use spvguard_tests::game::{Game, forked, signal};
    pub use spvguard_tests::gpu::{Gpu, Setup, Source, Stage};
    pub use spvguard_tests::hash;
    pub use spvguard_tests::machine::{self, on_lavapipe};
    pub use spvguard_tests::run::{Run, checkers, own_run_folder, wait_for, wait_for_log};
    pub use spvguard_tests::samples::{self, invalid, valid};

    pub const REFUSED: vk::Result = vk::Result::ERROR_VALIDATION_FAILED_EXT;
    pub const INLINE: &str = "VK_KHR_maintenance5 maintenance5";
    pub const LIBRARIES: &str =
        "1.3 VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary";
    pub const NONE: [&str; 0] = [];

    /// A game on a driver that accepts anything.
    pub fn fake() -> Game {
        Game::new().on_fake(&generous())
    }

    /// Makes these modules and nothing else.
    pub fn modules(game: &Game, setup: &Setup, codes: &[impl AsRef<[u8]>]) -> Run {
        game.play(|| {
            let gpu = setup.create();
            codes.iter().for_each(|code| _ = gpu.module(code.as_ref()));
        })
    }
}
