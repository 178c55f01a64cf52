//! Valid code with an undefined result. Each warning has a proof from `flow`, and where there is none it is silent.
//!
//! A module gets what holds for any specialization. A stage adds what its values decide, and a pipeline what
//! depends on the stage before or on the attachments.

mod any_values;
pub(super) mod barriers;
mod chain;
pub(super) mod derivatives;
mod indexes;
pub(super) mod loops;
mod neighbours;
pub(super) mod non_uniform;
pub(super) mod outputs;
pub(super) mod races;
pub(super) mod ranges;
pub(super) mod some_paths;
mod subgroup_sizes;
pub(super) mod unwritten;
pub(super) mod wide_subgroups;

use foldhash::HashMap;
use spvguard_calls::{Device, Hazards as Level, Route, Stage, StageKind};

use super::limits_of_checking::ANALYSIS_LIMIT;
use super::{EntryView, Findings, ModuleView, stage_setup};
use crate::Finding;
use crate::flow::{self, BlockId, Event, Flow, Port, Program, TooLarge, Varies};
use crate::stage::stage_of;
pub use any_values::is_safe_for_any_values;
pub use neighbours::Neighbours;
use spirv::{Capability, Instruction, Module, Op};
use subgroup_sizes::SubgroupSizes;

/// What is searched for, and on which GPUs.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub level: Level,
    pub route: Route,
    /// The program's own first. The others only get what depends on the GPU.
    pub devices: &'a [&'a Device],
}

/// An entry point with all that is known of its values.
struct Analysis<'a> {
    program: Program<'a>,
    kind: StageKind,
    flow: Flow,
    /// For each node.
    varies: Vec<Varies>,
    /// For each block: some specialization may keep it from running.
    is_doubtful: Vec<bool>,
}

impl<'a> Analysis<'a> {
    /// `may_vary` is asked of each input from the stage before.
    fn of(program: Program<'a>, may_vary: impl Fn(Port) -> bool) -> Result<Self, TooLarge> {
        let flow = Flow::of(program)?;
        let varies = flow.divergence(program, may_vary)?;
        Ok(Self {
            program,
            kind: stage_of(program.entry.model),
            is_doubtful: flow.doubtful_blocks(&varies),
            flow,
            varies,
        })
    }

    /// Those that can run under any specialization, and that matter.
    fn events(&self) -> impl Iterator<Item = &Event> {
        self.flow.events().filter(|it| !self.is_doubtful[it.block as usize])
    }

    /// For a run, which tells by itself where a specialization leaves doubt.
    fn events_by_block(&self, mut is_wanted: impl FnMut(&Event) -> bool) -> HashMap<BlockId, Vec<&Event>> {
        let mut all = HashMap::<_, Vec<_>>::default();
        self.flow
            .events()
            .filter(|it| is_wanted(it))
            .for_each(|it| all.entry(it.block).or_default().push(it));
        all
    }

    /// `declaration` is the index of a variable's. Without scalars, it names the whole.
    fn name_of_part(&self, declaration: u32, scalars: &[u64]) -> String {
        let variable =
            self.instruction(declaration).result().and_then(|it| self.program.module.as_variable(it));
        variable.map(|it| flow::name_of_part(self.program, &it, scalars)).unwrap_or_default()
    }

    fn instruction(&self, index: u32) -> Instruction<'a> {
        self.program.module.instructions[index as usize]
    }
}

