//! Carries a checker's verdicts into a run folder.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use spvguard_calls::{ObjectKind, Program};
use spvguard_checker::Checker;
use spvguard_checker::internal::{
    Checked, Incident, Isolation, JobResult, Key, Nameable, NewStage, Options, Pending,
};
use spvguard_report::folder::RunFolder;
use spvguard_report::{DeviceSummary, ShaderDemand, ShaderUse, Summary, TargetSummary};

use crate::protocol::Notice;
use crate::settings::Tools;

pub struct Reporter {
    pub checker: Checker,
    pub folder: RunFolder,
    /// The findings of each item that has some which are not ignored.
    notices: HashMap<Key, Box<[Notice]>>,
    /// What those items are named by.
    reported: HashSet<Nameable>,
}

impl Reporter {
    /// Goes on from whatever the folder holds.
    pub fn start(
        folder: &Path,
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
        Ok(Self {
            checker,
            folder: RunFolder::resume(folder),
            notices: HashMap::new(),
            reported: HashSet::new(),
        })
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
        while let Some(Pending { submission, keys, is_kept_anyway, code }) = self.checker.take_checked_call()
        {
            let has_finding =
                |at: usize| is_kept_anyway || keys[at].iter().any(|key| self.notices.contains_key(key));
            let objects = &submission.call.objects;
            let is_linked = |at: usize| {
                objects[at].pipeline().is_some_and(|it| it.stages.iter().any(|it| it.flags.is_linked))
            };
            let keeps_linked = (0..keys.len()).any(|at| is_linked(at) && has_finding(at));
            let kept = submission.call.only(|at| has_finding(at) || keeps_linked && is_linked(at));
            let is_in_flight = matches!(submission.incident, Some(Incident::InFlight(_)));
            self.folder.add_call(submission.device, kept, is_in_flight, &code);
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

    /// Only while no item is open.
    pub fn forget_what_passed(&mut self) {
        self.checker.forget_verdicts(|key| self.notices.contains_key(&key));
        self.folder.forget_stages();
    }

    /// Without what only a game's run has, and without an ending.
    pub fn summary(&self, program: &Program) -> Summary {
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
            program: program.clone(),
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
            incomplete: self.checker.has_unusable_device(),
            ..Summary::default()
        })
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
