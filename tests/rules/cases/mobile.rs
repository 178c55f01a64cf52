//! Arm's tensors, and Qualcomm's tile shading and image processing.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const TENSORS = "cap TensorsARM; ext SPV_ARM_tensors";
    const BOUND = "DescriptorSet 0, Binding 0";
    const READ =
        "@bind TENSOR_ARM 1 COMPUTE; $TENSORS; %t = OpTypeTensorARM %uint %uint_1;
         %v = var UniformConstant t, $BOUND; %l = OpLoad %t %v;
         %x = OpTensorReadARM %arr{5|4}_uint %l %null_arr1_uint";
    test tensor_in_a_stage_that_lacks_them:
        "{@Vertex|}; $TENSORS;
         %t = OpTypeTensorARM %uint %uint_1; %v = var UniformConstant t, $BOUND"
        => &[error("VUID-RuntimeSpirv-shaderTensorSupportedStages-09901")
            .stage("vertex").at("%7 = OpTypeTensorARM %uint %uint_1")];

    test tensor_with_a_shape:
        "$TENSORS; %shape = OpConstantComposite %arr1_uint %uint_4;
         %t = OpTypeTensorARM %uint %uint_1 {%shape|}; %v = var UniformConstant t, $BOUND"
        => &[error("VUID-RuntimeSpirv-OpTypeTensorARM-09902").at("%10 = OpTypeTensorARM %uint %uint_1 %9")];

    test tensor_without_a_rank:
        "$TENSORS; %t = OpTypeTensorARM %uint {|%uint_1}; %v = var UniformConstant t, $BOUND"
        => &[error("VUID-RuntimeSpirv-OpTypeTensorARM-09907").at("%6 = OpTypeTensorARM %uint")];

    test tensor_access_of_too_many_elements:
        "@device maxTensorShaderAccessArrayLength=4; $READ"
        => &[error("VUID-RuntimeSpirv-maxTensorShaderAccessArrayLength-09903")
            .at("%15 = OpTensorReadARM %_arr_uint_uint_5 %14 %12")];

    test tensor_access_of_too_many_bytes:
        "@device maxTensorShaderAccessSize=16; $READ"
        => &[error("VUID-RuntimeSpirv-maxTensorShaderAccessSize-09904")
            .at("%15 = OpTensorReadARM %_arr_uint_uint_5 %14 %12")];

    test misaligned_tensor_in_a_heap:
        "$TENSORS; cap DescriptorHeapEXT UntypedPointersKHR;
         ext SPV_EXT_descriptor_heap SPV_KHR_untyped_pointers; %t = OpTypeTensorARM %uint %uint_1;
         %s = struct t, 0: Offset {16|32}"
        => &[error("VUID-RuntimeSpirv-tensorDescriptorAlignment-11480").at("%2 = OpTypeStruct %7")];

    test graph_capability_in_a_shader_stage:
        "$TENSORS; cap VulkanMemoryModel; OpMemoryModel Logical Vulkan; {cap GraphARM; ext SPV_ARM_graph|}"
        => &[error("VUID-RuntimeSpirv-GraphARM-09922").at("OpCapability GraphARM")];

    const TILES = "cap TileShadingQCOM; ext SPV_QCOM_tile_shading";
    test tile_shading_in_compute_without_its_feature:
        "@device {-tileShading|}; $TILES"
        => &[
            error("VUID-VkShaderModuleCreateInfo-pCode-08740").at("OpCapability TileShadingQCOM"),
            error("VUID-RuntimeSpirv-TileShadingQCOM-10698").at("OpCapability TileShadingQCOM"),
        ];

    test tile_shading_in_a_fragment_stage_without_its_feature:
        "@device {-tileShadingFragmentStage|}; @Vertex; @Fragment; $TILES"
        => &[error("VUID-RuntimeSpirv-TileShadingQCOM-10699")
            .stage("fragment").at("OpCapability TileShadingQCOM")];

    test tile_shading_rate_too_high_in_x:
        "$TILES; no modes; mode TileShadingRateQCOM {16|8} 1 1"
        => &[error("VUID-RuntimeSpirv-x-10702").at("OpExecutionMode %1 TileShadingRateQCOM 16 1 1")];

    test tile_shading_rate_too_high_in_y:
        "$TILES; no modes; mode TileShadingRateQCOM 1 {8|4} 1"
        => &[error("VUID-RuntimeSpirv-y-10703").at("OpExecutionMode %1 TileShadingRateQCOM 1 8 1")];

    test atomic_on_a_tile_without_its_feature:
        "@device {-tileShadingAtomicOps|}; @bind STORAGE_IMAGE 1 COMPUTE; $TILES;
         %image = OpTypeImage %uint 2D 0 0 0 2 R32ui; %v = var TileAttachmentQCOM image, $BOUND;
         %p = OpImageTexelPointer %ptr_Image_uint %v %null_v2int %uint_0;
         %old = OpAtomicExchange %uint %p %uint_2 %uint_0 %uint_1"
        => &[error("VUID-RuntimeSpirv-OpImage-10706")
            .at("%16 = OpImageTexelPointer %_ptr_Image_uint %2 %11 %uint_0")];

    const TEXTURE =
        "@bind COMBINED_IMAGE_SAMPLER 1 COMPUTE; ext SPV_QCOM_image_processing;
         %image = OpTypeImage %float 2D 0";
    const LOADED = "0 1 Unknown; %sampled = OpTypeSampledImage %image; %i = OpLoad %sampled %v";
    const MATCH = "%v4float %i %null_v2uint %i %null_v2uint %null_v2uint";
    test filter_on_a_tile_without_its_feature:
        "@device {-tileShadingImageProcessing|}; $TILES; cap TextureBoxFilterQCOM; $TEXTURE 0 $LOADED;
         %v = var TileAttachmentQCOM sampled, $BOUND;
         %x = OpImageBoxFilterQCOM %v4float %i %null_v2float %null_v2float"
        => &[error("VUID-RuntimeSpirv-tileShadingImageProcessing-10712")
            .at("%14 = OpImageBoxFilterQCOM %v4float %13 %11 %11")];

    test weights_that_are_no_array:
        "cap TextureSampleWeightedQCOM; $TEXTURE {0|1} $LOADED;
         %v = var UniformConstant sampled, $BOUND, WeightTextureQCOM;
         %x = OpImageSampleWeightedQCOM %v4float %i %null_v2float %i"
        => &[error("VUID-RuntimeSpirv-OpImageSampleWeightedQCOM-06980")
            .at("%14 = OpImageSampleWeightedQCOM %v4float %13 %11 %13")];

    test block_match_on_an_array:
        "cap TextureBlockMatchQCOM; $TEXTURE {1|0} $LOADED;
         %v = var UniformConstant sampled, $BOUND, BlockMatchTextureQCOM;
         %x = OpImageBlockMatchSSDQCOM $MATCH"
        => &[error("VUID-RuntimeSpirv-OpImageBlockMatchSSDQCOM-06983")
            .at("%15 = OpImageBlockMatchSSDQCOM %v4float %14 %12 %14 %12 %12")];

    test window_match_on_an_array:
        "cap TextureBlockMatchQCOM TextureBlockMatch2QCOM; ext SPV_QCOM_image_processing2;
         $TEXTURE {1|0} $LOADED;
         %v = var UniformConstant sampled, $BOUND, BlockMatchTextureQCOM, BlockMatchSamplerQCOM;
         %x = OpImageBlockMatchWindowSSDQCOM $MATCH"
        => &[error("VUID-RuntimeSpirv-OpImageBlockMatchWindow-09220")
            .at("%15 = OpImageBlockMatchWindowSSDQCOM %v4float %14 %12 %14 %12 %12")];
}
