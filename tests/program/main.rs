//! The `spvguard` program, as a user runs it.

mod archives;
mod assembly;
mod baselines;
mod c_interface;
mod caches;
mod ci;
mod devices;
mod faults;
mod files;
mod fitting;
mod gates;
mod hazards;
mod history;
mod install;
mod novelty;
mod ownership;
mod page;
mod reduce;
mod released;
mod replay;
mod report;
mod run;
mod shaders;
mod sources;

mod prelude {
    pub use std::fs;

    pub use serde_json::{Value, json};
    pub use spvguard_tests::assembly::{compute, shader};
    pub use spvguard_tests::game::Game;
    pub use spvguard_tests::samples::{self, invalid, valid};
    pub use spvguard_tests::shell::Said;
    pub use spvguard_tests::{hash, machine, utf_16};

    /// No validator knows its capability, so it is unchecked.
    pub fn from_the_future() -> Vec<u8> {
        compute("OpCapability !7777")
    }

    /// Valid, with a word more than 64 KiB of shared memory.
    pub fn too_large() -> Vec<u8> {
        samples::with_shared("GLCompute", 16385)
    }
}
