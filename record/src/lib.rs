//! Everything about a run. The [`recorder`] writes a [`journal`] inside the game; the `checker`
//! reads it, in another process or on threads, and fills the run [`folder`].
#![deny(unsafe_code)]

#[cfg(feature = "validator")]
pub mod checker;
pub mod folder;
#[allow(unsafe_code)]
pub mod gpu;
mod hash;
pub mod journal;
pub mod log;
#[allow(unsafe_code)]
pub mod os;
pub mod protocol;
pub mod recorder;
pub mod roll;
pub mod settings;
mod text;

pub use hash::ShaderHash;
pub use text::{Printable, clipped, counted};

pub const LAYER_NAME: &str = "VK_LAYER_SPVGUARD_validation";

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
