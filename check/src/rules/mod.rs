//! Our own checks, a topic to a file.

mod capabilities;
pub mod code;
pub mod limits_of_checking;
mod rule;
mod shared_memory;
pub mod specialization;
mod stage_setup;
mod workgroup_size;

use rule::rules;
pub use rule::{Findings, Rule};

use crate::spirv::{self, Constants, EntryPoint, Module, Usage};
use crate::{Device, Finding, Flaw, Route, Stage, StageKind};

/// A whole module, with specialization constants unknown.
struct ModuleView<'a> {
    module: &'a Module<'a>,
    device: &'a Device,
}

/// One entry point, as a program specialized it.
struct StageView<'a> {
    module: &'a Module<'a>,
    device: &'a Device,
    stage: &'a Stage,
    entry: EntryPoint<'a>,
    usage: Usage<'a>,
    constants: Constants<'a>,
}

const MODULE_CHECKS: &[fn(&ModuleView, &mut Findings)] = &[capabilities::check, workgroup_size::check_module];

const STAGE_CHECKS: &[fn(&StageView, &mut Findings)] = &[workgroup_size::check, shared_memory::check];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    let lists = [
        code::RULES,
        capabilities::RULES,
        stage_setup::RULES,
        specialization::RULES,
        workgroup_size::RULES,
        shared_memory::RULES,
        limits_of_checking::RULES,
    ];
    lists.into_iter().flatten()
}

pub use stage_setup::without_code;

/// The rules that hold for a module, whichever of its entry points is used.
pub fn check_module(code: &[u8], flaw: Option<Flaw>, route: Route, device: &Device) -> Vec<Finding> {
    let words = spirv::words(code);
    let module = Module::read(&words);
    let view = ModuleView { module: &module, device };
    let mut findings = Findings::new(route);
    code::check(code, flaw, &view, &mut findings);
    MODULE_CHECKS.iter().for_each(|check| check(&view, &mut findings));

    let mut findings = findings.into_list();
    findings.iter_mut().for_each(|finding| attribute(finding, &module));
    findings
}

/// The rules that hold for the entry point in use, after specialization.
pub fn check_stage(code: &[u8], stage: &Stage, route: Route, device: &Device) -> Vec<Finding> {
    let words = spirv::words(code);
    let module = Module::read(&words);
    let mut findings = Findings::new(route);
    specialization::check(&module, &stage.specialization, &mut findings);
    if let Some(entry) = stage_setup::entry_point(&module, stage, &mut findings) {
        let constants = Constants::evaluate(&module, Some(&stage.specialization));
        let view =
            StageView { module: &module, device, stage, usage: module.usage(&entry), entry, constants };
        STAGE_CHECKS.iter().for_each(|check| check(&view, &mut findings));
    }
    findings.into_list()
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
    let entry =
        module.entry_points().take(MOST_SEARCHED).find(reaches).or_else(|| module.entry_points().next());
    finding.entry = entry.map(|entry| (StageKind::of(entry.model), entry.name));
}
