//! Workgroups, shared memory, and task and mesh shaders.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    test workgroup_too_large_in_x:
        "mode LocalSize {1025|1024} 1 1"
        => &[
            error("VUID-RuntimeSpirv-x-06429").at("OpExecutionMode %1 LocalSize 1025 1 1"),
            error("VUID-RuntimeSpirv-x-06432").at("OpExecutionMode %1 LocalSize 1025 1 1"),
        ];

    test workgroup_too_large_in_y:
        "mode LocalSize 1 {1025|1024} 1"
        => &[
            error("VUID-RuntimeSpirv-y-06430").at("OpExecutionMode %1 LocalSize 1 1025 1"),
            error("VUID-RuntimeSpirv-x-06432").at("OpExecutionMode %1 LocalSize 1 1025 1"),
        ];

    test workgroup_too_large_in_z:
        "mode LocalSize 1 1 {65|64}"
        => &[error("VUID-RuntimeSpirv-z-06431").at("OpExecutionMode %1 LocalSize 1 1 65")];

    test workgroup_with_too_many_invocations:
        "mode LocalSize 32 {33|32} 1"
        => &[error("VUID-RuntimeSpirv-x-06432").at("OpExecutionMode %1 LocalSize 32 33 1")];

    test size_by_ids_without_maintenance4:
        "@device {-maintenance4|}; mode LocalSizeId %uint_1 %uint_1 %uint_1"
        => &[error("VUID-RuntimeSpirv-LocalSizeId-06434")
            .at("OpExecutionModeId %1 LocalSizeId %uint_1 %uint_1 %uint_1")];

    test too_much_shared_memory:
        "%v = var Workgroup arr{8193|8192}_uint"
        => &[error("VUID-RuntimeSpirv-Workgroup-06530")
            .at("%2 = OpVariable %_ptr_Workgroup__arr_uint_uint_8193 Workgroup")];

    test zeroed_shared_memory_without_its_feature:
        "@device {-shaderZeroInitializeWorkgroupMemory|}; %v = var Workgroup uint %null_uint"
        => &[error("VUID-RuntimeSpirv-shaderZeroInitializeWorkgroupMemory-06372")
            .at("%2 = OpVariable %_ptr_Workgroup_uint Workgroup %7")];

    test task_workgroup_too_large_in_x:
        "@TaskEXT; mode LocalSize {2048|128} 1 1; @MeshEXT"
        => &[
            error("VUID-RuntimeSpirv-TaskEXT-07291")
                .stage("task").at("OpExecutionMode %1 LocalSize 2048 1 1"),
            error("VUID-RuntimeSpirv-TaskEXT-07294")
                .stage("task").at("OpExecutionMode %1 LocalSize 2048 1 1"),
        ];

    test task_workgroup_too_large_in_y:
        "@TaskEXT; mode LocalSize 1 {2048|128} 1; @MeshEXT"
        => &[
            error("VUID-RuntimeSpirv-TaskEXT-07292")
                .stage("task").at("OpExecutionMode %1 LocalSize 1 2048 1"),
            error("VUID-RuntimeSpirv-TaskEXT-07294")
                .stage("task").at("OpExecutionMode %1 LocalSize 1 2048 1"),
        ];

    test task_workgroup_too_large_in_z:
        "@TaskEXT; mode LocalSize 1 1 {2048|128}; @MeshEXT"
        => &[
            error("VUID-RuntimeSpirv-TaskEXT-07293")
                .stage("task").at("OpExecutionMode %1 LocalSize 1 1 2048"),
            error("VUID-RuntimeSpirv-TaskEXT-07294")
                .stage("task").at("OpExecutionMode %1 LocalSize 1 1 2048"),
        ];

    test mesh_workgroup_too_large_in_x:
        "@MeshEXT; mode LocalSize {2048|128} 1 1"
        => &[
            error("VUID-RuntimeSpirv-MeshEXT-07295")
                .stage("mesh").at("OpExecutionMode %1 LocalSize 2048 1 1"),
            error("VUID-RuntimeSpirv-MeshEXT-07298")
                .stage("mesh").at("OpExecutionMode %1 LocalSize 2048 1 1"),
        ];

    test mesh_workgroup_too_large_in_y:
        "@MeshEXT; mode LocalSize 1 {2048|128} 1"
        => &[
            error("VUID-RuntimeSpirv-MeshEXT-07296")
                .stage("mesh").at("OpExecutionMode %1 LocalSize 1 2048 1"),
            error("VUID-RuntimeSpirv-MeshEXT-07298")
                .stage("mesh").at("OpExecutionMode %1 LocalSize 1 2048 1"),
        ];

    test mesh_workgroup_too_large_in_z:
        "@MeshEXT; mode LocalSize 1 1 {2048|128}"
        => &[
            error("VUID-RuntimeSpirv-MeshEXT-07297")
                .stage("mesh").at("OpExecutionMode %1 LocalSize 1 1 2048"),
            error("VUID-RuntimeSpirv-MeshEXT-07298")
                .stage("mesh").at("OpExecutionMode %1 LocalSize 1 1 2048"),
        ];

    test nv_mesh_workgroup_too_large:
        "@MeshNV; mode LocalSize {33|32} 1 1"
        => &[
            error("SPVGUARD-nv-mesh-workgroup-size").stage("mesh").at("OpExecutionMode %1 LocalSize 33 1 1"),
            error("SPVGUARD-nv-mesh-workgroup-size").stage("mesh").at("OpExecutionMode %1 LocalSize 33 1 1"),
        ];

    test nv_mesh_shader_with_too_much_memory:
        "@MeshNV; %v = var Workgroup arr{4097|4096}_uint"
        => &[error("SPVGUARD-nv-mesh-memory")
            .stage("mesh").at("%2 = OpVariable %_ptr_Workgroup__arr_uint_uint_4097 Workgroup")];

    const LAUNCH = "OpEmitMeshTasksEXT %uint_1 %uint_1 %uint_1 %p";
    test task_shader_with_too_much_shared_memory:
        "@TaskEXT; %v = var Workgroup arr{8193|8192}_uint; @MeshEXT"
        => &[
            error("VUID-RuntimeSpirv-maxTaskSharedMemorySize-08759")
                .stage("task").at("%2 = OpVariable %_ptr_Workgroup__arr_uint_uint_8193 Workgroup"),
            error("VUID-RuntimeSpirv-maxTaskPayloadAndSharedMemorySize-08760")
                .stage("task").at("%2 = OpVariable %_ptr_Workgroup__arr_uint_uint_8193 Workgroup"),
        ];

    test task_payload_too_large:
        "@TaskEXT; %p = var TaskPayloadWorkgroupEXT arr{4097|4096}_uint; $LAUNCH; @MeshEXT"
        => &[error("VUID-RuntimeSpirv-maxTaskPayloadSize-08758")
            .stage("task").at("%2 = OpVariable %_ptr_TaskPayloadWorkgroupEXT__arr_uint_uint_4097 TaskPayloadWorkgroupEXT")];

    test task_payload_and_shared_memory_too_large_together:
        "@TaskEXT; %p = var TaskPayloadWorkgroupEXT arr4096_uint; %v = var Workgroup arr{4097|4096}_uint;
         $LAUNCH; @MeshEXT"
        => &[error("VUID-RuntimeSpirv-maxTaskPayloadAndSharedMemorySize-08760")
            .stage("task").at("%3 = OpVariable %_ptr_Workgroup__arr_uint_uint_4097 Workgroup")];

    test mesh_shader_with_too_much_shared_memory:
        "@MeshEXT; %v = var Workgroup arr{7169|7168}_uint"
        => &[
            error("VUID-RuntimeSpirv-maxMeshSharedMemorySize-08754")
                .stage("mesh").at("%2 = OpVariable %_ptr_Workgroup__arr_uint_uint_7169 Workgroup"),
            error("VUID-RuntimeSpirv-maxMeshPayloadAndSharedMemorySize-08755")
                .stage("mesh").at("%2 = OpVariable %_ptr_Workgroup__arr_uint_uint_7169 Workgroup"),
        ];

    const PAYLOAD = "%p = var TaskPayloadWorkgroupEXT arr4096_uint";
    test mesh_payload_and_shared_memory_too_large_together:
        "@TaskEXT; $PAYLOAD; $LAUNCH; @MeshEXT; $PAYLOAD; %v = var Workgroup arr{3073|3072}_uint"
        => &[error("VUID-RuntimeSpirv-maxMeshPayloadAndSharedMemorySize-08755")
            .stage("mesh").at("%2 = OpVariable %_ptr_TaskPayloadWorkgroupEXT__arr_uint_uint_4096 TaskPayloadWorkgroupEXT")];

    test too_many_mesh_workgroups_in_x:
        "@TaskEXT; OpEmitMeshTasksEXT %uint_{65536|65535} %uint_1 %uint_1; @MeshEXT"
        => &[error("VUID-RuntimeSpirv-TaskEXT-07299")
            .stage("task").at("OpEmitMeshTasksEXT %uint_65536 %uint_1 %uint_1")];

    test too_many_mesh_workgroups_in_y:
        "@TaskEXT; OpEmitMeshTasksEXT %uint_1 %uint_{65536|65535} %uint_1; @MeshEXT"
        => &[error("VUID-RuntimeSpirv-TaskEXT-07300")
            .stage("task").at("OpEmitMeshTasksEXT %uint_1 %uint_65536 %uint_1")];

    test too_many_mesh_workgroups_in_z:
        "@TaskEXT; OpEmitMeshTasksEXT %uint_1 %uint_1 %uint_{65536|65535}; @MeshEXT"
        => &[error("VUID-RuntimeSpirv-TaskEXT-07301")
            .stage("task").at("OpEmitMeshTasksEXT %uint_1 %uint_1 %uint_65536")];

    test too_many_mesh_workgroups_in_all:
        "@TaskEXT; OpEmitMeshTasksEXT %uint_2048 %uint_2048 %uint_{2|1}; @MeshEXT"
        => &[error("VUID-RuntimeSpirv-TaskEXT-07302")
            .stage("task").at("OpEmitMeshTasksEXT %uint_2048 %uint_2048 %uint_2")];

    test mesh_with_too_many_vertices:
        "@MeshEXT; mode OutputVertices {257|256}"
        => &[error("VUID-RuntimeSpirv-MeshEXT-07115")
            .stage("mesh").at("OpExecutionMode %1 OutputVertices 257")];

    test mesh_with_too_many_primitives:
        "@MeshEXT; mode OutputPrimitivesEXT {257|256}"
        => &[error("VUID-RuntimeSpirv-MeshEXT-07116")
            .stage("mesh").at("OpExecutionMode %1 OutputPrimitivesEXT 257")];

    test mesh_shader_that_reads_its_output:
        "@MeshEXT; %o = var Output arr3_float, Location 0; %p = OpAccessChain %ptr_Output_float %o %uint_0;
         {%x = OpLoad %float %p|OpStore %p %float_1}"
        => &[error("VUID-StandaloneSpirv-MeshEXT-07107").stage("mesh").at("%14 = OpLoad %float %13")];

    test more_vertices_set_than_declared:
        "@MeshEXT; OpSetMeshOutputsEXT %uint_{4|3} %uint_1"
        => &[error("VUID-RuntimeSpirv-MeshEXT-07332")
            .stage("mesh").at("OpSetMeshOutputsEXT %uint_4 %uint_1")];

    test more_primitives_set_than_declared:
        "@MeshEXT; OpSetMeshOutputsEXT %uint_3 %uint_{2|1}"
        => &[error("VUID-RuntimeSpirv-MeshEXT-07333")
            .stage("mesh").at("OpSetMeshOutputsEXT %uint_3 %uint_2")];

    test more_primitives_set_than_declared_once_specialized:
        "@MeshEXT; %n = OpSpecConstant %uint 9, SpecId 0; OpSetMeshOutputsEXT %uint_3 %n; @values {2|1}"
        => &[error("VUID-RuntimeSpirv-MeshEXT-07333").stage("mesh").at("OpSetMeshOutputsEXT %uint_3 %2")];

    // 225 vertices are rounded up to 256.
    test mesh_outputs_too_large_once_rounded_up:
        "@MeshEXT; mode OutputVertices {225|224}; %o = var Output arr{225|224}_arr9_v4float, Location 0"
        => &[error("VUID-RuntimeSpirv-maxMeshOutputMemorySize-08756")
            .stage("mesh").at(r#"OpEntryPoint MeshEXT %1 "main" %2"#)];

    test mesh_payload_and_outputs_too_large_together:
        "@TaskEXT; $PAYLOAD; $LAUNCH; @MeshEXT; $PAYLOAD; mode OutputVertices 256;
         %o = var Output arr256_arr{8|7}_v4float, Location 0"
        => &[error("VUID-RuntimeSpirv-maxMeshPayloadAndOutputMemorySize-08757")
            .stage("mesh").at(r#"OpEntryPoint MeshEXT %1 "main" %2 %3"#)];

    test mesh_points_without_a_point_size:
        "@device {-maintenance5|}; @MeshEXT; no modes; mode LocalSize 1 1 1; mode OutputVertices 1;
         mode OutputPrimitivesEXT 1; mode OutputPoints; OpSetMeshOutputsEXT %uint_1 %uint_1"
        => &[error("VUID-RuntimeSpirv-MeshEXT-09218").stage("mesh").at("OpExecutionMode %1 OutputPoints")];

    test derivatives_in_a_mesh_shader_unsupported:
        "@device meshAndTaskShaderDerivatives={false|true}; @MeshEXT; mode LocalSize 4 1 1;
         cap ComputeDerivativeGroupLinearKHR; ext SPV_KHR_compute_shader_derivatives;
         mode DerivativeGroupLinearKHR"
        => &[error("VUID-RuntimeSpirv-meshAndTaskShaderDerivatives-10153")
            .stage("mesh").at("OpExecutionMode %1 DerivativeGroupLinearKHR")];

    test shading_rate_in_a_mesh_shader_without_its_feature:
        "@device {-primitiveFragmentShadingRateMeshShader|}; @MeshEXT; cap FragmentShadingRateKHR;
         ext SPV_KHR_fragment_shading_rate;
         %rate = var Output arr1_int, BuiltIn PrimitiveShadingRateKHR, PerPrimitiveEXT"
        => &[error("VUID-PrimitiveShadingRateKHR-PrimitiveShadingRateKHR-12275")
            .stage("mesh").at("%2 = OpVariable %_ptr_Output__arr_int_uint_1 Output")];

    test payload_that_the_task_shader_does_not_give:
        "@TaskEXT; {|$PAYLOAD; $LAUNCH}; @MeshEXT; $PAYLOAD; %x = OpLoad %arr4096_uint %p"
        => &[warning("VUID-RuntimeSpirv-MeshEXT-10883")
            .stage("mesh").at("%2 = OpVariable %_ptr_TaskPayloadWorkgroupEXT__arr_uint_uint_4096 TaskPayloadWorkgroupEXT")];

    test task_and_mesh_shaders_of_different_extensions:
        "@Task{NV|EXT}; @MeshEXT"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-TaskNV-07063")
            .stage("mesh").at(r#"OpEntryPoint MeshEXT %1 "main""#)];

    const DRAW_INDEX = "@MeshEXT; cap DrawParameters; %i = var Input uint, BuiltIn DrawIndex";
    test draw_index_behind_a_task_shader:
        "{@TaskEXT|}; $DRAW_INDEX"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-09631")
            .stage("mesh").at("%2 = OpVariable %_ptr_Input_uint Input")];

    test draw_index_in_a_mesh_object_that_may_have_a_task_shader:
        "@objects {NONE|NO_TASK_SHADER}; $DRAW_INDEX"
        => &[error("VUID-vkCreateShadersEXT-pCreateInfos-09632")
            .stage("mesh").at("%2 = OpVariable %_ptr_Input_uint Input")];
}
