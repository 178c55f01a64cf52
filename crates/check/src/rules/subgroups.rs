//! Subgroup operations, and the size of a subgroup.

use spvguard_calls::device::{Feature, Property};
use spvguard_calls::{Route, Stage, StageKind, Subgroups};

use super::rays::is_repack;
use super::{ENABLE_IT, EntryView, Findings, Fix, Rule, rules};
use spirv::{ExecutionMode, Instruction, Op, Scope};

const CONSTANT_OR_SHUFFLE: Fix = Fix::Enable("enable subgroupBroadcastDynamicId, or use a shuffle");
const ROUND_X_UP: Fix = Fix::Change("round the workgroup's x up to a whole number of subgroups");
const ASK_FOR_THE_RANGE: Fix = Fix::Change("choose a power of two from minSubgroupSize to maxSubgroupSize");

rules! {
    EXTENDED_TYPES: ["RuntimeSpirv-None-06275"],
        "A subgroup operation works on 8, 16 or 64-bit integers or on halves, without shaderSubgroupExtendedTypes.",
        Fix::Enable("enable the feature, or convert to 32 bits around the operation");
    QUAD_INDEX: ["RuntimeSpirv-subgroupBroadcastDynamicId-06276"], "A quad broadcast's index is no constant.", CONSTANT_OR_SHUFFLE;
    BROADCAST_ID: ["RuntimeSpirv-subgroupBroadcastDynamicId-06277"], "A broadcast's lane is no constant.", CONSTANT_OR_SHUFFLE;
    QUAD_STAGE: ["RuntimeSpirv-None-06342"],
        "A quad operation is used outside fragment and compute, on a GPU that has them only there.", "use a shuffle in this stage";
    STAGE: ["RuntimeSpirv-None-06343"],
        "A subgroup operation is used in a stage where the GPU has none.", "check subgroupSupportedStages, and keep a plain variant";
    UNIFORM_FLOW: ["RuntimeSpirv-SubgroupUniformControlFlowKHR-06379"],
        "Subgroup-uniform control flow is asked for without its feature, in a stage without subgroups, or around a ray trace.",
        Fix::Enable("enable shaderSubgroupUniformControlFlow, or leave the mode out of this shader");
    RECONVERGES: ["RuntimeSpirv-MaximallyReconvergesKHR-09565"],
        "Maximal reconvergence is asked for in a shader whose invocations may be repacked.", "leave the mode out of shaders that trace rays";
    CLUSTERED: ["RuntimeSpirv-shaderSubgroupRotateClustered-09566"], "A rotate has a cluster size without shaderSubgroupRotateClustered.", ENABLE_IT;
    MAY_VARY: ["VkPipelineShaderStageCreateInfo-flags-02784", "VkShaderCreateInfoEXT-flags-09404"],
        "A varying subgroup size is allowed without subgroupSizeControl.", ENABLE_IT;
    FULL: ["VkPipelineShaderStageCreateInfo-flags-02785", "VkShaderCreateInfoEXT-flags-09405"],
        "Full subgroups are required without computeFullSubgroups.", ENABLE_IT;
    FULL_STAGE: ["VkPipelineShaderStageCreateInfo-flags-08988", "VkShaderCreateInfoEXT-flags-08992"],
        "Full subgroups are required of a stage without workgroups.", "set the flag only for compute, task and mesh";
    FULL_VARYING: ["VkPipelineShaderStageCreateInfo-flags-02758", "VkShaderCreateInfoEXT-flags-08416"],
        "Full subgroups of any size are required, and x is no multiple of the largest.", ROUND_X_UP;
    FULL_DEFAULT: ["VkPipelineShaderStageCreateInfo-flags-02759", "VkShaderCreateInfoEXT-flags-08417"],
        "Full subgroups are required, and x is no multiple of the GPU's size.", ROUND_X_UP;
    FULL_REQUIRED: ["VkPipelineShaderStageCreateInfo-pNext-02757"], "Full subgroups are required, and x is no multiple of the required size.", ROUND_X_UP;
    REQUIRED_AND_VARYING: ["VkPipelineShaderStageCreateInfo-pNext-02754"], "A subgroup size is both required and allowed to vary.", "drop one of the two";
    REQUIRED_STAGE: ["VkPipelineShaderStageCreateInfo-pNext-02755"],
        "A subgroup size is required without subgroupSizeControl, or in a stage where the GPU allows none.",
        Fix::Enable("enable the feature, and check requiredSubgroupSizeStages");
    TOO_MANY: ["VkPipelineShaderStageCreateInfo-pNext-02756"],
        "At the required size, a workgroup has more subgroups than the GPU allows.", "require larger subgroups, or shrink the workgroup";
    POWER_OF_TWO: ["VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02760"], "The required subgroup size is no power of two.", ASK_FOR_THE_RANGE;
    TOO_SMALL: ["VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02761"], "The required subgroup size is below the GPU's range.", ASK_FOR_THE_RANGE;
    TOO_LARGE: ["VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02762"], "The required subgroup size is above the GPU's range.", ASK_FOR_THE_RANGE;
}

