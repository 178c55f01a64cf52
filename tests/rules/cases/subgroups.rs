//! Subgroups and cooperative matrices.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const CAPS = "cap GroupNonUniformBallot GroupNonUniformQuad GroupNonUniformArithmetic";
    const LANE = "$CAPS; %lane = OpIAdd %uint %uint_0 %uint_1; @device {-subgroupBroadcastDynamicId|}";
    const ONLY_COMPUTE = r#"subgroupSupportedStages=["VK_SHADER_STAGE_COMPUTE_BIT"]"#;
    test wide_subgroup_operation_without_its_feature:
        "@device {-shaderSubgroupExtendedTypes|}; $CAPS Int64;
         %x = OpGroupNonUniformIAdd %uint64 %uint_3 Reduce %uint64_1"
        => &[error("VUID-RuntimeSpirv-None-06275")
            .at("%9 = OpGroupNonUniformIAdd %ulong %uint_3 Reduce %ulong_1")];

    test dynamic_quad_broadcast_without_its_feature:
        "$LANE; %x = OpGroupNonUniformQuadBroadcast %uint %uint_3 %uint_1 %lane"
        => &[error("VUID-RuntimeSpirv-subgroupBroadcastDynamicId-06276")
            .at("%10 = OpGroupNonUniformQuadBroadcast %uint %uint_3 %uint_1 %9")];

    test dynamic_broadcast_without_its_feature:
        "$LANE; %x = OpGroupNonUniformBroadcast %uint %uint_3 %uint_1 %lane"
        => &[error("VUID-RuntimeSpirv-subgroupBroadcastDynamicId-06277")
            .at("%10 = OpGroupNonUniformBroadcast %uint %uint_3 %uint_1 %9")];

    test quad_operation_in_a_stage_that_lacks_them:
        "@device subgroupQuadOperationsInAllStages={false|true}; @MeshEXT; $CAPS;
         %x = OpGroupNonUniformQuadSwap %uint %uint_3 %uint_1 %uint_0"
        => &[error("VUID-RuntimeSpirv-None-06342")
            .stage("mesh").at("%9 = OpGroupNonUniformQuadSwap %uint %uint_3 %uint_1 %uint_0")];

    test subgroup_operation_in_a_stage_that_lacks_them:
        "@device $ONLY_COMPUTE; {@Vertex|}; $CAPS; %x = OpGroupNonUniformElect %bool %uint_3"
        => &[error("VUID-RuntimeSpirv-None-06343")
            .stage("vertex").at("%8 = OpGroupNonUniformElect %bool %uint_3")];

    const UNIFORM = "ext SPV_KHR_subgroup_uniform_control_flow; mode SubgroupUniformControlFlowKHR";
    test uniform_control_flow_in_a_stage_without_subgroups:
        "@device $ONLY_COMPUTE; {@Vertex|}; $UNIFORM"
        => &[error("VUID-RuntimeSpirv-SubgroupUniformControlFlowKHR-06379")
            .stage("vertex").at("OpExecutionMode %1 SubgroupUniformControlFlowKHR")];

    test uniform_control_flow_without_its_feature:
        "@device {-shaderSubgroupUniformControlFlow -VK_KHR_shader_subgroup_uniform_control_flow api=1.2|};
         $UNIFORM"
        => &[
            error("VUID-RuntimeSpirv-SubgroupUniformControlFlowKHR-06379")
                .at("OpExecutionMode %1 SubgroupUniformControlFlowKHR"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08742")
                .at(r#"OpExtension "SPV_KHR_subgroup_uniform_control_flow""#),
        ];

    test maximal_reconvergence_around_a_shader_call:
        "@RayGenerationKHR; ext SPV_KHR_maximal_reconvergence; mode MaximallyReconvergesKHR;
         %data = var CallableDataKHR uint; {OpExecuteCallableKHR %uint_0 %data|}"
        => &[error("VUID-RuntimeSpirv-MaximallyReconvergesKHR-09565")
            .stage("ray generation").at("OpExecutionMode %1 MaximallyReconvergesKHR")];

    test clustered_rotation_without_its_feature:
        "@device {-shaderSubgroupRotateClustered|}; cap GroupNonUniformRotateKHR;
         ext SPV_KHR_subgroup_rotate; %x = OpGroupNonUniformRotateKHR %uint %uint_3 %uint_1 %uint_1 %uint_2"
        => &[error("VUID-RuntimeSpirv-shaderSubgroupRotateClustered-09566")
            .at("%9 = OpGroupNonUniformRotateKHR %uint %uint_3 %uint_1 %uint_1 %uint_2")];

    test varying_size_without_its_feature:
        "@device {-subgroupSizeControl|}; @stage ALLOW_VARYING_SUBGROUP_SIZE"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-flags-02784")
            .at(r#"OpEntryPoint GLCompute %1 "main""#)];

    test varying_size_without_its_feature_in_a_shader_object:
        "@device {-subgroupSizeControl|}; @objects ALLOW_VARYING_SUBGROUP_SIZE"
        => &[error("VUID-VkShaderCreateInfoEXT-flags-09404").at(r#"OpEntryPoint GLCompute %1 "main""#)];

    test full_subgroups_without_their_feature:
        "@device {-computeFullSubgroups|}; @stage REQUIRE_FULL_SUBGROUPS; mode LocalSize 8 1 1"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-flags-02785")
            .at(r#"OpEntryPoint GLCompute %1 "main""#)];

    test full_subgroups_in_a_vertex_shader:
        "@Vertex; @stage {REQUIRE_FULL_SUBGROUPS|NONE}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-flags-08988").stage("vertex")];

    test workgroup_that_does_not_fill_the_largest_subgroup:
        "@stage ALLOW_VARYING_SUBGROUP_SIZE+REQUIRE_FULL_SUBGROUPS; mode LocalSize {36|64} 1 1"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-flags-02758")
            .at("OpExecutionMode %1 LocalSize 36 1 1")];

    test workgroup_that_does_not_fill_its_subgroups:
        "@stage REQUIRE_FULL_SUBGROUPS; mode LocalSize {12|8} 1 1"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-flags-02759")
            .at("OpExecutionMode %1 LocalSize 12 1 1")];

    test workgroup_that_does_not_fill_its_subgroups_in_a_shader_object:
        "@objects REQUIRE_FULL_SUBGROUPS; mode LocalSize {12|8} 1 1"
        => &[error("VUID-VkShaderCreateInfoEXT-flags-08417").at("OpExecutionMode %1 LocalSize 12 1 1")];

    test workgroup_that_does_not_fill_the_required_size:
        "@stage REQUIRE_FULL_SUBGROUPS; @size 8; mode LocalSize {12|8} 1 1"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-02757")
            .at("OpExecutionMode %1 LocalSize 12 1 1")];

    test required_size_that_may_also_vary:
        "@stage {ALLOW_VARYING_SUBGROUP_SIZE|NONE}; @size 8"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-02754")];

    test required_size_in_a_stage_that_takes_none:
        "{@Vertex|}; @size 8"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-02755").stage("vertex")];

    test workgroup_with_too_many_subgroups:
        "@size 8; mode LocalSize {257|256} 1 1"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-02756")
            .at("OpExecutionMode %1 LocalSize 257 1 1")];

    test required_size_that_is_no_power_of_two:
        "@size {12|8}"
        => &[error("VUID-VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02760")];

    test required_size_below_the_limit:
        "@size {4|8}"
        => &[error("VUID-VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02761")];

    test required_size_above_the_limit:
        "@size {128|8}"
        => &[error("VUID-VkPipelineShaderStageRequiredSubgroupSizeCreateInfo-requiredSubgroupSize-02762")
            .at(r#"OpEntryPoint GLCompute %1 "main""#)];

    const MATRICES =
        "cap CooperativeMatrixKHR Float16 VulkanMemoryModel; ext SPV_KHR_cooperative_matrix;
         OpMemoryModel Logical Vulkan";
    const HALVES = "OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_8";
    const ONE = "$MATRICES; %c = $HALVES %uint_2; %x = OpCopyObject %c %null_c";
    const WHOLE = "@spirv 6; mode LocalSize 8 1 1";
    test cooperative_matrix_in_a_stage_that_lacks_them:
        "@spirv 6; {@MeshEXT|}; $WHOLE; $ONE"
        => &[error("VUID-RuntimeSpirv-cooperativeMatrixSupportedStages-08985")
            .stage("mesh").at("%9 = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_8 %uint_2")];

    test cooperative_matrix_of_an_unsupported_size:
        "@device -cooperativeMatrixFlexibleDimensions; $WHOLE; $MATRICES;
         %c = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_{12|8} %uint_2;
         %x = OpCopyObject %c %null_c"
        => &[error("VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10163")
            .at("%10 = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_12 %uint_2")];

    test saturating_matrix_product_unsupported:
        "@device -cooperativeMatrixFlexibleDimensions; $WHOLE; $ONE; %a = $HALVES %uint_0;
         %b = $HALVES %uint_1; %y = OpCooperativeMatrixMulAddKHR %c %null_a %null_b %x {!16|}"
        => &[error("VUID-RuntimeSpirv-OpCooperativeMatrixMulAddKHR-10060")
            .at("%19 = OpCooperativeMatrixMulAddKHR %9 %15 %16 %18 SaturatingAccumulationKHR")];

    test cooperative_matrix_in_old_spirv_without_full_subgroups:
        "@stage {NONE|REQUIRE_FULL_SUBGROUPS}; mode LocalSize 8 1 1; $ONE"
        => &[error("VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10770")
            .at("%9 = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_8 %uint_2")];

    test cooperative_matrix_in_an_old_shader_object_without_full_subgroups:
        "@objects {NONE|REQUIRE_FULL_SUBGROUPS}; mode LocalSize 8 1 1; $ONE"
        => &[error("VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10771")
            .at("%9 = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_8 %uint_2")];

    test cooperative_matrix_in_a_workgroup_with_a_partial_subgroup:
        "@spirv 6; mode LocalSize {12|8} 1 1; $ONE"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-module-08987")
            .at("OpExecutionMode %1 LocalSize 12 1 1")];
}
