//! From the handles that were bound in unfinished work to their shaders and their calls.

use std::collections::{BTreeSet, HashMap};

use spvguard_calls::{DeviceId, DeviceLost, ObjectId, Suspect, Unfinished, WholeCall};

use super::ObjectTracker;
use crate::Checker;
use crate::item::Incident;
use crate::submission::Submission;

impl ObjectTracker {
    pub fn lose_device(
        &mut self,
        device: DeviceId,
        call: String,
        bound: &[Unfinished],
        checker: &Checker,
    ) -> Vec<Submission> {
        let incident = Some(Incident::Suspect(call.as_str().into()));
        let mut lost = DeviceLost { call, suspects: Vec::new(), unknown: 0, fault: None };
        let (mut submissions, mut ranks) = (Vec::new(), HashMap::new());
        for &Unfinished { kind, handle, first_use } in bound {
            let object = self.bindable.get(device, kind, handle);
            let whole =
                object.and_then(|it| Some(WholeCall { command: it.command()?, objects: vec![it.clone()] }));
            let shaders = BTreeSet::from_iter(whole.iter().flat_map(WholeCall::all_code).map(|it| it.hash));
            let Some((call, &known_as)) =
                whole.zip(self.devices.get(&device)).filter(|_| !shaders.is_empty())
            else {
                lost.unknown += 1;
                continue;
            };
            // Equal pipelines are one suspect, which is new only if all of them are.
            let rank = *ranks.entry(call.objects[0].key).or_insert(lost.suspects.len());
            if let Some(known) = lost.suspects.get_mut(rank) {
                known.first_use &= first_use;
                continue;
            }
            let names = Vec::from_iter(
                self.nameable(ObjectId { device, kind, handle }).iter().map(|it| checker.names_of(*it)),
            );
            let name = names
                .iter()
                .find_map(|it| it.pipeline_name.clone())
                .or(names.into_iter().find_map(|it| it.shader_name));
            lost.suspects.push(Suspect { shaders, name, has_findings: false, first_use });
            submissions.push(Submission { device: known_as, call, incident: incident.clone() });
        }
        self.device_lost = Some(lost);
        submissions
    }
}
