//! The engine behind the layer, the program and the library: calls go in by `submit`, and verdicts come out by `finish`.

mod inventory;
mod names;
mod on_demand;
mod pending;
mod submit;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use spvguard_calls::text::Printable;
use spvguard_calls::{CodeStore, DeviceId, DeviceSetup, ResolvedCall, StageCounts};
use spvguard_check::diagnostic::Diagnostic;
use spvguard_check::validator::ValidatorSetting;
use spvguard_check::{Demand, LargestDemands};
use tracing::{debug, info};

use crate::cache::{Address, Cache};
use crate::criteria::{Criteria, Key};
use crate::item::CheckItem;
use crate::job::{Checked, JobResult, Shared};
use crate::scheduler::{Closed, Scheduler};
use crate::validators::{Selection, select_validator};
use crate::worker::{Assembler, Isolation};
pub use inventory::Inventory;
pub use names::Names;
pub use on_demand::CheckedCall;
pub use pending::Pending;
pub use submit::{NewStage, Request, Submission, Submitted};

pub struct Engine {
    options: Options,
    scheduler: Scheduler,
    /// Its threads are started for the first task.
    on_demand: OnceCell<Option<Sender<crate::on_demand::Task>>>,
    shared: Arc<Shared>,
    pub(crate) setups: BTreeMap<DeviceId, DeviceSetup>,
    /// For each device that has had a shader. `None` for one whose setup cannot be read.
    criteria: BTreeMap<DeviceId, Option<Arc<Criteria>>>,
    pub names: Names,
    pub totals: Totals,
    /// Recorded calls that wait for their verdicts, in the order of their submission.
    pub(crate) pending: VecDeque<Pending>,
}

#[derive(Clone)]
pub struct Options {
    pub validator: ValidatorSetting,
    pub cache_folder: Option<PathBuf>,
    pub isolation: Isolation,
    pub threads: usize,
}

#[derive(Default)]
pub struct Totals {
    pub inventory: Inventory,
    pub stages: StageCounts,
    pub demands: LargestDemands,
    /// Verdicts that came from the cache.
    pub cached: u64,
}

impl Engine {
    /// `wake` is called on a checking thread when a result is ready. Amid a long queue a pass waits for the caller's next look.
    pub fn start(options: &Options, wake: impl Fn() + Clone + Send + 'static) -> io::Result<Self> {
        let Selection { validator, passed_over } = select_validator(&options.validator, &options.isolation);
        passed_over.iter().for_each(|why| info!("{}", Printable(why)));
        info!("the validator is {}", Printable(&validator));
        let cache = options.cache_folder.as_deref().map(Cache::open).unwrap_or_default();
        let shared = Arc::new(Shared {
            validator,
            cache: spvguard_os::sync::Mutex::new(cache),
            variants: Default::default(),
        });
        let scheduler = Scheduler::start(options.threads, &options.isolation, &shared, wake)?;
        let (on_demand, setups, criteria, names, totals, pending) = Default::default();
        Ok(Self {
            options: options.clone(),
            on_demand,
            scheduler,
            shared,
            setups,
            criteria,
            names,
            totals,
            pending,
        })
    }

    /// Gives the id to submit under. Test suites make thousands of equal devices, which all go by the first one's.
    pub fn add_device(&mut self, id: DeviceId, setup: DeviceSetup) -> DeviceId {
        let first = self.setups.iter().find(|it| *it.1 == setup).map_or(id, |it| *it.0);
        self.setups.entry(first).or_insert(setup);
        first
    }

    /// `None` for a device that cannot be used.
    fn criteria(&mut self, device: DeviceId) -> Option<Arc<Criteria>> {
        let read = || Criteria::new(self.setups.get(&device)?, &self.shared.validator).map(Arc::new);
        self.criteria.entry(device).or_insert_with(read).clone()
    }

