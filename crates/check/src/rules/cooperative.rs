//! Cooperative matrices.

use spvguard_calls::device::{Feature, MatrixSupport, Property};
use spvguard_calls::{Route, Stage};

use super::{EntryView, Findings, Fix, rules};
use spirv::{CooperativeMatrixOperands as Operands, Id, Instruction, Number, Op, Scope};

const PICK_A_LISTED_ONE: Fix =
    Fix::Change("pick sizes and types from vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
const PICK_A_MULTIPLE: Fix = Fix::Change(
    "pick types, and multiples of the sizes, from vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV",
);
const FULL_OR_1_6: Fix = Fix::Change("require full subgroups for the stage, or compile to SPIR-V 1.6");

rules! {
    STAGE: ["RuntimeSpirv-cooperativeMatrixSupportedStages-08985"],
        "Cooperative matrices are used in a stage where the GPU has none.", "move the work to a compute shader";
    TYPE: ["RuntimeSpirv-OpTypeCooperativeMatrixKHR-10163"], "The GPU has no matrix of this size, type and scope.", PICK_A_LISTED_ONE;
    PRODUCT: ["RuntimeSpirv-OpCooperativeMatrixMulAddKHR-10060"], "The GPU cannot multiply and add these matrices.", PICK_A_LISTED_ONE;
    FLEXIBLE_TYPE: ["RuntimeSpirv-cooperativeMatrixFlexibleDimensions-10165"], "The GPU has no matrix of this size, type and scope, even among its flexible ones.", PICK_A_MULTIPLE;
    FLEXIBLE_PRODUCT: ["RuntimeSpirv-cooperativeMatrixFlexibleDimensions-10166"], "The GPU cannot multiply and add these matrices, even as flexible ones.", PICK_A_MULTIPLE;
    FULL: ["RuntimeSpirv-OpTypeCooperativeMatrixKHR-10770"], "A pipeline with matrices does not ask for full subgroups.", FULL_OR_1_6;
    FULL_OBJECT: ["RuntimeSpirv-OpTypeCooperativeMatrixKHR-10771"], "A shader object with matrices does not ask for full subgroups.", FULL_OR_1_6;
    WHOLE_SUBGROUPS: ["VkPipelineShaderStageCreateInfo-module-08987"],
        "A shader with subgroup matrices has a workgroup whose x is no multiple of the subgroup size.", "round x up to a whole number of subgroups";
}

/// For A, B, C and the result: which of M, N and K are its rows and its columns.
pub(super) const SHAPES: [[usize; 2]; 4] = [[0, 2], [2, 1], [0, 1], [0, 1]];

struct Matrix {
    number: Number,
    scope: u64,
    size: [u64; 2],
    /// 0 for A, 1 for B, 2 for an accumulator.
    role: u64,
}

impl Matrix {
    /// `None` where a size is not known yet, or the floats have an encoding of their own.
    fn read(view: &EntryView, id: Id) -> Option<Self> {
        let declaration = view.module.definition(id).filter(|it| it.op == Op::TypeCooperativeMatrixKHR)?;
        let (number, value) = (component_of(view, declaration)?, |at| view.constant_at(declaration, at));
        Some(Self { number, scope: value(2)?, size: [value(3)?, value(4)?], role: value(5)? })
    }

    /// An integer's sign comes from the operation, not from its type.
    fn fits(&self, (support, is_flexible): Listed, operand: usize, is_signed: bool) -> bool {
        let mut sizes =
            SHAPES[operand].map(|index| u64::from(support.sizes[index])).into_iter().zip(self.size);
        self.role == operand.min(2) as u64
            && (support.types[operand], u64::from(support.scope))
                == (component_type(self.number, is_signed), self.scope)
            && sizes.all(|(listed, own)| if is_flexible { own.is_multiple_of(listed) } else { own == listed })
    }
}

/// A supported combination, and whether its sizes are granularities.
type Listed<'a> = (&'a MatrixSupport, bool);

/// `VkComponentTypeKHR` counts floats from 16 bits, then signed and unsigned integers from 8.
pub(super) fn component_type(number: Number, is_signed: bool) -> i32 {
    let first = match (number.is_float(), is_signed) {
        (true, _) => -1,
        (false, true) => 3,
        (false, false) => 7,
    };
    first + (number.width / 8).checked_ilog2().unwrap_or(0) as i32
}

