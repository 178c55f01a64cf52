//! Knows what a program's handles stand for, and which of its calls the driver has not returned from.

mod faults;
mod handles;
mod suspects;

use spvguard_calls::ShaderHash;
use spvguard_calls::rewrites::Rewriting;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::{
    Call, CallId, Code, Command, CreateInfo, DeviceId, DeviceLost, DeviceSetup, Handle, InFlight, Object,
    ObjectId, ObjectKind, Stall, Unfinished, WholeCall,
};

pub use handles::Handles;

use crate::engine::Engine;
use crate::engine::Submission;
use crate::item::{CheckItem, Incident, Nameable};
use crate::linking::{self, Created};

/// A method that gives submissions has found what the driver did with a call, which is for `Engine::submit`.
#[derive(Clone, Default)]
pub struct ObjectTracker {
    /// Each live device, with the id that the checker knows it by.
    pub(crate) devices: BTreeMap<DeviceId, DeviceId>,
    /// The checker's ids of the devices on which objects can be given names, and of those that are watched.
    pub(crate) devices_with_names: BTreeSet<DeviceId>,
    pub(crate) watched_devices: BTreeSet<DeviceId>,
    /// The objects that a later call may refer to.
    pub(crate) objects: Handles<Arc<Object>>,
    /// The pipelines and shader objects of watched devices.
    pub(crate) bindable: Handles<Arc<Object>>,
    pub(crate) nameable: Handles<Vec<Nameable>>,
    pub(crate) calls: BTreeMap<CallId, OpenCall>,
    pub in_flight: Vec<InFlight>,
    /// The latest loss of a device.
    pub device_lost: Option<DeviceLost>,
    /// Some calls were lost.
    pub has_gap: bool,
    pub additions: Additions,
}

/// What a checkpoint holds from the journal's version 3 on. Part of its format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Additions {
    /// The debug name of each live pipeline and shader object that has one.
    names: BTreeMap<ObjectId, String>,
    /// The shaders that unfinished work has bound, for each device whose work makes no progress.
    stalled: BTreeMap<DeviceId, Vec<Unfinished>>,
    /// The suspects among those, once the program has died.
    pub stall: Option<Stall>,
    /// `None` where no device has the sanitizer on.
    pub sanitizing: Option<faults::Sanitizing>,
    /// Each mismatch of descriptors that has a finding, by its shader, its rule's number and its message.
    mismatches: BTreeSet<(ShaderHash, String, String)>,
    /// `None` where no device has a rewrite on.
    pub rewriting: Option<Rewriting>,
}

#[derive(Clone)]
pub(crate) struct OpenCall {
    pub progress: Progress,
    pub call: WholeCall,
    /// What each create info makes. The list is empty for pipelines that passed in an earlier run.
    pub created: Vec<Created>,
}

/// Part of a checkpoint's format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub device: DeviceId,
    pub thread: u64,
    pub deferred_by: Option<Handle>,
    /// The driver did not try the create infos at these places, so a failure says nothing of them.
    pub excused: BTreeSet<u32>,
}

impl ObjectTracker {
    /// Gives the id that the checker knows it by.
    pub fn add_device(&mut self, id: DeviceId, setup: DeviceSetup, engine: &mut Engine) -> DeviceId {
        let known_as = engine.add_device(id, setup);
        self.devices.insert(id, known_as);
        self.note_setup(known_as, &engine.setups[&known_as]);
        known_as
    }

    pub(crate) fn note_setup(&mut self, id: DeviceId, setup: &DeviceSetup) {
        self.devices_with_names.extend(setup.can_name.then_some(id));
        self.watched_devices.extend(setup.is_watched.then_some(id));
    }

    pub fn remove_device(&mut self, id: DeviceId) {
        self.devices.remove(&id);
        self.objects.remove_device(id);
        self.bindable.remove_device(id);
        self.nameable.remove_device(id);
        self.calls.retain(|_, call| call.progress.device != id);
        self.additions.names.retain(|object, _| object.device != id);
        self.additions.stalled.remove(&id);
    }

    /// What it refers to may be destroyed before it is used, so that is looked up now.
    pub fn add_object(&mut self, id: ObjectId, info: CreateInfo) {
        match self.resolve(id.device, info).filter(|it| !it.is_damaged()) {
            Some(object) => self.objects.insert(id, object),
            None => self.note_gap(),
        }
    }

