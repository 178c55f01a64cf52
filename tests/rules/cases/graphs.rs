//! Data graphs, and the nodes of execution graphs.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const SHAPED =
        "%four = OpConstantComposite %arr1_uint %uint_4; %t = OpTypeTensorARM %uint %uint_1 %four;
         %open = OpTypeTensorARM %uint %uint_1";
    const START =
        "@Graph; OpMemoryModel Logical Vulkan; $SHAPED; raw GraphEntryPointARM %g !0x6e69616d !0 %v";
    const FIRST = "DescriptorSet 0, Binding 0";
    const END = "raw GraphSetOutputARM %c %uint_0; raw GraphEndARM";
    const BODY =
        "raw GraphConstantARM %t %c !0; raw TypeGraphARM %type !0 %t; raw GraphARM %type %g; $END";
    const BARE = "$START; %v = var UniformConstant t, $FIRST; $BODY";
    const GIVEN = "@bind TENSOR_ARM 1 ALL; @tensor 4; @constant 4";
    test graph_of_another_name:
        "$BARE; $GIVEN; {@quirk misnamed|}"
        => &[error("VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pName-09872")
            .stage("unknown").at(r#"OpGraphEntryPointARM %15 "main" %1"#)];

    test specialized_graph_without_its_feature:
        "@device {-dataGraphSpecializationConstants|}; $BARE; $GIVEN; %s = OpSpecConstant %uint 1"
        => &[error("VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-dataGraphSpecializationConstants-09849")
            .stage("unknown").at("%15 = OpSpecConstant %uint 1")];

    test graph_output_without_a_shape:
        "$START; $GIVEN; %v = var UniformConstant t, $FIRST; raw GraphConstantARM %t %c !0;
         raw TypeGraphARM %type !0 {%open|%t}; raw GraphARM %type %g; $END"
        => &[error("VUID-RuntimeSpirv-pNext-09919")
            .stage("unknown").at("%10 = OpTypeTensorARM %uint %uint_1")];

    test graph_constant_without_a_shape:
        "$START; $GIVEN; %v = var UniformConstant t, $FIRST; raw GraphConstantARM {%open|%t} %c !0;
         raw TypeGraphARM %type !0 %t; raw GraphARM %type %g; $END"
        => &[error("VUID-RuntimeSpirv-pNext-09920")
            .stage("unknown").at("%10 = OpTypeTensorARM %uint %uint_1")];

    test graph_constant_of_another_shape:
        "$BARE; @bind TENSOR_ARM 1 ALL; @tensor 4; @constant {5|4}"
        => &[error("VUID-RuntimeSpirv-pNext-09921").stage("unknown").at("%12 = OpGraphConstantARM %9 0")];

    test graph_tensor_of_another_rank:
        "$BARE; @bind TENSOR_ARM 1 ALL; @tensor 4 {1|}; @constant 4"
        => &[error("VUID-RuntimeSpirv-pNext-09923")
            .stage("unknown").at("%1 = OpVariable %_ptr_UniformConstant_9 UniformConstant")];

    test graph_tensor_in_a_buffer_binding:
        "$BARE; @bind {STORAGE_BUFFER|TENSOR_ARM} 1 ALL; @tensor 4; @constant 4"
        => &[error("VUID-VkDataGraphPipelineCreateInfoARM-layout-09769")
            .stage("unknown").at("%1 = OpVariable %_ptr_UniformConstant_9 UniformConstant")];

    test more_graph_tensors_than_descriptors:
        "$START; $GIVEN; %v = var UniformConstant arr{2|1}_t, $FIRST; $BODY"
        => &[error("VUID-VkDataGraphPipelineCreateInfoARM-layout-09934")
            .stage("unknown").at("%1 = OpVariable %_ptr_UniformConstant__arr_9_uint_2 UniformConstant")];

    const NODE = "@device VK_AMDX_shader_enqueue; cap ShaderEnqueueAMDX; ext SPV_AMDX_shader_enqueue";
    test node_in_a_vertex_shader:
        "@libraries; @flags LIBRARY+EXECUTION_GRAPH; {@Vertex|@MeshEXT}; $NODE"
        => &[error("VUID-RuntimeSpirv-ShaderEnqueueAMDX-09191")
            .stage("vertex").at("OpCapability ShaderEnqueueAMDX")];

    test node_payload_in_a_vertex_shader:
        "@libraries; @flags LIBRARY+EXECUTION_GRAPH; {@Vertex|@MeshEXT}; $NODE; %s = struct uint;
         %a = OpTypeNodePayloadArrayAMDX %s; %v = var NodePayloadAMDX a"
        => &[
            error("VUID-RuntimeSpirv-ShaderEnqueueAMDX-09191")
                .stage("vertex").at("OpCapability ShaderEnqueueAMDX"),
            error("VUID-RuntimeSpirv-NodePayloadAMDX-09192")
                .stage("vertex").at("%2 = OpVariable %_ptr_NodePayloadAMDX__payloadarr__struct_6 NodePayloadAMDX"),
        ];

    test node_in_a_compute_pipeline_that_is_no_library:
        "@flags {NONE|LIBRARY}; $NODE"
        => &[error("VUID-VkComputePipelineCreateInfo-flags-09178").at("OpCapability ShaderEnqueueAMDX")];

    test node_in_a_graphics_pipeline_without_its_flags:
        "{|@libraries; @flags LIBRARY+EXECUTION_GRAPH}; @MeshEXT; $NODE"
        => &[
            error("VUID-VkGraphicsPipelineCreateInfo-flags-10188")
                .stage("mesh").at("OpCapability ShaderEnqueueAMDX"),
            error("VUID-VkGraphicsPipelineCreateInfo-pStages-10189")
                .stage("mesh").at("OpCapability ShaderEnqueueAMDX"),
        ];

    test cluster_culling_stage_without_its_feature:
        "@device {-clustercullingShader|}; @quirk cluster-culling"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-clustercullingShader-07813")
            .stage("cluster culling")];
}
