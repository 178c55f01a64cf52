//! The one way into the engine.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::{
    CodeStore, DeviceId, Object, ResolvedCall, ResolvedPipeline, Route, ShaderHash, Stage, WholeCall,
};

use super::Engine;
use super::pending::{Part, Pending};
use crate::cache::Address;
use crate::criteria::{Criteria, Key};
use crate::item::{CheckItem, Incident};
use crate::job::{Job, ModuleState, Verdict};
use crate::linking::{self, Created};
use crate::scheduler::Closed;

/// A recorded call. Part of a checkpoint's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Submission<T = Arc<Object>> {
    pub device: DeviceId,
    pub call: WholeCall<T>,
    /// A call with an incident is not checked. Each of its shaders gets a finding for the incident.
    pub incident: Option<Incident>,
}

pub enum Request<'a> {
    /// A recorded call, which is counted.
    InTurn(Submission),
    /// A recorded call that may explain a crash, and so goes before all that waits. It is counted when its turn comes.
    Urgent(Submission),
    /// A recorded call that an earlier checker has counted, and left unfinished.
    Resumed(Submission),
    /// Items that an earlier checker left unfinished, without their calls.
    Items(Vec<CheckItem>),
    /// Shaders from a file or from the library's caller, for which there is no create info.
    Described(DeviceId, &'a ResolvedCall),
}

pub enum Submitted {
    /// Each of the call's pipelines passed in an earlier run, so none was unpacked. This run had not met these.
    PassedBefore { device: DeviceId, new: Vec<Arc<Object>> },
    /// Each item that had no verdict is open now. `created` has an entry for each create info.
    Queued { created: Vec<Created>, new_stages: Vec<NewStage> },
}

/// A way of using a shader that the engine had not met before.
pub struct NewStage {
    pub shader: ShaderHash,
    pub device: DeviceId,
    pub route: Route,
    pub stage: Arc<Stage>,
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

/// The state of one request while the engine takes it in.
struct Intake<'a> {
    engine: &'a mut Engine,
    code: &'a dyn CodeStore,
    new_stages: Vec<NewStage>,
}

impl Engine {
    /// A recorded call comes back from `take_checked_call` once it has its verdicts.
    pub fn submit(&mut self, request: Request, code: &dyn CodeStore) -> Submitted {
        let mut intake = Intake { engine: self, code, new_stages: Vec::new() };
        let created = match request {
            Request::InTurn(submission) if submission.incident.is_none() => {
                if let Some(new) = intake.engine.close_from_cache(&submission, code) {
                    return Submitted::PassedBefore { device: submission.device, new };
                }
                intake.engine.count(&submission.call.resolved(), code);
                intake.open_call(submission, false)
            }
            Request::InTurn(submission) | Request::Resumed(submission) => intake.open_call(submission, false),
            Request::Urgent(submission) => {
                if let ResolvedCall::Pipelines(pipelines) = submission.call.resolved() {
                    pipelines.iter().for_each(|it| intake.engine.name_stages(it));
                }
                intake.open_call(submission, true)
            }
            Request::Items(items) => intake.open_items(items),
            Request::Described(device, call) => {
                intake.engine.count(call, code);
                intake.open_items(linking::split(device, call).into_iter().flat_map(|it| it.own))
            }
        };
        Submitted::Queued { created, new_stages: intake.new_stages }
    }

    fn count(&mut self, call: &ResolvedCall, store: &dyn CodeStore) {
        match call {
            ResolvedCall::Module(code) => self.add_shader(code.hash, store),
            ResolvedCall::Pipelines(pipelines) => {
                pipelines.iter().for_each(|it| self.count_pipeline(it, store))
            }
            ResolvedCall::WithoutPipeline(code, stages) => {
                self.add_shader(code.hash, store);
                self.totals.stages.stages += stages.len() as u64;
            }
        }
    }

