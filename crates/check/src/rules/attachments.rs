//! A fragment shader, against the attachments that it reads and writes.

use spvguard_calls::StageKind;
use spvguard_calls::device::Feature;
use spvguard_calls::pipeline::{ColorTarget, InputAttachment};

use super::{ENABLE_IT, Findings, PipelineView, rules};
use crate::generated::formats::FORMATS;
use spirv::{Capability, Decoration, Element, NumberKind, Op, ResourceUse, Slot};

rules! {
    LOCAL_READ: ["VkGraphicsPipelineCreateInfo-renderPass-06061"], "Input attachments are used in dynamic rendering without dynamicRenderingLocalRead.", ENABLE_IT;
    ATTACHMENT_INDEX: ["VkGraphicsPipelineCreateInfo-renderPass-09652"],
        "An input attachment's index is past the color attachments.", "map it with VkRenderingInputAttachmentIndexInfo";
    UNUSED_INPUT: ["VkGraphicsPipelineCreateInfo-renderPass-06038"],
        "A fragment shader reads an input attachment that its subpass leaves unused.", "give the subpass that attachment, or fix the shader's index";
    ASPECT: ["VkGraphicsPipelineCreateInfo-pStages-01565"],
        "A fragment shader reads the depth or the stencil of an input attachment whose aspect mask has only the other.",
        "add the aspect to the render pass's reference";
    OUTPUT_TYPE is Warning: ["SPVGUARD-output-type"],
        "A fragment output is a float, signed or unsigned, and its attachment's format is not. What is written is undefined, and Metal refuses the pipeline.",
        "declare the output as the format has it: UINT as uint, SINT as int, and all others as float";
    BLEND_SOURCE is Warning: ["SPVGUARD-blend-source"],
        "Blending reads a component or a second source that the fragment shader does not write, so the result is undefined.",
        "write it in the shader, or change the blend factors or the write mask";
}

const DEPTH: u32 = 0x2;
const STENCIL: u32 = 0x4;

pub(super) fn check(view: &PipelineView, findings: &mut Findings) {
    if view.kind != StageKind::FRAGMENT {
        return;
    }
    let state = &view.context.state.fragment;
    check_local_reads(view, findings);
    if let Some(attachments) = state
        .input_attachments
        .as_ref()
        .filter(|_| view.module.declaration(Capability::InputAttachment).is_some())
    {
        for read in view.resource_uses().iter().filter(|it| it.instruction.op == Op::ImageRead) {
            check_subpass_read(view, read, attachments, findings);
        }
    }
    if !view.outputs.is_partial {
        state.colors.iter().for_each(|target| _ = check_output(view, target, findings));
    }
}

fn check_local_reads(view: &PipelineView, findings: &mut Findings) {
    let state = &view.context.state;
    if let Some(declaration) =
        view.module.declaration(Capability::InputAttachment).filter(|_| state.has_render_pass == Some(false))
    {
        findings.needs(
            &LOCAL_READ,
            "InputAttachment in dynamic rendering",
            Feature::dynamicRenderingLocalRead,
            declaration,
        );
    }
    for variable in &view.usage.variables {
        let index = view.module.decoration(variable.id, Decoration::InputAttachmentIndex);
        if let Some((index, count)) = index
            .zip(state.fragment.input_attachment_limit)
            .filter(|it| it.0 >= it.1 && view.accesses().uses(variable.id))
        {
            findings
                .add(
                    &ATTACHMENT_INDEX,
                    format!("input attachment {index} is read; colorAttachmentCount is {count}"),
                )
                .at(variable.declaration);
        }
    }
}

fn check_subpass_read(
    view: &PipelineView,
    read: &ResourceUse,
    attachments: &[InputAttachment],
    findings: &mut Findings,
) -> Option<()> {
    let Element::Constant(element) = read.element else { return None };
    let index = element
        .checked_add(view.module.decoration(read.variable.id, Decoration::InputAttachmentIndex)?.into())?;
    let is_float = view.module.as_numbers(view.module.image_in(&read.variable)?.texel)?.0.is_float();
    let (rule, what) = match attachments.get(usize::try_from(index).ok()?) {
        None => (&UNUSED_INPUT, format!("is read; the subpass has {}", attachments.len())),
        Some(InputAttachment { format: None, .. }) => {
            (&UNUSED_INPUT, "is read, and the subpass leaves it unused".into())
        }
        Some(InputAttachment { aspects: STENCIL, .. }) if is_float => {
            (&ASPECT, "is read as depth, and has only stencil".into())
        }
        Some(InputAttachment { aspects: DEPTH, .. }) if !is_float => {
            (&ASPECT, "is read as stencil, and has only depth".into())
        }
        Some(_) => return None,
    };
    findings
        .add(rule, format!("input attachment {index} {what}"))
        .at(read.instruction)
        .showing(attachments.iter().enumerate().map(|(index, it)| format!("input attachment {index}: {it}")));
    None
}

/// The channels that reach the attachment, and those of each source that blending reads.
pub(super) fn channels_used(target: &ColorTarget) -> (u32, [u32; 2]) {
    let Some(&(_, _, kind, _, _, channels)) = FORMATS.iter().find(|it| it.0 == target.format) else {
        return (0, [0; 2]);
    };
    let channels = channels & target.write_mask;
    // Integers are never blended.
    (channels, if kind == NumberKind::Float { target.blend_reads(channels) } else { [0; 2] })
}

/// `reader` is such as "blending reads", and `channels` has a bit for each.
pub(super) fn unwritten_message(reader: &str, channels: u32, source: u32, location: u32) -> String {
    let letters =
        String::from_iter("RGBA".chars().enumerate().filter(|it| channels >> it.0 & 1 != 0).map(|it| it.1));
    let of = if source == 0 { "the output" } else { "the second source" };
    format!("{reader} {letters} of {of} at location {location}, which the shader does not write")
}

fn check_output(view: &PipelineView, target: &ColorTarget, findings: &mut Findings) -> Option<()> {
    let &(_, format, kind, ..) = FORMATS.iter().find(|it| it.0 == target.format)?;
    let (location, (channels, reads)) = (target.location, channels_used(target));
    let written = |source: u32| {
        view.outputs.slots.iter().filter(move |it| {
            let has_initializer = it.variable.initializer().is_some();
            it.location == u64::from(location)
                && view.module.decoration(it.variable.id, Decoration::Index).unwrap_or(0) == source
                && (has_initializer || view.accesses().may_write_any_of(it.variable.id))
        })
    };
    if let Some(output) = written(0).find(|it| it.number.kind != kind && components(it) & channels != 0) {
        let message =
            format!("the output at location {location} is {}, and its attachment is {format}", output.number);
        findings.add(&OUTPUT_TYPE, message).at(output.variable.declaration).showing([target]);
    }

    for (source, read) in (0..).zip(reads) {
        let missing = written(source).fold(read, |missing, output| missing & !components(output));
        if missing != 0 {
            let place = written(source)
                .chain(written(0))
                .next()
                .map_or(view.entry.declaration, |it| it.variable.declaration);
            findings
                .add(&BLEND_SOURCE, unwritten_message("blending reads", missing, source, location))
                .at(place)
                .showing([target]);
        }
    }
    None
}

/// A bit for each component that the slot takes.
fn components(slot: &Slot) -> u32 {
    slot.words().fold(0, |all, (_, component)| all | 1 << component)
}
