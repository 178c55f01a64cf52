//! A stage that a target lacks is one warning. The limits of such a stage are 0, and would only say it again.

use spirv::Module;
use spvguard_calls::device::Feature;
use spvguard_calls::{Device, Route, StageKind};

use super::{Findings, capabilities, stage_setup};
use crate::Finding;
use crate::stage::stage_of;

/// Whether the stage's module has had that warning. The program's own device gets every error.
pub(super) fn is_reported(kind: StageKind, device: &Device) -> bool {
    device.is_target && (stage_setup::missing_feature(kind, device).is_some() || lacks_rays(kind, device))
}

fn lacks_rays(kind: StageKind, device: &Device) -> bool {
    /// The bits of `VkShaderStageFlags` from ray generation to callable.
    const RAY_STAGES: u32 = 0x3f00;
    kind.0 & RAY_STAGES != 0
        && !device.has(Feature::rayTracingPipeline)
        && !device.has_extension("VK_NV_ray_tracing")
}

/// Whether no entry point is left for other rules to speak of.
pub(super) fn cover(module: &Module, device: &Device) -> bool {
    let mut kinds = module.entry_points().map(|it| stage_of(it.model)).peekable();
    kinds.peek().is_some() && kinds.all(|kind| is_reported(kind, device))
}

/// Adds a finding for each stage that the target lacks. It takes the place of those that ask for the same feature.
pub(super) fn report(module: &Module, route: Route, device: &Device, all: &mut Vec<Finding>) {
    let mut findings = Findings::new(route, device);
    for entry in module.entry_points().filter(|it| is_reported(stage_of(it.model), device)) {
        let kind = stage_of(entry.model);
        findings.entry = Some((kind, entry.name));
        // Ray stages have no rule of their own, so that of their capability speaks for them.
        let (feature, rule) = stage_setup::missing_feature(kind, device)
            .unwrap_or((Feature::rayTracingPipeline, &capabilities::CAPABILITY_ENABLED));
        findings.lacks(rule, &format!("a {kind} stage"), feature).at(entry.declaration);
        all.retain(|it| !it.needs.contains(&feature.to_string()));
    }
    all.extend(findings.into_list());
}
