//! Carries a checker's verdicts into a run folder.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;

use spvguard_calls::{CodeStore, ObjectKind};
use spvguard_checker::internal::{
    Checked, Created, Incident, Isolation, JobResult, Key, Nameable, NewStage, Options, Pending, Submission,
};
use spvguard_checker::internal::{Engine, Request, Submitted};
use spvguard_report::folder::RunFolder;
use spvguard_report::{DeviceSummary, ShaderDemand, ShaderUse, Summary, TargetSummary};
use tracing::debug;

use crate::protocol::Notice;
use crate::settings::Tools;

/// Past this many verdicts, those that passed are forgotten. Meeting such an item again costs only time.
const MOST_VERDICTS: usize = 1 << 16;

pub struct Reporter {
    pub engine: Engine,
    pub folder: RunFolder,
    /// Calls whose findings could not be saved. They stay in each checkpoint.
    pub unsaved: Vec<Submission>,
    /// The faults of running shaders that the game has not asked for yet. The report buffer's size limits them.
    pub untold: Vec<Notice>,
    /// The findings of each item that has some which are not ignored.
    notices: HashMap<Key, Box<[Notice]>>,
    /// What those items are named by.
    reported: HashSet<Nameable>,
    /// How many verdicts were left when the others were last forgotten.
    verdicts_kept: usize,
}

impl Reporter {
    pub fn start(
        folder: RunFolder,
        tools: &Tools,
        isolation: Isolation,
        threads: usize,
        wake: impl Fn() + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let cache_folder = tools.cache_dir.as_ref().map(PathBuf::from);
        let engine = Engine::start(
            &Options { validator: tools.validator.clone(), cache_folder, isolation, threads },
            wake,
        )?;
        Ok(Self {
            engine,
            folder,
            unsaved: Vec::new(),
            untold: Vec::new(),
            notices: HashMap::new(),
            reported: HashSet::new(),
            verdicts_kept: 0,
        })
    }

    /// Gives what each create info makes, unless all of them passed in an earlier run.
    pub fn submit(&mut self, request: Request, code: &dyn CodeStore) -> Vec<Created> {
        match self.engine.submit(request, code) {
            Submitted::PassedBefore { device, new } => {
                new.iter().for_each(|pipeline| self.folder.add_stages_of(device, pipeline));
                Vec::new()
            }
            Submitted::Queued { created, new_stages } => {
                for NewStage { shader, device, route, stage } in new_stages {
                    self.folder.add_stage(shader, device, route, &stage);
                }
                self.keep_checked_calls();
                created
            }
        }
    }

    /// Each call goes before all that waits, so the last of them is checked first.
    pub fn submit_urgently(&mut self, calls: Vec<Submission>, code: &dyn CodeStore) {
        calls.into_iter().for_each(|it| _ = self.submit(Request::Urgent(it), code));
    }

    /// Of a call that has its verdicts, the create infos with a finding go into the folder.
    fn keep_checked_calls(&mut self) {
        while let Some(Pending { submission, parts, is_kept_anyway, code, .. }) =
            self.engine.take_checked_call()
        {
            let has_finding = |at: usize| {
                is_kept_anyway || parts[at].brought.iter().any(|key| self.notices.contains_key(key))
            };
            let objects = &submission.call.objects;
            let is_linked = |at: usize| {
                objects[at].pipeline().is_some_and(|it| it.stages.iter().any(|it| it.flags.is_linked))
            };
            let keeps_linked = (0..parts.len()).any(|at| is_linked(at) && has_finding(at));
            let kept = submission.call.only(|at| has_finding(at) || keeps_linked && is_linked(at));
            if !kept.objects.is_empty() {
                let is_in_flight = submission.incident.as_ref().is_some_and(Incident::is_in_flight);
                self.folder.add_call(submission.device, kept.clone(), is_in_flight, &code);
                if self.folder.has_failed() {
                    self.unsaved.push(Submission { call: kept, ..submission });
                }
            }
        }
    }