    fn name_stages(&mut self, pipeline: &ResolvedPipeline) {
        for (code, name) in pipeline.own_stages().filter_map(|it| it.code.readable().zip(it.name.as_ref())) {
            self.name_shader(code.hash, name);
        }
    }

    fn count_pipeline(&mut self, pipeline: &ResolvedPipeline, store: &dyn CodeStore) {
        for stage in pipeline.own_stages() {
            self.totals.stages.add(stage.code);
            stage.code.readable().inspect(|code| self.add_shader(code.hash, store));
        }
        self.name_stages(pipeline);
        let stages = pipeline.own_stages().chain(&pipeline.library_stages);
        self.totals.inventory.count_pipeline(stages.filter_map(|it| Some(it.code.readable()?.hash)));
    }
}

impl Intake<'_> {
    /// Such items belong to no create info.
    fn open_items(&mut self, items: impl IntoIterator<Item = CheckItem>) -> Vec<Created> {
        for item in items {
            self.engine.criteria(item.device).map(|criteria| self.open_if_new(item, &criteria));
        }
        Vec::new()
    }

    fn open_call(&mut self, submission: Submission, is_urgent: bool) -> Vec<Created> {
        let created = submission.split();
        let Some(criteria) = self.engine.criteria(submission.device) else { return created };
        let items_of = |it: &Created| {
            submission.incident.as_ref().map_or_else(|| it.own.clone(), |incident| it.blamed(incident))
        };
        let parts = Vec::from_iter(created.iter().map(|it| self.open_part(items_of(it), &criteria)));
        if is_urgent {
            for item in created.iter().flat_map(|it| items_of(it).into_iter().chain(it.items().cloned())) {
                [item.module(), Some(item)]
                    .iter()
                    .flatten()
                    .for_each(|it| self.engine.scheduler.hurry(criteria.key(it)));
            }
        }
        self.engine.hold(Pending::new(submission, parts, criteria, is_urgent), self.code);
        created
    }

    fn open_part(&mut self, items: Vec<CheckItem>, criteria: &Arc<Criteria>) -> Part {
        let mut part = Part::default();
        for item in items {
            let module = item.as_stage().and_then(|_| item.module()).map(|it| criteria.key(&it));
            let (key, is_new) = self.open_if_new(item, criteria);
            part.all.extend([key].into_iter().chain(module));
            part.brought.extend([key].into_iter().chain(module).filter(|_| is_new));
            part.new_items += usize::from(is_new);
        }
        part
    }

    /// Gives the item's key, and whether the item is new.
    fn open_if_new(&mut self, item: CheckItem, criteria: &Arc<Criteria>) -> (Key, bool) {
        let key = criteria.key(&item);
        if self.engine.scheduler.knows(key) {
            return (key, false);
        }
        let module = item.module().map(|module| self.open_if_new(module, criteria).0);
        if let (Some(code), Some(stage)) = (item.code, item.as_stage().and(item.stage.clone())) {
            self.new_stages.push(NewStage {
                shader: code.hash,
                device: item.device,
                route: item.route,
                stage,
            });
        }
        let engine = &mut *self.engine;
        let cached: Option<Verdict> = engine.shared.cache.lock().get(Address::of_item(criteria, &item, key));
        engine.totals.cached += u64::from(cached.is_some());
        match cached {
            // Anything else must be placed in its listing and dumped, which is a thread's work.
            Some(verdict) if verdict.is_pass() && !criteria.dumps_anyway(&item) => {
                engine.note_demands(&item, &verdict.demands);
                engine.scheduler.close(key, Closed::Passed(verdict.demands.into()));
            }
            cached => {
                let [code, previous] = [item.code, item.previous].map(|code| self.code.reader(code?.hash));
                let job = Job {
                    key,
                    item,
                    criteria: criteria.clone(),
                    code,
                    previous,
                    cached,
                    module: ModuleState::Unknown,
                };
                engine.scheduler.open(job, module);
            }
        }
        (key, true)
    }
}
