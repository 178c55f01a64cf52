//! A vertex shader's inputs, against the attributes.

use spvguard_calls::StageKind;
use spvguard_calls::device::Feature;

use super::{Findings, Fix, PipelineView, rules};
use crate::generated::formats::FORMATS;

const BOTH_WIDE: Fix = Fix::Change("use a 64-bit format with a 64-bit input, and only then");

rules! {
    MISSING: ["VkGraphicsPipelineCreateInfo-Input-07904"], "A vertex input has no attribute.", "add the attribute, or enable maintenance9";
    KIND: ["VkGraphicsPipelineCreateInfo-Input-08733"],
        "A vertex input is a float, signed or unsigned, and its attribute's format is not.", "match them: UINT to uint, SINT to int, and all others to float";
    WIDE_FORMAT: ["VkGraphicsPipelineCreateInfo-pVertexInputState-08929"], "A 64-bit attribute feeds a narrower input.", BOTH_WIDE;
    WIDE_INPUT: ["VkGraphicsPipelineCreateInfo-pVertexInputState-08930"], "A narrower attribute feeds a 64-bit input.", BOTH_WIDE;
    COMPONENTS: ["VkGraphicsPipelineCreateInfo-pVertexInputState-09198"],
        "A 64-bit input has components that its attribute lacks, and these get no defaults.", "shorten the input, or lengthen the format";
}

pub(super) fn check(view: &PipelineView, findings: &mut Findings) {
    let Some(attributes) = view.context.state.attributes.as_ref().filter(|_| view.kind == StageKind::VERTEX)
    else {
        return;
    };
    let has_defaults =
        [Feature::vertexAttributeRobustness, Feature::maintenance9].iter().any(|it| view.device.has(*it));
    for input in &view.inputs.slots {
        let (location, number) = (input.location, input.number);
        let attribute = attributes.iter().find(|it| u64::from(it.location) == location);
        let mut report = |rule, what: String| {
            findings
                .add(rule, format!("the input at location {location} {what}"))
                .at(input.variable.declaration)
                .showing(attribute.map_or(&attributes[..], std::slice::from_ref));
        };
        let Some(attribute) = attribute else {
            if !has_defaults {
                report(&MISSING, "has no attribute".into());
            }
            continue;
        };
        let Some(&(_, format, kind, components, is_wide, _)) =
            FORMATS.iter().find(|it| it.0 == attribute.format)
        else {
            continue;
        };
        let mismatch = format!("is {number}, and its attribute is {format}");
        if kind != number.kind {
            report(&KIND, mismatch.clone());
        }
        match (is_wide, number.width == 64) {
            (true, false) => report(&WIDE_FORMAT, mismatch),
            (false, true) => report(&WIDE_INPUT, mismatch),
            (true, true) if input.count.saturating_add(input.component / 2) > components => {
                report(&COMPONENTS, format!("has more components than {format}"))
            }
            _ => {}
        }
    }
}