    /// A shader that is reported already gets a line with its new name.
    pub fn name(&mut self, items: &[Nameable], kind: ObjectKind, name: &str) {
        for item in self.engine.name_object(items, kind, name) {
            if let Some(shader) = item.shader.filter(|_| self.reported.contains(&item)) {
                self.folder.add_names(shader, &self.engine.names.of(item));
            }
        }
    }

    /// A finding's whole text is kept only where it `is_awaited`, since only a game that waits for verdicts reads it.
    pub fn report(&mut self, result: JobResult, is_awaited: bool) {
        let Checked { key, item, criteria, mut findings, shader } = self.engine.finish(result);
        let code = shader.as_ref().map(|it| &it.code[..]);
        let ignored = findings.extract_if(.., |it| it.is_ignored(&criteria.policy, code));
        self.folder.ignored.extend(ignored.map(|it| it.identity()));
        let shader = shader.as_ref().map(|shader| ShaderUse {
            shader,
            stage: item.stage.as_deref(),
            options: &criteria.options,
        });
        let reported = self.folder.add_findings(&findings, shader, item.device, criteria.policy.dumps_all);
        let faults = reported.iter().filter(|it| it.0.seen.is_some());
        self.untold.extend(faults.map(|(it, text)| Notice {
            severity: it.severity,
            id: it.id.clone(),
            text: text.clone(),
        }));
        if !reported.is_empty() {
            let notices = reported.into_iter().map(|(it, text)| Notice {
                text: if is_awaited { text } else { "the log has it".into() },
                severity: it.severity,
                id: it.id,
            });
            self.notices.insert(key, notices.collect());
            self.reported.insert(item.nameable());
        }
        self.keep_checked_calls();
    }

    /// `None` until the item is reported.
    pub fn notices(&self, key: Key) -> Option<&[Notice]> {
        self.engine.is_finished(key).then(|| self.notices.get(&key).map_or(&[][..], |it| it))
    }

    pub fn remembers_too_much(&self) -> bool {
        self.engine.verdict_count() > self.verdicts_kept + MOST_VERDICTS
    }

    /// The caller must have no item open.
    pub fn forget_what_passed(&mut self, is_awaited: impl Fn(Key) -> bool) {
        self.engine.forget_verdicts(|key| self.notices.contains_key(&key) || is_awaited(key));
        self.folder.forget_stages();
        self.verdicts_kept = self.engine.verdict_count();
        debug!("the verdicts that passed are forgotten, to free memory");
    }

    pub fn save_inventory(&mut self, is_last_time: bool) {
        let inventory = &mut self.engine.totals.inventory;
        self.folder.save_shaders(&inventory.shaders, &std::mem::take(&mut inventory.changed), is_last_time);
    }

    /// Adds what the checker and the findings say.
    pub fn complete(&self, summary: Summary) -> Summary {
        let totals = &self.engine.totals;
        let mut targets: Vec<TargetSummary> = Vec::new();
        for (target, (_, device)) in
            self.engine.devices().flat_map(|(_, it)| it.policy.targets.iter().zip(&it.targets))
        {
            if targets.iter().all(|known| known.name != target.name) {
                targets.push(TargetSummary::new(&target.name, device, &totals.demands));
            }
        }
        self.folder.complete(Summary {
            watched: self.engine.setups().values().any(|it| it.is_watched),
            validator: Some(self.engine.validator()),

            modules: totals.inventory.shaders.len() as u64,
            stages: totals.stages,
            cached: totals.cached,
            devices: self
                .engine
                .devices()
                .map(|(id, it)| DeviceSummary::new(id, &it.device, &totals.demands))
                .collect(),
            targets,
            demands: ShaderDemand::all(&totals.demands),
            incomplete: summary.incomplete || self.engine.has_unusable_device(),
            ..summary
        })
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
