//! Transform feedback and vertex streams.

use std::collections::BTreeMap;

use spvguard_calls::device::{Feature, Property};
use spvguard_calls::{Route, StageKind};

use super::{ENABLE_IT, EntryView, Findings, Fix, ModuleView, PipelineView, rules};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode as Mode, Op, StorageClass};

const CAPTURE_LESS: Fix =
    Fix::Change("capture less for each vertex, or spread it over more buffers or streams");
const ONLY_THE_LAST: Fix = Fix::Change("emit Xfb only in the last stage before rasterization");
const MATCH_THE_STREAM: Fix = Fix::Change("put the built-in outputs on the stream that is rasterized");

rules! {
    BUFFER_SIZE: ["RuntimeSpirv-Offset-06308"], "A captured output ends past what one buffer takes for a vertex.", CAPTURE_LESS;
    STREAM_SIZE: ["RuntimeSpirv-XfbBuffer-06309"], "A stream captures more for a vertex than the GPU allows.", CAPTURE_LESS;
    STRIDE: ["RuntimeSpirv-XfbStride-06313"], "A buffer's stride is larger than the GPU allows.", CAPTURE_LESS;
    EMITTED_STREAM: ["RuntimeSpirv-OpEmitStreamVertex-06310"], "A vertex is emitted to a stream that the GPU lacks.", "stay below maxTransformFeedbackStreams";
    DECORATED_STREAM: ["RuntimeSpirv-Stream-06312"], "An output is on a stream that the GPU lacks.", "stay below maxTransformFeedbackStreams";
    ONLY_POINTS: ["RuntimeSpirv-transformFeedbackStreamsLinesTriangles-06311"],
        "Lines or triangles go to several streams, on a GPU that allows that only for points.", "emit points, or use one stream";
    STREAMS: ["VkGraphicsPipelineCreateInfo-geometryStreams-02321"], "A geometry shader has streams without geometryStreams.", ENABLE_IT;
    TWO_STAGES: ["VkGraphicsPipelineCreateInfo-pStages-02317"], "Two stages capture their outputs.", ONLY_THE_LAST;
    NOT_LAST: ["VkGraphicsPipelineCreateInfo-pStages-02318"], "A stage captures its outputs, and is not the last before rasterization.", ONLY_THE_LAST;
    WITH_MESH: ["VkGraphicsPipelineCreateInfo-None-02322"], "A mesh pipeline captures outputs.", "write them to a storage buffer instead";
    INDIRECT_NV: ["VkGraphicsPipelineCreateInfo-flags-02966"],
        "A pipeline for VK_NV_device_generated_commands has transform feedback.", "bind the pipelines that capture directly";
    INDIRECT: ["VkGraphicsPipelineCreateInfo-flags-11001", "VkShaderCreateInfoEXT-flags-11006"],
        "A shader that device-generated commands can bind captures outputs.", "bind it directly, or leave Xfb out";
    CHOSEN_STREAM: ["VkGraphicsPipelineCreateInfo-rasterizationStream-02319"], "A built-in output is not on the stream that was chosen for rasterization.", MATCH_THE_STREAM;
    DEFAULT_STREAM: ["VkGraphicsPipelineCreateInfo-rasterizationStream-02320"], "A built-in output is on another stream than 0, which is rasterized.", MATCH_THE_STREAM;
}

fn last_stream(view: &ModuleView) -> Option<u64> {
    view.device.limit(Property::maxTransformFeedbackStreams)?.checked_sub(1)
}

pub(super) fn check_module(view: &ModuleView, findings: &mut Findings) {
    for decoration in view.module.all(Op::Decorate).chain(view.module.all(Op::MemberDecorate)) {
        let &[kind, value] = decoration.words_from(if decoration.op == Op::Decorate { 1 } else { 2 }) else {
            continue;
        };
        let stride_limit = || view.device.limit(Property::maxTransformFeedbackBufferDataStride);
        match Decoration(kind) {
            Decoration::Stream => findings.over_limit(
                &DECORATED_STREAM,
                "the stream",
                value.into(),
                last_stream(view),
                decoration,
            ),
            Decoration::XfbStride => {
                findings.over_limit(&STRIDE, "XfbStride", value.into(), stride_limit(), decoration)
            }
            _ => {}
        }
    }
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    let gpu = findings.gpu();
    let mut emitted = BTreeMap::new();
    for instruction in
        view.instructions().filter(|it| matches!(it.op, Op::EmitStreamVertex | Op::EndStreamPrimitive))
    {
        let Some(stream) = view.constant_at(instruction, 0) else { continue };
        findings.over_limit(&EMITTED_STREAM, "the stream", stream, last_stream(view), instruction);
        emitted.extend((instruction.op == Op::EmitStreamVertex).then_some((stream, instruction)));
    }
    if let Some(second) = emitted.values().nth(1)
        && view.mode(Mode::OutputPoints).is_none()
        && view.device.supports(Property::transformFeedbackStreamsLinesTriangles) == Some(false)
    {
        findings.add(&ONLY_POINTS, format!("{gpu} emits only points to several streams")).at(*second);
    }
    if view.mode(Mode::Xfb).is_some() {
        check_sizes(view, findings);
    }
}

