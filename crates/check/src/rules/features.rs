//! Instructions, scopes and modes that need a feature which no capability reveals.

use spvguard_calls::device::{Feature, Property};

use super::{ENABLE_IT, Findings, Fix, ModuleView, PipelineView, Rule, rules};
use spirv::{Capability, ExecutionMode as Mode, Instruction, Kind, Op, Scope, StorageClass};

const USE_64_BIT_INDEXING: Fix =
    Fix::Change("set the 64-bit indexing flag or execution mode, or use a 32-bit result");

rules! {
    DEVICE_SCOPE: ["RuntimeSpirv-vulkanMemoryModel-06265"],
        "Device scope is used with vulkanMemoryModel on and vulkanMemoryModelDeviceScope off.",
        Fix::Enable("enable vulkanMemoryModelDeviceScope too, or use QueueFamily scope");
    QUEUE_FAMILY_SCOPE: ["RuntimeSpirv-vulkanMemoryModel-06266"], "QueueFamily scope is used without vulkanMemoryModel.", ENABLE_IT;
    SUBGROUP_CLOCK: ["RuntimeSpirv-shaderSubgroupClock-06267"], "The subgroup's clock is read without shaderSubgroupClock.", ENABLE_IT;
    DEVICE_CLOCK: ["RuntimeSpirv-shaderDeviceClock-06268"], "The device's clock is read without shaderDeviceClock.", ENABLE_IT;
    ZEROED: ["RuntimeSpirv-shaderZeroInitializeWorkgroupMemory-06372"],
        "Shared memory has an initializer without shaderZeroInitializeWorkgroupMemory.",
        Fix::Enable("enable the feature, or clear the memory in the shader before a barrier");
    FORWARD_REFERENCES: ["RuntimeSpirv-shaderRelaxedExtendedInstruction-10773"],
        "Debug info has forward references without shaderRelaxedExtendedInstruction.",
        Fix::Enable("enable the feature, or compile without non-semantic debug info");
    FMA_16: ["RuntimeSpirv-shaderFmaFloat16-10977"], "OpFmaKHR gives 16-bit floats without shaderFmaFloat16.", ENABLE_IT;
    FMA_32: ["RuntimeSpirv-shaderFmaFloat32-10978"], "OpFmaKHR gives 32-bit floats without shaderFmaFloat32.", ENABLE_IT;
    FMA_64: ["RuntimeSpirv-shaderFmaFloat64-10979"], "OpFmaKHR gives 64-bit floats without shaderFmaFloat64.", ENABLE_IT;
    LONG_VECTOR: ["RuntimeSpirv-longVector-12296"], "A long vector has more components than the GPU allows.", "split the vector";
    INTERPOLATION: ["RuntimeSpirv-shaderSampleRateInterpolationFunctions-06325"],
        "Interpolation functions are used on a portability device without shaderSampleRateInterpolationFunctions.", ENABLE_IT;
    ISOLINES: ["RuntimeSpirv-tessellationShader-06326"], "Isolines are used on a portability device without tessellationIsolines.", ENABLE_IT;
    POINT_MODE: ["RuntimeSpirv-tessellationShader-06327"], "PointMode is used on a portability device without tessellationPointMode.", ENABLE_IT;
    EARLY_AND_LATE: ["RuntimeSpirv-shaderEarlyAndLateFragmentTests-06767"], "Early and late fragment tests are asked for without their feature.", ENABLE_IT;
    SAME_FRONT: ["RuntimeSpirv-shaderEarlyAndLateFragmentTests-06768"], "StencilRefUnchangedFront is used without shaderEarlyAndLateFragmentTests.", ENABLE_IT;
    SAME_BACK: ["RuntimeSpirv-shaderEarlyAndLateFragmentTests-06769"], "StencilRefUnchangedBack is used without shaderEarlyAndLateFragmentTests.", ENABLE_IT;
    GREATER_FRONT: ["RuntimeSpirv-shaderEarlyAndLateFragmentTests-06770"], "StencilRefGreaterFront is used without shaderEarlyAndLateFragmentTests.", ENABLE_IT;
    GREATER_BACK: ["RuntimeSpirv-shaderEarlyAndLateFragmentTests-06771"], "StencilRefGreaterBack is used without shaderEarlyAndLateFragmentTests.", ENABLE_IT;
    LESS_FRONT: ["RuntimeSpirv-shaderEarlyAndLateFragmentTests-06772"], "StencilRefLessFront is used without shaderEarlyAndLateFragmentTests.", ENABLE_IT;
    LESS_BACK: ["RuntimeSpirv-shaderEarlyAndLateFragmentTests-06773"], "StencilRefLessBack is used without shaderEarlyAndLateFragmentTests.", ENABLE_IT;
    WIDE_LENGTH: ["RuntimeSpirv-OpArrayLength-11807"], "An array's length is taken as 64 bits without 64-bit indexing.", USE_64_BIT_INDEXING;
    WIDE_SIZE: ["RuntimeSpirv-OpConstantSizeOfEXT-11475"], "A descriptor's size is taken as 64 bits without 64-bit indexing.", USE_64_BIT_INDEXING;
}

const LATE_TESTS: Feature = Feature::shaderEarlyAndLateFragmentTests;
const MODES: [(Mode, Feature, Rule); 7] = [
    (Mode::EarlyAndLateFragmentTestsAMD, LATE_TESTS, EARLY_AND_LATE),
    (Mode::StencilRefUnchangedFrontAMD, LATE_TESTS, SAME_FRONT),
    (Mode::StencilRefUnchangedBackAMD, LATE_TESTS, SAME_BACK),
    (Mode::StencilRefGreaterFrontAMD, LATE_TESTS, GREATER_FRONT),
    (Mode::StencilRefGreaterBackAMD, LATE_TESTS, GREATER_BACK),
    (Mode::StencilRefLessFrontAMD, LATE_TESTS, LESS_FRONT),
    (Mode::StencilRefLessBackAMD, LATE_TESTS, LESS_BACK),
];

