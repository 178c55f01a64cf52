//! Formats, texel offsets and input attachments.

use std::cmp::Ordering;

use foldhash::HashMap;
use spvguard_calls::device::{ApiVersion, Feature, Property};

use super::{EntryView, Findings, Fix, ModuleView, Rule, rules};
use spirv::{Decoration, Id, ImageFormat, ImageOperands, Instruction, Kind, Op};

const MOVE_THE_COORDINATE: Fix = Fix::Change("add the offset to the coordinate instead");
const NAME_A_FORMAT: Fix = Fix::Change("give the image a format in the shader, or enable the feature");

rules! {
    TEXEL: ["RuntimeSpirv-OpImageWrite-07112"],
        "A texel with fewer components than the image's format is written.", "write a vector of four";
    WRITE_FORMAT: ["RuntimeSpirv-apiVersion-07954"], "An image without a format is writable, on a GPU that cannot write one.", NAME_A_FORMAT;
    READ_FORMAT: ["RuntimeSpirv-apiVersion-07955"], "An image without a format is readable, on a GPU that cannot read one.", NAME_A_FORMAT;
    ATTACHMENT_INDEX: ["RuntimeSpirv-None-09558"],
        "An input attachment has no index, without dynamicRenderingLocalRead.", "give it an input_attachment_index";
    ATTACHMENTS_INDEX: ["RuntimeSpirv-OpTypeImage-09644"], "An array of input attachments has no index.", "give it an input_attachment_index";
    ATTACHMENT_TWICE: ["RuntimeSpirv-OpEntryPoint-08727"],
        "Two variables read the same aspect of one input attachment.", "read it through one variable";
    LEAST_OFFSET: ["RuntimeSpirv-OpImageSample-06435"], "A texel offset is below the GPU's range.", MOVE_THE_COORDINATE;
    MOST_OFFSET: ["RuntimeSpirv-OpImageSample-06436"], "A texel offset is above the GPU's range.", MOVE_THE_COORDINATE;
    LEAST_GATHER: ["RuntimeSpirv-OpImage-06376"], "A gather's offset is below the GPU's range.", MOVE_THE_COORDINATE;
    MOST_GATHER: ["RuntimeSpirv-OpImage-06377"], "A gather's offset is above the GPU's range.", MOVE_THE_COORDINATE;
}

const WITHOUT_FORMAT: [(Decoration, Feature, Rule); 2] = [
    (Decoration::NonWritable, Feature::shaderStorageImageWriteWithoutFormat, WRITE_FORMAT),
    (Decoration::NonReadable, Feature::shaderStorageImageReadWithoutFormat, READ_FORMAT),
];

/// Each end, with the side of it on which an offset is outside.
type OffsetRange = [(Ordering, Property, Rule); 2];
const TEXEL_RANGE: OffsetRange = [
    (Ordering::Less, Property::minTexelOffset, LEAST_OFFSET),
    (Ordering::Greater, Property::maxTexelOffset, MOST_OFFSET),
];
const GATHER_RANGE: OffsetRange = [
    (Ordering::Less, Property::minTexelGatherOffset, LEAST_GATHER),
    (Ordering::Greater, Property::maxTexelGatherOffset, MOST_GATHER),
];

