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

/// A call that was the first to bring some item, or that is kept in any case.
pub struct Pending {
    pub submission: Submission,
    /// For each create info: the new items, and the modules of its new stages.
    pub keys: Vec<Vec<Key>>,
    pub is_kept_anyway: bool,
    pub code: HashMap<ShaderHash, CodeReader>,
}

#[doc(hidden)]
impl Checker {
    /// As `submit`, and `take_checked_call` gives the call back with its verdicts.
    pub fn submit_whole(&mut self, submission: Submission, code: &dyn CodeStore) -> Vec<Created> {
        let resolved = submission.call.resolved();
        if submission.incident.is_none() {
            self.count(&resolved);
        }
        let created = linking::split(submission.device, &resolved);
        self.queue(submission, &created, code);
        created
    }

    pub(crate) fn queue(&mut self, submission: Submission, created: &[Created], store: &dyn CodeStore) {
        let Some(criteria) = self.criteria(submission.device) else { return };
        let mut keys = vec![Vec::new(); created.len()];
        for (created, keys) in created.iter().zip(&mut keys) {
            for item in
                submission.incident.as_ref().map_or_else(|| created.own.clone(), |it| created.blamed(it))
            {
                let module = item.as_stage().and_then(|_| item.module());
                if let Some(key) = self.submit_if_new(item, &criteria, store) {
                    keys.extend([key].into_iter().chain(module.map(|it| criteria.key(&it))));
                }
            }
        }
        let is_in_flight = matches!(submission.incident, Some(Incident::InFlight(_)));
        let is_kept_anyway = is_in_flight || criteria.policy.dumps_all;
        if is_kept_anyway || keys.iter().any(|it| !it.is_empty()) {
            let code =
                submission.call.all_code().filter_map(|it| Some((it.hash, store.reader(it.hash)?))).collect();
            self.pending.push_back(Pending { submission, keys, is_kept_anyway, code });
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
