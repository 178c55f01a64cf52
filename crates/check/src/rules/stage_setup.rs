//! Whether a stage is one that the device has, and names code and an entry point in it.

use crate::stage::stage_of;
use spvguard_calls::device::Feature;
use spvguard_calls::{Device, Route, Stage, StageKind, Supply};

use super::{ENABLE_IT, Findings, Fix, Rule, rules};
use spirv::{EntryPoint, Module};

rules! {
    ONE_STAGE: ["VkPipelineShaderStageCreateInfo-stage-00706"],
        "A stage is given as all stages, or as all graphics stages.",
        "give each stage a create info of its own";
    GEOMETRY: ["VkPipelineShaderStageCreateInfo-stage-00704", "VkShaderCreateInfoEXT-stage-08420"],
        "A geometry stage is used without geometryShader.", ENABLE_IT;
    TESSELLATION: ["VkPipelineShaderStageCreateInfo-stage-00705", "VkShaderCreateInfoEXT-stage-08419"],
        "A tessellation stage is used without tessellationShader.", ENABLE_IT;
    TASK: ["VkPipelineShaderStageCreateInfo-stage-02092", "VkShaderCreateInfoEXT-stage-08421"],
        "A task stage is used without taskShader.", ENABLE_IT;
    MESH: ["VkPipelineShaderStageCreateInfo-stage-02091", "VkShaderCreateInfoEXT-stage-08422"],
        "A mesh stage is used without meshShader.", ENABLE_IT;
    CLUSTER_CULLING: ["VkPipelineShaderStageCreateInfo-clustercullingShader-07813"],
        "A cluster culling stage is used without clustercullingShader.", ENABLE_IT;
    HAS_CODE: ["VkPipelineShaderStageCreateInfo-stage-06845"],
        "A stage has no module, inline code, identifier or pipeline binary.",
        "check the result of vkCreateShaderModule before using the module";
    INLINE: ["VkPipelineShaderStageCreateInfo-stage-08771"],
        "A stage has its code inline, without maintenance5 or graphicsPipelineLibrary.",
        Fix::Enable("enable one of the two, or create a shader module");
    IDENTIFIER_AND_INLINE: ["VkPipelineShaderStageCreateInfo-stage-06844"],
        "A stage has both a module identifier and inline code.",
        "take the identifier out of the chain when you retry with code";
    IDENTIFIER_AND_MODULE: ["VkPipelineShaderStageCreateInfo-stage-06848"],
        "A stage has both a module identifier and a module.",
        "take the identifier out of the chain when you retry with a module";
    BINARY_ALIGNED: ["VkShaderCreateInfoEXT-pCode-08492"],
        "A shader binary does not start on 16 bytes.",
        "copy it into memory that is aligned to 16 bytes";
    ENTRY_POINT: ["VkPipelineShaderStageCreateInfo-pName-00707", "VkShaderCreateInfoEXT-pName-08440"],
        "The module has no entry point with the stage's name and execution model.",
        "pass the name that the compiler gave the entry point, and the stage that it was compiled for";
}

/// Any one of the features will do.
const OPTIONAL_STAGES: [(StageKind, &[Feature], Rule); 6] = [
    (StageKind::GEOMETRY, &[Feature::geometryShader], GEOMETRY),
    (StageKind::TESSELLATION_CONTROL, &[Feature::tessellationShader], TESSELLATION),
    (StageKind::TESSELLATION_EVALUATION, &[Feature::tessellationShader], TESSELLATION),
    (StageKind::TASK, &[Feature::taskShader, Feature::taskShaderNV], TASK),
    (StageKind::MESH, &[Feature::meshShader, Feature::meshShaderNV], MESH),
    (StageKind::CLUSTER_CULLING, &[Feature::clustercullingShader], CLUSTER_CULLING),
];

/// Where the device has no such stage: the feature that would give it one, and the rule that says so.
pub(super) fn missing_feature(kind: StageKind, device: &Device) -> Option<(Feature, &'static Rule)> {
    let (_, features, rule) = OPTIONAL_STAGES.iter().find(|row| row.0 == kind)?;
    (!features.iter().any(|feature| device.has(*feature))).then_some((features[0], rule))
}

pub(super) fn check(&Stage { kind, supply, .. }: &Stage, device: &Device, findings: &mut Findings) {
    const ALL_GRAPHICS: StageKind = StageKind(0x1f);
    const ALL: StageKind = StageKind(0x7fff_ffff);
    if let Some((feature, rule)) = missing_feature(kind, device) {
        findings.lacks(rule, &format!("a {kind} stage"), feature);
    }
    if findings.route == Route::ShaderObject {
        if supply.is_misaligned {
            findings
                .add(&BINARY_ALIGNED, format!("the binary of a {kind} shader is not aligned to 16 bytes"));
        }
        return;
    }
    let Supply { module, inline, identifier, binary, .. } = supply;
    let allows_inline = device.has(Feature::maintenance5) || device.has(Feature::graphicsPipelineLibrary);
    if inline && !(module || identifier || allows_inline) {
        findings.lacks(&INLINE, &format!("the {kind} stage has inline code, which"), Feature::maintenance5);
    }
    for (is_broken, rule, what) in [
        ([ALL_GRAPHICS, ALL].contains(&kind), ONE_STAGE, "is more than one stage"),
        (!(module || inline || identifier || binary), HAS_CODE, "has a null module and no other code"),
        (identifier && inline, IDENTIFIER_AND_INLINE, "has a module identifier and inline code"),
        (identifier && module, IDENTIFIER_AND_MODULE, "has a module identifier and a module"),
    ] {
        if is_broken {
            findings.add(&rule, format!("the {kind} stage {what}"));
        }
    }
}

pub fn entry_point<'a>(module: &Module<'a>, stage: &Stage) -> Option<EntryPoint<'a>> {
    module
        .entry_points()
        .find(|it| stage_of(it.model) == stage.kind && Some(&it.name) == stage.entry.as_ref())
}

pub(super) fn report_missing_entry(module: &Module, stage: &Stage, findings: &mut Findings) {
    const MOST_LISTED: usize = 8;
    if !stage.kind.is_known() || !module.is_whole() {
        return;
    }
    let message = match &stage.entry {
        Some(name) => format!("the module has no {} entry point named \"{name}\"", stage.kind),
        None => "pName is null".into(),
    };
    let finding = findings.add(&ENTRY_POINT, message);
    for other in module.entry_points().take(MOST_LISTED) {
        finding.label(other.declaration, format!("a {} entry point", stage_of(other.model)));
    }
}