    fn note_demands(&mut self, item: &CheckItem, demands: &[Demand]) {
        if let Some(code) = item.code {
            demands.iter().for_each(|demand| self.totals.demands.add(*demand, code.hash));
        }
    }

    /// A result that is ready now. Each result must go to `finish`.
    pub fn poll_result(&self) -> Option<JobResult> {
        self.scheduler.results.try_recv().ok()
    }

    /// Waits for a result, unless fewer than `open` items are open.
    pub fn next_result(&self, open: usize) -> Option<JobResult> {
        (self.open_items().len() >= open).then(|| self.scheduler.results.recv().ok()).flatten()
    }

    /// Closes the result's item, caches its verdict, and gives its findings the names that are known by now.
    pub fn finish(&mut self, JobResult { mut checked, verdict, is_for_cache }: JobResult) -> Checked {
        let Checked { key, ref item, ref criteria, .. } = checked;
        if is_for_cache {
            self.shared.cache.lock().put(Address::of_item(criteria, item, key), &verdict);
        }
        self.note_demands(item, &verdict.demands);
        let is_pass = verdict.is_pass();
        self.scheduler.close(
            key,
            if is_pass { Closed::Passed(verdict.demands.into()) } else { Closed::NotPassed(verdict.module) },
        );
        if let Some(code) = item.code.filter(|_| checked.findings.is_empty() && item.context.is_none()) {
            let what = item.stage.as_ref().map_or("module".into(), |it| format!("{} stage", it.kind));
            debug!("shader {} passed as a {what}", code.hash);
        }
        for finding in &mut checked.findings {
            finding.names = self.names.of(item.nameable());
            // Equal pipelines share a name here, while a fault comes with the names of those that ran.
            if let Some(seen) = &finding.seen {
                let own = seen
                    .pipeline_names
                    .first()
                    .filter(|it| seen.pipelines == 1 && finding.names.shader_name.as_ref() != Some(it));
                finding.names.pipeline_name = own.cloned();
            }
        }
        checked
    }

    /// Finishes all that is submitted. Gives each finding once, errors first.
    pub fn wait_for_findings(&mut self) -> Vec<Diagnostic> {
        let results = std::iter::from_fn(|| Some(self.finish(self.next_result(1)?)));
        let mut seen = BTreeSet::new();
        let mut all =
            Vec::from_iter(results.flat_map(|it| it.findings).filter(|it| seen.insert(it.identity())));
        all.sort_by_cached_key(|it| {
            (it.severity, it.shader, it.locations.first().map(|it| it.line), it.identity())
        });
        all
    }

    /// For an engine that has no other work. Each check stands alone, so one that serves a million shaders does not grow.
    pub fn check(
        &mut self,
        device: DeviceId,
        calls: &[ResolvedCall],
        code: &dyn CodeStore,
    ) -> Vec<Diagnostic> {
        calls.iter().for_each(|call| _ = self.submit(Request::Described(device, call), code));
        let findings = self.wait_for_findings();
        self.forget_verdicts(|_| false);
        self.totals = Totals::default();
        findings
    }

    /// The items that are submitted and not finished.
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

    /// Frees memory, at the cost of checking those items again. No item may be open.
    pub fn forget_verdicts(&mut self, keep: impl Fn(Key) -> bool) {
        self.scheduler.forget_verdicts(keep);
        self.names.forget_pipelines();
        self.save_cache();
    }

    pub fn save_cache(&mut self) {
        self.shared.cache.lock().save();
    }

    /// For input whose hashes are not those of its bytes, so that no later run takes a verdict for other code's.
    pub fn stop_caching(&mut self) {
        std::mem::take(&mut *self.shared.cache.lock()).save();
    }

    /// The devices that have had a shader, and can be used.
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

    /// The release of SPIRV-Tools that gives the verdicts, and where it is.
    pub fn validator(&self) -> String {
        self.shared.validator.to_string()
    }

    pub fn assembler(&self, isolation: Isolation) -> Assembler {
        Assembler::new(self.shared.validator.library(), isolation)
    }
}