impl Search<'_> {
    /// A list for each device.
    pub fn in_module(&self, module: &Module) -> Vec<Vec<Finding>> {
        /// Each is analyzed by itself, so a module with more is not searched past these.
        const MOST_ENTRY_POINTS: usize = 256;
        let mut all = self.no_findings();
        if self.level != Level::Off && module.is_whole() {
            let whole = ModuleView::new(module, self.devices[0], None);
            for (rank, entry) in module.entry_points().take(MOST_ENTRY_POINTS + 1).enumerate() {
                let view = EntryView::of_interface(&whole, entry);
                all.iter_mut().for_each(|it| it.entry = Some((view.kind, view.entry.name.clone())));
                if rank == MOST_ENTRY_POINTS || self.in_entry(&view, None, &mut all).is_err() {
                    report_limit(&view, &mut all[0]);
                    break;
                }
            }
        }
        all.into_iter().map(Findings::into_list).collect()
    }

    /// What the module's own search could not find.
    pub fn in_stage(&self, module: &Module, stage: &Stage) -> Vec<Vec<Finding>> {
        let is_decided_here = has_subgroups(module) || module.spec_constants().next().is_some();
        let search = |stage_is_known: bool| {
            let mut all = self.no_findings();
            if let Some(entry) = stage_setup::entry_point(module, stage)
                .filter(|_| self.level != Level::Off && is_decided_here)
            {
                let known = Some(stage).filter(|_| stage_is_known);
                let whole = ModuleView::new(module, self.devices[0], known);
                let view = EntryView::of_interface(&whole, entry);
                if self.in_entry(&view, known, &mut all).is_err() {
                    report_limit(&view, &mut all[0]);
                }
            }
            all.into_iter().map(Findings::into_list).collect::<Vec<_>>()
        };
        let mut all = search(true);
        if all.iter().any(|it| !it.is_empty()) {
            let place = |it: &Finding| it.places.first().map(|it| it.instruction);
            for (own, reported) in all.iter_mut().zip(search(false)) {
                own.retain(|new| !reported.iter().any(|old| old.id == new.id && place(old) == place(new)));
            }
        }
        all
    }

    fn no_findings(&self) -> Vec<Findings<'_>> {
        self.devices.iter().map(|device| Findings::new(self.route, device)).collect()
    }

    fn in_entry(
        &self,
        view: &EntryView,
        stage: Option<&Stage>,
        all: &mut [Findings],
    ) -> Result<(), TooLarge> {
        let analysis = Analysis::of(view.program(), |_| true)?;
        // No pipeline will come to tell what the inputs are, which outputs are used, and how large a subgroup is.
        let is_alone = self.route == Route::Alone;
        let overruns = indexes::find(&analysis)?;
        overruns.iter().for_each(|(at, it)| indexes::report(&analysis, *at, it, &mut all[0]));
        for (device, findings) in self.devices.iter().zip(&mut *all) {
            let sizes = SubgroupSizes::of(&analysis, device, stage)?;
            ranges::check(&analysis, device, &sizes, findings);
            indexes::check_with_sizes(&sizes, &overruns, findings)?;
            if self.level == Level::All && (is_alone || stage.is_some()) && has_subgroups(view.module) {
                wide_subgroups::check(&analysis, &sizes, findings);
            }
        }
        let (findings, unwritten) = (&mut all[0], unwritten::Unwritten::of(&analysis, |_| false)?);
        unwritten.check(findings);
        unwritten.check_first_turns(findings)?;
        if is_alone {
            unwritten.check_fragment_outputs(|_, is_left_alone| !is_left_alone, findings);
            outputs::check_alone(view, &outputs::Components::of(&analysis, &unwritten)?, findings);
        }
        non_uniform::check_lost(&analysis, findings);
        barriers::check(&analysis, self.level, findings)?;
        races::check(&analysis, findings)?;
        loops::check(&analysis, findings)?;
        if self.level == Level::All {
            // What geometry and tessellation shaders take is often one value for a whole draw.
            let trusts_inputs = is_alone && analysis.kind == StageKind::FRAGMENT;
            let evidence =
                if trusts_inputs { Varies::IN_SUBGROUP | Varies::WITH_INPUT } else { Varies::IN_SUBGROUP };
            non_uniform::check_missing(&analysis, |it| it.has(evidence), findings);
            derivatives::check(&analysis, findings);
            some_paths::check(&analysis, &unwritten, findings);
        }
        Ok(())
    }
}

/// Whether the size of a subgroup, which a stage may choose, can matter to the module.
fn has_subgroups(module: &Module) -> bool {
    let mut declared = module.all(Op::Capability).filter_map(|it| it.word(0).map(Capability));
    declared.any(|it| {
        (Capability::GroupNonUniform.0..=Capability::GroupNonUniformQuad.0).contains(&it.0)
            || [Capability::GroupNonUniformRotateKHR, Capability::SubgroupBallotKHR].contains(&it)
    })
}

fn report_limit(view: &EntryView, findings: &mut Findings) {
    findings.add(&ANALYSIS_LIMIT, "the shader is too large to search for hazards").at(view.entry.declaration);
}