    pub fn remove_object(&mut self, id: ObjectId) {
        self.objects.remove(id);
        self.bindable.remove(id);
        self.nameable.remove(id);
        self.additions.names.remove(&id);
    }

    /// Gives the items that the name is for.
    pub fn name_object(&mut self, id: ObjectId, name: &str) -> &[Nameable] {
        if self.bindable.get(id.device, id.kind, id.handle).is_some() {
            self.additions.names.insert(id, name.into());
        }
        self.nameable(id)
    }

    /// After lost calls a handle may have come to mean another module, and a call may have returned.
    pub fn note_gap(&mut self) {
        self.has_gap = true;
        (self.objects, self.bindable, self.nameable, self.calls) = Default::default();
        (self.additions.names, self.additions.stalled) = Default::default();
    }

    fn resolve(&self, device: DeviceId, info: CreateInfo) -> Option<Arc<Object>> {
        info.resolve(&mut |kind, handle| self.objects.get(device, kind, handle).cloned())
    }

    /// Looks up the call's handles, and hands it on.
    pub fn begin_call(&mut self, id: CallId, call: Call, submit: impl FnOnce(Submission) -> Vec<Created>) {
        let Call { device, thread, command, infos } = call;
        let objects: Option<_> = infos.into_iter().map(|info| self.resolve(device, info)).collect();
        let Some((&known_as, objects)) = self.devices.get(&device).zip(objects) else {
            return self.note_gap();
        };
        let call = WholeCall { command, objects };
        let created = submit(Submission { device: known_as, call: call.clone(), incident: None });
        // Those that passed in an earlier run are whole, and stay packed.
        if !created.is_empty() && call.objects.iter().any(|it| it.is_damaged()) {
            return self.note_gap();
        }
        let progress = Progress { device, thread, deferred_by: None, excused: BTreeSet::new() };
        self.calls.insert(id, OpenCall { progress, call, created });
    }

    pub fn excuse(&mut self, id: CallId, places: &[u32]) {
        self.calls.entry(id).and_modify(|it| it.progress.excused.extend(places));
    }

    /// Forgets a call that never reaches the driver.
    pub fn withdraw_call(&mut self, id: CallId) {
        self.calls.remove(&id);
    }

    pub fn defer_call(&mut self, id: CallId, operation: Handle) {
        let Some(device) = self.calls.get(&id).map(|it| it.progress.device) else { return };
        // An operation is given new work only when its last is over.
        self.end_deferred_call(device, operation, 0);
        self.calls.entry(id).and_modify(|it| it.progress.deferred_by = Some(operation));
    }

    pub fn end_call(&mut self, id: CallId, result: i32, handles: &[Handle]) -> Option<Submission> {
        let OpenCall { progress: Progress { device, excused, .. }, call, created } =
            self.calls.remove(&id)?;
        let known_as = *self.devices.get(&device)?;
        // A driver that marks no create info as failed has failed them all.
        let handles = if result < 0 && !handles.contains(&0) { &[] } else { handles };
        let kind = match call.command {
            Command::CreateShaderModule => ObjectKind::Module,
            Command::CreateShadersEXT => ObjectKind::Shader,
            _ => ObjectKind::Pipeline,
        };
        for ((at, object), &handle) in call.objects.iter().enumerate().zip(handles).filter(|it| *it.1 != 0) {
            let id = ObjectId { device, kind, handle };
            // A pipeline that passed in an earlier run is no library, and need not be unpacked to tell.
            let created = created.get(at);
            if created.is_some() && object.pipeline().is_none_or(|it| it.is_library) {
                self.objects.insert(id, object.clone());
            }
            if kind != ObjectKind::Module && self.watched_devices.contains(&known_as) {
                self.bindable.insert(id, object.clone());
            }
            if self.devices_with_names.contains(&known_as) {
                let of_code = |code: Code| Nameable { shader: Some(code.hash), owner: object.key };
                let items = created
                    .map_or_else(|| object.shaders().map(of_code).collect(), |it| Nameable::all(&it.own));
                self.nameable.insert(id, items);
            }
        }
        let has_failed =
            |at: usize| handles.get(at).is_none_or(|it| *it == 0) && !excused.contains(&(at as u32));
        let incident = Some(Incident::Refused(call.command, result));
        (result < 0).then(|| Submission { device: known_as, call: call.only(has_failed), incident })
    }

