//! The tensors of `VK_ARM_tensors`, in shader stages.

use spvguard_calls::Stage;
use spvguard_calls::device::Property;

use super::{EntryView, Findings, Fix, rules};
use spirv::{Capability, Id, Instruction, Op, Type};

const SEVERAL_ACCESSES: Fix = Fix::Change("split it into several accesses");

rules! {
    STAGE: ["RuntimeSpirv-shaderTensorSupportedStages-09901"],
        "Tensors are used in a stage where the GPU has none.", "move the work to a stage in shaderTensorSupportedStages";
    SHAPE: ["RuntimeSpirv-OpTypeTensorARM-09902"], "A shader's tensor has a shape, which only a graph's may.", "leave the shape out, and query the sizes";
    RANK: ["RuntimeSpirv-OpTypeTensorARM-09907"], "A shader's tensor has no rank.", "declare its number of dimensions";
    ELEMENTS: ["RuntimeSpirv-maxTensorShaderAccessArrayLength-09903"], "One access takes more of a tensor's elements than the GPU allows.", SEVERAL_ACCESSES;
    BYTES: ["RuntimeSpirv-maxTensorShaderAccessSize-09904"], "One access takes more of a tensor's bytes than the GPU allows.", SEVERAL_ACCESSES;
    GRAPH: ["RuntimeSpirv-GraphARM-09922"], "A module with graphs is used as a shader stage.", "keep graphs and shaders in separate modules";
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    let tensors = view.used_types(Op::TypeTensorARM);
    if tensors.is_empty() {
        return;
    }
    view.check_stage_has(
        Op::TypeTensorARM,
        "tensors",
        Property::shaderTensorSupportedStages,
        &STAGE,
        findings,
    );
    for tensor in tensors {
        match tensor.words {
            [_, _] => _ = findings.add(&RANK, "the tensor has no rank").at(tensor),
            [_, _, _, _] => _ = findings.add(&SHAPE, "the tensor has a shape").at(tensor),
            _ => {}
        }
    }
    let reads = view.all(Op::TensorReadARM).map(|it| (it, it.result_type()));
    for (access, data) in reads.chain(view.all(Op::TensorWriteARM).map(|it| (it, view.type_at(it, 2)))) {
        data.and_then(|data| check_access(view, access, data, findings));
    }
}

fn check_access(view: &EntryView, access: Instruction, data: Id, findings: &mut Findings) -> Option<()> {
    let (element, count) = match view.module.as_type(data) {
        Type::Array { element, length } => {
            let (count, limit) = (
                view.constants.unsigned(length?)?,
                view.device.limit(Property::maxTensorShaderAccessArrayLength),
            );
            findings.over_limit(&ELEMENTS, "the number of elements in a tensor access", count, limit, access);
            (element, count)
        }
        _ => (data, 1),
    };
    let bytes = count.saturating_mul((view.module.as_numbers(element)?.0.width / 8).into());
    findings.over_limit(
        &BYTES,
        "the number of bytes in a tensor access",
        bytes,
        view.device.limit(Property::maxTensorShaderAccessSize),
        access,
    );
    None
}

pub(super) fn check_stage(view: &EntryView, _: &Stage, findings: &mut Findings) {
    if let Some(declaration) = view.module.declaration(Capability::GraphARM) {
        findings
            .add(&GRAPH, format!("the module of a {} stage declares GraphARM", view.kind))
            .at(declaration);
    }
}
