//! The checker as every caller drives it: calls go in by `submit`, and verdicts come out by `finish`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spvguard_calls::text::Printable;
use spvguard_calls::{
    CodeStore, DebugNames, DeviceId, DeviceSetup, Handle, ObjectKind, ResolvedCall, ResolvedPipeline, Route,
    ShaderHash, Stage, StageCounts,
};
use spvguard_check::validator::ValidatorSetting;
use spvguard_check::{Demand, LargestDemands};
use tracing::{debug, info};

use crate::criteria::{Criteria, Key};
use crate::item::{CheckItem, Nameable};
use crate::job::{Checked, Job, JobResult, PassedChecks};
use crate::linking;
use crate::passed_pipelines::Candidates;
use crate::scheduler::{Scheduler, ShardId};
use crate::submission::{Pending, Submission};
use crate::validators::{Selection, Validator, select_validator};
use crate::worker::{Assembler, Isolation};

/// Holds shaders against a device, with spvguard's rules and SPIRV-Tools.
///
/// It keeps a thread, and a worker process where it has one, so make one for many shaders.
pub struct Checker {
    pub(crate) scheduler: Scheduler,
    pub(crate) validator: Validator,
    pub(crate) setups: BTreeMap<DeviceId, DeviceSetup>,
    /// For each device that has had a shader. `None` for one whose setup cannot be read.
    criteria: BTreeMap<DeviceId, Option<Arc<Criteria>>>,
    pub(crate) names: Names,
    pub(crate) totals: Totals,
    new_stages: Vec<NewStage>,
    pub(crate) pending: VecDeque<Pending>,
    pub(crate) candidates: Candidates,
    /// Calls whose findings could not be saved. They stay in each checkpoint.
    pub(crate) unsaved: Vec<Submission>,
}

pub struct Options {
    pub validator: ValidatorSetting,
    pub cache_folder: Option<PathBuf>,
    pub isolation: Isolation,
    pub threads: usize,
}

#[derive(Default)]
pub struct Totals {
    pub modules: BTreeSet<ShaderHash>,
    pub stages: StageCounts,
    pub demands: LargestDemands,
    /// Verdicts that came from the cache.
    pub cached: u64,
}

/// The first name that a shader or a pipeline is given stays. Part of a checkpoint's format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Names {
    pub shaders: BTreeMap<ShaderHash, String>,
    /// By `Nameable::owner`.
    pipelines: BTreeMap<u64, String>,
}

/// A way of using a shader that the checker had not met before.
pub struct NewStage {
    pub shader: ShaderHash,
    pub device: DeviceId,
    pub route: Route,
    pub stage: Arc<Stage>,
}

#[doc(hidden)]
impl Checker {
    /// `wake` is called on a checking thread when a result is ready.
    /// Amid a long queue a pass waits for the caller's next look.
    pub fn start(options: &Options, wake: impl Fn() + Clone + Send + 'static) -> io::Result<Self> {
        let Selection { validator, passed_over } = select_validator(&options.validator, &options.isolation);
        passed_over.iter().for_each(|why| info!("{}", Printable(why)));
        info!("the validator is {}", Printable(&validator));
        let scheduler = Scheduler::start(
            options.threads,
            &options.isolation,
            &validator,
            options.cache_folder.as_deref(),
            wake,
        )?;
        let (setups, criteria, names, totals, new_stages, pending, candidates, unsaved) = Default::default();
        Ok(Self {
            scheduler,
            validator,
            setups,
            criteria,
            names,
            totals,
            new_stages,
            pending,
            candidates,
            unsaved,
        })
    }

    /// Gives the id to submit under. Test suites make thousands of equal devices, which all go by the first one's.
    pub fn add_device(&mut self, id: DeviceId, setup: DeviceSetup) -> DeviceId {
        let first = self.setups.iter().find(|it| *it.1 == setup).map_or(id, |it| *it.0);
        self.setups.entry(first).or_insert(setup);
        first
    }

