//! Code, capabilities, stages and specialization.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    // Code
    test null_code:
        "{@code null|}"
        => &[error("VUID-VkShaderModuleCreateInfo-pCode-parameter").stage("")];

    test misaligned_code:
        "{@code shifted|}"
        => &[error("VUID-VkShaderModuleCreateInfo-pCode-parameter")];

    test empty_code:
        "{@code empty|}"
        => &[error("VUID-VkShaderModuleCreateInfo-codeSize-01085").stage("")];

    test code_that_is_not_whole_words:
        "{@code odd|}"
        => &[error("VUID-VkShaderModuleCreateInfo-codeSize-08735")];

    test text_in_place_of_code:
        "{@code text|}"
        => &[error("VUID-VkShaderModuleCreateInfo-pCode-07912").stage("")];

    test code_that_is_cut_off:
        "{@code cut|}"
        => &[error("VUID-VkShaderModuleCreateInfo-pCode-08737").stage("").at("OpCapability Shader")];

    test glsl_for_a_driver_that_takes_it:
        "@device VK_NV_glsl_shader; {@code text|}"
        => &[unchecked("SPVGUARD-glsl").stage("")];

    test kernel_in_place_of_a_shader:
        "{no shader; cap Kernel|}"
        => &[
            error("VUID-VkShaderModuleCreateInfo-pCode-08737").at("OpCapability Kernel"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08738").at("OpCapability Kernel"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08739").at("OpCapability Kernel"),
        ];

    // Capabilities
    test capability_without_its_feature:
        "@device {-shaderInt64|}; cap Int64"
        => &[error("VUID-VkShaderModuleCreateInfo-pCode-08740").at("OpCapability Int64")];

    test capability_without_its_feature_in_a_shader_object:
        "@device {-shaderInt64|}; @objects NONE; cap Int64"
        => &[error("VUID-VkShaderCreateInfoEXT-pCode-08740").at("OpCapability Int64")];

    test extension_that_vulkan_does_not_have:
        "{ext SPV_INTEL_subgroups|}"
        => &[error("VUID-VkShaderModuleCreateInfo-pCode-08741").at(r#"OpExtension "SPV_INTEL_subgroups""#)];

    test extension_that_is_not_enabled:
        "@device {-VK_KHR_shader_clock|}; ext SPV_KHR_shader_clock"
        => &[error("VUID-VkShaderModuleCreateInfo-pCode-08742").at(r#"OpExtension "SPV_KHR_shader_clock""#)];

    // Stages
    test stage_given_as_all_stages:
        "{@quirk all|}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-00706").stage("unknown")];

    test entry_point_that_the_module_lacks:
        "{@quirk misnamed|}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pName-00707")
            .at(r#"OpEntryPoint GLCompute %1 "main""#)];

    test stage_without_code:
        "{@quirk codeless|}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-06845")];

    test inline_code_without_its_feature:
        "@device {-maintenance5|} -graphicsPipelineLibrary; @quirk inline"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-08771")];

    test identifier_beside_inline_code:
        "@quirk inline {identified|}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-06844")];

    test identifier_beside_a_module:
        "{@quirk identified|}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-06848")];

    test misaligned_shader_binary:
        "@objects NONE; @binary {4|0}"
        => &[error("VUID-VkShaderCreateInfoEXT-pCode-08492")];

    test geometry_stage_without_its_feature:
        "@device {-geometryShader|}; @Vertex; @Geometry"
        => &[
            error("VUID-VkPipelineShaderStageCreateInfo-stage-00704").stage("geometry"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08740").stage("geometry").at("OpCapability Geometry"),
        ];

    test geometry_object_without_its_feature:
        "@device {-geometryShader|}; @objects NONE; @Geometry"
        => &[
            error("VUID-VkShaderCreateInfoEXT-stage-08420").stage("geometry"),
            error("VUID-VkShaderCreateInfoEXT-pCode-08740").stage("geometry").at("OpCapability Geometry"),
        ];

    test tessellation_stages_without_their_feature:
        "@device {-tessellationShader|}; @Vertex; @TessellationControl; @TessellationEvaluation"
        => &[
            error("VUID-VkPipelineShaderStageCreateInfo-stage-00705").stage("tessellation evaluation"),
            error("VUID-VkPipelineShaderStageCreateInfo-stage-00705").stage("tessellation control"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08740")
                .stage("tessellation evaluation").at("OpCapability Tessellation"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08740")
                .stage("tessellation control").at("OpCapability Tessellation"),
        ];

    test task_stage_without_its_feature:
        "@device {-taskShader -taskShaderNV|}; @TaskEXT; @MeshEXT"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-02092").stage("task")];

    test mesh_stage_without_its_feature:
        "@device {-meshShader -meshShaderNV|}; @MeshEXT"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-02091").stage("mesh")];

    // Specialization
    const N = "%n = OpSpecConstant %uint 1, SpecId 0";
    test null_map_entries:
        "@values 1; {@quirk entryless|}"
        => &[error("VUID-VkSpecializationInfo-pMapEntries-parameter")];

    test null_specialization_data:
        "@values 1; {@quirk dataless|}"
        => &[error("VUID-VkSpecializationInfo-pData-parameter")];

    test map_entry_that_starts_past_the_data:
        "@values 1; @map 0 {4|0} 4"
        => &[error("VUID-VkSpecializationInfo-offset-00773")];

    test map_entry_that_ends_past_the_data:
        "@values 1; @map 0 {1|0} 4"
        => &[error("VUID-VkSpecializationInfo-pMapEntries-00774")];

    test two_map_entries_for_one_constant:
        "@values 1; @map 0 0 4 {0|1} 0 4"
        => &[error("VUID-VkSpecializationInfo-constantID-04911")];

    test map_entry_of_another_size_than_its_constant:
        "$N; @values 1; @map 0 0 {2|4}"
        => &[error("VUID-VkSpecializationMapEntry-constantID-00776").at("%2 = OpSpecConstant %uint 1")];

    test array_that_is_specialized_to_no_length:
        "$N; @values {0|1}; %a = OpTypeArray %uint %n; %v = var Private a"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06849")
            .at("%_arr_uint_3 = OpTypeArray %uint %3")];

    test array_that_is_specialized_to_no_length_in_a_shader_object:
        "$N; @values {0|1}; %a = OpTypeArray %uint %n; %v = var Private a; @objects NONE"
        => &[error("VUID-VkShaderCreateInfoEXT-pCode-08460").at("%_arr_uint_3 = OpTypeArray %uint %3")];

    // Debug info
    test faulty_debug_info_is_a_warning:
        r#"ext SPV_KHR_non_semantic_info; %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100";
         %file = OpString "a"; %source = OpExtInst %void %set DebugSource {%uint_1|%file}"#
        => &[warning("SPVGUARD-debug-info").at("%8 = OpExtInst %void %1 DebugSource %uint_1")];
}
