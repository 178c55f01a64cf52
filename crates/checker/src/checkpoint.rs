//! The state of a checker and its object tracker, from which another process can go on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spvguard_calls::{CallId, CodeStore, DeviceId, DeviceSetup, InFlight, ShaderHash, StageCounts};
use spvguard_check::LargestDemands;

use crate::Checker;
use crate::checker::{Names, Totals};
use crate::item::CheckItem;
use crate::linking::Created;
use crate::tracker::{Handles, Layouts, ObjectTracker, OpenCall};

/// Its fields and their order are part of the journal's format.
#[derive(Default, Deserialize)]
pub struct Checkpoint {
    devices: BTreeMap<DeviceId, DeviceId>,
    setups: BTreeMap<DeviceId, DeviceSetup>,
    objects: Handles<Created>,
    layouts: Layouts,
    demands: LargestDemands,
    calls: BTreeMap<CallId, OpenCall>,
    names: Names,
    modules: BTreeSet<ShaderHash>,
    stages: StageCounts,
    in_flight: Vec<InFlight>,
    has_gap: bool,
    open: Vec<CheckItem>,
}

impl Checkpoint {
    /// Serializes as a `Checkpoint`, without a copy of the state.
    pub fn of<'a>(tracker: &'a ObjectTracker, checker: &'a Checker) -> impl Serialize + 'a {
        let ObjectTracker { devices, objects, layouts, calls, in_flight, has_gap, .. } = tracker;
        let Checker { setups, names, totals: Totals { modules, stages, demands, .. }, .. } = checker;
        let has_gap = *has_gap || checker.has_unusable_device();
        let open: Vec<_> = checker.open_items().collect();
        (devices, setups, objects, layouts, demands, calls, names, modules, stages, in_flight, has_gap, open)
    }

    /// `checker` is a new one, and `cached` the count of verdicts that the cache had given.
    pub fn restore(self, checker: &mut Checker, cached: u64, code: &dyn CodeStore) -> ObjectTracker {
        let Self {
            devices,
            setups,
            objects,
            layouts,
            demands,
            calls,
            names,
            modules,
            stages,
            in_flight,
            has_gap,
            open,
        } = self;
        let devices_with_names = setups.iter().filter(|it| it.1.can_name).map(|it| *it.0).collect();
        (checker.setups, checker.names) = (setups, names);
        checker.totals = Totals { modules, stages, demands, cached };
        checker.submit_items(open, code);
        ObjectTracker { devices, devices_with_names, objects, layouts, calls, in_flight, has_gap }
    }
}
