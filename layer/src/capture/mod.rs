//! Create infos, as plain data.

mod device;
mod failure;
mod layer_settings;
mod layout;
mod libraries;
mod pipeline;
mod stage;
mod state;

use spvguard_record::journal::Bytes;

pub use device::device;
pub use failure::{OnFailure, excused};
pub use layer_settings::layer_settings;
pub use layout::{pipeline_layout, set_layout};
pub use libraries::{Libraries, Needs};
pub use pipeline::BinaryCreateInfo;

/// What it takes, beside a create info, to tell which of its pointers the driver ignores.
pub struct Knowledge {
    pub libraries: Libraries,
    /// A dynamic topology stays in the class of the one in the create info, which must then be there.
    pub topology_keeps_class: bool,
}

pub struct Capture<'a> {
    knowledge: &'a Knowledge,
    /// It stays in the program's memory until the journal copies it.
    pub code: Vec<Bytes<'a>>,
    pub notes: Notes,
}

/// What is needed of a call's create infos once the driver has returned.
#[derive(Default)]
pub struct Notes {
    /// For each pipeline or shader object.
    pub on_failure: Vec<OnFailure>,
    /// Each graphics library with its place in the call.
    pub libraries: Vec<(usize, Needs)>,
}

impl<'a> Capture<'a> {
    pub fn new(knowledge: &'a Knowledge) -> Self {
        Self { knowledge, code: Vec::new(), notes: Notes::default() }
    }
}
