//! Create infos, as plain data.

mod device;
mod layer_settings;
mod layout;
mod pipeline;
mod stage;
mod state;

use spvguard_record::journal::Bytes;

pub use device::device;
pub use layer_settings::layer_settings;
pub use layout::{pipeline_layout, set_layout};
pub use pipeline::BinaryCreateInfo;

/// Collects a call's code, which stays in the program's memory until the journal copies it.
#[derive(Default)]
pub struct Capture<'a> {
    pub code: Vec<Bytes<'a>>,
}