fn check_sizes(view: &EntryView, findings: &mut Findings) {
    let (module, mut streams) = (view.module, BTreeMap::<u32, BTreeMap<u32, u64>>::new());
    for variable in view.usage.variables_in(StorageClass::Output) {
        for (member, holds) in module.parts(&variable) {
            let value = |decoration| module.part_decoration(&variable, member, decoration);
            let size = view.footprints().bounds(holds);
            let (Some(buffer), Some(offset), Some(size)) =
                (value(Decoration::XfbBuffer), value(Decoration::Offset), size)
            else {
                continue;
            };
            let end = size.least.saturating_add(offset.into());
            let limit = view.device.limit(Property::maxTransformFeedbackBufferDataSize);
            findings.over_limit(
                &BUFFER_SIZE,
                "the end of a captured output",
                end,
                limit,
                variable.declaration,
            );
            let buffer_size =
                streams.entry(value(Decoration::Stream).unwrap_or(0)).or_default().entry(buffer).or_default();
            *buffer_size = end.max(*buffer_size);
        }
    }
    for (stream, buffers) in streams {
        let size = buffers.into_values().fold(0, u64::saturating_add);
        let limit = view.device.limit(Property::maxTransformFeedbackStreamDataSize);
        findings.over_limit(
            &STREAM_SIZE,
            &format!("the size of stream {stream}"),
            size,
            limit,
            view.entry.declaration,
        );
    }
}

pub(super) fn check_pipeline(view: &PipelineView, findings: &mut Findings) {
    let (context, kind) = (view.context, view.kind);
    // A fragment library is held to these rules once it is linked.
    let is_pipeline = findings.route == Route::Graphics && context.last_before_rasterization().is_some();
    let is_last = context.last_before_rasterization() == Some(kind);
    if let Some(capture) = view.mode(Mode::Xfb) {
        let follows_another = view.previous.as_ref().is_some_and(|it| it.mode(Mode::Xfb).is_some());
        for (is_broken, rule, why) in [
            (is_pipeline && !is_last, NOT_LAST, "is not the last before rasterization"),
            (is_pipeline && follows_another, TWO_STAGES, "so does the stage before it"),
            (is_pipeline && context.has(StageKind::MESH), WITH_MESH, "the pipeline has a mesh stage"),
            (is_pipeline && context.flags.is_indirect_bindable_nv, INDIRECT_NV, "is indirectly bindable"),
            (context.flags.is_indirect_bindable, INDIRECT, "is indirectly bindable"),
        ] {
            if is_broken {
                findings.add(&rule, format!("the {kind} stage has Xfb, and {why}")).at(capture.declaration);
            }
        }
    }
    if !is_pipeline || kind != StageKind::GEOMETRY {
        return;
    }
    if let Some(declaration) = view.module.declaration(Capability::GeometryStreams) {
        findings.needs(&STREAMS, "a geometry stage with streams", Feature::geometryStreams, declaration);
    }
    let Some(rasterized) = context.state.stream.filter(|_| !context.state.discards) else { return };
    for built_in in [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance] {
        let Some(output) = view.outputs.built_in(built_in).filter(|it| view.accesses().touches(it.part))
        else {
            continue;
        };
        let stream = view
            .module
            .part_decoration(&output.variable, output.part.member, Decoration::Stream)
            .unwrap_or(0);
        if stream != rasterized {
            let rule = if rasterized == 0 { &DEFAULT_STREAM } else { &CHOSEN_STREAM };
            findings
                .add(rule, format!("{built_in} is on stream {stream}; stream {rasterized} is rasterized"))
                .at(output.variable.declaration);
        }
    }
}
