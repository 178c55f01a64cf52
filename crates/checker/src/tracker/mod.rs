//! Knows what a program's handles stand for, and which of its calls the driver has not returned from.

mod handles;
mod layouts;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spvguard_calls::pipeline::Layout;
use spvguard_calls::{
    Call, CallId, CodeStore, Command, DeviceId, DeviceSetup, Handle, InFlight, LayoutSource, Object,
    ObjectKind, Objects, ResolvedCall, ResolvedPipeline, ShaderHash, StageCode,
};

pub use handles::Handles;
pub use layouts::Layouts;

use crate::Checker;
use crate::item::{CheckItem, Incident};
use crate::linking::Created;

/// A method that gives items has found what the driver did to them, which is for `Checker::submit_items`.
#[derive(Default)]
pub struct ObjectTracker {
    /// Each live device, with the id that the checker knows it by.
    pub(crate) devices: BTreeMap<DeviceId, DeviceId>,
    /// The checker's ids of the devices on which objects can be given names.
    pub(crate) devices_with_names: BTreeSet<DeviceId>,
    pub(crate) objects: Handles<Created>,
    pub layouts: Layouts,
    pub(crate) calls: BTreeMap<CallId, OpenCall>,
    pub in_flight: Vec<InFlight>,
    /// Some calls were lost.
    pub has_gap: bool,
}

/// Part of a checkpoint's format.
#[derive(Serialize, Deserialize)]
pub(crate) struct OpenCall {
    device: DeviceId,
    thread: u64,
    command: Command,
    created: Vec<Created>,
    deferred_by: Option<Handle>,
}

impl OpenCall {
    fn blame<'a>(
        &self,
        created: impl IntoIterator<Item = &'a Created>,
        incident: Incident,
    ) -> Vec<CheckItem> {
        let is_module_call = self.command == Command::CreateShaderModule;
        let is_blamed = |it: &&CheckItem| it.code.is_some() && (is_module_call || it.as_stage().is_some());
        let blamed = created.into_iter().flat_map(Created::items).filter(is_blamed);
        blamed.map(|item| CheckItem { incident: Some(incident), ..item.clone() }).collect()
    }
}

impl ObjectTracker {
    pub fn add_device(&mut self, id: DeviceId, setup: DeviceSetup, checker: &mut Checker) {
        let can_name = setup.can_name;
        let known_as = checker.add_device(id, setup);
        self.devices.insert(id, known_as);
        self.devices_with_names.extend(can_name.then_some(known_as));
    }

    pub fn remove_device(&mut self, id: DeviceId) {
        self.devices.remove(&id);
        self.objects.remove_device(id);
        self.layouts.remove_device(id);
        self.calls.retain(|_, call| call.device != id);
    }

    pub fn remove_object(&mut self, object: Object) {
        self.objects.remove(object);
        self.layouts.remove(object);
    }

    /// After lost calls a handle may have come to mean another module, and a call may have returned.
    pub fn note_gap(&mut self) {
        self.has_gap = true;
        (self.objects, self.layouts, self.calls) = Default::default();
    }

    /// Looks up the call's handles, and hands it to the checker.
    pub fn begin_call(&mut self, id: CallId, call: Call, checker: &mut Checker, code: &dyn CodeStore) {
        let Call { device, thread, command, items } = call;
        let Some(&known_as) = self.devices.get(&device) else { return self.note_gap() };
        let resolved = ResolvedCall::new(items, &mut OnDevice { tracker: self, device });
        let created = checker.submit(known_as, &resolved, code);
        self.calls.insert(id, OpenCall { device, thread, command, created, deferred_by: None });
    }

    /// The driver did not try the create infos at these places, so a failure says nothing of them.
    pub fn excuse(&mut self, id: CallId, places: &[u32]) {
        let Some(call) = self.calls.get_mut(&id) else { return };
        places.iter().for_each(|place| _ = call.created.get_mut(*place as usize).map(std::mem::take));
    }

    /// For a call that never reaches the driver.
    pub fn withdraw_call(&mut self, id: CallId) {
        self.calls.remove(&id);
    }

    pub fn defer_call(&mut self, id: CallId, operation: Handle) {
        let Some(device) = self.calls.get(&id).map(|it| it.device) else { return };
        // An operation is given new work only when its last is over.
        self.end_deferred_call(device, operation, 0);
        self.calls.entry(id).and_modify(|it| it.deferred_by = Some(operation));
    }

