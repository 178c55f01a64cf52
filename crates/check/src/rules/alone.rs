//! A module that comes without a pipeline. Each entry point is taken with its constants' defaults,
//! which a program may still change.

use spvguard_calls::{Route, Stage, Supply};

use super::{
    EntryView, Findings, ModuleView, decided_by_values, shared_memory, stage_limits, stage_setup,
    workgroup_size,
};
use crate::{Finding, Severity};

/// `open` has no value for what a program can set, and `defaults` has the module's own.
pub(super) fn check<'a>(open: &EntryView<'a, '_>, defaults: &ModuleView<'a>) -> Vec<Finding> {
    let view = EntryView::new(defaults, open.entry.clone());
    let mut findings = [limits(&view), decided_by_values(&view, Route::Alone)].concat();
    let certain = if findings.is_empty() { Vec::new() } else { limits(open) };
    for finding in &mut findings {
        finding.entry = Some((view.kind, view.entry.name.clone()));
        let is_certain = certain.iter().any(|it| it.id == finding.id && it.severity == Severity::Error);
        if finding.severity == Severity::Error && !is_certain {
            finding.severity = Severity::Warning;
            finding.message.insert_str(0, "unless it is specialized: ");
        }
    }
    findings
}

/// The stage checks that no pipeline's flags can change.
fn limits(view: &EntryView) -> Vec<Finding> {
    let stage =
        Stage { kind: view.kind, supply: Supply { module: true, ..Supply::default() }, ..Stage::default() };
    let mut findings = Findings::new(Route::Alone, view.device);
    stage_setup::check(&stage, view.device, &mut findings);
    stage_limits::check_stage(view, &stage, &mut findings);
    workgroup_size::check(view, &stage, &mut findings);
    shared_memory::check(view, &stage, &mut findings);
    findings.into_list()
}