/// Only a device with `VK_KHR_portability_subset` may lack these.
const PORTABLE_MODES: [(Mode, Feature, Rule); 2] = [
    (Mode::Isolines, Feature::tessellationIsolines, ISOLINES),
    (Mode::PointMode, Feature::tessellationPointMode, POINT_MODE),
];

const FMA: [(u32, Feature, Rule); 3] = [
    (16, Feature::shaderFmaFloat16, FMA_16),
    (32, Feature::shaderFmaFloat32, FMA_32),
    (64, Feature::shaderFmaFloat64, FMA_64),
];

pub(super) fn check_module(view: &ModuleView, findings: &mut Findings) {
    let ModuleView { module, device, .. } = view;
    let is_subset = device.has_extension("VK_KHR_portability_subset");
    let portable = PORTABLE_MODES.iter().filter(|_| is_subset && device.has(Feature::tessellationShader));
    for (wanted, feature, rule) in MODES.iter().chain(portable) {
        for mode in module.modes().filter(|it| it.mode == *wanted) {
            findings.needs(rule, &format!("the execution mode {wanted}"), *feature, mode.declaration);
        }
    }
    if let Some(declaration) = module.declaration(Capability::InterpolationFunction).filter(|_| is_subset) {
        let feature = Feature::shaderSampleRateInterpolationFunctions;
        findings.needs(&INTERPOLATION, "the capability InterpolationFunction", feature, declaration);
    }
    module.instructions.iter().for_each(|instruction| check_instruction(view, *instruction, findings));
}

fn check_instruction(view: &ModuleView, instruction: Instruction, findings: &mut Findings) {
    let ModuleView { module, device, constants, .. } = view;
    let mut needs = |rule: &Rule, what: &str, feature| findings.needs(rule, what, feature, instruction);
    let is = |scope: Option<u64>, wanted: Scope| scope == Some(wanted.0.into());
    match (instruction.op, instruction.words) {
        (Op::ReadClockKHR, &[_, _, scope]) => match constants.unsigned(scope) {
            scope if is(scope, Scope::Subgroup) => {
                needs(&SUBGROUP_CLOCK, "the subgroup's clock", Feature::shaderSubgroupClock)
            }
            scope if is(scope, Scope::Device) => {
                needs(&DEVICE_CLOCK, "the device's clock", Feature::shaderDeviceClock)
            }
            _ => {}
        },
        (Op::Variable, &[_, _, class, _]) | (Op::UntypedVariableKHR, &[_, _, class, _, _])
            if class == StorageClass::Workgroup.0 =>
        {
            needs(&ZEROED, "an initializer of shared memory", Feature::shaderZeroInitializeWorkgroupMemory);
        }
        (Op::ExtInstWithForwardRefsKHR, _) => {
            needs(
                &FORWARD_REFERENCES,
                "OpExtInstWithForwardRefsKHR",
                Feature::shaderRelaxedExtendedInstruction,
            );
        }
        (Op::FmaKHR, &[result_type, ..]) => {
            let width = module.as_numbers(result_type).map(|it| it.0.width);
            for (width, feature, rule) in FMA.iter().filter(|row| Some(row.0) == width) {
                needs(rule, &format!("OpFmaKHR on {width} bits"), *feature);
            }
        }
        (Op::TypeVector | Op::TypeVectorIdEXT, &[_, _, count]) if device.has(Feature::longVector) => {
            let count =
                if instruction.op == Op::TypeVector { Some(count.into()) } else { constants.unsigned(count) };
            let limit = device.limit(Property::maxVectorComponents);
            findings.over_limit(&LONG_VECTOR, "a vector's length", count.unwrap_or(0), limit, instruction);
        }
        // An execution scope is never as wide as these two, so they are memory scopes.
        _ if instruction.may_have_scope() => {
            for operand in instruction.operands().filter(|it| it.kind == Kind::ScopeId) {
                let scope = constants.unsigned(operand.words[0]);
                if is(scope, Scope::Device) && device.has(Feature::vulkanMemoryModel) {
                    needs(
                        &DEVICE_SCOPE,
                        "with vulkanMemoryModel on, Device scope",
                        Feature::vulkanMemoryModelDeviceScope,
                    );
                } else if is(scope, Scope::QueueFamily) {
                    needs(&QUEUE_FAMILY_SCOPE, "QueueFamily scope", Feature::vulkanMemoryModel);
                }
            }
        }
        _ => {}
    }
}

pub(super) fn check_pipeline(view: &PipelineView, findings: &mut Findings) {
    if view.indexes_with_64_bits() {
        return;
    }
    let lengths =
        view.all(Op::ArrayLength).chain(view.all(Op::UntypedArrayLengthKHR)).map(|it| (it, &WIDE_LENGTH));
    for (instruction, rule) in
        lengths.chain(view.module.all(Op::ConstantSizeOfEXT).map(|it| (it, &WIDE_SIZE)))
    {
        if instruction
            .result_type()
            .and_then(|it| view.module.as_numbers(it))
            .is_some_and(|it| it.0.width == 64)
        {
            findings
                .add(rule, format!("Op{} gives 64 bits, without 64-bit indexing", instruction.op))
                .at(instruction);
        }
    }
}
