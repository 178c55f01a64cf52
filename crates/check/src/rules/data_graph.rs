//! The graph of a `VK_ARM_data_graph` pipeline, against what its create info says of its tensors.

use std::collections::BTreeSet;

use spvguard_calls::device::Feature;
use spvguard_calls::pipeline::{Graph, Layout, Tensor};
use spvguard_calls::{Stage, values};

use super::{ENABLE_IT, Findings, Fix, ModuleView, Rule, rules};
use crate::generated::formats::FORMATS;
use spirv::{Id, Instruction, NumberKind, Op, Variable};

const GIVE_A_SHAPE: Fix = Fix::Change("give the tensor's type its shape");
const DESCRIBE_IT: Fix =
    Fix::Change("describe it once, with a VkTensorDescriptionARM of the shader's shape and kind of number");

rules! {
    ENTRY_POINT: ["VkDataGraphPipelineShaderModuleCreateInfoARM-pName-09872"],
        "The module has no graph entry point of that name.", "pass the name that the compiler gave the graph";
    SPECIALIZED: ["VkDataGraphPipelineShaderModuleCreateInfoARM-dataGraphSpecializationConstants-09849"],
        "A graph has specialization without dataGraphSpecializationConstants.", ENABLE_IT;
    SHAPE: ["RuntimeSpirv-pNext-09919"], "An input or output of a graph has no shape.", GIVE_A_SHAPE;
    CONSTANT_SHAPE: ["RuntimeSpirv-pNext-09920"], "A constant of a graph has no shape.", GIVE_A_SHAPE;
    CONSTANT: ["RuntimeSpirv-pNext-09921"], "A constant of a graph has not exactly one description that matches it.", DESCRIBE_IT;
    RESOURCE: ["RuntimeSpirv-pNext-09923"], "A tensor of a graph has not exactly one description that matches it.", DESCRIBE_IT;
    KIND: ["VkDataGraphPipelineCreateInfoARM-layout-09769"], "A tensor of a graph has no tensor binding in the layout.", "derive the layout from the graph";
    COUNT: ["VkDataGraphPipelineCreateInfoARM-layout-09934"], "An array of tensors is longer in the graph than in the layout.", "raise descriptorCount";
}

pub(super) fn check(
    view: &ModuleView,
    stage: &Stage,
    graph: &Graph,
    layout: Option<&Layout>,
    findings: &mut Findings,
) {
    let module = view.module;
    let Some(entry) = module.all(Op::GraphEntryPointARM).find(|it| Some(it.text(1)) == stage.entry) else {
        let finding = findings.add(
            &ENTRY_POINT,
            format!("the module has no graph named \"{}\"", stage.entry.as_deref().unwrap_or("")),
        );
        module.all(Op::GraphEntryPointARM).for_each(|other| _ = finding.at(other));
        return;
    };
    let constant = module.instructions.iter().copied().find(|it| it.op.is_spec_constant());
    if let Some(place) = constant.or(graph.is_specialized.then_some(entry)) {
        findings.needs(
            &SPECIALIZED,
            "a graph's specialization",
            Feature::dataGraphSpecializationConstants,
            place,
        );
    }
    for variable in entry.words_after_text(1).iter().filter_map(|id| module.as_variable(*id)) {
        check_variable(view, &variable, graph, layout, findings);
    }

    let Some(start) = entry.word(0).and_then(|id| module.definition(id)) else { return };
    let signature = start.result_type().and_then(|id| module.definition(id));
    for id in signature.iter().flat_map(|it| it.words_from(2)) {
        require_shape(view, module.element_of(*id), &SHAPE, findings);
    }
    let body = module.instructions[start.index..].iter().take_while(|it| it.op != Op::GraphEndARM);
    let used: BTreeSet<_> = body.flat_map(Instruction::ids).collect();
    for constant in module.all(Op::GraphConstantARM) {
        let &[tensor, result, id] = constant.words else { continue };
        if used.contains(&result) {
            require_shape(view, tensor, &CONSTANT_SHAPE, findings);
            let given = graph.constants.iter().filter(|it| it.0 == id).filter_map(|it| it.1.as_ref());
            require_one(view, tensor, given, (&CONSTANT, constant, format!("constant {id}")), findings);
        }
    }
}

fn check_variable(
    view: &ModuleView,
    variable: &Variable,
    graph: &Graph,
    layout: Option<&Layout>,
    findings: &mut Findings,
) -> Option<()> {
    const MUTABLE: i32 = ash::vk::DescriptorType::MUTABLE_EXT.as_raw();
    let (set, number) = view.module.binding(variable)?;
    let (name, place) = (format!("set {set}, binding {number}"), variable.declaration);
    let given = graph.resources.iter().filter(|it| (it.set, it.binding, it.element) == (set, number, 0));
    let tensor = view.module.resource_type(variable)?;
    require_one(
        view,
        tensor,
        given.filter_map(|it| it.tensor.as_ref()),
        (&RESOURCE, place, name.clone()),
        findings,
    );

    let binding = layout?.bindings(set)?.iter().find(|it| it.number == number && it.count > 0);
    if binding.is_none_or(|it| ![values::DESCRIPTOR_TYPE_TENSOR_ARM as i32, MUTABLE].contains(&it.kind)) {
        findings.add(&KIND, format!("{name} is no tensor in the layout")).at(place).showing(binding);
    }
    let (length, count) =
        (view.constants.unsigned(view.module.array_levels(variable.holds?).next()?.1?)?, binding?.count);
    if length > count.into() {
        findings
            .add(&COUNT, format!("{name} has {length} tensors in the graph, and {count} in the layout"))
            .at(place)
            .showing(binding);
    }
    None
}

fn tensor_type<'a>(view: &ModuleView<'a>, id: Id) -> Option<Instruction<'a>> {
    view.module.definition(id).filter(|it| it.op == Op::TypeTensorARM)
}

fn require_shape(view: &ModuleView, id: Id, rule: &Rule, findings: &mut Findings) {
    if let Some(tensor) = tensor_type(view, id).filter(|it| it.word(3).is_none()) {
        findings.add(rule, "a tensor of the graph has no shape").at(tensor);
    }
}

fn require_one<'t>(
    view: &ModuleView,
    id: Id,
    given: impl Iterator<Item = &'t Tensor> + Clone,
    (rule, place, name): (&Rule, Instruction, String),
    findings: &mut Findings,
) -> Option<()> {
    let tensor = tensor_type(view, id)?;
    let shape: Option<Vec<_>> =
        view.constants.components(tensor.word(3)?).into_iter().map(|it| Some(it?.unsigned())).collect();
    let shape = shape.filter(|it| !it.is_empty())?;
    let is_float = view.module.as_numbers(tensor.word(1)?).map(|it| it.0.is_float());
    let fits = |it: &&Tensor| {
        let kind = FORMATS.iter().find(|format| format.0 == it.format).map(|it| it.2 == NumberKind::Float);
        it.dimensions == shape && kind.zip(is_float).is_none_or(|(given, wanted)| given == wanted)
    };
    let count = Some(given.clone().filter(fits).count()).filter(|count| *count != 1)?;
    findings
        .add(rule, format!("{name} has the shape {shape:?}, and {count} descriptions that match it"))
        .at(place)
        .showing(given);
    None
}
