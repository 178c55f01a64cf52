//! From Vulkan's pointers to plain data. A [`Capture`] reads the create infos of one call.
//!
//! The functions are `unsafe` under one contract, which the comments call "valid usage": the program
//! keeps the Vulkan specification's rules for that command's pointers and handles. We read only
//! what the driver may read, and check for null even where the specification forbids it.

mod device;
mod failure;
mod ignored;
mod plan;
pub mod raw;
mod replace;
mod scope;
mod state;
mod view;
mod walk;

use std::ffi::c_void;

pub use device::{application, device};
use failure::OnFailure;
pub use ignored::members_that_may_be_ignored;
pub use replace::{Replaced, Salt, StagePlace, Substitutes};
use scope::Scope;
pub(crate) use scope::subset;
pub use state::DeviceState;
use state::Note;
use view::View;

use crate::model::Definition;
use crate::{BorrowedCode, CreateInfo, Handle};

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

    /// # Safety
    /// `infos` are `count` structures of this kind, under valid usage, that outlive the capture.
    pub unsafe fn read(
        &mut self,
        definition: &'static Definition,
        infos: *const c_void,
        count: u32,
    ) -> Vec<CreateInfo> {
        // SAFETY: the caller's promise.
        let infos = unsafe { View::row(definition, infos.cast(), count.into()) };
        let read = infos.enumerate().map(|(place, info)| {
            let scope = Scope::of(info, self.device);
            self.pending.on_failure.push(scope.on_failure);
            self.pending
                .notes
                .extend(Note::of(info, scope.is_library.then_some(scope.needs)).map(|note| (place, note)));
            CreateInfo::Whole(walk::read_whole(info, &scope, &mut self.code))
        });
        read.collect()
    }
}

/// What is needed of a call's create infos once the driver has returned.
#[derive(Default)]
pub struct PendingCall {
    on_failure: Vec<OnFailure>,
    /// Each entry comes with its place in the call.
    notes: Vec<(usize, Note)>,
}

/// Makes the tables that a capture follows, so that the first shader's call does not pay for them.
pub fn prepare() {
    plan::Plan::all();
}

impl PendingCall {
    /// `handles` are what the driver gave for the call.
    pub fn add_to(&self, device: &DeviceState, handles: &[Handle]) {
        for (place, note) in &self.notes {
            handles.get(*place).filter(|it| **it != 0).inspect(|handle| device.add(**handle, note));
        }
    }

    /// For a call that failed: the create infos whose null handle says nothing against their shaders.
    pub fn excused(&self, handles: &[Handle]) -> Vec<u32> {
        failure::excused(&self.on_failure, handles)
    }
}