const BROADCASTS: [(Op, Rule); 2] =
    [(Op::GroupNonUniformQuadBroadcast, QUAD_INDEX), (Op::GroupNonUniformBroadcast, BROADCAST_ID)];

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    let gpu = findings.gpu();
    let lacks_subgroups = view.device.excludes_stage(Property::subgroupSupportedStages, view.kind);
    for instruction in view.instructions().filter(|it| it.op.is_non_uniform()) {
        if lacks_subgroups && view.constant_at(instruction, 2) == Some(Scope::Subgroup.0.into()) {
            findings
                .add(&STAGE, format!("{gpu} has no subgroup operations in {} shaders", view.kind))
                .at(instruction);
        }
        check_operation(view, instruction, findings);
    }

    let repack = || view.instructions().find(|it| is_repack(it.op));
    if let Some(mode) = view.mode(ExecutionMode::SubgroupUniformControlFlowKHR) {
        let what = "SubgroupUniformControlFlowKHR";
        findings.needs(&UNIFORM_FLOW, what, Feature::shaderSubgroupUniformControlFlow, mode.declaration);
        if lacks_subgroups {
            findings
                .add(&UNIFORM_FLOW, format!("{gpu} has no subgroups in {} shaders, for {what}", view.kind))
                .at(mode.declaration);
        }
    }
    for (mode, rule) in [
        (ExecutionMode::SubgroupUniformControlFlowKHR, UNIFORM_FLOW),
        (ExecutionMode::MaximallyReconvergesKHR, RECONVERGES),
    ] {
        if let Some((mode, repack)) = view.mode(mode).and_then(|mode| Some((mode, repack()?))) {
            findings
                .add(&rule, format!("{} cannot hold across Op{}", mode.mode, repack.op))
                .at(mode.declaration)
                .at(repack);
        }
    }
}

fn check_operation(view: &EntryView, instruction: Instruction, findings: &mut Findings) {
    let gpu = findings.gpu();
    let (module, device, op) = (view.module, view.device, instruction.op);
    let worked_on = if op == Op::GroupNonUniformAllEqual {
        instruction.word(3).and_then(|it| module.type_of(it))
    } else {
        instruction.result_type()
    };
    if let Some((number, _)) = worked_on.and_then(|it| module.as_numbers(it))
        && (number.width < 32 || number.width == 64 && !number.is_float())
    {
        findings.needs(
            &EXTENDED_TYPES,
            &format!("a subgroup operation on {number}"),
            Feature::shaderSubgroupExtendedTypes,
            instruction,
        );
    }
    if let Some((_, rule)) = BROADCASTS.iter().find(|row| row.0 == op)
        && let Some(lane) = instruction.word(4).and_then(|id| module.definition(id))
        && !lane.op.is_constant()
    {
        let what = "a broadcast from a lane that is no constant";
        findings.needs(rule, what, Feature::subgroupBroadcastDynamicId, instruction);
    }
    if op == Op::GroupNonUniformRotateKHR && instruction.word(5).is_some() {
        findings.needs(
            &CLUSTERED,
            "a rotate with a cluster size",
            Feature::shaderSubgroupRotateClustered,
            instruction,
        );
    }
    if matches!(op, Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap)
        && ![StageKind::FRAGMENT, StageKind::COMPUTE].contains(&view.kind)
        && device.supports(Property::subgroupQuadOperationsInAllStages) == Some(false)
    {
        findings
            .add(&QUAD_STAGE, format!("{gpu} has no quad operations in {} shaders", view.kind))
            .at(instruction);
    }
}