    pub fn end_call(&mut self, id: CallId, result: i32, handles: &[Handle]) -> Vec<CheckItem> {
        let Some(call) = self.calls.remove(&id) else { return Vec::new() };
        // A driver that marks no create info as failed has failed them all.
        let handles = if result < 0 && !handles.contains(&0) { &[] } else { handles };
        let handle_of = |index: usize| handles.get(index).copied().filter(|handle| *handle != 0);
        let failed =
            call.created.iter().enumerate().filter(|(index, _)| result < 0 && handle_of(*index).is_none());
        let refused = call.blame(failed.map(|it| it.1), Incident::Refused(call.command, result));

        let kind = match call.command {
            Command::CreateShaderModule => ObjectKind::Module,
            Command::CreateShadersEXT => ObjectKind::Shader,
            _ => ObjectKind::Pipeline,
        };
        let can_name = self.devices.get(&call.device).is_some_and(|it| self.devices_with_names.contains(it));
        for (index, created) in call.created.into_iter().enumerate().filter(|it| it.1.keeps_code || can_name)
        {
            let Some(handle) = handle_of(index) else { continue };
            self.objects.insert(Object { device: call.device, kind, handle }, created);
        }
        refused
    }

    pub fn end_deferred_call(&mut self, device: DeviceId, operation: Handle, result: i32) -> Vec<CheckItem> {
        let call = self.calls.iter().find(|(_, it)| it.device == device && it.deferred_by == Some(operation));
        call.map(|it| *it.0).map_or(Vec::new(), |id| self.end_call(id, result, &[]))
    }

    /// The program is gone, and no call will return.
    pub fn abandon_all_calls(&mut self) -> Vec<CheckItem> {
        self.abandon_calls(|_| true)
    }

    /// That thread called `exit`. Its own call led to a crash handler, while those of others are only interrupted.
    pub fn abandon_calls_of(&mut self, thread: u64) -> Vec<CheckItem> {
        self.abandon_calls(|call| call.thread == thread && call.deferred_by.is_none())
    }

    fn abandon_calls(&mut self, is_abandoned: impl Fn(&OpenCall) -> bool) -> Vec<CheckItem> {
        let (abandoned, open) =
            std::mem::take(&mut self.calls).into_iter().partition(|it| is_abandoned(&it.1));
        self.calls = open;
        let blamed = BTreeMap::into_values(abandoned).flat_map(|call: OpenCall| {
            let shaders = call.created.iter().flat_map(Created::items).flat_map(CheckItem::hashes).collect();
            self.in_flight.push(InFlight { call: call.command.to_string(), shaders });
            call.blame(&call.created, Incident::InFlight(call.command))
        });
        blamed.collect()
    }

    pub fn items_of_object(&self, Object { device, kind, handle }: Object) -> &[CheckItem] {
        self.objects.get(device, kind, handle).map_or(&[], |it| &it.own)
    }

    /// `None` for a call that is not open.
    pub fn items_of_call(&self, call: CallId) -> Option<impl Iterator<Item = &CheckItem>> {
        Some(self.calls.get(&call)?.created.iter().flat_map(|it| &it.own))
    }

    pub fn is_with_the_driver(&self, item: &CheckItem) -> bool {
        self.calls.values().flat_map(|call| &call.created).any(|created| created.own.contains(item))
    }

    /// The code that a later call may need.
    pub fn live_code(&self) -> impl Iterator<Item = ShaderHash> {
        let kept = self.objects.values().filter(|created| created.keeps_code);
        let live = kept.chain(self.calls.values().flat_map(|call| &call.created));
        live.flat_map(Created::items).flat_map(CheckItem::hashes)
    }
}

struct OnDevice<'a> {
    tracker: &'a ObjectTracker,
    device: DeviceId,
}

impl Objects for OnDevice<'_> {
    fn module(&mut self, handle: Handle) -> Option<StageCode> {
        let module = self.tracker.objects.get(self.device, ObjectKind::Module, handle)?;
        module.own.first()?.code.map(StageCode::OfModule)
    }

    fn library(&mut self, handle: Handle) -> Option<ResolvedPipeline> {
        self.tracker.objects.get(self.device, ObjectKind::Pipeline, handle).map(Created::as_library)
    }

    fn layout(&mut self, source: LayoutSource) -> Option<Layout> {
        self.tracker.layouts.resolve(self.device, source)
    }
}
