//! Whether a stage names code, and an entry point in it.

use super::{Findings, code, rules};
use crate::spirv::{EntryPoint, Module};
use crate::{Finding, Route, Stage, StageKind};

rules! {
    HAS_CODE: ["VkPipelineShaderStageCreateInfo-stage-06845"],
        "A stage has no module, inline code, identifier or pipeline binary.",
        "check the result of vkCreateShaderModule before using the module";
    ENTRY_POINT: ["VkPipelineShaderStageCreateInfo-pName-00707", "VkShaderCreateInfoEXT-pName-08440"],
        "The module has no entry point with the stage's name and execution model.",
        "pass the name that the compiler gave the entry point, and the stage that it was compiled for";
}

pub fn without_code(stage: &Stage, route: Route) -> Finding {
    HAS_CODE.finding(route, format!("the {} stage has a null module and no other code", stage.kind))
}

pub(super) fn entry_point<'a>(
    module: &Module<'a>,
    stage: &Stage,
    findings: &mut Findings,
) -> Option<EntryPoint<'a>> {
    const MOST_LISTED: usize = 8;
    let is_wanted =
        |it: &EntryPoint| StageKind::of(it.model) == stage.kind && Some(&it.name) == stage.entry.as_ref();
    let found = module.entry_points().find(is_wanted);
    if found.is_none() && stage.kind.is_known() && code::is_whole(module) {
        let finding = findings.add(
            &ENTRY_POINT,
            match &stage.entry {
                Some(name) => format!("the module has no {} entry point named \"{name}\"", stage.kind),
                None => "pName is null".into(),
            },
        );
        for other in module.entry_points().take(MOST_LISTED) {
            finding.label(other.declaration, format!("a {} entry point", StageKind::of(other.model)));
        }
    }
    found
}
