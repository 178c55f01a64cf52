//! Carries a checker's verdicts into a run folder.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use spvguard_calls::Program;
use spvguard_checker::Checker;
use spvguard_checker::internal::{Checked, Isolation, JobResult, Key, NewStage, Options};
use spvguard_report::folder::RunFolder;
use spvguard_report::{DeviceSummary, ShaderDemand, ShaderUse, Summary, TargetSummary};

use crate::protocol::Notice;
use crate::settings::Tools;

pub struct Reporter {
    pub checker: Checker,
    pub folder: RunFolder,
    /// The findings of each item that has some which are not ignored.
    notices: HashMap<Key, Box<[Notice]>>,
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
        Ok(Self { checker, folder: RunFolder::resume(folder), notices: HashMap::new() })
    }

    /// For after a call is submitted.
    pub fn list_new_stages(&mut self) {
        for NewStage { shader, device, route, stage } in self.checker.take_new_stages() {
            self.folder.add_stage(shader, device, route, &stage);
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
        }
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
