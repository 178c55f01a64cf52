//! What we keep of a device.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use spvguard_calls::capture::{Capture, Replaced};
use spvguard_calls::model::Definition;
use spvguard_calls::{Command, CreateInfo, DeviceId, Handle, ObjectKind};
use spvguard_journal::Record;
use spvguard_os::{self as os, Generation};
use spvguard_run::log_once;

use crate::commands::{DeviceCommands, Hooked, LossCommands};
use crate::dispatch::Registry;
use crate::panics::contained;
use crate::recording::{RecordedCall, Recording, Refused};
use crate::watch::Watch;

pub static DEVICES: Registry<Device> = Registry::new();

/// How often a watched device is looked at for work that does not finish.
const STALL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Device {
    pub next: DeviceCommands,
    pub next_of_losses: LossCommands,
    /// `None` where we failed to start: every call then goes through.
    recording: Option<Recording>,
    watch: Option<Watch>,
    /// A forked child must touch neither of those two, since their locks may be held for ever.
    generation: Generation,
}

impl Device {
    pub fn new(
        next: DeviceCommands,
        next_of_losses: LossCommands,
        recording: Option<Recording>,
        watch: Option<Watch>,
    ) -> Arc<Self> {
        let device =
            Arc::new(Self { next, next_of_losses, recording, watch, generation: Generation::current() });
        if device.watch.is_some() {
            // A frozen program makes no more calls, and a kill leaves no time, so a thread must see it.
            let watched = Arc::downgrade(&device);
            _ = os::spawn_thread("spvguard-watch", move || {
                while watched.upgrade().map(|it| it.report_stall()).is_some() {
                    std::thread::sleep(STALL_INTERVAL);
                }
            });
        }
        device
    }

    pub fn hooks(&self, when: Hooked) -> bool {
        match when {
            Hooked::Always => true,
            Hooked::Watching => self.watch.is_some(),
            Hooked::Replacing => self.recording.as_ref().is_some_and(Recording::replaces),
        }
    }
}

/// Each is the method of that name of the recording or the watch, with its panics contained.
impl Device {
    /// # Safety
    /// As for that method.
    pub unsafe fn replace(
        &self,
        definition: &'static Definition,
        infos: *const c_void,
        count: u32,
    ) -> Option<Replaced> {
        // SAFETY: the caller's promise.
        self.with_recording(|it| unsafe { it.replace(definition, infos, count) })?
    }

    pub fn begin_call<'a>(
        &'a self,
        command: Command,
        read: impl FnOnce(&mut Capture<'a>) -> Vec<CreateInfo>,
    ) -> Result<Option<RecordedCall>, Refused> {
        if !self.generation.is_current() {
            log_once!(warn, "a forked process uses its parent's device; its shaders are not checked");
        }
        self.with_recording(|it| it.begin_call(command, read)).unwrap_or(Ok(None))
    }

    pub fn end_call(&self, call: Option<RecordedCall>, result: vk::Result, handles: Vec<Handle>) {
        call.map(|call| self.with_recording(|it| it.end_call(call, result, handles)));
    }

    pub fn created<'a>(
        &'a self,
        kind: ObjectKind,
        handle: Handle,
        read: impl FnOnce(&mut Capture<'a>) -> Vec<CreateInfo>,
    ) {
        self.with_recording(|it| it.created(kind, handle, read));
    }

    pub fn destroying(&self, kind: ObjectKind, handle: Handle) {
        self.with_watch(|it| it.submissions.lock().forget((kind, handle)));
        self.with_recording(|it| it.destroying(kind, handle));
    }

    pub fn scramble(&self, key: &mut [u8]) {
        self.with_recording(|it| it.scramble(key));
    }

    pub fn report_stall(&self) {
        self.with_watch(|watch| self.recording.as_ref().map(|it| watch.report_stall(it)));
    }

    pub fn report_loss(&self, call: &str) {
        self.with_watch(|watch| self.recording.as_ref().map(|it| watch.report_loss(call, it)));
    }

    pub fn with_watch<T>(&self, work: impl FnOnce(&Watch) -> T) -> Option<T> {
        self.watch
            .as_ref()
            .filter(|_| self.generation.is_current())
            .and_then(|watch| contained(|| work(watch)))
    }

    pub fn record(&self, record: impl FnOnce(DeviceId) -> Record) {
        self.with_recording(|it| it.record(record));
    }

    fn with_recording<'a, T>(&'a self, work: impl FnOnce(&'a Recording) -> T) -> Option<T> {
        self.recording
            .as_ref()
            .filter(|_| self.generation.is_current())
            .and_then(|recording| contained(|| work(recording)))
    }
}
