//! What we keep of a device.

use crate::descriptors::Descriptors;
use crate::replacing::Replacer;
use crate::swapping::{SwappedCall, Swapper};
use spvguard_calls::sanitizer::Mismatch;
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
use crate::sanitizer::{Depth, Sanitizer};
use crate::watch::Watch;

pub static DEVICES: Registry<Device> = Registry::new();

/// How often a watched device is looked at for work that does not finish, and for its shaders' reports.
const STALL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Device {
    pub next: Arc<DeviceCommands>,
    pub next_of_losses: LossCommands,
    /// `None` where we failed to start: every call then goes through.
    recording: Option<Recording>,
    watch: Option<Watch>,
    swapper: Option<Swapper>,
    sanitizer: Option<Sanitizer>,
    pub descriptors: Option<Arc<Descriptors>>,
    /// A forked child must touch none of those five, since their locks may be held for ever.
    generation: Generation,
}

/// What the user has turned on for a device.
#[derive(Default)]
pub struct Parts {
    pub recording: Option<Recording>,
    pub watch: Option<Watch>,
    pub swapper: Option<Swapper>,
    pub sanitizer: Option<Sanitizer>,
    pub descriptors: Option<Descriptors>,
}

impl Device {
    pub fn new(
        next: DeviceCommands,
        next_of_losses: LossCommands,
        Parts { recording, watch, swapper, sanitizer, descriptors }: Parts,
    ) -> Arc<Self> {
        let (next, descriptors, generation) = (next.into(), descriptors.map(Arc::new), Generation::current());
        let device = Arc::new(Self {
            next,
            next_of_losses,
            recording,
            watch,
            swapper,
            sanitizer,
            descriptors,
            generation,
        });
        if device.watch.is_some() {
            // A frozen program makes no more calls, and a kill leaves no time, so a thread must see it.
            let watched = Arc::downgrade(&device);
            _ = os::spawn_thread("spvguard-watch", move || {
                while watched.upgrade().map(|it| it.look_from_thread()).is_some() {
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
            Hooked::CheckingAddresses => self.sanitizer.as_ref().is_some_and(|it| it.checks_addresses),
            Hooked::CheckingDescriptors | Hooked::Labelling => self.descriptors.is_some(),
            Hooked::FollowingBuffers => self.hooks(Hooked::CheckingAddresses) || self.descriptors.is_some(),
            Hooked::ChangingCode => {
                self.swapper.is_some() || self.recording.as_ref().is_some_and(|it| it.replacer.is_some())
            }
        }
    }

    fn look_from_thread(&self) {
        self.report_stall();
        self.read_reports(Depth::GrownCounts);
        self.publish_addresses();
    }
}

/// These methods call the device's parts, contain their panics, and do nothing in a forked child.
impl Device {
    /// # Safety
    /// As for `Recording::replace`.
    pub unsafe fn replace(
        &self,
        definition: &'static Definition,
        infos: *const c_void,
        count: u32,
    ) -> Option<Replaced> {
        // SAFETY: the caller's promise.
        self.with_recording(|it| unsafe { it.replace(definition, infos, count) })?
    }

    /// # Safety
    /// As for `Swapper::swap`.
    pub unsafe fn swap(
        &self,
        call: Option<&RecordedCall>,
        definition: &'static Definition,
        infos: *const c_void,
        count: u32,
    ) -> Option<SwappedCall> {
        let recording = self.recording.as_ref()?;
        // SAFETY: the caller's promise.
        self.with_swapper(|it| unsafe {
            it.swap((recording, &self.next), call.map(|it| it.id), definition, (infos, count))
        })
    }

    pub fn finish_swapped(&self, call: Option<SwappedCall>, made: Option<&[Handle]>) {
        if let Some((call, recording)) = call.zip(self.recording.as_ref()) {
            self.with_swapper(|it| it.finish((recording, &self.next), call, made));
        }
    }

    /// Call it before work is noted as finished, so that a fault can be put down to the pipelines of that work.
    pub fn read_reports(&self, depth: Depth) {
        let unfinished = || self.with_watch(|it| it.submissions.lock().unfinished()).unwrap_or_default();
        self.with_sanitizer(|it| {
            self.recording.as_ref().map(|recording| it.read_reports(depth, recording, unfinished))
        });
    }

    /// It may call the program's messengers. So it is only for the program's own threads, and not for `vkDestroyDevice`,
    /// in which the loader holds the lock that a message needs.
    pub fn tell_faults(&self) {
        self.with_recording(Recording::tell_faults);
    }

    /// Call it before `end_call`. Without `made` the driver is still at work.
    ///
    /// # Safety
    /// `infos` are the call's create infos of this kind, under valid usage.
    pub unsafe fn add_programs(
        &self,
        call: Option<&RecordedCall>,
        (definition, infos): (&Definition, *const c_void),
        made: Option<&[Handle]>,
    ) {
        self.with_descriptors(|descriptors| {
            let all = self
                .recording
                .as_ref()?
                .needs(call.map(|it| it.id).filter(|_| made.is_some()), &descriptors.only);
            for (at, (&handle, needs)) in made?.iter().zip(all).enumerate().filter(|it| *it.1.0 != 0) {
                // SAFETY: the caller's promise, and there is a handle for each create info.
                unsafe { descriptors.add_program(handle, (definition, infos, at), needs) };
            }
            Some(())
        });
    }

    pub fn report_mismatches(&self, all: Vec<Mismatch>) {
        for mismatch in all {
            self.with_recording(|it| it.record_fault(|device| Record::Mismatch(device, mismatch.into())));
        }
    }

    pub fn publish_addresses(&self) {
        self.with_sanitizer(|it| it.with_addresses(|all, table| all.publish(table)));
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
        self.read_reports(Depth::NewFaults);
        self.with_watch(|it| it.submissions.lock().forget((kind, handle)));
        self.with_descriptors(|it| it.remove(kind, handle));
        self.with_recording(|it| it.destroying(kind, handle));
    }

    /// For the identifier of a module, which has the program's own code unless that is replaced.
    pub fn scramble_identifier(&self, identifier: &mut [u8]) {
        self.with_recording(|it| it.scramble(identifier));
    }

    /// For a key or a binary of what the driver has compiled.
    pub fn scramble(&self, key: &mut [u8]) {
        self.scramble_identifier(key);
        self.with_swapper(|it| it.salt.scramble(key));
    }

    pub fn report_stall(&self) {
        self.with_watch(|watch| self.recording.as_ref().map(|it| watch.report_stall(it)));
    }

    pub fn report_loss(&self, call: &str) {
        self.read_reports(Depth::Everything);
        self.with_watch(|watch| self.recording.as_ref().map(|it| watch.report_loss(call, it)));
    }

    pub fn with_watch<T>(&self, work: impl FnOnce(&Watch) -> T) -> Option<T> {
        self.watch
            .as_ref()
            .filter(|_| self.generation.is_current())
            .and_then(|watch| contained(|| work(watch)))
    }

    pub fn with_replacer<T>(&self, work: impl FnOnce(&Replacer) -> T) -> Option<T> {
        self.with_recording(|it| it.replacer.as_ref().map(work))?
    }

    pub fn with_swapper<T>(&self, work: impl FnOnce(&Swapper) -> T) -> Option<T> {
        self.swapper.as_ref().filter(|_| self.generation.is_current()).and_then(|it| contained(|| work(it)))
    }

    pub fn with_sanitizer<T>(&self, work: impl FnOnce(&Sanitizer) -> T) -> Option<T> {
        self.sanitizer.as_ref().filter(|_| self.generation.is_current()).and_then(|it| contained(|| work(it)))
    }

    pub fn with_descriptors<T>(&self, work: impl FnOnce(&Descriptors) -> T) -> Option<T> {
        self.descriptors
            .as_ref()
            .filter(|_| self.generation.is_current())
            .and_then(|it| contained(|| work(it)))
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