    /// Queues whatever of the call has not been checked before.
    pub fn submit(&mut self, device: DeviceId, call: &ResolvedCall, code: &dyn CodeStore) {
        self.count(call);
        self.submit_items(linking::split(device, call).into_iter().flat_map(|it| it.own), code);
    }

    pub(crate) fn count(&mut self, call: &ResolvedCall) {
        match call {
            ResolvedCall::Module(code) => _ = self.totals.modules.insert(code.hash),
            ResolvedCall::Pipelines(pipelines) => pipelines.iter().for_each(|it| self.count_stages(it)),
            ResolvedCall::WithoutPipeline(code, stages) => {
                self.totals.modules.insert(code.hash);
                self.totals.stages.stages += stages.len() as u64;
            }
        }
    }

    fn count_stages(&mut self, pipeline: &ResolvedPipeline) {
        for stage in &pipeline.stages {
            self.totals.stages.add(stage.code);
            self.totals.modules.extend(stage.code.readable().map(|it| it.hash));
            if let (Some(code), Some(name)) = (stage.code.readable(), &stage.name) {
                self.names.shaders.entry(code.hash).or_insert_with(|| name.clone());
            }
        }
        pipeline.shader_groups.iter().for_each(|group| self.count_stages(group));
    }

    pub(crate) fn submit_items(&mut self, items: impl IntoIterator<Item = CheckItem>, code: &dyn CodeStore) {
        for item in items {
            if let Some(criteria) = self.criteria(item.device) {
                self.submit_if_new(item, &criteria, code);
            }
        }
    }

    /// `None` for a device that cannot be used.
    pub(crate) fn criteria(&mut self, device: DeviceId) -> Option<Arc<Criteria>> {
        let read = || Criteria::new(self.setups.get(&device)?, &self.validator).map(Arc::new);
        self.criteria.entry(device).or_insert_with(read).clone()
    }

    /// Gives its key, and whether it is new.
    pub(crate) fn submit_if_new(
        &mut self,
        item: CheckItem,
        criteria: &Arc<Criteria>,
        store: &dyn CodeStore,
    ) -> (Key, bool) {
        let key = criteria.key(&item);
        if self.scheduler.knows(key) {
            return (key, false);
        }
        let module = item.module().map(|module| self.submit_if_new(module, criteria, store).0);
        if let (Some(code), Some(stage)) = (item.code, item.as_stage().and(item.stage.clone())) {
            self.new_stages.push(NewStage {
                shader: code.hash,
                device: item.device,
                route: item.route,
                stage,
            });
        }
        let cached = (!criteria.dumps_anyway(&item))
            .then(|| self.scheduler.cached(ShardId::of_item(criteria, &item), key));
        if let Some(pass) = cached.flatten() {
            self.totals.cached += 1;
            self.note_demands(&item, &pass.demands);
            self.scheduler.close_as_passed(key, pass);
        } else {
            let [code, previous] = [item.code, item.previous].map(|code| store.reader(code?.hash));
            let (criteria, passed) = (criteria.clone(), PassedChecks::default());
            self.scheduler.open(
                Job { key, item, criteria, code, previous, passed, batching: Default::default() },
                module,
            );
        }
        (key, true)
    }

    fn note_demands(&mut self, item: &CheckItem, demands: &[Demand]) {
        if let Some(code) = item.code {
            demands.iter().for_each(|demand| self.totals.demands.add(*demand, code.hash));
        }
    }

    pub fn take_new_stages(&mut self) -> Vec<NewStage> {
        std::mem::take(&mut self.new_stages)
    }

