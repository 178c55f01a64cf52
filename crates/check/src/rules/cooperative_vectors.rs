//! `VK_NV_cooperative_vector`.

use spvguard_calls::device::{Property, VectorSupport};

use super::cooperative::{component_of, component_type};
use super::{EntryView, Findings, Fix, PipelineView, Rule, rules};
use spirv::{
    Capability, ComponentType, CooperativeVectorMatrixLayout as Layout, Instruction, Number, Op, StorageClass,
};

const USE_32_BITS: Fix =
    Fix::Change("use a 32-bit offset, or set the 64-bit indexing flag or execution mode");

const PICK_A_LISTED_ONE: Fix =
    Fix::Change("pick types from vkGetPhysicalDeviceCooperativeVectorPropertiesNV");

rules! {
    STAGE: ["RuntimeSpirv-cooperativeVectorSupportedStages-10091"],
        "Cooperative vectors are used in a stage where the GPU has none.", "move the work to a stage in cooperativeVectorSupportedStages";
    LENGTH: ["RuntimeSpirv-maxCooperativeVectorComponents-10094"], "A cooperative vector is longer than the GPU allows.", "split the vector";
    COMPONENT: ["RuntimeSpirv-OpTypeCooperativeVector-10095"], "The GPU has no cooperative vectors of this type.", PICK_A_LISTED_ONE;
    PRODUCT: ["RuntimeSpirv-OpCooperativeVectorMatrixMulNV-10089"], "The GPU cannot multiply a vector and a matrix of these types.", PICK_A_LISTED_ONE;
    FLOAT_8_LAYOUT: ["RuntimeSpirv-OpCooperativeVectorMatrixMulNV-10090"],
        "A matrix of 8-bit floats is in rows or columns.", "convert it to an optimal layout with vkConvertCooperativeVectorMatrixNV";
    SUM: ["RuntimeSpirv-OpCooperativeVectorReduceSumAccumulateNV-10092"],
        "A vector is summed in a type or into a storage class that the GPU cannot accumulate in.",
        "sum floats of a width that the GPU can train with, into a storage buffer";
    OUTER_PRODUCT: ["RuntimeSpirv-OpCooperativeVectorOuterProductAccumulateNV-10093"],
        "An outer product has types, a layout or a storage class that the GPU cannot accumulate in.",
        "multiply 16-bit floats, into a training-optimal matrix of floats in a storage buffer";
    MATRIX_OFFSET: ["RuntimeSpirv-OpCooperativeVectorMatrixMulAddNV-11808"], "The offset of a matrix or a bias has 64 bits, without 64-bit indexing.", USE_32_BITS;
    OFFSET: ["RuntimeSpirv-OpCooperativeVectorLoadNV-11809"], "The offset of a cooperative vector has 64 bits, without 64-bit indexing.", USE_32_BITS;
}

/// Each product, with the places of its matrix's interpretation and layout.
const PRODUCTS: [(Op, usize, usize); 2] =
    [(Op::CooperativeVectorMatrixMulNV, 6, 9), (Op::CooperativeVectorMatrixMulAddNV, 6, 12)];

/// Each instruction, with the places of its offsets.
const OFFSETS: [(Op, &[usize], Rule); 6] = [
    (Op::CooperativeVectorMatrixMulNV, &[5], MATRIX_OFFSET),
    (Op::CooperativeVectorMatrixMulAddNV, &[5, 8], MATRIX_OFFSET),
    (Op::CooperativeVectorLoadNV, &[3], OFFSET),
    (Op::CooperativeVectorStoreNV, &[1], OFFSET),
    (Op::CooperativeVectorOuterProductAccumulateNV, &[1], OFFSET),
    (Op::CooperativeVectorReduceSumAccumulateNV, &[1], OFFSET),
];

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    if view.module.declaration(Capability::CooperativeVectorNV).is_none() {
        return;
    }
    // Long vectors are declared with the same instruction, and have their own limit.
    if view.module.declaration(Capability::LongVectorEXT).is_none() {
        view.check_stage_has(
            Op::TypeVectorIdEXT,
            "cooperative vectors",
            Property::cooperativeVectorSupportedStages,
            &STAGE,
            findings,
        );
        let limit = view.device.limit(Property::maxCooperativeVectorComponents);
        for vector in view.used_types(Op::TypeVectorIdEXT) {
            findings.over_limit(
                &LENGTH,
                "a cooperative vector's length",
                view.constant_at(vector, 2).unwrap_or(0),
                limit,
                vector,
            );
            check_component(view, vector, findings);
        }
    }
    for (op, interpretation_at, layout_at) in PRODUCTS {
        for product in view.all(op) {
            check_product(view, product, layout_at, findings);
            if let Some(ComponentType::FloatE4M3NV | ComponentType::FloatE5M2NV) =
                enumerant(view, product, interpretation_at, ComponentType)
                && let Some(layout @ (Layout::RowMajorNV | Layout::ColumnMajorNV)) =
                    enumerant(view, product, layout_at, Layout)
            {
                findings
                    .add(&FLOAT_8_LAYOUT, format!("a matrix of 8-bit floats has the layout {layout}"))
                    .at(product);
            }
        }
    }
    view.all(Op::CooperativeVectorReduceSumAccumulateNV).for_each(|it| check_sum(view, it, findings));
    view.all(Op::CooperativeVectorOuterProductAccumulateNV)
        .for_each(|it| check_outer_product(view, it, findings));
}

