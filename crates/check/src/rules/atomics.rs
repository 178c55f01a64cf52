//! Atomics on 64-bit integers and on floats. One capability stands for many features here.

use spvguard_calls::device::Feature::{self, *};

use super::{ENABLE_IT, Findings, ModuleView, Rule, rules};
use spirv::{Instruction, Op, StorageClass as Class, Type};

rules! {
    BUFFER_64: ["RuntimeSpirv-None-06278"], "A 64-bit atomic works on a buffer without shaderBufferInt64Atomics.", ENABLE_IT;
    SHARED_64: ["RuntimeSpirv-None-06279"], "A 64-bit atomic works on shared memory without shaderSharedInt64Atomics.", ENABLE_IT;
    IMAGE_64: ["RuntimeSpirv-None-06288"], "A 64-bit atomic works on an image without shaderImageInt64Atomics.", ENABLE_IT;
    BUFFER_FLOAT: ["RuntimeSpirv-None-06284"], "A float atomic works on a buffer without the feature for that operation and width.", ENABLE_IT;
    SHARED_FLOAT: ["RuntimeSpirv-None-06285"], "A float atomic works on shared memory without the feature for that operation and width.", ENABLE_IT;
    IMAGE_FLOAT: ["RuntimeSpirv-None-06286"], "A float atomic works on an image without the feature for that operation.", ENABLE_IT;
    FLOAT_16: ["RuntimeSpirv-None-06337"], "An atomic works on 16-bit floats, and no feature for that width is on.", ENABLE_IT;
    FLOAT_32: ["RuntimeSpirv-None-06338"], "An atomic works on 32-bit floats, and no feature for that width is on.", ENABLE_IT;
    FLOAT_64: ["RuntimeSpirv-None-06339"], "An atomic works on 64-bit floats, and no feature for that width is on.", ENABLE_IT;
    HALF_VECTORS: ["RuntimeSpirv-shaderFloat16VectorAtomics-09581"], "An atomic works on a vector of 16-bit floats without shaderFloat16VectorAtomics.", ENABLE_IT;
}

const INTEGERS: [(Class, Feature, Rule); 4] = [
    (Class::StorageBuffer, shaderBufferInt64Atomics, BUFFER_64),
    (Class::Uniform, shaderBufferInt64Atomics, BUFFER_64),
    (Class::Workgroup, shaderSharedInt64Atomics, SHARED_64),
    (Class::Image, shaderImageInt64Atomics, IMAGE_64),
];

/// The features for loading, storing and exchanging; for adding; and for minimum and maximum.
const FLOATS: [(Class, u32, [Feature; 3], Rule); 7] = [
    (
        Class::StorageBuffer,
        16,
        [shaderBufferFloat16Atomics, shaderBufferFloat16AtomicAdd, shaderBufferFloat16AtomicMinMax],
        BUFFER_FLOAT,
    ),
    (
        Class::StorageBuffer,
        32,
        [shaderBufferFloat32Atomics, shaderBufferFloat32AtomicAdd, shaderBufferFloat32AtomicMinMax],
        BUFFER_FLOAT,
    ),
    (
        Class::StorageBuffer,
        64,
        [shaderBufferFloat64Atomics, shaderBufferFloat64AtomicAdd, shaderBufferFloat64AtomicMinMax],
        BUFFER_FLOAT,
    ),
    (
        Class::Workgroup,
        16,
        [shaderSharedFloat16Atomics, shaderSharedFloat16AtomicAdd, shaderSharedFloat16AtomicMinMax],
        SHARED_FLOAT,
    ),
    (
        Class::Workgroup,
        32,
        [shaderSharedFloat32Atomics, shaderSharedFloat32AtomicAdd, shaderSharedFloat32AtomicMinMax],
        SHARED_FLOAT,
    ),
    (
        Class::Workgroup,
        64,
        [shaderSharedFloat64Atomics, shaderSharedFloat64AtomicAdd, shaderSharedFloat64AtomicMinMax],
        SHARED_FLOAT,
    ),
    (
        Class::Image,
        32,
        [shaderImageFloat32Atomics, shaderImageFloat32AtomicAdd, shaderImageFloat32AtomicMinMax],
        IMAGE_FLOAT,
    ),
];

const WIDTHS: [(u32, Rule); 3] = [(16, FLOAT_16), (32, FLOAT_32), (64, FLOAT_64)];

pub(super) fn check(view: &ModuleView, findings: &mut Findings) {
    for instruction in view.module.all_where(Op::is_atomic) {
        check_atomic(view, instruction, findings);
    }
}

fn check_atomic(
    &ModuleView { module, device, .. }: &ModuleView,
    atomic: Instruction,
    findings: &mut Findings,
) -> Option<()> {
    let Type::Pointer { class, .. } = module.as_type(module.type_of(atomic.ids().next()?)?) else {
        return None;
    };
    let value_type = atomic.result_type().or_else(|| module.type_of(atomic.ids().last()?))?;
    let (number, count) = module.as_numbers(value_type)?;
    if count > 1 {
        // The validator refuses any other vector.
        if number.is_float() && number.width == 16 {
            findings.needs(
                &HALF_VECTORS,
                &format!("Op{} on a vector", atomic.op),
                shaderFloat16VectorAtomics,
                atomic,
            );
        }
        return None;
    }
    let what = format!("Op{} on a {number} in {class} storage", atomic.op);
    if !number.is_float() {
        let (_, feature, rule) = INTEGERS.iter().find(|row| row.0 == class && number.width == 64)?;
        findings.needs(rule, &what, *feature, atomic);
        return None;
    }
    let operation = match atomic.op {
        Op::AtomicFAddEXT => 1,
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => 2,
        _ => 0,
    };
    let of_width = || FLOATS.iter().filter(|row| row.1 == number.width);
    if let Some((.., features, rule)) = of_width().find(|row| row.0 == class) {
        findings.needs(rule, &what, features[operation], atomic);
    }
    if !of_width().flat_map(|row| row.2).any(|feature| device.has(feature)) {
        let (width, rule) = WIDTHS.iter().find(|row| row.0 == number.width)?;
        findings.add(rule, format!("no feature for atomics on {width}-bit floats is enabled")).at(atomic);
    }
    None
}
