//! The state of a checker and its object tracker, from which another process can go on.
//!
//! It holds create infos and nothing that is read from them, so that new rules need no new format.

mod version1;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::model::Packed;
use spvguard_calls::{
    CallId, CodeStore, DeviceId, DeviceLost, DeviceSetup, Handle, InFlight, Object, ShaderHash, StageCounts,
    WholeCall, with_all_they_use,
};
use spvguard_check::LargestDemands;

use crate::checker::{Names, Totals};
use crate::item::Nameable;
use crate::submission::Submission;
use crate::tracker::{Additions, Handles, ObjectTracker, OpenCall, Progress};
use crate::{Checker, linking};
pub use version1::CheckpointVersion1;

/// Its fields and their order are part of the journal's format. Objects stand as their keys.
#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint {
    devices: BTreeMap<DeviceId, DeviceId>,
    setups: BTreeMap<DeviceId, DeviceSetup>,
    /// Each after those that it uses.
    infos: Vec<(Handle, Packed)>,
    objects: Handles<Handle>,
    bindable: Handles<Handle>,
    device_lost: Option<DeviceLost>,
    nameable: Handles<Vec<Nameable>>,
    calls: BTreeMap<CallId, (Progress, WholeCall<Handle>)>,
    pending: Vec<Submission<Handle>>,
    tally: Tally,
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    demands: LargestDemands,
    names: Names,
    modules: BTreeSet<ShaderHash>,
    stages: StageCounts,
    in_flight: Vec<InFlight>,
    has_gap: bool,
}

/// Those that a checker which goes on from here must check.
fn unfinished(checker: &Checker) -> impl Iterator<Item = &Submission> {
    checker.unsaved.iter().chain(checker.pending.iter().map(|it| &it.submission))
}

/// Each once, after those that it uses.
fn live_objects<'a>(tracker: &'a ObjectTracker, checker: &'a Checker) -> Vec<&'a Arc<Object>> {
    let calls = tracker.calls.values().map(|it| &it.call).chain(unfinished(checker).map(|it| &it.call));
    let held = tracker.objects.values().chain(tracker.bindable.values());
    with_all_they_use(held.chain(calls.flat_map(|it| &it.objects)), &mut HashSet::new())
}

impl Checkpoint {
    /// The code that a checker which goes on from here may need.
    pub fn live_code(tracker: &ObjectTracker, checker: &Checker) -> HashSet<ShaderHash> {
        live_objects(tracker, checker).into_iter().flat_map(|it| &it.code).map(|it| it.hash).collect()
    }

    pub fn of(tracker: &ObjectTracker, checker: &Checker) -> Self {
        let Totals { modules, stages, demands, .. } = &checker.totals;
        Self {
            devices: tracker.devices.clone(),
            setups: checker.setups.clone(),
            infos: live_objects(tracker, checker)
                .into_iter()
                .filter_map(|it| Some((it.key, it.info.clone()?)))
                .collect(),
            objects: tracker.objects.filter_map(|_, object| Some(object.key)),
            bindable: tracker.bindable.filter_map(|_, object| Some(object.key)),
            device_lost: tracker.device_lost.clone(),
            nameable: tracker.nameable.clone(),
            calls: tracker
                .calls
                .iter()
                .map(|(id, it)| (*id, (it.progress.clone(), it.call.keys())))
                .collect(),
            pending: unfinished(checker)
                .map(|it| Submission {
                    device: it.device,
                    call: it.call.keys(),
                    incident: it.incident.clone(),
                })
                .collect(),
            tally: Tally {
                demands: demands.clone(),
                names: checker.names.clone(),
                modules: modules.clone(),
                stages: *stages,
                in_flight: tracker.in_flight.clone(),
                has_gap: tracker.has_gap || checker.has_unusable_device(),
            },
        }
    }

    /// `checker` is a new one, and `cached` the count of verdicts that the cache had given. Version 2 has no `additions`.
    pub fn restore(
        self,
        additions: Option<Additions>,
        checker: &mut Checker,
        cached: u64,
        code: &dyn CodeStore,
    ) -> ObjectTracker {
        let mut tracker = self.tally.restore(self.devices, self.setups, checker);
        let mut all = HashMap::new();
        for (key, info) in self.infos {
            match Object::of_packed(&info, &mut |_, key| all.get(&key).cloned()) {
                Some(object) => _ = all.insert(key, object),
                None => tracker.has_gap = true,
            }
        }
        [tracker.objects, tracker.bindable] =
            [self.objects, self.bindable].map(|it| it.filter_map(|_, key| all.get(key).cloned()));
        (tracker.nameable, tracker.device_lost) = (self.nameable, self.device_lost);
        for (id, (progress, call)) in self.calls {
            if let Some(call) = call.look_up(&all) {
                tracker.reopen(id, progress, call);
            }
        }
        for Submission { device, call, incident } in self.pending {
            if let Some(call) = call.look_up(&all) {
                let submission = Submission { device, call, incident };
                // Version 2 files a pipeline's name under its stages.
                let created = if additions.is_some() {
                    submission.split()
                } else {
                    linking::split(device, &submission.call.resolved())
                };
                checker.queue(submission, &created, code);
            }
        }
        checker.totals.cached = cached;
        tracker.additions = additions.unwrap_or_default();
        tracker
    }
}

impl Tally {
    /// Gives a tracker with no objects or calls yet.
    fn restore(
        self,
        devices: BTreeMap<DeviceId, DeviceId>,
        setups: BTreeMap<DeviceId, DeviceSetup>,
        checker: &mut Checker,
    ) -> ObjectTracker {
        let Self { demands, names, modules, stages, in_flight, has_gap } = self;
        let mut tracker = ObjectTracker { devices, in_flight, has_gap, ..ObjectTracker::default() };
        setups.iter().for_each(|(id, setup)| tracker.note_setup(*id, setup));
        (checker.setups, checker.names) = (setups, names);
        checker.totals = Totals { modules, stages, demands, cached: 0 };
        tracker
    }
}

impl ObjectTracker {
    fn reopen(&mut self, id: CallId, progress: Progress, call: WholeCall) {
        if let Some(known_as) = self.devices.get(&progress.device) {
            let created = Submission { device: *known_as, call: call.clone(), incident: None }.split();
            self.calls.insert(id, OpenCall { progress, call, created });
        }
    }
}