pub(super) fn check_module(view: &ModuleView, findings: &mut Findings) {
    let ModuleView { module, device, .. } = view;
    // From there on each format says for itself whether it can do without.
    let goes_by_features = device.offered_version() < ApiVersion::new(1, 3)
        && device.extras.offers_format_feature_flags2 == Some(false);
    for variable in module.variables() {
        let Some(image) = module.image_in(&variable) else { continue };
        let lacks = |decoration| !module.is_decorated(variable.id, decoration);
        if image.is_storage() && image.format == ImageFormat::Unknown && goes_by_features {
            for (decoration, feature, rule) in WITHOUT_FORMAT.iter().filter(|row| lacks(row.0)) {
                findings.needs(
                    rule,
                    &format!("an image without a format or {decoration}"),
                    *feature,
                    variable.declaration,
                );
            }
        }
        if image.is_input_attachment() && lacks(Decoration::InputAttachmentIndex) {
            if variable.holds == module.resource_type(&variable) {
                let feature = Feature::dynamicRenderingLocalRead;
                findings.needs(
                    &ATTACHMENT_INDEX,
                    "an input attachment without an index",
                    feature,
                    variable.declaration,
                );
            } else {
                findings
                    .add(&ATTACHMENTS_INDEX, "an array of input attachments has no index")
                    .at(variable.declaration);
            }
        }
    }
    module.all(Op::ImageWrite).for_each(|write| _ = check_texel(view, write, findings));
}

fn check_texel(
    &ModuleView { module, .. }: &ModuleView,
    write: Instruction,
    findings: &mut Findings,
) -> Option<()> {
    let format = module.as_image(module.type_of(write.word(0)?)?)?.format;
    let (_, given) = module.as_numbers(module.type_of(write.word(2)?)?)?;
    // The name spells out the channels: Rg16f, R11fG11fB10f, Rgb10a2ui.
    let name = format.to_string().to_lowercase();
    let wanted = ['r', 'g', 'b', 'a'].iter().take_while(|channel| name.contains(**channel)).count();
    if (given as usize) < wanted {
        findings
            .add(&TEXEL, format!("the texel has {given} of the {wanted} components of {format}"))
            .at(write);
    }
    None
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    for instruction in view.instructions() {
        let range = match instruction.op {
            Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather => {
                &GATHER_RANGE
            }
            op if op.samples_image() || matches!(op, Op::ImageFetch | Op::ImageSparseFetch) => &TEXEL_RANGE,
            _ => continue,
        };
        check_offsets(view, instruction, range, findings);
    }
    check_attachments(view, findings);
}

fn check_offsets(view: &EntryView, instruction: Instruction, range: &OffsetRange, findings: &mut Findings) {
    let gpu = findings.gpu();
    let components = offsets(instruction).flat_map(|id| view.constants.components(id)).flatten();
    for offset in components.map(|it| it.signed()) {
        for (side, property, rule) in range {
            if let Some(limit) = view.device.signed_limit(*property).filter(|it| offset.cmp(it) == *side) {
                let message = format!("the offset {offset} is past {property}, which is {limit} on {gpu}");
                findings.add(rule, message).at(instruction);
            }
        }
    }
}

fn offsets(instruction: Instruction) -> impl Iterator<Item = Id> {
    let mut operands = instruction.operands().skip_while(|it| it.kind != Kind::ImageOperands);
    let bits = Kind::ImageOperands.enumerants(operands.next().map_or(0, |mask| mask.words[0]));
    let owners = bits.flat_map(|bit| bit.operands.iter().map(|_| ImageOperands(bit.value)));
    let is_offset = |bit: &ImageOperands| {
        [ImageOperands::Offset, ImageOperands::ConstOffset, ImageOperands::ConstOffsets].contains(bit)
    };
    owners.zip(operands).filter(move |it| is_offset(&it.0)).map(|it| it.1.words[0])
}

fn check_attachments(view: &EntryView, findings: &mut Findings) {
    let mut readers = HashMap::default();
    for variable in &view.usage.variables {
        let index = view.module.decoration(variable.id, Decoration::InputAttachmentIndex);
        // Depth is read as a float, and stencil as an integer.
        let aspect = view
            .module
            .image_in(variable)
            .and_then(|image| view.module.as_numbers(image.texel))
            .map(|it| it.0.is_float());
        if let Some(index) = index.filter(|_| view.accesses().uses(variable.id))
            && let Some(first) = readers.insert((index, aspect), variable.declaration)
        {
            findings
                .add(&ATTACHMENT_TWICE, format!("two variables read input attachment {index}"))
                .at(first)
                .at(variable.declaration);
        }
    }
}
