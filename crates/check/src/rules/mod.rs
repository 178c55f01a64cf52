//! Our own checks, a topic to a file. Each runs as early as all that it needs is known.

mod alone;
mod atomics;
mod attachments;
pub mod bound;
mod capabilities;
pub mod catalogue;
pub mod code;
mod cooperative;
mod cooperative_nv;
mod cooperative_vectors;
mod data_graph;
pub mod driver_bugs;
mod every_path;
mod execution_graph;
pub mod explanation;
mod features;
mod float_controls;
mod fragment_state;
mod geometry_state;
pub mod hazards;
mod heap;
mod images;
mod layout;
pub mod limits_of_checking;
mod linking;
mod memory_semantics;
mod mesh;
mod missing_stages;
pub mod overlap;
mod rays;
mod rule;
pub mod running;
mod shared_memory;
pub mod specialization;
mod stage_limits;
mod stage_setup;
mod storage;
mod subgroups;
mod tensors;
mod tessellation;
mod tile_shading;
mod transform_feedback;
mod untyped_pointers;
mod vertex_input;
mod view;
mod workgroup_size;
mod ycbcr;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::stage::stage_of;
use spvguard_calls::pipeline::Context;
use spvguard_calls::{Device, Flaw, Route, Stage};

use crate::{Demand, Finding, Resource};
use rule::{ENABLE_IT, rules};
use serde::{Deserialize, Serialize};
use spirv::{EntryPoint, Module, StorageClass};
use view::{EntryView, ModuleView, PipelineView};

pub use rule::{Findings, Fix, Rule};
pub use stage_setup::entry_point;

const MODULE_CHECKS: &[fn(&ModuleView, &mut Findings)] = &[
    capabilities::check,
    workgroup_size::check_module,
    features::check_module,
    storage::check_module,
    atomics::check,
    memory_semantics::check,
    images::check_module,
    float_controls::check_module,
    transform_feedback::check_module,
    driver_bugs::check,
];

/// These run with the module, for each entry point. They run again with a stage, for what its values decide.
const ENTRY_CHECKS: &[fn(&EntryView, &mut Findings)] = &[
    storage::check_entry,
    images::check_entry,
    float_controls::check_entry,
    subgroups::check_entry,
    stage_limits::check_entry,
    transform_feedback::check_entry,
    mesh::check_entry,
    cooperative::check_entry,
    cooperative_nv::check_entry,
    cooperative_vectors::check_entry,
    tensors::check_entry,
    tile_shading::check_entry,
    rays::check_entry,
    fragment_state::check_entry,
    execution_graph::check_entry,
    untyped_pointers::check,
];

/// These need the stage's specialization or flags, or bind only an entry point that a stage uses.
const STAGE_CHECKS: &[fn(&EntryView, &Stage, &mut Findings)] = &[
    stage_limits::check_stage,
    workgroup_size::check,
    shared_memory::check,
    subgroups::check_stage,
    cooperative::check_stage,
    cooperative_nv::check_stage,
    tensors::check_stage,
    tile_shading::check_stage,
    every_path::check,
];

const PIPELINE_CHECKS: &[fn(&PipelineView, &mut Findings)] = &[
    layout::check,
    heap::check,
    ycbcr::check,
    linking::check,
    |view, findings| {
        findings.reading(view.context.state.unknown_in_vertex_input, |it| vertex_input::check(view, it))
    },
    tessellation::check,
    |view, findings| {
        findings.reading(view.context.state.unknown_before_fragments, |it| geometry_state::check(view, it))
    },
    |view, findings| {
        findings.reading(view.context.state.fragment.unknown, |it| fragment_state::check_pipeline(view, it))
    },
    |view, findings| findings.reading(view.context.state.fragment.unknown, |it| attachments::check(view, it)),
    transform_feedback::check_pipeline,
    mesh::check_pipeline,
    rays::check_pipeline,
    features::check_pipeline,
    cooperative_vectors::check_pipeline,
    execution_graph::check_pipeline,
];

