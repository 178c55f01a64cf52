//! Qualcomm's tile shading and image processing.

use spvguard_calls::device::{Feature, Property};
use spvguard_calls::{Stage, StageKind};

use super::{ENABLE_IT, EntryView, Findings, Fix, Rule, rules};
use spirv::{Capability, Dim, ExecutionMode, Instruction, Op, StorageClass};

const LOWER_THE_RATE: Fix = Fix::Change("keep the rate within maxTileShadingRate");
const PLAIN_TEXTURE: Fix = Fix::Change("declare it as a plain 2D texture");

rules! {
    COMPUTE: ["RuntimeSpirv-TileShadingQCOM-10698"], "A compute stage shades tiles without tileShading.", ENABLE_IT;
    FRAGMENT: ["RuntimeSpirv-TileShadingQCOM-10699"], "A fragment stage shades tiles without tileShadingFragmentStage.", ENABLE_IT;
    RATE_X: ["RuntimeSpirv-x-10702"], "The tile shading rate is too high in x.", LOWER_THE_RATE;
    RATE_Y: ["RuntimeSpirv-y-10703"], "The tile shading rate is too high in y.", LOWER_THE_RATE;
    ATOMICS: ["RuntimeSpirv-OpImage-10706"], "An atomic works on a tile attachment without tileShadingAtomicOps.", ENABLE_IT;
    PROCESSING: ["RuntimeSpirv-tileShadingImageProcessing-10712"], "A tile attachment is filtered or matched without tileShadingImageProcessing.", ENABLE_IT;
    WEIGHTS: ["RuntimeSpirv-OpImageSampleWeightedQCOM-06980"], "The image of weights is of the wrong type.", "declare it as a plain array of 2D textures";
    BLOCKS: ["RuntimeSpirv-OpImageBlockMatchSSDQCOM-06983"], "An image whose blocks are matched is of the wrong type.", PLAIN_TEXTURE;
    WINDOWS: ["RuntimeSpirv-OpImageBlockMatchWindow-09220"], "An image that is matched by window or gathering is of the wrong type.", PLAIN_TEXTURE;
}

struct Processing {
    ops: &'static [Op],
    /// The places of all its sampled images.
    images: &'static [usize],
    /// The places of those whose type is prescribed, whether they are arrays, and the rule.
    typed: Option<(&'static [usize], bool, Rule)>,
}

const OPERATIONS: [Processing; 4] = [
    Processing { ops: &[Op::ImageBoxFilterQCOM], images: &[2], typed: None },
    Processing { ops: &[Op::ImageSampleWeightedQCOM], images: &[2, 4], typed: Some((&[4], true, WEIGHTS)) },
    Processing {
        ops: &[Op::ImageBlockMatchSSDQCOM, Op::ImageBlockMatchSADQCOM],
        images: &[2, 4],
        typed: Some((&[2, 4], false, BLOCKS)),
    },
    Processing {
        ops: &[
            Op::ImageBlockMatchWindowSSDQCOM,
            Op::ImageBlockMatchWindowSADQCOM,
            Op::ImageBlockMatchGatherSSDQCOM,
            Op::ImageBlockMatchGatherSADQCOM,
        ],
        images: &[2, 4],
        typed: Some((&[2, 4], false, WINDOWS)),
    },
];

pub(super) fn check_stage(view: &EntryView, _: &Stage, findings: &mut Findings) {
    let (rule, feature) = match view.kind {
        StageKind::COMPUTE => (COMPUTE, Feature::tileShading),
        StageKind::FRAGMENT => (FRAGMENT, Feature::tileShadingFragmentStage),
        _ => return,
    };
    if let Some(declaration) = view.module.declaration(Capability::TileShadingQCOM) {
        findings.needs(&rule, &format!("tile shading in a {} stage", view.kind), feature, declaration);
    }
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    if let Some(mode) = view.mode(ExecutionMode::TileShadingRateQCOM) {
        for (rate, (axis, side, rule)) in
            mode.operands.iter().zip([("x", "width", RATE_X), ("y", "height", RATE_Y)])
        {
            let limit =
                view.device.properties.get(&Property::maxTileShadingRate).and_then(|it| it[side].as_u64());
            findings.over_limit(
                &rule,
                &format!("the tile shading rate in {axis}"),
                (*rate).into(),
                limit,
                mode.declaration,
            );
        }
    }
    for instruction in view.instructions() {
        let image_at = match instruction.op {
            Op::ImageTexelPointer => Some(2),
            Op::UntypedImageTexelPointerEXT => Some(3),
            _ => None,
        };
        if image_at.and_then(|at| view.class_at(instruction, at)) == Some(StorageClass::TileAttachmentQCOM) {
            findings.needs(
                &ATOMICS,
                "an atomic on a tile attachment",
                Feature::tileShadingAtomicOps,
                instruction,
            );
        } else if let Some(processing) = OPERATIONS.iter().find(|it| it.ops.contains(&instruction.op)) {
            check_processing(view, instruction, processing, findings);
        }
    }
}

fn check_processing(
    view: &EntryView,
    instruction: Instruction,
    processing: &Processing,
    findings: &mut Findings,
) {
    let op = instruction.op;
    if processing
        .images
        .iter()
        .any(|at| loaded_from(view, instruction, *at) == Some(StorageClass::TileAttachmentQCOM))
    {
        findings.needs(
            &PROCESSING,
            &format!("Op{op} on a tile attachment"),
            Feature::tileShadingImageProcessing,
            instruction,
        );
    }
    let Some((places, is_array, rule)) = &processing.typed else { return };
    // Dim, Depth, Arrayed, MS and Sampled.
    let wanted = [Dim::_2D.0, 0, u32::from(*is_array), 0, 1];
    for image in places.iter().filter_map(|at| image_type(view, instruction, *at)) {
        if image.words.get(2..7).is_some_and(|it| it != wanted) {
            let what = if *is_array { "an array of 2D images" } else { "a 2D image that is no array" };
            findings
                .add(rule, format!("Op{op} takes {what}, with Depth 0, MS 0 and Sampled 1"))
                .at(instruction)
                .label(image, "its type");
        }
    }
}

/// The image type of the sampled image at this place.
fn image_type<'a>(view: &EntryView<'a, '_>, instruction: Instruction, at: usize) -> Option<Instruction<'a>> {
    let sampled =
        view.module.definition(view.type_at(instruction, at)?).filter(|it| it.op == Op::TypeSampledImage)?;
    view.module.definition(sampled.word(1)?).filter(|it| it.op == Op::TypeImage)
}

/// The storage class of the sampled image at this place, or of the image that it is made of.
fn loaded_from(view: &EntryView, instruction: Instruction, at: usize) -> Option<StorageClass> {
    let mut source = view.module.definition(instruction.word(at)?)?;
    if source.op == Op::SampledImage {
        source = view.module.definition(source.word(2)?)?;
    }
    view.class_at(source, 2).filter(|_| source.op == Op::Load)
}
