//! From what running shaders and their draws have reported to the calls that made them.

use spvguard_calls::{Handle, ObjectKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::sanitizer::{Coverage, Mismatch, Report};
use spvguard_calls::{
    Command, DeviceId, Object, ObjectId, ShaderHash, Unfinished, WholeCall, with_all_they_use,
};
use spvguard_check::diagnostic::Diagnostic;
use spvguard_rewrite::sanitize::Site;

use super::ObjectTracker;
use crate::engine::Submission;
use crate::item::{Event, Incident, Sighting};

const MOST_NAMES: usize = 8;

/// Part of a checkpoint's format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sanitizing {
    pub coverage: Coverage,
    /// How often each site of each shader has failed.
    counts: BTreeMap<(ShaderHash, u32), u32>,
}

impl Sanitizing {
    /// `None` for a finding that no running shader has reported.
    pub fn count_of(&self, finding: &Diagnostic) -> Option<u32> {
        let (shader, place) = (finding.shader?, finding.locations.first()?);
        let is_it = |site: Site| {
            site.instruction() == place.instruction && site.rule().is_some_and(|it| it.has_id(&finding.id))
        };
        self.counts
            .range((shader, 0)..=(shader, u32::MAX))
            .filter(|it| is_it(Site(it.0.1)))
            .map(|it| *it.1)
            .max()
    }
}

impl ObjectTracker {
    /// Gives a call for each fault that is new. `unfinished` is what was bound in the work that may have reported them.
    pub fn note_faults(
        &mut self,
        device: DeviceId,
        reports: &[Report],
        unfinished: &[Unfinished],
    ) -> Vec<Submission> {
        let mut submissions = Vec::new();
        for report in reports {
            let counts = &mut self.additions.sanitizing.get_or_insert_default().counts;
            let count = counts.entry((report.shader, report.site)).or_default();
            if std::mem::replace(count, report.count.max(*count)) == 0 {
                let bound = Vec::from_iter(unfinished.iter().map(|it| (it.kind, it.handle)));
                submissions.extend(self.call_or_drop(device, Event::Fault(*report), &bound));
            }
        }
        submissions
    }

    /// Gives a call unless another pipeline with that shader has had the same.
    pub fn note_mismatch(&mut self, device: DeviceId, mismatch: Mismatch) -> Option<Submission> {
        let (number, owner) = (mismatch.id.rsplit('-').next().unwrap_or_default(), mismatch.owner);
        let is_new =
            self.additions.mismatches.insert((mismatch.shader, number.into(), mismatch.message.clone()));
        is_new.then(|| self.call_or_drop(device, Event::Mismatch(mismatch), &[owner]))?
    }

    fn call_or_drop(
        &mut self,
        device: DeviceId,
        event: Event,
        bound: &[(ObjectKind, Handle)],
    ) -> Option<Submission> {
        let call = self.call_of(device, event, bound);
        if call.is_none() {
            self.additions.sanitizing.get_or_insert_default().coverage.dropped_reports += 1;
        }
        call
    }

    fn call_of(&self, device: DeviceId, event: Event, bound: &[(ObjectKind, Handle)]) -> Option<Submission> {
        let has_shader = |(_, object): &(ObjectId, &Arc<Object>)| {
            with_all_they_use([*object], &mut Default::default())
                .iter()
                .flat_map(|it| &it.code)
                .any(|it| it.hash == event.stage().0)
        };
        let bound = bound.iter().filter_map(|&(kind, handle)| {
            Some((ObjectId { device, kind, handle }, self.bindable.get(device, kind, handle)?))
        });
        let mut candidates = Vec::from_iter(bound.filter(has_shader));
        // A deferred pipeline has no handle that we know of, but its module may live.
        for live in [&self.bindable, &self.objects] {
            if candidates.is_empty() {
                candidates.extend(live.of_device(device).filter(has_shader));
                candidates.sort_by_key(|it| it.0);
            }
        }
        let object = candidates.first()?.1;
        let names =
            BTreeSet::from_iter(candidates.iter().filter_map(|it| self.additions.names.get(&it.0).cloned()));
        let distinct =
            BTreeSet::from_iter(candidates.iter().map(|it| (it.1.key, self.additions.names.get(&it.0))));
        let sighting = Sighting {
            event,
            pipelines: distinct.len() as u64,
            names: names.into_iter().take(MOST_NAMES).collect(),
        };
        let call = WholeCall {
            command: object.command().unwrap_or(Command::CreateShaderModule),
            objects: vec![object.clone()],
        };
        Some(Submission {
            device: *self.devices.get(&device)?,
            call,
            incident: Some(Incident::Fault(sighting.into())),
        })
    }
}