/// The number in a matrix's or a vector's type. `None` for floats with an encoding of their own.
pub(super) fn component_of(view: &EntryView, declaration: Instruction) -> Option<Number> {
    let component = view
        .module
        .definition(declaration.word(1)?)
        .filter(|it| it.op != Op::TypeFloat || it.words.len() == 2)?;
    Some(view.module.as_numbers(component.result()?)?.0)
}

/// `None` where a list is not known.
fn listed<'a>(view: &EntryView<'a, '_>) -> Option<Vec<Listed<'a>>> {
    let extras = &view.device.extras;
    let mut all: Vec<_> = extras.cooperative_matrices.as_ref()?.iter().map(|it| (it, false)).collect();
    if view.device.has(Feature::cooperativeMatrixFlexibleDimensions) {
        let size =
            view.workgroup_size().filter(|it| !it.axes.contains(&None)).map(|it| it.least_invocations());
        let suits = |it: &&MatrixSupport| {
            it.workgroup_invocations.zip(size).is_none_or(|(listed, own)| u64::from(listed) == own)
        };
        all.extend(extras.flexible_matrices.as_ref()?.iter().filter(suits).map(|it| (it, true)));
    }
    Some(all)
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    const KIND: Op = Op::TypeCooperativeMatrixKHR;
    let (gpu, types) = (findings.gpu(), view.used_types(KIND));
    view.check_stage_has(
        KIND,
        "cooperative matrices",
        Property::cooperativeMatrixSupportedStages,
        &STAGE,
        findings,
    );
    let Some(supported) = types.first().and_then(|_| listed(view)) else { return };
    let is_flexible = view.device.has(Feature::cooperativeMatrixFlexibleDimensions);
    for declaration in types {
        let Some(matrix) = declaration.result().and_then(|id| Matrix::read(view, id)) else { continue };
        if !supported.iter().any(|it| {
            (0..4).any(|operand| matrix.fits(*it, operand, true) || matrix.fits(*it, operand, false))
        }) {
            let [rows, columns] = matrix.size;
            findings
                .add(
                    if is_flexible { &FLEXIBLE_TYPE } else { &TYPE },
                    format!(
                        "{gpu} has no {rows} x {columns} matrix of {} for this use and scope",
                        matrix.number
                    ),
                )
                .at(declaration);
        }
    }
    for product in view.all(Op::CooperativeMatrixMulAddKHR) {
        let types = (2..5).map(|at| view.module.type_of(product.word(at)?)).chain([product.result_type()]);
        let Some(matrices) = types.map(|id| Matrix::read(view, id?)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let flags = product.word(5).unwrap_or(0);
        let is_signed = |operand| flags & Operands::MatrixASignedComponentsKHR.0 << operand != 0;
        let fits = |listed: &Listed| {
            let mut operands = matrices.iter().enumerate();
            listed.0.saturates == (flags & Operands::SaturatingAccumulationKHR.0 != 0)
                && operands.all(|(at, it)| it.fits(*listed, at, is_signed(at)))
        };
        if !supported.iter().any(fits) {
            findings
                .add(
                    if is_flexible { &FLEXIBLE_PRODUCT } else { &PRODUCT },
                    format!("{gpu} has no multiply-add with these sizes, types, signs and saturation"),
                )
                .at(product);
        }
    }
}

pub(super) fn check_stage(view: &EntryView, stage: &Stage, findings: &mut Findings) {
    let types = view.used_types(Op::TypeCooperativeMatrixKHR);
    let (is_object, is_1_6) = (findings.route == Route::ShaderObject, view.module.version() >= (1, 6));
    if let Some(first) = types.first().filter(|_| !is_1_6 && !stage.subgroups.must_be_full) {
        findings
            .add(
                if is_object { &FULL_OBJECT } else { &FULL },
                "before SPIR-V 1.6, cooperative matrices need full subgroups",
            )
            .at(*first);
    }
    if !is_object && types.iter().any(|it| has_scope(view, *it, Scope::Subgroup)) {
        view.check_whole_subgroups(least_subgroup_size(view, stage), &WHOLE_SUBGROUPS, findings);
    }
}

pub(super) fn has_scope(view: &EntryView, matrix_type: Instruction, scope: Scope) -> bool {
    view.constant_at(matrix_type, 2) == Some(scope.0.into())
}

/// Where the size may vary, only a multiple of the smallest can be whole.
pub(super) fn least_subgroup_size(view: &EntryView, stage: &Stage) -> Option<u64> {
    let may_vary = view.module.version() >= (1, 6) || stage.subgroups.may_vary;
    let default = if may_vary { Property::minSubgroupSize } else { Property::subgroupSize };
    stage.subgroups.required_size.map(u64::from).or(view.device.limit(default))
}
