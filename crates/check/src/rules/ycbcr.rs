//! What a shader may do with a sampler that converts from YCbCr.

use super::{Findings, PipelineView, heap, rules};
use spirv::{Element, ImageOperands, Kind, Op, Variable};

rules! {
    INDEX: ["RuntimeSpirv-None-12205"], "A YCbCr sampler is chosen by an index that is no constant.", "branch on the index, with a constant in each branch";
    SAMPLING: ["RuntimeSpirv-OpTypeSampledImage-12206"], "A YCbCr sampler is used for a gather or a query, and not to sample.", "sample it, or view each plane as an image of its own";
    IMAGE: ["RuntimeSpirv-OpTypeImage-12207"],
        "The image of a YCbCr sampler is used for more than its size and its levels.", "sample it, or view each plane as an image of its own";
    OFFSET: ["RuntimeSpirv-ConstOffset-10718"], "A YCbCr sampler is sampled with an offset.", "add the offset to the coordinate";
}

pub(super) fn check(view: &PipelineView, findings: &mut Findings) {
    let converting: Vec<_> =
        view.usage.variables.iter().filter_map(|it| Some((it.id, conversion(view, it)?))).collect();
    for used in if converting.is_empty() { Vec::new() } else { view.resource_uses() } {
        let Some((_, state)) = converting.iter().find(|it| it.0 == used.variable.id) else { continue };
        let (instruction, label) = (used.instruction, view.module.label(used.variable.id));
        let mut report = |rule, place, what: String| {
            findings.add(rule, format!("{label} converts from YCbCr, and {what}")).at(place).showing([state]);
        };
        if let Element::Computed(chain) = used.element {
            report(&INDEX, chain, "its index is no constant".into());
        }
        let has_offset = instruction.operands().any(|it| {
            it.kind == Kind::ImageOperands
                && it.words[0] & (ImageOperands::ConstOffset.0 | ImageOperands::Offset.0) != 0
        });
        if instruction.op.samples_image() {
            has_offset.then(|| report(&OFFSET, instruction, "is sampled with an offset".into()));
        } else if used.is_of_image && instruction.op.takes_image() {
            let is_allowed = [Op::ImageQueryLevels, Op::ImageQuerySizeLod].contains(&instruction.op);
            (!is_allowed)
                .then(|| report(&IMAGE, instruction, format!("Op{} takes its image", instruction.op)));
        } else if instruction.op.takes_image() {
            report(&SAMPLING, instruction, format!("Op{} takes it", instruction.op));
        }
    }
}

/// The binding or the mapping, where it gives this sampled image such a sampler.
fn conversion(view: &PipelineView, variable: &Variable) -> Option<String> {
    let (set, number) = view.module.binding(variable)?;
    view.module
        .definition(view.module.resource_type(variable)?)
        .filter(|it| it.op == Op::TypeSampledImage)?;
    match &view.context.layout {
        Some(layout) => {
            let binding = layout.bindings(set)?.iter().find(|it| it.number == number && it.converts_ycbcr)?;
            Some(format!("set {set}, {binding}"))
        }
        None => heap::mapping_of(view, variable).filter(|it| it.converts_ycbcr).map(|it| it.to_string()),
    }
}