pub(super) fn check_stage(view: &EntryView, stage: &Stage, findings: &mut Findings) {
    let (Subgroups { may_vary, must_be_full, required_size }, device, entry) =
        (stage.subgroups, view.device, view.entry.declaration);
    if may_vary {
        findings.needs(&MAY_VARY, "a varying subgroup size", Feature::subgroupSizeControl, entry);
    }
    if let Some(size) = required_size {
        check_required_size(view, size.into(), may_vary, findings);
    }
    if !must_be_full {
        return;
    }
    findings.needs(&FULL, "requiring full subgroups", Feature::computeFullSubgroups, entry);
    if !view.kind.has_workgroups() {
        findings.add(&FULL_STAGE, format!("full subgroups are required of a {} stage", view.kind));
    }
    let (rule, size) = match required_size {
        _ if may_vary => (FULL_VARYING, device.limit(Property::maxSubgroupSize)),
        Some(size) => (FULL_REQUIRED, Some(size.into()).filter(|_| findings.route != Route::ShaderObject)),
        None => (FULL_DEFAULT, device.limit(Property::subgroupSize)),
    };
    view.check_whole_subgroups(size, &rule, findings);
}

impl EntryView<'_, '_> {
    pub(super) fn check_whole_subgroups(
        &self,
        subgroup_size: Option<u64>,
        rule: &Rule,
        findings: &mut Findings,
    ) {
        if let (Some(workgroup), Some(size @ 1..)) = (self.workgroup_size(), subgroup_size)
            && let Some(x) = workgroup.axes[0].filter(|x| !x.is_multiple_of(size))
        {
            findings
                .add(
                    rule,
                    format!("the workgroup's x is {x}, which is no multiple of the subgroup size {size}"),
                )
                .at(workgroup.declaration);
        }
    }
}

fn check_required_size(view: &EntryView, size: u64, may_vary: bool, findings: &mut Findings) {
    let gpu = findings.gpu();
    let (device, entry) = (view.device, view.entry.declaration);
    if !size.is_power_of_two() {
        findings.add(&POWER_OF_TWO, format!("the required subgroup size {size} is no power of two"));
    }
    if let Some(least) = device.limit(Property::minSubgroupSize).filter(|least| size < *least) {
        findings.add(&TOO_SMALL, format!("the required subgroup size is {size}; {gpu} starts at {least}"));
    }
    findings.over_limit(
        &TOO_LARGE,
        "the required subgroup size",
        size,
        device.limit(Property::maxSubgroupSize),
        entry,
    );
    // The specification states the rest for pipelines alone.
    if findings.route == Route::ShaderObject {
        return;
    }
    if may_vary {
        findings.add(
            &REQUIRED_AND_VARYING,
            format!("the subgroup size is required to be {size}, and allowed to vary"),
        );
    }
    findings.needs(&REQUIRED_STAGE, "a required subgroup size", Feature::subgroupSizeControl, entry);
    if device.excludes_stage(Property::requiredSubgroupSizeStages, view.kind) {
        findings
            .add(&REQUIRED_STAGE, format!("{gpu} takes no required subgroup size for {} stages", view.kind));
    }
    if let Some(workgroup) = view.workgroup_size().filter(|_| view.kind.has_workgroups() && size > 0) {
        let count = workgroup.least_invocations().div_ceil(size);
        let limit = device.limit(Property::maxComputeWorkgroupSubgroups);
        findings.over_limit(
            &TOO_MANY,
            &format!("the number of subgroups of {size}"),
            count,
            limit,
            workgroup.declaration,
        );
    }
}