/// The rules that hold for a module, whichever of its entry points is used.
/// `size` is that of the code in bytes.
pub fn check_module(
    module: &Module,
    size: usize,
    flaw: Option<Flaw>,
    route: Route,
    device: &Device,
) -> Vec<Finding> {
    let view = ModuleView::new(module, device, None);
    let mut findings = Findings::new(route, device);
    code::check(size, flaw, &view, &mut findings);
    if !missing_stages::cover(module, device) {
        MODULE_CHECKS.iter().for_each(|check| check(&view, &mut findings));
    }
    let defaults = LazyCell::new(|| ModuleView::new(module, device, Some(&Stage::default())));
    let mut of_stages = Vec::new();
    let entries = module.entry_points().filter(|it| !missing_stages::is_reported(stage_of(it.model), device));
    // What a cut-off module lacks may only be missing.
    for entry in entries.filter(|_| module.is_whole()) {
        findings.entry = Some((stage_of(entry.model), entry.name.clone()));
        let view = EntryView::new(&view, entry);
        check_entry(&view, &mut findings);
        if route == Route::Alone {
            of_stages.extend(alone::check(&view, &defaults));
        }
    }

    let mut findings = [findings.into_list(), of_stages].concat();
    missing_stages::report(module, route, device, &mut findings);
    findings.iter_mut().filter(|it| it.entry.is_none()).for_each(|finding| attribute(finding, module));
    findings
}

fn check_entry(view: &EntryView, findings: &mut Findings) {
    ENTRY_CHECKS.iter().for_each(|check| check(view, findings));
}

/// The rules for a stage that gives no code to read.
pub fn check_stage_setup(stage: &Stage, route: Route, device: &Device) -> Vec<Finding> {
    let mut findings = Findings::new(route, device);
    stage_setup::check(stage, device, &mut findings);
    findings.into_list()
}

/// The rules that hold for the entry point in use, after specialization.
pub fn check_stage(module: &Module, stage: &Stage, route: Route, device: &Device) -> Vec<Finding> {
    if missing_stages::is_reported(stage.kind, device) && entry_point(module, stage).is_some() {
        return Vec::new();
    }
    let mut findings = Findings::new(route, device);
    // A rule gets at values only through `Constants`, so the module can tell whether any was read.
    let (specialized, stage) = (ModuleView::new(module, device, Some(stage)), &stage.without_values());
    stage_setup::check(stage, device, &mut findings);
    specialization::check(module, &stage.specialization, &mut findings);
    let Some(entry) = stage_setup::entry_point(module, stage) else {
        stage_setup::report_missing_entry(module, stage, &mut findings);
        return findings.into_list();
    };
    let view = EntryView::new(&specialized, entry);
    STAGE_CHECKS.iter().for_each(|check| check(&view, stage, &mut findings));
    [findings.into_list(), decided_by_values(&view, route)].concat()
}

/// What the entry checks find now, and could not when the module was created.
fn decided_by_values(view: &EntryView, route: Route) -> Vec<Finding> {
    let run = |view: &EntryView| {
        let mut findings = Findings::new(route, view.device);
        check_entry(view, &mut findings);
        findings.into_list()
    };
    let has_constants = view.module.spec_constants().next().is_some() && view.module.is_whole();
    let mut findings = if has_constants { run(view) } else { Vec::new() };
    if !findings.is_empty() {
        let reported =
            run(&EntryView::new(&ModuleView::new(view.module, view.device, None), view.entry.clone()));
        findings.retain(|new| !reported.iter().any(|old| old.id == new.id && old.places == new.places));
    }
    findings
}

/// The rules between a stage and its layout, its pipeline's state, and the stage before it.
pub fn check_in_pipeline(
    module: &Module,
    stage: &Stage,
    previous_module: &Module,
    context: &Context,
    route: Route,
    device: &Device,
) -> Vec<Finding> {
    let whole = ModuleView::new(module, device, Some(stage));
    let mut findings = Findings::new(route, device);
    let previous_whole = ModuleView::new(previous_module, device, context.previous.as_deref());
    // As in `check_stage`.
    let (stage, context) = (&stage.without_values(), &context.without_values());
    if let Some(graph) = context.graph.as_ref().filter(|_| module.is_whole()) {
        data_graph::check(&whole, stage, graph, context.layout.as_deref(), &mut findings);
    }
    if let Some(own) = stage_view(&whole, stage).filter(|it| !missing_stages::is_reported(it.kind, device)) {
        let previous = context.previous.as_ref().and_then(|stage| stage_view(&previous_whole, stage));
        let view = PipelineView { own, previous, context };
        PIPELINE_CHECKS.iter().for_each(|check| check(&view, &mut findings));
    }
    findings.into_list()
}