    pub fn end_deferred_call(
        &mut self,
        device: DeviceId,
        operation: Handle,
        result: i32,
    ) -> Option<Submission> {
        let is_it = |it: &Progress| it.device == device && it.deferred_by == Some(operation);
        let id = *self.calls.iter().find(|it| is_it(&it.1.progress))?.0;
        self.end_call(id, result, &[])
    }

    /// The program is gone, and no call will return.
    pub fn abandon_all_calls(&mut self, has_crashed: bool) -> Vec<Submission> {
        self.abandon_calls(|_| true, if has_crashed { Incident::InFlight } else { Incident::Interrupted })
    }

    /// That thread called `exit`. Its own call may have led to a crash handler, while those of others are only interrupted.
    pub fn abandon_calls_of(&mut self, thread: u64) -> Vec<Submission> {
        self.abandon_calls(|call| call.thread == thread && call.deferred_by.is_none(), Incident::Interrupted)
    }

    fn abandon_calls(
        &mut self,
        is_abandoned: impl Fn(&Progress) -> bool,
        incident: fn(Command) -> Incident,
    ) -> Vec<Submission> {
        let (abandoned, open) =
            std::mem::take(&mut self.calls).into_iter().partition(|it| is_abandoned(&it.1.progress));
        self.calls = open;
        let submissions =
            BTreeMap::into_values(abandoned).filter_map(|OpenCall { progress, call, .. }| {
                let created = linking::split(progress.device, &call.resolved());
                let shaders = created.iter().flat_map(Created::items).flat_map(CheckItem::hashes).collect();
                self.in_flight.push(InFlight { call: call.command.to_string(), shaders });
                let incident = Some(incident(call.command));
                Some(Submission { device: *self.devices.get(&progress.device)?, call, incident })
            });
        submissions.collect()
    }

    /// The calls that the driver has not returned from.
    pub fn open_calls(&self) -> impl Iterator<Item = Submission> {
        self.calls.values().filter_map(|OpenCall { progress, call, .. }| {
            Some(Submission {
                device: *self.devices.get(&progress.device)?,
                call: call.clone(),
                incident: None,
            })
        })
    }

    fn nameable(&self, ObjectId { device, kind, handle }: ObjectId) -> &[Nameable] {
        self.nameable.get(device, kind, handle).map_or(&[], Vec::as_slice)
    }

    /// `None` for a call that is not open.
    pub fn items_of_call(&self, call: CallId) -> Option<impl Iterator<Item = &CheckItem>> {
        Some(self.calls.get(&call)?.created.iter().flat_map(|it| &it.own))
    }

    /// An open call, with the id that the checker knows its device by.
    pub fn open_call(&self, call: CallId) -> Option<(DeviceId, &WholeCall)> {
        let OpenCall { progress, call, .. } = self.calls.get(&call)?;
        Some((*self.devices.get(&progress.device)?, call))
    }

    /// The items of the calls that the driver has not returned from.
    pub fn open_items(&self) -> impl Iterator<Item = &CheckItem> {
        self.calls.values().flat_map(|call| &call.created).flat_map(|created| &created.own)
    }
}

#[cfg(test)]
mod tests {
    use spvguard_calls::WholeInfo;
    use spvguard_calls::model::Structure;
    use spvguard_calls::model::structures::VkComputePipelineCreateInfo;

    use super::*;
    use crate::Device;

    #[test]
    fn a_create_info_that_cannot_be_unpacked_leaves_a_gap() {
        let whole =
            Structure::from_json(&VkComputePipelineCreateInfo, &serde_json::json!({})).unwrap().pack();
        let leaves_gap = |bytes: &[u8], handles| {
            let (mut tracker, mut engine) =
                (ObjectTracker::default(), crate::Checker::new(&Device::default()).unwrap().engine);
            tracker.add_device(1, engine.setups[&1].clone(), &mut engine);
            let infos =
                vec![CreateInfo::Whole(WholeInfo { packed: bytes.into(), handles, code: Vec::new() })];
            let call = Call { device: 1, thread: 0, command: Command::CreateComputePipelines, infos };
            tracker.begin_call(0, call, |it| it.split());
            tracker.has_gap
        };
        assert!(!leaves_gap(whole.bytes(), Vec::new()));
        assert!(leaves_gap(&whole.bytes()[..3], Vec::new()));
        assert!(leaves_gap(whole.bytes(), vec![(ObjectKind::Module, whole.bytes().len() - 1)]));
    }
}
