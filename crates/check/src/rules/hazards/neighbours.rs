//! The hazards between a stage and its pipeline: what the stage before hands on, and what the attachments take.

use crate::rules::attachments::channels_used;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use spvguard_calls::pipeline::Context;
use spvguard_calls::{Hazards as Level, Stage, StageKind};
use xxhash_rust::xxh3::xxh3_128;

use super::outputs::{self, Components, Gap, UNWRITTEN};
use super::unwritten::{INPUT, Unwritten};
use super::{Analysis, Search, non_uniform};
use crate::Finding;
use crate::flow::{Kind, Port, TooLarge, Varies};
use crate::rules::{EntryView, Findings, ModuleView, stage_setup};
use spirv::{ExecutionMode, Module, bytes};

type Component = (u16, u8);

/// What one stage leaves in its outputs.
#[derive(Default)]
struct Outputs {
    /// Each with the index of its declaration.
    unwritten: HashMap<Component, u32>,
    components: Components,
    /// A tessellation shader's, where it names one.
    domain: Option<ExecutionMode>,
    /// Those that differ within a draw.
    varying: HashSet<Component>,
    /// Some component of a fragment output is stored undefined.
    has_undefined_store: bool,
}

/// Remembers each stage's outputs, since a shader is in many pipelines.
#[derive(Default)]
pub struct Neighbours(HashMap<(u128, Stage), Rc<Outputs>>);

fn component(port: Port) -> Option<Component> {
    if let Port::Location { location, component, .. } = port { Some((location, component)) } else { None }
}

/// The place of an output that a geometry shader writes for some vertices only.
fn gap_at_vertex(output: &outputs::Component) -> Option<Component> {
    component(output.port).filter(|_| matches!(output.gap, Some(Gap::AtVertex(_))))
}

impl Neighbours {
    /// A stage that is too large to search has said so by itself.
    pub fn search(
        &mut self,
        search: &Search,
        (module, stage): (&Module, &Stage),
        previous: &Module,
        context: &Context,
    ) -> Vec<Finding> {
        let mut findings = Findings::new(search.route, search.devices[0]);
        if search.level != Level::Off {
            let before = context.previous.as_deref().filter(|it| it.kind != StageKind::TASK);
            let before = before.map(|stage| self.outputs(search, previous, stage)).unwrap_or_default();
            self.check_outputs(search, (module, stage), &before, previous, context, &mut findings);
            let has_attachments =
                stage.kind == StageKind::FRAGMENT && !context.state.fragment.colors.is_empty();
            let has_undefined_store =
                has_attachments && self.outputs(search, module, stage).has_undefined_store;
            let has_arrays = || {
                module
                    .variables()
                    .any(|it| module.binding(&it).is_some() && it.holds != module.resource_type(&it))
            };
            let may_index = search.level == Level::All && !before.varying.is_empty() && has_arrays();
            if has_undefined_store || may_index || before.has_gaps() {
                analyze(
                    search,
                    module,
                    stage,
                    |port| component(port).is_some_and(|it| before.varying.contains(&it)),
                    |_, analysis| {
                        if may_index {
                            non_uniform::check_missing(
                                analysis,
                                |it| it.has(Varies::WITH_INPUT) && !it.has(Varies::IN_SUBGROUP),
                                &mut findings,
                            );
                        }
                        if has_undefined_store {
                            Unwritten::of(analysis, |_| false)?
                                .check_fragment_outputs(is_taken(context), &mut findings);
                        }
                        check_inputs(analysis, &before, previous, context, &mut findings)
                    },
                );
            }
        }
        findings.into_list()
    }

    /// What the fixed stage before or after this one reads.
    fn check_outputs(
        &mut self,
        search: &Search,
        (module, stage): (&Module, &Stage),
        before: &Outputs,
        previous: &Module,
        context: &Context,
        findings: &mut Findings,
    ) {
        let state = &context.state;
        if stage.kind == StageKind::FRAGMENT && state.fragment.unknown.is_none() {
            self.outputs(search, module, stage).components.check_colors(module, context, findings);
        }
        if stage.kind == StageKind::TESSELLATION_EVALUATION {
            with_view(search, module, stage, |view| {
                for (level, declaration) in
                    before.components.missing_levels(outputs::domain(view).or(before.domain))
                {
                    let finding = findings.add(&UNWRITTEN, format!("the stage before never writes {level}"));
                    finding.at(view.entry.declaration);
                    declaration.inspect(|it| _ = finding.against(previous.instructions[*it as usize]));
                }
            });
        }
        if context.last_before_rasterization() == Some(stage.kind) && !state.discards {
            let own = self.outputs(search, module, stage);
            with_view(search, module, stage, |view| {
                // Whether anything is rasterized may be dynamic state, which a stage that is captured may rely on.
                let is_rasterized =
                    context.has(StageKind::FRAGMENT) && view.mode(ExecutionMode::Xfb).is_none();
                own.components.check_vertex(view, is_rasterized, findings);
            });
        }
    }

