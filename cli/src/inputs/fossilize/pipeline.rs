//! A pipeline's create info. Fossilize leaves out the state that the driver ignores.

use std::io;

use ash::vk::{
    self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Subset, StructureType as Type,
};
use serde::Deserialize;
use serde_json::Value;
use spvguard_calls::pipeline::{Attribute, State};
use spvguard_calls::{
    CodeSource, Handle, Pipeline, PipelineStage, Route, Stage, StageKind, Subgroups, Supply,
};

use super::payload::{Hash, SpecializationInfo};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StageInfo {
    stage: u32,
    module: Hash,
    name: String,
    #[serde(default)]
    specialization_info: SpecializationInfo,
}

/// The JSON of a struct. What is missing reads as 0.
#[derive(Clone, Copy)]
struct Info<'a>(&'a Value);

impl<'a> Info<'a> {
    fn number(self, name: &str) -> u64 {
        self.0[name].as_u64().unwrap_or_default()
    }

    fn is_set(self, name: &str) -> bool {
        self.number(name) != 0
    }

    fn part(self, name: &str) -> Option<Self> {
        self.0.get(name).map(Self)
    }

    fn list(self, name: &str) -> impl Iterator<Item = Info<'a>> + use<'a> {
        self.0[name].as_array().into_iter().flatten().map(Self)
    }

    fn chained(self, kind: Type) -> Option<Self> {
        self.list("pNext").find(|it| it.0["sType"] == kind.as_raw())
    }

    fn handle(self) -> io::Result<Handle> {
        Ok(Hash::deserialize(self.0)?.0)
    }
}

/// Each stage names its module by its hash.
pub fn read(json: &Value, route: Route) -> io::Result<Pipeline> {
    let info = Info(json);
    let flags = info.chained(Type::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR).unwrap_or(info).number("flags");
    let layout = info.part("layout").map_or(Ok(0), Info::handle)?;
    let mut pipeline = Pipeline::new(route, vk::PipelineCreateFlags2KHR::from_raw(flags), layout);
    pipeline.stages = info.list("stages").chain(info.part("stage")).map(stage).collect::<io::Result<_>>()?;
    if let Some(linked) = info.part("libraryInfo").or(info.chained(Type::PIPELINE_LIBRARY_CREATE_INFO_KHR)) {
        pipeline.libraries = linked.list("libraries").map(Info::handle).collect::<io::Result<_>>()?;
    }
    if route == Route::Graphics {
        let part = info.chained(Type::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
        let subset = pipeline.subset(part.map(|it| Subset::from_raw(it.number("flags") as u32)));
        pipeline.state = state(info, subset, info.part("renderPass").map_or(Ok(0), Info::handle)? != 0);
    }
    Ok(pipeline)
}

fn stage(info: Info) -> io::Result<PipelineStage> {
    use vk::PipelineShaderStageCreateFlags as Flags;
    let StageInfo { stage, module, name, specialization_info } = StageInfo::deserialize(info.0)?;
    let flags = Flags::from_raw(info.number("flags") as u32);
    let required = info.chained(Type::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    let stage = Stage {
        kind: StageKind(stage),
        entry: Some(name),
        specialization: specialization_info.read()?,
        subgroups: Subgroups {
            may_vary: flags.contains(Flags::ALLOW_VARYING_SUBGROUP_SIZE),
            must_be_full: flags.contains(Flags::REQUIRE_FULL_SUBGROUPS),
            required_size: required.map(|it| it.number("requiredSubgroupSize") as u32),
        },
        supply: Supply { module: true, ..Supply::default() },
    };
    Ok(PipelineStage { source: CodeSource::Module(module.0), stage, name: None })
}

fn state(info: Info, subset: Subset, has_render_pass: bool) -> State {
    let is_static = |state: Dynamic| {
        info.part("dynamicState").is_none_or(|all| all.list("dynamicState").all(|it| *it.0 != state.as_raw()))
    };
    let with_static = |name, state| info.part(name).filter(|_| is_static(state));
    let rendering = info.chained(Type::PIPELINE_RENDERING_CREATE_INFO).filter(|_| !has_render_pass);
    let attribute =
        |it: Info| Attribute { location: it.number("location") as u32, format: it.number("format") as i32 };
    let assembly = info.part("inputAssemblyState");
    let stream = |it: Info| {
        it.chained(Type::PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT)
            .map_or(0, |it| it.number("rasterizationStream") as u32)
    };
    let before_fragments = State {
        attributes: with_static("vertexInputState", Dynamic::VERTEX_INPUT_EXT)
            .map(|it| it.list("attributes").map(attribute).collect()),
        topology: assembly.map(|it| it.number("topology") as i32),
        is_topology_dynamic: assembly.is_some() && !is_static(Dynamic::PRIMITIVE_TOPOLOGY),
        discards: with_static("rasterizationState", Dynamic::RASTERIZER_DISCARD_ENABLE)
            .is_some_and(|it| it.is_set("rasterizerDiscardEnable")),
        stream: with_static("rasterizationState", Dynamic::RASTERIZATION_STREAM_EXT).map(stream),
        has_several_viewports: with_static("viewportState", Dynamic::VIEWPORT_WITH_COUNT)
            .is_some_and(|it| it.number("viewportCount") > 1),
        has_views: subset.contains(Subset::PRE_RASTERIZATION_SHADERS)
            && rendering.is_some_and(|it| it.is_set("viewMask")),
        ..State::default()
    };
    if before_fragments.discards {
        return before_fragments;
    }

    use vk::PipelineDepthStencilStateCreateFlags as TestFlags;
    let ordered = TestFlags::RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_EXT
        | TestFlags::RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_EXT;
    let has_output = subset.contains(Subset::FRAGMENT_OUTPUT_INTERFACE);
    let samples =
        with_static("multisampleState", Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT).filter(|_| has_output);
    let locations = samples.and_then(|it| it.chained(Type::PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT));
    let tests = info.part("depthStencilState").filter(|_| has_output && rendering.is_some());
    let writes_stencil =
        |it: Info| ["front", "back"].iter().flat_map(|face| it.part(face)).any(|it| it.is_set("writeMask"));
    let mut state = State {
        has_render_pass: subset.contains(Subset::FRAGMENT_SHADER).then_some(has_render_pass),
        input_attachment_limit: (has_output && !has_render_pass)
            .then(|| rendering.map_or(0, |it| it.list("colorAttachmentFormats").count() as u32)),
        has_alpha_to_coverage: samples.is_some_and(|it| it.is_set("alphaToCoverageEnable")),
        shades_only_some_samples: samples.is_some_and(|it| {
            it.is_set("sampleShadingEnable") && it.0["minSampleShading"].as_f64() < Some(1.0)
        }),
        has_sample_locations: is_static(Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT)
            && locations.is_some_and(|it| it.is_set("sampleLocationsEnable")),
        orders_depth_or_stencil_access: tests
            .is_some_and(|it| it.number("flags") as u32 & ordered.as_raw() != 0),
        writes_depth: is_static(Dynamic::DEPTH_WRITE_ENABLE)
            && tests.is_some_and(|it| it.is_set("depthWriteEnable")),
        writes_stencil: is_static(Dynamic::STENCIL_WRITE_MASK) && tests.is_some_and(writes_stencil),
        ..before_fragments
    };
    if info.chained(Type::RENDERING_INPUT_ATTACHMENT_INDEX_INFO_KHR).is_some() {
        state.remap_input_attachments();
    }
    state
}
