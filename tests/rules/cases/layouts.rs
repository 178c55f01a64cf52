//! Descriptor sets and push constants.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const BLOCK = "%b = struct uint, Block, 0: Offset 0";
    const UNIFORM = "$BLOCK; %v = var Uniform b, DescriptorSet 0, Binding 0; %x = OpLoad %b %v";
    const ARRAY =
        "$BLOCK; %v = var Uniform arr3_b, DescriptorSet 0, Binding 0;
         %p = OpAccessChain %ptr_Uniform_b %v %uint_0; %x = OpLoad %b %p";
    test resource_without_a_binding:
        "{|@bind UNIFORM_BUFFER 1 COMPUTE}; $UNIFORM"
        => &[error("VUID-VkComputePipelineCreateInfo-layout-07988")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test binding_that_is_hidden_from_the_stage:
        "@bind UNIFORM_BUFFER 1 {VERTEX|FRAGMENT}; @Vertex; @Fragment; $UNIFORM"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-layout-07988")
            .stage("fragment").at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test binding_that_is_hidden_from_a_librarys_stage:
        "@bind UNIFORM_BUFFER 1 {VERTEX|FRAGMENT}; @Vertex; @Fragment; $UNIFORM; @libraries"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-layout-07988")
            .stage("fragment").at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test resource_in_a_set_that_a_library_leaves_open:
        "@bind UNIFORM_BUFFER 1 FRAGMENT; {@quirk open-set|}; @Vertex; @Fragment; $UNIFORM; @libraries"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-layout-07988")
            .stage("fragment").at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test only_a_used_resource_needs_its_set:
        "@bind UNIFORM_BUFFER 1 COMPUTE; @quirk open-set; $BLOCK;
         %v = var Uniform b, DescriptorSet 0, Binding 0; {%x = OpLoad %b %v|}"
        => &[error("VUID-VkComputePipelineCreateInfo-layout-07988")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test binding_that_is_hidden_from_a_ray_tracing_stage:
        "@bind UNIFORM_BUFFER 1 {COMPUTE|RAYGEN_KHR}; @RayGenerationKHR; $UNIFORM"
        => &[error("VUID-VkRayTracingPipelineCreateInfoKHR-layout-07988")
            .stage("ray generation").at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test resource_in_a_set_past_the_last:
        "@bind UNIFORM_BUFFER 1 COMPUTE; $BLOCK; %v = var Uniform b, DescriptorSet 1, Binding 0;
         {%x = OpLoad %b %v|}"
        => &[error("VUID-VkComputePipelineCreateInfo-layout-07988")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test resource_without_a_binding_in_a_shader_object:
        "@objects NONE; {|@bind UNIFORM_BUFFER 1 COMPUTE}; $UNIFORM"
        => &[error("VUID-VkShaderCreateInfoEXT-codeType-10383")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test uniform_block_on_a_storage_buffer:
        "@bind {STORAGE_BUFFER|UNIFORM_BUFFER_DYNAMIC} 1 COMPUTE; $UNIFORM"
        => &[error("VUID-VkComputePipelineCreateInfo-layout-07990")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test sampled_image_on_a_sampler:
        "@bind {SAMPLER|COMBINED_IMAGE_SAMPLER} 1 COMPUTE; %t = OpTypeImage %float 2D 0 0 0 1 Unknown;
         %v = var UniformConstant t, DescriptorSet 0, Binding 0; %x = OpLoad %t %v"
        => &[error("VUID-VkComputePipelineCreateInfo-layout-07990")
            .at("%2 = OpVariable %_ptr_UniformConstant_6 UniformConstant")];

    test array_that_is_longer_than_its_binding:
        "@bind UNIFORM_BUFFER {2|3} COMPUTE; $ARRAY"
        => &[error("VUID-VkComputePipelineCreateInfo-layout-07991")
            .at("%2 = OpVariable %_ptr_Uniform__arr__struct_3_uint_3 Uniform")];

    test array_on_an_inline_uniform_block:
        "@bind {INLINE_UNIFORM_BLOCK|UNIFORM_BUFFER} 4 COMPUTE; $ARRAY"
        => &[error("VUID-VkComputePipelineCreateInfo-None-10391")
            .at("%2 = OpVariable %_ptr_Uniform__arr__struct_3_uint_3 Uniform")];

    const PUSHED =
        "%b = struct uint uint, Block, 0: Offset 0, 1: Offset 4; %v = var PushConstant b;
         %p = OpAccessChain %ptr_PushConstant_uint %v %uint_1; %x = OpLoad %uint %p";
    test push_constants_that_are_hidden_from_the_stage:
        "@push 0 8 {VERTEX|COMPUTE}; $PUSHED"
        => &[error("VUID-VkComputePipelineCreateInfo-layout-07987")
            .at("%2 = OpVariable %_ptr_PushConstant__struct_3 PushConstant")];

    test push_constant_outside_its_range:
        "@push 0 {4|8} COMPUTE; $PUSHED"
        => &[error("VUID-VkComputePipelineCreateInfo-layout-10069")
            .at("%2 = OpVariable %_ptr_PushConstant__struct_3 PushConstant")];

    test push_constant_outside_its_range_in_a_shader_object:
        "@push 0 {4|8} COMPUTE; $PUSHED; @objects NONE"
        => &[error("VUID-VkShaderCreateInfoEXT-codeType-10065")
            .at("%2 = OpVariable %_ptr_PushConstant__struct_3 PushConstant")];
}