fn check_component(view: &EntryView, vector: Instruction, findings: &mut Findings) -> Option<()> {
    let (supported, number) = (view.device.extras.cooperative_vectors.as_ref()?, component_of(view, vector)?);
    let is_listed =
        |is_signed| supported.iter().any(|it| it.types.contains(&component_type(number, is_signed)));
    if !is_listed(true) && !is_listed(false) {
        findings
            .add(&COMPONENT, format!("{} has no cooperative vectors of {number}", findings.gpu()))
            .at(vector);
    }
    None
}

fn check_product(
    view: &EntryView,
    product: Instruction,
    layout_at: usize,
    findings: &mut Findings,
) -> Option<()> {
    let supported = view.device.extras.cooperative_vectors.as_ref()?;
    let taken_as = |at| view.constant_at(product, at).map(|it| it as i32);
    let (input, result) =
        (component(view, product, 2)?, component_of(view, view.module.definition(product.result_type()?)?)?);
    let bias = if product.op == Op::CooperativeVectorMatrixMulAddNV { Some(taken_as(9)?) } else { None };
    let (interpretations, transposes) = ([taken_as(3)?, taken_as(6)?], taken_as(layout_at + 1)? != 0);
    // An integer's sign comes from operands that may be left out, so either will do.
    let is =
        |number, listed| [true, false].iter().any(|is_signed| component_type(number, *is_signed) == listed);
    let fits = |it: &VectorSupport| {
        let [of_input, first, second, of_bias, of_result] = it.types;
        is(input, of_input)
            && is(result, of_result)
            && [first, second] == interpretations
            && bias.is_none_or(|bias| bias == of_bias)
            && (it.transposes || !transposes)
    };
    if !supported.iter().any(fits) {
        findings
            .add(
                &PRODUCT,
                format!(
                    "{} has no product with these types, interpretations and transposition",
                    findings.gpu()
                ),
            )
            .at(product);
    }
    None
}

fn check_sum(view: &EntryView, sum: Instruction, findings: &mut Findings) {
    let fault = component(view, sum, 2).and_then(|number| match number.width {
        16 | 32 if number.is_float() => missing_accumulation(view, number.width),
        _ => Some(format!("the sum is of {number}, where only floats of 16 or 32 bits can be")),
    });
    fault
        .into_iter()
        .chain(outside_buffers(view, sum))
        .for_each(|message| _ = findings.add(&SUM, message).at(sum));
}

fn check_outer_product(view: &EntryView, product: Instruction, findings: &mut Findings) {
    let of_matrix =
        enumerant(view, product, 5, ComponentType).and_then(|interpretation| match interpretation {
            ComponentType::Float16NV => missing_accumulation(view, 16),
            ComponentType::Float32NV => missing_accumulation(view, 32),
            other => Some(format!("the matrix is of {other}, where only floats of 16 or 32 bits can be")),
        });
    let of_vectors = [2, 3]
        .into_iter()
        .filter_map(|at| component(view, product, at))
        .find(|it| !it.is_float() || it.width != 16);
    let of_layout = enumerant(view, product, 4, Layout).filter(|it| *it != Layout::TrainingOptimalNV);
    let faults = [
        of_matrix,
        of_vectors.map(|number| format!("a vector is of {number}, where only 16-bit floats can be")),
        of_layout.map(|layout| format!("the matrix has the layout {layout}, and not the one for training")),
        outside_buffers(view, product),
    ];
    faults.into_iter().flatten().for_each(|message| _ = findings.add(&OUTER_PRODUCT, message).at(product));
}

fn missing_accumulation(view: &EntryView, width: u32) -> Option<String> {
    let property = if width == 16 {
        Property::cooperativeVectorTrainingFloat16Accumulation
    } else {
        Property::cooperativeVectorTrainingFloat32Accumulation
    };
    let is_lacking = view.device.supports(property) == Some(false);
    is_lacking.then(|| {
        format!("accumulating {width}-bit floats needs {property}, which {} lacks", view.device.noun())
    })
}

fn outside_buffers(view: &EntryView, accumulation: Instruction) -> Option<String> {
    let class = view.class_at(accumulation, 0)?;
    let is_buffer = [StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer].contains(&class);
    (!is_buffer).then(|| format!("it accumulates into {class} storage, and not into a storage buffer"))
}

fn enumerant<T>(view: &EntryView, instruction: Instruction, at: usize, kind: fn(u32) -> T) -> Option<T> {
    Some(kind(view.constant_at(instruction, at)?.try_into().ok()?))
}

/// The component type of the cooperative vector at this place.
fn component(view: &EntryView, instruction: Instruction, at: usize) -> Option<Number> {
    let vector =
        view.module.definition(view.type_at(instruction, at)?).filter(|it| it.op == Op::TypeVectorIdEXT)?;
    Some(view.module.as_numbers(vector.word(1)?)?.0)
}

pub(super) fn check_pipeline(view: &PipelineView, findings: &mut Findings) {
    if view.module.declaration(Capability::CooperativeVectorNV).is_none() || view.indexes_with_64_bits() {
        return;
    }
    for (op, places, rule) in &OFFSETS {
        for instruction in view.all(*op) {
            let mut offsets =
                places.iter().filter_map(|at| view.module.as_numbers(view.type_at(instruction, *at)?));
            if offsets.any(|(number, _)| number.width == 64) {
                findings
                    .add(rule, format!("Op{op} has an offset of 64 bits, without 64-bit indexing"))
                    .at(instruction);
            }
        }
    }
}
