//! From Vulkan's pointers to plain data. A [`Capture`] reads the create infos of one call.
//!
//! The functions are `unsafe` under one contract, which the comments call "valid usage": the program
//! keeps the Vulkan specification's rules for that command's pointers and handles. We read only
//! what the driver may read, and check for null even where the specification forbids it.

mod device;
mod failure;
mod layout;
mod libraries;
mod pipeline;
pub mod raw;
mod stage;
mod state;

pub use device::device;
use failure::OnFailure;
pub use layout::{pipeline_layout, set_layout};
use libraries::{Libraries, Needs};
pub use pipeline::BinaryCreateInfo;

use crate::{BorrowedCode, Device, Handle};

/// What it takes, beside a create info, to tell which of its pointers the driver ignores.
pub struct DeviceState {
    libraries: Libraries,
    /// A dynamic topology stays in the class of the one in the create info, which must then be there.
    topology_keeps_class: bool,
}

impl DeviceState {
    pub fn new(device: &Device) -> Self {
        Self { libraries: Libraries::default(), topology_keeps_class: device.topology_keeps_class() }
    }

    /// `handles` are what the driver gave for the call.
    pub fn add_pipelines(&self, pending: &PendingCall, handles: &[Handle]) {
        for (index, needs) in &pending.libraries {
            handles.get(*index).filter(|it| **it != 0).inspect(|it| self.libraries.add(**it, *needs));
        }
    }

    pub fn remove_pipeline(&self, handle: Handle) {
        self.libraries.remove(handle);
    }
}

pub struct Capture<'a> {
    device: &'a DeviceState,
    /// It stays in the program's memory until the journal copies it.
    pub code: Vec<BorrowedCode<'a>>,
    pub pending: PendingCall,
}

impl<'a> Capture<'a> {
    pub fn new(device: &'a DeviceState) -> Self {
        Self { device, code: Vec::new(), pending: PendingCall::default() }
    }
}

/// What is needed of a call's create infos once the driver has returned.
#[derive(Default)]
pub struct PendingCall {
    /// For each pipeline or shader object.
    on_failure: Vec<OnFailure>,
    /// Each graphics library with its place in the call.
    libraries: Vec<(usize, Needs)>,
}

impl PendingCall {
    /// For a call that failed: the create infos whose null handle says nothing against their shaders.
    pub fn excused(&self, handles: &[Handle]) -> Vec<u32> {
        failure::excused(&self.on_failure, handles)
    }
}