fn stage_view<'a, 'v>(whole: &'v ModuleView<'a>, stage: &Stage) -> Option<EntryView<'a, 'v>> {
    let entry = stage_setup::entry_point(whole.module, stage).filter(|_| whole.module.is_whole())?;
    Some(EntryView::new(whole, entry))
}

/// Without a stage, those of every entry point with the constants' defaults.
pub fn demands(module: &Module, stage: Option<&Stage>) -> Vec<Demand> {
    let (device, defaults) = (Device::default(), Stage::default());
    let whole = LazyCell::new(|| ModuleView::new(module, &device, Some(stage.unwrap_or(&defaults))));
    let entries = match stage {
        Some(stage) => Vec::from_iter(stage_setup::entry_point(module, stage)),
        None => module.entry_points().collect(),
    };
    let is_wanted = |entry: &EntryPoint| stage_of(entry.model).has_workgroups() && module.is_whole();
    let demands = entries.into_iter().filter(is_wanted).flat_map(|entry| {
        let view = EntryView::new(&whole, entry);
        [
            (Resource::SharedMemory, shared_memory::total(&view, StorageClass::Workgroup).least),
            (Resource::Invocations, view.workgroup_size().map_or(0, |size| size.least_invocations())),
        ]
        .map(|(resource, amount)| Demand { kind: view.kind, resource, amount })
    });
    demands.filter(|it| it.amount > 0).collect()
}

/// The size of a stage's workgroup, and the shared memory that is certainly left beside its own.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct WorkgroupRoom {
    pub invocations: u32,
    pub free_bytes: u32,
}

/// `None` for a stage without workgroups, and where their size or the device's limit is not known.
pub fn workgroup_room(module: &Module, stage: &Stage, device: &Device) -> Option<WorkgroupRoom> {
    let whole = ModuleView::new(module, device, Some(stage));
    let view = stage_view(&whole, stage).filter(|it| it.kind.has_workgroups())?;
    let size = view.workgroup_size().filter(|it| !it.axes.contains(&None))?;
    // A payload shares a limit with shared memory. A margin is left for what a driver may put between variables.
    let used = [StorageClass::Workgroup, StorageClass::TaskPayloadWorkgroupEXT]
        .map(|it| shared_memory::total(&view, it).most);
    let free = device
        .limit(Resource::SharedMemory.limit(view.kind))?
        .saturating_sub(used[0].saturating_add(used[1]).saturating_add(64));
    Some(WorkgroupRoom {
        invocations: size.least_invocations().try_into().ok()?,
        free_bytes: free.try_into().ok()?,
    })
}

/// Names the first entry point that reaches the finding's instruction, or else the module's first.
pub(crate) fn attribute(finding: &mut Finding, module: &Module) {
    /// Each look walks a call tree.
    const MOST_SEARCHED: usize = 32;
    let place = finding.places.first().map(|place| place.instruction);
    let reaches = |entry: &EntryPoint| {
        let usage = module.usage(entry);
        let declarations = usage.variables.iter().map(|variable| &variable.declaration);
        usage.instructions.iter().chain(declarations).any(|instruction| Some(instruction.index) == place)
    };
    let has_choice = module.entry_points().nth(1).is_some();
    let found = has_choice.then(|| module.entry_points().take(MOST_SEARCHED).find(reaches));
    let entry = found.flatten().or_else(|| module.entry_points().next());
    finding.entry = entry.map(|entry| (stage_of(entry.model), entry.name));
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> u64 {
    items.collect::<BTreeSet<_>>().len() as u64
}
