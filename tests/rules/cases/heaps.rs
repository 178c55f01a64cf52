//! Descriptor heaps, and samplers that convert from YCbCr.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const HEAP = "@flags DESCRIPTOR_HEAP";
    const FIRST = "DescriptorSet 0, Binding 0";
    const BLOCK = "%b = struct v4uint, Block, 0: Offset 0";
    const UNIFORMS = "$BLOCK; %v = var Uniform b, $FIRST; %x = OpLoad %b %v";
    const BUFFER = "$BLOCK; %v = var StorageBuffer b, $FIRST; %x = OpLoad %b %v";
    const TEXTURE = "%i = OpTypeImage %float 2D 0 0 0 1 Unknown; %t = OpTypeSampledImage %i";
    const ONE_TEXTURE = "$TEXTURE; %v = var UniformConstant t, $FIRST; %l = OpLoad %t %v";
    const INDEX = "%id = var Input uint, BuiltIn LocalInvocationIndex; %n = OpLoad %uint %id";
    test binding_without_a_mapping:
        "$HEAP; @mapping {1|0} constantOffset; $UNIFORMS"
        => &[error("VUID-VkComputePipelineCreateInfo-flags-11312")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test binding_without_a_mapping_in_a_shader_object:
        "@objects DESCRIPTOR_HEAP; @mapping {1|0} constantOffset; $UNIFORMS"
        => &[error("VUID-VkShaderCreateInfoEXT-flags-11292")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test binding_without_a_mapping_in_a_library:
        "$HEAP+LIBRARY; @libraries; @Vertex; @Fragment; @mapping {1|0} constantOffset; $UNIFORMS"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-flags-11312")
            .stage("fragment").at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test mapping_for_another_kind_of_resource:
        "$HEAP; @mapping 0 constantOffset; @resources {64|128}; $BUFFER"
        => &[error("VUID-VkComputePipelineCreateInfo-flags-11312")
            .at("%2 = OpVariable %_ptr_StorageBuffer__struct_3 StorageBuffer")];

    test mapping_without_its_feature:
        "@device {-descriptorHeap|}; $HEAP; @mapping 0 constantOffset"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-descriptorHeap-11314")
            .at(r#"OpEntryPoint GLCompute %1 "main""#)];

    test storage_buffer_in_push_data:
        "$HEAP; @mapping 0 pushDataOffset; {$BUFFER|$UNIFORMS}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-11315")
            .at("%2 = OpVariable %_ptr_StorageBuffer__struct_3 StorageBuffer")];

    test uniform_buffer_past_the_push_data:
        "@device maxPushDataSize=256; $HEAP; @mapping 0 pushDataOffset {244|240}; $UNIFORMS"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-11316")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test uniform_buffer_past_the_shader_record:
        "@device maxShaderGroupStride=64; $HEAP; @RayGenerationKHR;
         @mapping 0 shaderRecordDataOffset {52|48}; $UNIFORMS"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-11317")
            .stage("ray generation").at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test texture_at_an_address:
        "$HEAP; @mapping 0 pushAddressOffset; {$ONE_TEXTURE|$BUFFER}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-11318")
            .at("%2 = OpVariable %_ptr_UniformConstant_7 UniformConstant")];

    test length_of_a_buffer_at_an_address:
        "$HEAP; @mapping 0 {pushAddressOffset|constantOffset};
         %list = OpTypeRuntimeArray %uint, ArrayStride 4; %b = struct list, Block, 0: Offset 0;
         %v = var StorageBuffer b, $FIRST; %x = OpArrayLength %uint %v 0"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-11378").at("%10 = OpArrayLength %uint %2 0")];

    test array_with_an_embedded_sampler:
        "$HEAP; @mapping 0 pushIndex; {@state embedded|}; $TEXTURE; %v = var UniformConstant arr2_t, $FIRST;
         %p = OpAccessChain %ptr_UniformConstant_t %v %uint_0; %l = OpLoad %t %p"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-pNext-11399")
            .at("%2 = OpVariable %_ptr_UniformConstant__arr_7_uint_2 UniformConstant")];

    test buffer_at_an_address_with_a_computed_index:
        "$HEAP; @mapping 0 indirectAddress; $INDEX; $BLOCK; %v = var StorageBuffer arr2_b, $FIRST;
         %p = OpAccessChain %ptr_StorageBuffer_b %v {%n|%uint_1}; %x = OpLoad %b %p"
        => &[error("VUID-RuntimeSpirv-DescriptorSet-11385")
            .at("%16 = OpAccessChain %_ptr_StorageBuffer__struct_4 %3 %15")];

    const CHOICE =
        "$HEAP; cap VariablePointers; $BLOCK; %v = var StorageBuffer b, $FIRST;
         %w = var StorageBuffer b, DescriptorSet 0, Binding 1;
         %p = OpSelect %ptr_StorageBuffer_b %true %v %w; @mapping 0 constantOffset";
    test variable_pointer_over_two_kinds_of_mapping:
        "$CHOICE; @mapping 1 {pushIndex|constantOffset}"
        => &[error("VUID-RuntimeSpirv-source-11387")
            .at("%13 = OpSelect %_ptr_StorageBuffer__struct_4 %true %2 %3")];

    test variable_pointer_into_a_buffer_at_an_address:
        "$CHOICE; @mapping 1 {pushAddressOffset|constantOffset}"
        => &[error("VUID-RuntimeSpirv-DescriptorSet-11388")
            .at("%13 = OpSelect %_ptr_StorageBuffer__struct_4 %true %2 %3")];

    const YCBCR = "@bind COMBINED_IMAGE_SAMPLER 2 COMPUTE; @ycbcr";
    const SAMPLE = "%x = OpImageSampleExplicitLod %v4float %l %null_v2float";
    const GATHER = "$ONE_TEXTURE; %x = OpImageGather %v4float %l %null_v2float %int_0";
    test ycbcr_sampler_with_an_offset:
        "$YCBCR; $ONE_TEXTURE; $SAMPLE {!10 %float_0 %null_v2int|Lod %float_0}"
        => &[error("VUID-RuntimeSpirv-ConstOffset-10718")
            .at("%18 = OpImageSampleExplicitLod %v4float %17 %11 Lod|ConstOffset %float_0 %15")];

    test ycbcr_sampler_in_a_gather:
        "@bind COMBINED_IMAGE_SAMPLER 1 COMPUTE; {@ycbcr|}; $GATHER"
        => &[error("VUID-RuntimeSpirv-OpTypeSampledImage-12206")
            .at("%16 = OpImageGather %v4float %15 %11 %int_0")];

    test ycbcr_sampler_of_a_shader_object_in_a_gather:
        "@objects NONE; @bind COMBINED_IMAGE_SAMPLER 1 COMPUTE; {@ycbcr|}; $GATHER"
        => &[error("VUID-RuntimeSpirv-OpTypeSampledImage-12206")
            .at("%16 = OpImageGather %v4float %15 %11 %int_0")];

    test embedded_ycbcr_sampler_in_a_gather:
        "$HEAP; @mapping 0 constantOffset; @state embedded; {@ycbcr|}; $GATHER"
        => &[error("VUID-RuntimeSpirv-OpTypeSampledImage-12206")
            .at("%16 = OpImageGather %v4float %15 %11 %int_0")];

    test ycbcr_image_in_a_fetch:
        "$YCBCR; cap ImageQuery; $ONE_TEXTURE; %m = OpImage %i %l;
         %x = {OpImageFetch %v4float %m %null_v2int|OpImageQueryLevels %int %m}"
        => &[error("VUID-RuntimeSpirv-OpTypeImage-12207").at("%16 = OpImageFetch %v4float %15 %12")];

    test ycbcr_sampler_with_a_computed_index:
        "$YCBCR; $INDEX; $TEXTURE; %v = var UniformConstant arr2_t, $FIRST;
         %p = OpAccessChain %ptr_UniformConstant_t %v {%n|%uint_1}; %l = OpLoad %t %p; $SAMPLE Lod %float_0"
        => &[error("VUID-RuntimeSpirv-None-12205").at("%21 = OpAccessChain %_ptr_UniformConstant_10 %3 %20")];
}
