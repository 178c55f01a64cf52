//! Whole calls, from the time that they are submitted until each of their items has a verdict.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::{CodeReader, CodeStore, DeviceId, Object, ShaderHash, WholeCall};

use crate::Checker;
use crate::criteria::Key;
use crate::item::Incident;
use crate::linking::{self, Created};

/// Part of a checkpoint's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Submission<T = Arc<Object>> {
    pub device: DeviceId,
    pub call: WholeCall<T>,
    /// With one, it is only that which is reported.
    pub incident: Option<Incident>,
}

/// A call that was the first to bring some item which may have a finding, or that is kept in any case.
pub struct Pending {
    pub submission: Submission,
    /// For each create info: the new items, and the modules of its new stages.
    pub keys: Vec<Vec<Key>>,
    pub is_kept_anyway: bool,
    is_urgent: bool,
    pub code: HashMap<ShaderHash, CodeReader>,
}

impl Submission {
    pub fn split(&self) -> Vec<Created> {
        let mut created = linking::split(self.device, &self.call.resolved());
        for (created, object) in created.iter_mut().zip(&self.call.objects).filter(|it| it.1.info.is_some()) {
            created.belong_to(object.key);
        }
        created
    }
}

#[doc(hidden)]
impl Checker {
    /// As `submit`, and `take_checked_call` gives the call back with its verdicts.
    pub fn submit_whole(&mut self, submission: Submission, code: &dyn CodeStore) -> Vec<Created> {
        if submission.incident.is_none() {
            self.count(&submission.call.resolved());
        }
        let created = submission.split();
        self.queue(submission, &created, code);
        created
    }

    /// Before all that waits. It is not counted, since it is submitted again in its turn.
    pub fn submit_urgently(&mut self, submission: Submission, code: &dyn CodeStore) {
        let (created, before) = (submission.split(), self.pending.len());
        let incidents =
            submission.incident.iter().flat_map(|it| created.iter().flat_map(|own| own.blamed(it)));
        let items = Vec::from_iter(incidents.chain(created.iter().flat_map(Created::items).cloned()));
        self.queue(submission, &created, code);
        if let Some(pending) = self.pending.split_off(before).pop_back() {
            self.pending.push_front(Pending { is_urgent: true, ..pending });
        }
        for item in items.iter().flat_map(|it| [Some(it.clone()), it.module()]).flatten() {
            self.key(&item).into_iter().for_each(|key| self.scheduler.hurry(key));
        }
    }

    /// Their code may lie further on in the journal than a checkpoint reaches.
    pub fn has_urgent_calls(&self) -> bool {
        self.pending.front().is_some_and(|it| it.is_urgent)
    }

    pub fn keep_unsaved(&mut self, submission: Submission) {
        self.unsaved.push(submission);
    }

    pub(crate) fn queue(&mut self, submission: Submission, created: &[Created], store: &dyn CodeStore) {
        let Some(criteria) = self.criteria(submission.device) else { return };
        let mut keys = vec![Vec::new(); created.len()];
        for ((created, keys), object) in created.iter().zip(&mut keys).zip(&submission.call.objects) {
            let (mut all, mut new) = (Vec::new(), 0);
            for item in
                submission.incident.as_ref().map_or_else(|| created.own.clone(), |it| created.blamed(it))
            {
                let module = item.as_stage().and_then(|_| item.module()).map(|it| criteria.key(&it));
                let (key, is_new) = self.submit_if_new(item, &criteria, store);
                all.extend([key].into_iter().chain(module));
                keys.extend([key].into_iter().chain(module).filter(|_| is_new));
                new += usize::from(is_new);
            }
            if submission.incident.is_none() {
                self.propose(object, all, new, &criteria);
            }
        }
        self.cache_passed_pipelines();
        let is_evidence = submission.incident.as_ref().is_some_and(Incident::is_evidence);
        let is_kept_anyway = is_evidence || criteria.policy.dumps_all;
        if is_kept_anyway || keys.iter().flatten().any(|key| self.scheduler.demands_of_pass(*key).is_none()) {
            let code =
                submission.call.all_code().filter_map(|it| Some((it.hash, store.reader(it.hash)?))).collect();
            self.pending.push_back(Pending { submission, keys, is_kept_anyway, is_urgent: false, code });
        }
    }

    /// In the order of their submission.
    pub fn take_checked_call(&mut self) -> Option<Pending> {
        self.pending
            .front()?
            .keys
            .iter()
            .flatten()
            .all(|key| self.is_finished(*key))
            .then(|| self.pending.pop_front())?
    }
}
