//! The limits of each graphics stage.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    test output_array_past_the_last_location:
        "@Vertex; %o = var Output arr4_v4float, Location {29|27}"
        => &[error("VUID-RuntimeSpirv-Location-06272")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output__arr_v4float_uint_4 Output")];

    test double_vector_past_the_last_location:
        "@Vertex; cap Float64; %o = var Output v3double, Location {31|29}"
        => &[error("VUID-RuntimeSpirv-Location-06272")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output_v3double Output")];

    test fragment_output_past_the_last_attachment:
        "@Vertex; @Fragment; %o = var Output v4float, Location {8|7}"
        => &[error("VUID-RuntimeSpirv-Location-06272")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test output_array_that_is_specialized_too_long:
        "@Vertex; %n = OpSpecConstant %uint 99, SpecId 0; %a = OpTypeArray %float %n;
         %o = var Output a, Location 0; @values {33|31}"
        => &[error("VUID-RuntimeSpirv-Location-06272")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output__arr_float_3 Output")];

    test built_ins_count_against_the_output_components:
        "@Vertex; %o = var Output v4float, Location {31|30}; %p = var Output v4float, BuiltIn Position;
         OpStore %p %null_v4float"
        => &[warning("VUID-RuntimeSpirv-Location-06272")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    const DISTANCES = "@Vertex; cap ClipDistance CullDistance";
    test too_many_clip_distances:
        "$DISTANCES; %c = var Output arr{9|8}_float, BuiltIn ClipDistance"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-maxClipDistances-00708")
            .stage("vertex").at("%gl_ClipDistance = OpVariable %_ptr_Output__arr_float_uint_9 Output")];

    test too_many_clip_distances_in_a_shader_object:
        "$DISTANCES; %c = var Output arr{9|8}_float, BuiltIn ClipDistance; @objects NONE"
        => &[error("VUID-VkShaderCreateInfoEXT-pCode-08448")
            .stage("vertex").at("%gl_ClipDistance = OpVariable %_ptr_Output__arr_float_uint_9 Output")];

    test too_many_cull_distances:
        "$DISTANCES; %c = var Output arr{9|8}_float, BuiltIn CullDistance"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-maxCullDistances-00709")
            .stage("vertex").at("%gl_CullDistance = OpVariable %_ptr_Output__arr_float_uint_9 Output")];

    // Compilers declare a cull distance that the shader does not use.
    test too_many_clip_and_cull_distances_together:
        "$DISTANCES;
         %b = struct arr8_float arr1_float, Block, 0: BuiltIn ClipDistance, 1: BuiltIn CullDistance;
         %o = var Output b; %p = OpAccessChain %ptr_Output_arr8_float %o %uint_0; OpStore %p %null_arr8_float;
         {%q = OpAccessChain %ptr_Output_float %o %uint_1 %uint_0; OpStore %q %float_1|}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-maxCombinedClipAndCullDistances-00710")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output__struct_3 Output")];

    test too_many_sample_mask_words:
        "@Vertex; @Fragment; %m = var Output arr{2|1}_int, BuiltIn SampleMask"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-maxSampleMaskWords-00711")
            .stage("fragment").at("%gl_SampleMask = OpVariable %_ptr_Output__arr_int_uint_2 Output")];

    test patch_with_too_many_vertices:
        "@Vertex; @TessellationControl; mode OutputVertices {33|32}; @TessellationEvaluation"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-00713")
            .stage("tessellation control").at("OpExecutionMode %1 OutputVertices 33")];

    test geometry_shader_with_no_output_vertices:
        "@Vertex; @Geometry; mode OutputVertices {0|1}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-00714")
            .stage("geometry").at("OpExecutionMode %1 OutputVertices 0")];

    test geometry_shader_with_too_many_invocations:
        "@Vertex; @Geometry; mode Invocations {33|32}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-00715")
            .stage("geometry").at("OpExecutionMode %1 Invocations 33")];
}
