//! A fragment shader, against the pipeline's multisample and depth state.

use spvguard_calls::StageKind;
use spvguard_calls::device::{Feature, Property};
use spvguard_calls::pipeline::State;

use super::{EntryView, Findings, Fix, PipelineView, rules};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode as Mode, Instruction, Op, glsl};

const LATE_OR_READ_ONLY: Fix = Fix::Change("drop EarlyFragmentTests, or turn the writes off");

rules! {
    FULLY_COVERED: ["FullyCoveredEXT-conservativeRasterizationPostDepthCoverage-04235"],
        "FullyCovered is read with PostDepthCoverage, on a GPU that cannot have both.", "drop PostDepthCoverage on this GPU";
    ALPHA: ["VkGraphicsPipelineCreateInfo-alphaToCoverageEnable-08891"],
        "Alpha to coverage is on, and the fragment shader has no alpha at location 0.", "declare a four-component output there, or turn it off";
    SAMPLE_LOCATIONS: ["VkGraphicsPipelineCreateInfo-sampleLocationsEnable-01524"],
        "InterpolateAtSample is used with custom sample locations.", "use InterpolateAtOffset with the location";
    EVERY_SAMPLE: ["RuntimeSpirv-minSampleShading-08732"], "A tile image is read while only some samples are shaded.", "set minSampleShading to 1";
    ORDERED: ["VkGraphicsPipelineCreateInfo-flags-06591"],
        "Early fragment tests are used with ordered access to depth or stencil.", "drop EarlyFragmentTests, or the ordering flags";
    DEPTH_WRITES: ["VkGraphicsPipelineCreateInfo-pStages-08711"], "The tile's depth is read with early tests and depth writes.", LATE_OR_READ_ONLY;
    STENCIL_WRITES: ["VkGraphicsPipelineCreateInfo-pStages-08712"], "The tile's stencil is read with early tests and stencil writes.", LATE_OR_READ_ONLY;
    TILE_IN_PASS: ["VkGraphicsPipelineCreateInfo-renderPass-08710"], "Tile images are read inside a render pass object.", "use dynamic rendering, or input attachments";
    FRAGMENT_REGION: ["RuntimeSpirv-SampleRateShading-06378"],
        "A fragment shader has SampleRateShading in a subpass with the fragment region flag.", "drop the capability, or the subpass's flag";
    REPLACING: ["VkGraphicsPipelineCreateInfo-externalFormatResolve-09310"],
        "Depth or stencil is written while resolving to an external format.", "leave those writes out of this pass";
}

const TILE_CAPABILITIES: [Capability; 3] = [
    Capability::TileImageColorReadAccessEXT,
    Capability::TileImageDepthReadAccessEXT,
    Capability::TileImageStencilReadAccessEXT,
];

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    let gpu = findings.gpu();
    if let Some(mode) = view.inputs.built_in(BuiltIn::FullyCoveredEXT).and(view.mode(Mode::PostDepthCoverage))
        && view.device.supports(Property::conservativeRasterizationPostDepthCoverage) == Some(false)
    {
        findings
            .add(&FULLY_COVERED, format!("{gpu} has no FullyCovered with PostDepthCoverage"))
            .at(mode.declaration);
    }
}

pub(super) fn check_pipeline(view: &PipelineView, findings: &mut Findings) {
    if view.kind != StageKind::FRAGMENT {
        return;
    }
    let (module, device, state) = (view.module, view.device, &view.context.state.fragment);
    let State { has_render_pass, has_external_format, .. } = view.context.state;
    let mode = |modes: &[Mode]| view.any_mode(modes).map(|it| it.declaration);
    let early_tests = mode(&[Mode::EarlyFragmentTests]);
    let [color, depth, stencil] =
        [Op::ColorAttachmentReadEXT, Op::DepthAttachmentReadEXT, Op::StencilAttachmentReadEXT]
            .map(|op| view.all(op).next());
    let has_alpha = view.outputs.is_partial
        || view.outputs.slots.iter().any(|it| {
            it.words().any(|word| word == (0, 3))
                && module.decoration(it.variable.id, Decoration::Index) != Some(1)
        });

    // Each row: whether the state is so, the instruction that it does not go with, and what to say.
    let clashes = [
        (
            state.has_alpha_to_coverage && !has_alpha,
            Some(view.entry.declaration),
            ALPHA,
            "alpha to coverage is on, and location 0 has no alpha",
        ),
        (
            state.has_sample_locations,
            interpolation_at_sample(view),
            SAMPLE_LOCATIONS,
            "InterpolateAtSample does not go with custom sample locations",
        ),
        (
            state.shades_only_some_samples,
            color.or(depth).or(stencil),
            EVERY_SAMPLE,
            "a tile image is read, and minSampleShading is below 1",
        ),
        (
            state.orders_depth_or_stencil_access,
            early_tests,
            ORDERED,
            "early tests do not go with ordered depth or stencil access",
        ),
        (
            state.writes_depth && early_tests.is_some(),
            depth,
            DEPTH_WRITES,
            "depth is read after early tests that write it",
        ),
        (
            state.writes_stencil && early_tests.is_some(),
            stencil,
            STENCIL_WRITES,
            "stencil is read after early tests that write it",
        ),
        (
            has_render_pass == Some(true),
            TILE_CAPABILITIES.iter().find_map(|it| module.declaration(*it)),
            TILE_IN_PASS,
            "tile images need dynamic rendering",
        ),
        (
            state.has_fragment_region,
            module.declaration(Capability::SampleRateShading),
            FRAGMENT_REGION,
            "SampleRateShading does not go with a subpass that has the fragment region flag",
        ),
        (
            has_external_format
                && has_render_pass != Some(true)
                && device.has(Feature::externalFormatResolve),
            mode(&[Mode::DepthReplacing, Mode::StencilRefReplacingEXT]),
            REPLACING,
            "replacing depth or stencil does not go with an external format",
        ),
    ];
    for (is_so, place, rule, message) in clashes {
        if let Some(place) = place.filter(|_| is_so) {
            findings.add(&rule, message).at(place);
        }
    }
}

fn interpolation_at_sample<'a>(view: &PipelineView<'a, '_>) -> Option<Instruction<'a>> {
    view.all(Op::ExtInst)
        .find(|call| matches!(view.module.as_glsl(*call), Some((glsl::InterpolateAtSample, _))))
}
