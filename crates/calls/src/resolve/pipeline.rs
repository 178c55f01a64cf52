//! Pipelines of every kind, and shader objects.

use ash::vk::{self, PipelineCreateFlags2KHR as Flags2, ShaderCreateFlagsEXT as ObjectFlags};

use super::stage::{Owner, robustness};
use super::{Meaning, Uses, graphics, layout};
use crate::model::Structure;
use crate::model::structures::*;
use crate::pipeline::{Flags, Graph, GraphResource, State, Tensor};
use crate::{Flaw, ResolvedPipeline, Route, Stage, StageCode, StageKind, Subgroups, Supply, values};

fn owner<'a>(info: &Structure, route: Route, uses: Uses<'a>) -> Owner<'a> {
    let bits = info.chained(&VkPipelineCreateFlags2CreateInfo).unwrap_or(info).number("flags");
    let has = |flag: Flags2| bits & flag.as_raw() != 0;
    let flags = Flags {
        is_indirect_bindable: bits & values::PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT != 0,
        is_indirect_bindable_nv: has(Flags2::INDIRECT_BINDABLE_NV),
        indexes_with_64_bits: bits & values::PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT != 0,
        skips_triangles: has(Flags2::RAY_TRACING_SKIP_TRIANGLES),
        skips_boxes: has(Flags2::RAY_TRACING_SKIP_AABBS),
        allows_motion: has(Flags2::RAY_TRACING_ALLOW_MOTION_NV),
        is_library: has(Flags2::LIBRARY),
        robustness: robustness(info).unwrap_or_default(),
        is_execution_graph: bits & values::PIPELINE_CREATE_2_EXECUTION_GRAPH_BIT_AMDX != 0,
        ..Flags::default()
    };
    let has_binaries = info.chained(&VkPipelineBinaryInfoKHR).is_some_and(|it| it.is_set("binaryCount"));
    Owner {
        route,
        flags,
        uses_heap: bits & values::PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT != 0,
        has_binaries,
        uses,
    }
}

pub fn pipeline(info: &Structure, route: Route, uses: Uses) -> ResolvedPipeline {
    let owner = owner(info, route, uses);
    let stages = |info: &Structure| {
        info.parts(if route == Route::Compute { "stage" } else { "pStages" })
            .map(|it| owner.pipeline_stage(it))
            .collect()
    };
    let linked = match route {
        Route::RayTracing => info.part("pLibraryInfo"),
        _ => info.chained(&VkPipelineLibraryCreateInfoKHR),
    };
    let libraries: Vec<_> = linked.into_iter().flat_map(|it| it.numbers("pLibraries")).collect();
    let mut pipeline = ResolvedPipeline {
        stages: stages(info),
        is_library: owner.flags.is_library,
        layout: uses.get(info.number("layout")).layout().filter(|_| !owner.uses_heap),
        ..ResolvedPipeline::default()
    };
    if route == Route::Graphics {
        pipeline.state = graphics::state(info, owner.flags.is_library || !libraries.is_empty(), uses);
        let groups = info
            .chained(&VkGraphicsPipelineShaderGroupsCreateInfoNV)
            .into_iter()
            .flat_map(|it| it.parts("pGroups"));
        let groups = groups.map(|group| {
            let attributes = group.part("pVertexInputState").map(graphics::attributes);
            let state = State { attributes, ..pipeline.state.clone() };
            ResolvedPipeline { stages: stages(group), state, ..pipeline.clone() }.into()
        });
        pipeline.shader_groups = groups.collect();
    }
    pipeline.link(libraries.iter().filter_map(|key| match uses.get(*key) {
        Meaning::Pipeline(library) => Some(&**library),
        _ => None,
    }));
    pipeline
}

pub fn shader_object(info: &Structure, uses: Uses) -> ResolvedPipeline {
    let bits = info.number("flags");
    let has = |flag: ObjectFlags| bits & u64::from(flag.as_raw()) != 0;
    let flags = Flags {
        is_indirect_bindable: bits & values::SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT != 0,
        indexes_with_64_bits: bits & values::SHADER_CREATE_64_BIT_INDEXING_BIT_EXT != 0,
        is_linked: has(ObjectFlags::LINK_STAGE),
        has_no_task: has(ObjectFlags::NO_TASK_SHADER),
        ..Flags::default()
    };
    let uses_heap = bits & values::SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT != 0;
    let owner = Owner { route: Route::ShaderObject, flags, uses_heap, has_binaries: false, uses };
    let kind = StageKind(info.word("stage"));
    if info.enumerant("codeType") != vk::ShaderCodeTypeEXT::SPIRV.as_raw() {
        let is_misaligned = info.code().is_some_and(|it| it.flaw == Some(Flaw::Misaligned));
        let stage = owner.without_code(kind, Supply { binary: true, is_misaligned, ..Supply::default() });
        return ResolvedPipeline { stages: vec![stage], ..ResolvedPipeline::default() };
    }
    let subgroups = Subgroups {
        may_vary: has(ObjectFlags::ALLOW_VARYING_SUBGROUP_SIZE),
        must_be_full: has(ObjectFlags::REQUIRE_FULL_SUBGROUPS),
        required_size: None,
    };
    let code = info.code().map_or(StageCode::Missing, StageCode::Inline);
    ResolvedPipeline {
        stages: vec![owner.with_code(info, code, Stage { kind, subgroups, ..Stage::default() })],
        layout: (!uses_heap).then(|| layout::layout(info, uses).into()),
        ..ResolvedPipeline::default()
    }
}

/// Its graph stands as one stage of no kind. A built-in model or an identifier has none.
pub fn data_graph(info: &Structure, uses: Uses) -> ResolvedPipeline {
    let Some(shader) = info.chained(&VkDataGraphPipelineShaderModuleCreateInfoARM) else {
        return ResolvedPipeline::default();
    };
    let owner = owner(info, Route::DataGraph, uses);
    let supply = Supply { module: shader.is_set("module"), ..Supply::default() };
    let code = owner.code(shader, supply, info.chained(&VkShaderModuleCreateInfo));
    // The rules for the ways in which a stage names its code do not hold for a graph.
    let stage = Stage { supply: Supply { module: true, ..supply }, ..Stage::default() };
    let tensor = |owner: &Structure| {
        let tensor = owner.chained(&VkTensorDescriptionARM)?;
        Some(Tensor {
            format: tensor.enumerant("format"),
            dimensions: tensor.numbers("pDimensions").collect(),
        })
    };
    let resources = info.parts("pResourceInfos").map(|it| GraphResource {
        set: it.word("descriptorSet"),
        binding: it.word("binding"),
        element: it.word("arrayElement"),
        tensor: tensor(it),
    });
    let graph = Graph {
        is_specialized: shader.part("pSpecializationInfo").is_some(),
        resources: resources.collect(),
        constants: shader.parts("pConstants").map(|it| (it.word("id"), tensor(it))).collect(),
    };
    ResolvedPipeline {
        stages: vec![owner.with_code(shader, code, stage)],
        layout: uses.get(info.number("layout")).layout(),
        graph: Some(graph.into()),
        ..ResolvedPipeline::default()
    }
}
