//! The state of a checker and its object tracker, from which another process can go on.
//!
//! It holds create infos and nothing that is read from them, so that new rules need no new format.

mod version1;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::model::Packed;
use spvguard_calls::{
    CallId, DeviceId, DeviceLost, DeviceSetup, Handle, InFlight, Object, ObjectKind, ShaderHash, StageCounts,
    WholeCall, with_all_they_use,
};
use spvguard_check::{LargestDemands, ShaderFacts};

use crate::engine::Engine;
use crate::engine::Submission;
use crate::engine::{Inventory, Names, Request, Totals};
use crate::item::{CheckItem, Nameable};
use crate::tracker::{Handles, ObjectTracker, OpenCall, Progress};
pub use version1::CheckpointVersion1;

/// Its fields and their order are part of the journal's format. Objects stand as their keys.
#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint {
    devices: BTreeMap<DeviceId, DeviceId>,
    setups: BTreeMap<DeviceId, DeviceSetup>,
    /// Each object comes after the objects that it uses.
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
    /// From version 3 on it is empty, since the whole inventory stands beside the checkpoint.
    modules: BTreeSet<ShaderHash>,
    stages: StageCounts,
    in_flight: Vec<InFlight>,
    has_gap: bool,
}

/// The calls that a checker which goes on from here must check. `unsaved` are those whose findings could not be written.
fn unfinished<'a>(engine: &'a Engine, unsaved: &'a [Submission]) -> impl Iterator<Item = &'a Submission> {
    unsaved.iter().chain(engine.pending.iter().map(|it| &it.submission))
}

/// Lists each live object once, after the objects that it uses.
fn live_objects<'a>(
    tracker: &'a ObjectTracker,
    engine: &'a Engine,
    unsaved: &'a [Submission],
) -> Vec<&'a Arc<Object>> {
    let calls =
        tracker.calls.values().map(|it| &it.call).chain(unfinished(engine, unsaved).map(|it| &it.call));
    let held = tracker.objects.values().chain(tracker.bindable.values());
    with_all_they_use(held.chain(calls.flat_map(|it| &it.objects)), &mut HashSet::new())
}

impl Checkpoint {
    /// The code that a checker which goes on from here may need.
    pub fn live_code(
        tracker: &ObjectTracker,
        engine: &Engine,
        unsaved: &[Submission],
    ) -> HashSet<ShaderHash> {
        live_objects(tracker, engine, unsaved).into_iter().flat_map(|it| &it.code).map(|it| it.hash).collect()
    }

    pub fn of(tracker: &ObjectTracker, engine: &Engine, unsaved: &[Submission]) -> Self {
        let Totals { stages, demands, .. } = &engine.totals;
        Self {
            devices: tracker.devices.clone(),
            setups: engine.setups.clone(),
            infos: live_objects(tracker, engine, unsaved)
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
            pending: unfinished(engine, unsaved)
                .map(|it| Submission {
                    device: it.device,
                    call: it.call.keys(),
                    incident: it.incident.clone(),
                })
                .collect(),
            tally: Tally {
                demands: demands.clone(),
                names: engine.names.clone(),
                modules: BTreeSet::new(),
                stages: *stages,
                in_flight: tracker.in_flight.clone(),
                has_gap: tracker.has_gap || engine.has_unusable_device(),
            },
        }
    }

    /// `engine` is a new one, which must then be given the requests.
    pub fn restore(self, engine: &mut Engine) -> (ObjectTracker, Vec<Request<'static>>) {
        let mut tracker = self.tally.restore(self.devices, self.setups, engine);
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
        let pending = self.pending.into_iter().filter_map(|Submission { device, call, incident }| {
            let submission = Submission { device, call: call.look_up(&all)?, incident };
            // Version 2 files a pipeline's name under its stages.
            for item in submission.split().iter().flat_map(|it| &it.own) {
                let of_stage =
                    engine.names.of(CheckItem { pipeline: None, ..item.clone() }.nameable()).pipeline_name;
                of_stage.map(|name| engine.names.give(&[item.nameable()], ObjectKind::Pipeline, &name));
            }
            Some(Request::Resumed(submission))
        });
        (tracker, pending.collect())
    }
}

impl Tally {
    /// Gives a tracker with no objects or calls yet.
    fn restore(
        self,
        devices: BTreeMap<DeviceId, DeviceId>,
        setups: BTreeMap<DeviceId, DeviceSetup>,
        engine: &mut Engine,
    ) -> ObjectTracker {
        let Self { demands, names, modules, stages, in_flight, has_gap } = self;
        let mut tracker = ObjectTracker { devices, in_flight, has_gap, ..ObjectTracker::default() };
        setups.iter().for_each(|(id, setup)| tracker.note_setup(*id, setup));
        // Journals before version 3 have no more than this of each shader.
        let facts =
            |hash| (hash, ShaderFacts { name: names.shaders.get(&hash).cloned(), ..ShaderFacts::default() });
        let inventory =
            Inventory { shaders: modules.into_iter().map(facts).collect(), ..Inventory::default() };
        (engine.setups, engine.names) = (setups, names);
        engine.totals = Totals { inventory, stages, demands, cached: 0 };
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
