//! Carries a checker's verdicts into a run folder.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;

use spvguard_calls::{CodeStore, ObjectKind};
use spvguard_checker::Checker;
use spvguard_checker::internal::{
    Checked, Created, Incident, Isolation, JobResult, Key, Nameable, NewStage, Options, Pending, Submission,
};
use spvguard_report::folder::RunFolder;
use spvguard_report::{DeviceSummary, ShaderDemand, ShaderUse, Summary, TargetSummary};
use tracing::debug;

use crate::protocol::Notice;
use crate::settings::Tools;

/// Past these, what passed is forgotten. Meeting it again costs only time.
const MOST_VERDICTS: usize = 1 << 16;

pub struct Reporter {
    pub checker: Checker,
    pub folder: RunFolder,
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
        let checker = Checker::start(
            &Options { validator: tools.validator.clone(), cache_folder, isolation, threads },
            wake,
        )?;
        Ok(Self { checker, folder, notices: HashMap::new(), reported: HashSet::new(), verdicts_kept: 0 })
    }

    /// Gives what each create info makes, unless all of them passed in an earlier run.
    pub fn submit(&mut self, submission: Submission, code: &dyn CodeStore) -> Vec<Created> {
        if self.checker.close_from_cache(&submission, |it| self.folder.add_stages_of(submission.device, it)) {
            return Vec::new();
        }
        self.checker.submit_whole(submission, code)
    }

    /// The last goes first. Also for after any other call is submitted.
    pub fn submit_urgently(&mut self, calls: Vec<Submission>, code: &dyn CodeStore) {
        calls.into_iter().for_each(|it| self.checker.submit_urgently(it, code));
        self.note_submissions();
    }

    /// For after a call is submitted.
    pub fn note_submissions(&mut self) {
        for NewStage { shader, device, route, stage } in self.checker.take_new_stages() {
            self.folder.add_stage(shader, device, route, &stage);
        }
        self.keep_checked_calls();
    }

    /// Of a call that has its verdicts, the create infos with a finding go into the folder.
    fn keep_checked_calls(&mut self) {
        while let Some(Pending { submission, keys, is_kept_anyway, code, .. }) =
            self.checker.take_checked_call()
        {
            let has_finding =
                |at: usize| is_kept_anyway || keys[at].iter().any(|key| self.notices.contains_key(key));
            let objects = &submission.call.objects;
            let is_linked = |at: usize| {
                objects[at].pipeline().is_some_and(|it| it.stages.iter().any(|it| it.flags.is_linked))
            };
            let keeps_linked = (0..keys.len()).any(|at| is_linked(at) && has_finding(at));
            let kept = submission.call.only(|at| has_finding(at) || keeps_linked && is_linked(at));
            if !kept.objects.is_empty() {
                let is_in_flight = submission.incident.as_ref().is_some_and(Incident::is_in_flight);
                self.folder.add_call(submission.device, kept.clone(), is_in_flight, &code);
                if self.folder.has_failed() {
                    self.checker.keep_unsaved(Submission { call: kept, ..submission });
                }
            }
        }
    }

    /// A shader that is reported already gets a line with its new name.
    pub fn name(&mut self, items: &[Nameable], kind: ObjectKind, name: &str) {
        for item in self.checker.name(items, kind, name) {
            if let Some(shader) = item.shader.filter(|_| self.reported.contains(&item)) {
                self.folder.add_names(shader, &self.checker.names_of(item));
            }
        }
    }

    pub fn report(&mut self, result: JobResult) {
        let Checked { key, item, criteria, findings, shader } = self.checker.finish(result);
        let shader = shader.as_ref().map(|shader| ShaderUse {
            shader,
            stage: item.stage.as_deref(),
            options: &criteria.options,
        });
        let reported = self.folder.add_findings(&findings, shader, item.device, &criteria.policy);
        if !reported.is_empty() {
            let notices =
                reported.into_iter().map(|(it, text)| Notice { severity: it.severity, id: it.id, text });
            self.notices.insert(key, notices.collect());
            self.reported.insert(item.nameable());
        }
        self.keep_checked_calls();
    }

    /// `None` until the item is reported.
    pub fn notices(&self, key: Key) -> Option<&[Notice]> {
        self.checker.is_finished(key).then(|| self.notices.get(&key).map_or(&[][..], |it| it))
    }

    pub fn remembers_too_much(&self) -> bool {
        self.checker.verdict_count() > self.verdicts_kept + MOST_VERDICTS
    }

    /// Only while no item is open.
    pub fn forget_what_passed(&mut self, is_awaited: impl Fn(Key) -> bool) {
        self.checker.forget_verdicts(|key| self.notices.contains_key(&key) || is_awaited(key));
        self.folder.forget_stages();
        self.verdicts_kept = self.checker.verdict_count();
        debug!("the verdicts that passed are forgotten, to free memory");
    }

    /// Adds what the checker and the findings say.
    pub fn complete(&self, summary: Summary) -> Summary {
        let totals = self.checker.totals();
        let mut targets: Vec<TargetSummary> = Vec::new();
        for (target, (_, device)) in
            self.checker.devices().flat_map(|(_, it)| it.policy.targets.iter().zip(&it.targets))
        {
            if targets.iter().all(|known| known.name != target.name) {
                targets.push(TargetSummary::new(&target.name, device, &totals.demands));
            }
        }
        self.folder.complete(Summary {
            watched: self.checker.setups().values().any(|it| it.is_watched),
            validator: Some(self.checker.validator()),
            modules: totals.modules.len() as u64,
            stages: totals.stages,
            cached: totals.cached,
            devices: self
                .checker
                .devices()
                .map(|(id, it)| DeviceSummary::new(id, &it.device, &totals.demands))
                .collect(),
            targets,
            demands: ShaderDemand::all(&totals.demands),
            incomplete: summary.incomplete || self.checker.has_unusable_device(),
            ..summary
        })
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
