//! From the handles that were bound in unfinished work to their shaders and their calls.

use std::collections::{BTreeSet, HashMap};

use spvguard_calls::{DeviceId, DeviceLost, ObjectId, ObjectKind, Stall, Suspect, Unfinished, WholeCall};

use super::ObjectTracker;
use crate::engine::Engine;
use crate::engine::Submission;
use crate::item::Incident;

impl ObjectTracker {
    pub fn lose_device(
        &mut self,
        device: DeviceId,
        call: String,
        bound: &[Unfinished],
        engine: &mut Engine,
    ) -> Vec<Submission> {
        let (mut found, incident) = (Stall::default(), Incident::Suspect(call.as_str().into()));
        let submissions = self.find_suspects(device, bound, &incident, &mut found, engine);
        self.device_lost =
            Some(DeviceLost { call, suspects: found.suspects, unknown: found.unknown, fault: None });
        self.additions.stalled.remove(&device);
        submissions
    }

    pub fn note_stall(&mut self, device: DeviceId, bound: Vec<Unfinished>) {
        self.additions.stalled.insert(device, bound);
    }

    /// Names the shaders in stalled work as suspects, once the program has died.
    pub fn blame_stalled_work(&mut self, engine: &mut Engine) -> Vec<Submission> {
        let (mut stall, mut submissions) = (Stall::default(), Vec::new());
        for (device, bound) in std::mem::take(&mut self.additions.stalled) {
            submissions.extend(self.find_suspects(device, &bound, &Incident::Stalled, &mut stall, engine));
        }
        if stall != Stall::default() {
            self.additions.stall = Some(stall);
        }
        submissions
    }

    /// Adds them to `found`, and gives their calls.
    fn find_suspects(
        &self,
        device: DeviceId,
        bound: &[Unfinished],
        incident: &Incident,
        found: &mut Stall,
        engine: &mut Engine,
    ) -> Vec<Submission> {
        let (mut submissions, mut ranks) = (Vec::new(), HashMap::new());
        for &Unfinished { kind, handle, first_use } in bound {
            let object = self.bindable.get(device, kind, handle);
            let whole =
                object.and_then(|it| Some(WholeCall { command: it.command()?, objects: vec![it.clone()] }));
            let shaders = BTreeSet::from_iter(whole.iter().flat_map(WholeCall::all_code).map(|it| it.hash));
            let Some((call, &known_as)) =
                whole.zip(self.devices.get(&device)).filter(|_| !shaders.is_empty())
            else {
                found.unknown += 1;
                continue;
            };
            let (id, key) = (ObjectId { device, kind, handle }, call.objects[0].key);
            // A checkpoint of version 2 has names only for the pipeline's stages.
            let mut of_stages = self.nameable(id).iter().filter(|it| it.owner != key);
            let own_name = self.additions.names.get(&id).cloned();
            let own_name = own_name.or_else(|| of_stages.find_map(|it| engine.names.of(*it).pipeline_name));
            // Equal pipelines of one name are one suspect, which is new only if all of them are.
            let rank = *ranks.entry((key, own_name.clone())).or_insert(found.suspects.len());
            if let Some(known) = found.suspects.get_mut(rank) {
                known.first_use &= first_use;
                continue;
            }
            engine.names.rename_pipeline(key, own_name.clone().filter(|_| kind == ObjectKind::Pipeline));
            let name =
                own_name.or_else(|| shaders.iter().find_map(|it| engine.names.shaders.get(it).cloned()));
            found.suspects.push(Suspect { shaders, name, has_findings: false, first_use });
            submissions.push(Submission { device: known_as, call, incident: Some(incident.clone()) });
        }
        submissions
    }
}