    fn outputs(&mut self, search: &Search, module: &Module, stage: &Stage) -> Rc<Outputs> {
        const MOST_KEPT: usize = 1 << 15;
        if self.0.len() >= MOST_KEPT {
            self.0.clear();
        }
        let key = (xxh3_128(&bytes(module.words)), stage.clone());
        let read = || {
            analyze(search, module, stage, |_| true, |view, analysis| Outputs::of(view, analysis, search))
                .unwrap_or_default()
                .into()
        };
        self.0.entry(key).or_insert_with(read).clone()
    }
}

impl Outputs {
    fn has_gaps(&self) -> bool {
        !self.unwritten.is_empty() || self.components.0.iter().any(|it| gap_at_vertex(it).is_some())
    }

    /// The index of the declaration of an output that leaves this input undefined.
    fn gap_for(&self, input: Port) -> Option<u32> {
        let wanted = component(input)?;
        // Of a flat input, only one vertex of each primitive counts.
        let is_interpolated = matches!(input, Port::Location { is_flat: false, .. });
        let at_vertex =
            || self.components.0.iter().find(|it| is_interpolated && gap_at_vertex(it) == Some(wanted));
        self.unwritten.get(&wanted).copied().or_else(|| Some(at_vertex()?.declaration))
    }

    fn of(view: &EntryView, analysis: &Analysis, search: &Search) -> Result<Self, TooLarge> {
        let (unwritten, mut stores) =
            (Unwritten::of(analysis, |_| false)?, Findings::new(search.route, search.devices[0]));
        unwritten.check_fragment_outputs(|_, _| true, &mut stores);
        let handed_on = unwritten
            .handed_on()
            .into_iter()
            .flat_map(|nodes| nodes.iter().zip(&analysis.flow.graph.outputs));
        let varying = handed_on
            .filter(|it| analysis.varies[*it.0 as usize].has(Varies::IN_SUBGROUP | Varies::WITH_INPUT));
        Ok(Self {
            unwritten: unwritten
                .outputs()
                .into_iter()
                .filter_map(|(port, declaration)| Some((component(port)?, declaration)))
                .collect(),
            varying: varying.filter_map(|it| component(it.1.0)).collect(),
            has_undefined_store: !stores.into_list().is_empty(),
            components: Components::of(analysis, &unwritten)?,
            domain: outputs::domain(view),
        })
    }
}

fn analyze<T>(
    search: &Search,
    module: &Module,
    stage: &Stage,
    may_vary: impl Fn(Port) -> bool,
    work: impl FnOnce(&EntryView, &Analysis) -> Result<T, TooLarge>,
) -> Option<T> {
    with_view(search, module, stage, |view| work(view, &Analysis::of(view.program(), may_vary).ok()?).ok())?
}

fn with_view<T>(
    search: &Search,
    module: &Module,
    stage: &Stage,
    work: impl FnOnce(&EntryView) -> T,
) -> Option<T> {
    let whole = ModuleView::new(module, search.devices[0], Some(stage));
    let view = EntryView::of_interface(
        &whole,
        stage_setup::entry_point(module, stage).filter(|_| module.is_whole())?,
    );
    Some(work(&view))
}

fn check_inputs(
    analysis: &Analysis,
    before: &Outputs,
    previous: &Module,
    context: &Context,
    findings: &mut Findings,
) -> Result<(), TooLarge> {
    let declaration = |port| before.gap_for(port);
    let unwritten = Unwritten::of(analysis, |port| declaration(port).is_some())?;
    if unwritten.has_unwritten_input() {
        unwritten.check(findings);
        unwritten.check_fragment_outputs(is_taken(context), findings);
    }
    let reads = analysis.flow.nodes().filter_map(|it| {
        if let Kind::Input(port) = it.1.kind {
            Some((it.1.instruction as usize, declaration(port)?))
        } else {
            None
        }
    });
    let reads: HashMap<_, _> = reads.collect();
    for finding in findings.of(&INPUT) {
        let declaration = finding
            .places
            .iter()
            .find_map(|it| previous.instructions.get(*reads.get(&it.instruction)? as usize));
        declaration.into_iter().for_each(|it| _ = finding.against(*it));
    }
    Ok(())
}

/// Whether an attachment is certain to get a component of a fragment output. It is usual to leave an alpha
/// unwritten, so one that the shader leaves alone only counts where blending reads it.
fn is_taken(context: &Context) -> impl Fn(Port, bool) -> bool {
    |port, is_left_alone| {
        let Some((location, component)) = component(port) else { return false };
        context.state.fragment.colors.iter().filter(|it| it.location == u32::from(location)).any(|target| {
            let (channels, [blended, _]) = channels_used(target);
            let written = if is_left_alone { 0 } else { channels };
            (written | blended) >> component & 1 != 0
        })
    }
}