    /// `items` are those of the object that is named. Gives the ones that had no such name.
    pub fn name(&mut self, items: &[Nameable], kind: ObjectKind, name: &str) -> Vec<Nameable> {
        let lacks_name = |item: &Nameable| {
            let DebugNames { shader_name, pipeline_name } = self.names_of(*item);
            if kind == ObjectKind::Pipeline { pipeline_name } else { shader_name }.is_none()
        };
        let unnamed: Vec<_> = items.iter().copied().filter(lacks_name).collect();
        for item in &unnamed {
            match kind {
                ObjectKind::Pipeline => self.names.pipelines.insert(item.owner, name.into()),
                _ => item.shader.and_then(|shader| self.names.shaders.insert(shader, name.into())),
            };
        }
        unnamed
    }

    /// Equal pipelines share a key, and this is the name of the one that matters now.
    pub(crate) fn rename_pipeline(&mut self, key: Handle, name: Option<String>) {
        match name {
            Some(name) => self.names.pipelines.insert(key, name),
            None => self.names.pipelines.remove(&key),
        };
    }

    /// For input whose hashes are not those of its bytes, so that no later run takes a verdict for other code's.
    pub fn stop_caching(&mut self) {
        self.scheduler.stop_caching();
    }

    pub fn names_of(&self, item: Nameable) -> DebugNames {
        DebugNames {
            shader_name: item.shader.and_then(|shader| self.names.shaders.get(&shader)).cloned(),
            pipeline_name: self.names.pipelines.get(&item.owner).cloned(),
        }
    }

    /// A result that is ready now. Each goes to `finish`.
    pub fn poll_result(&self) -> Option<JobResult> {
        self.scheduler.results.try_recv().ok()
    }

    /// Waits, unless fewer than that many items are open.
    pub fn next_result(&self, open: usize) -> Option<JobResult> {
        (self.open_items().len() >= open).then(|| self.scheduler.results.recv().ok()).flatten()
    }

    /// Closes the result's item, and gives its findings the names that are known by now.
    pub fn finish(&mut self, result: JobResult) -> Checked {
        self.scheduler.close(&result);
        self.cache_passed_pipelines();
        let JobResult { mut checked, facts } = result;
        let item = &checked.item;
        self.note_demands(item, &facts.demands);
        if let Some(code) = item.code.filter(|_| checked.findings.is_empty() && item.context.is_none()) {
            let what = item.stage.as_ref().map_or("module".into(), |it| format!("{} stage", it.kind));
            debug!("shader {} passed as a {what}", code.hash);
        }
        checked.findings.iter_mut().for_each(|finding| finding.names = self.names_of(item.nameable()));
        checked
    }

    /// Those that are submitted and not finished.
    pub fn open_items(&self) -> impl ExactSizeIterator<Item = &CheckItem> {
        self.scheduler.open_items()
    }

    /// `None` where the item's device cannot be used, so that it never gets a verdict.
    pub fn key(&self, item: &CheckItem) -> Option<Key> {
        Some(self.criteria.get(&item.device)?.as_ref()?.key(item))
    }

    pub fn is_finished(&self, key: Key) -> bool {
        self.scheduler.has_verdict(key)
    }

    pub fn verdict_count(&self) -> usize {
        self.scheduler.verdict_count()
    }

    /// Frees memory, at the cost of checking them again. Only while no item is open.
    pub fn forget_verdicts(&mut self, keep: impl Fn(Key) -> bool) {
        self.scheduler.forget_verdicts(keep);
        self.names.pipelines.clear();
    }

    pub fn save_cache(&mut self) {
        self.scheduler.save_cache();
    }

    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    /// Those that have had a shader, and can be used.
    pub fn devices(&self) -> impl Iterator<Item = (DeviceId, &Criteria)> {
        self.criteria.iter().filter_map(|(id, criteria)| Some((*id, criteria.as_deref()?)))
    }

    pub fn setups(&self) -> &BTreeMap<DeviceId, DeviceSetup> {
        &self.setups
    }

    /// Whether some shaders got no verdict, since their device's setup cannot be read.
    pub fn has_unusable_device(&self) -> bool {
        self.criteria.values().any(Option::is_none)
    }

    pub fn assembler(&self, isolation: Isolation) -> Assembler {
        Assembler::new(self.validator.library(), isolation)
    }
}
