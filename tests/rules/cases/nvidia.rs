//! NVIDIA's rays, meshes, matrices and vectors.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const SCENE =
        "@bind ACCELERATION_STRUCTURE_KHR 1 RAYGEN_KHR; @RayGenerationKHR;
         %payload = var RayPayloadKHR uint; cap RayTraversalPrimitiveCullingKHR;
         %as = OpTypeAccelerationStructureKHR; %v = var UniformConstant as, DescriptorSet 0, Binding 0";
    const RAY = "%uint_255 %uint_0 %uint_0 %uint_0 %null_v3float %float_0 %null_v3float %float_1";
    const OBJECT =
        "$SCENE; cap ShaderInvocationReorderNV; ext SPV_NV_shader_invocation_reorder;
         %hit = OpTypeHitObjectNV; %h = var Function hit; %scene = OpLoad %as %v";
    const MOTION =
        "@flags {NONE|ALLOW_MOTION}; cap RayTracingMotionBlurNV; ext SPV_NV_ray_tracing_motion_blur";
    test nv_hit_object_that_skips_triangles_and_boxes:
        "$OBJECT; OpHitObjectTraceRayNV %h %scene %uint_{768|256} $RAY %payload"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayNV-07712")
            .stage("ray generation").at("OpHitObjectTraceRayNV %21 %22 %uint_768 %uint_255 %uint_0 %uint_0 %uint_0 %17 %float_0 %17 %float_1 %2")];

    test nv_hit_object_that_skips_and_culls_triangles:
        "$OBJECT; OpHitObjectTraceRayNV %h %scene %uint_{272|16} $RAY %payload"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayNV-07713")
            .stage("ray generation").at("OpHitObjectTraceRayNV %21 %22 %uint_272 %uint_255 %uint_0 %uint_0 %uint_0 %17 %float_0 %17 %float_1 %2")];

    test nv_hit_object_that_is_opaque_and_not:
        "$OBJECT; OpHitObjectTraceRayNV %h %scene %uint_{3|1} $RAY %payload"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayNV-07714")
            .stage("ray generation").at("OpHitObjectTraceRayNV %21 %22 %uint_3 %uint_255 %uint_0 %uint_0 %uint_0 %17 %float_0 %17 %float_1 %2")];

    test nv_hit_object_that_skips_triangles_where_the_pipeline_skips_boxes:
        "@flags {SKIP_AABBS|SKIP_TRIANGLES}; $OBJECT;
         OpHitObjectTraceRayNV %h %scene %uint_256 $RAY %payload"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayNV-07715")
            .stage("ray generation").at("OpHitObjectTraceRayNV %21 %22 %uint_256 %uint_255 %uint_0 %uint_0 %uint_0 %17 %float_0 %17 %float_1 %2")];

    test nv_hit_object_that_skips_boxes_where_the_pipeline_skips_triangles:
        "@flags {SKIP_TRIANGLES|SKIP_AABBS}; $OBJECT;
         OpHitObjectTraceRayNV %h %scene %uint_512 $RAY %payload"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayNV-07716")
            .stage("ray generation").at("OpHitObjectTraceRayNV %21 %22 %uint_512 %uint_255 %uint_0 %uint_0 %uint_0 %17 %float_0 %17 %float_1 %2")];

    test nv_hit_object_with_motion_that_the_pipeline_does_not_allow:
        "$OBJECT; $MOTION; OpHitObjectTraceRayMotionNV %h %scene %uint_1 $RAY %float_0 %payload"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayMotionNV-07711")
            .stage("ray generation").at("OpHitObjectTraceRayMotionNV %21 %22 %uint_1 %uint_255 %uint_0 %uint_0 %uint_0 %17 %float_0 %17 %float_1 %float_0 %2")];

    test ray_with_motion_that_the_pipeline_does_not_allow:
        "$SCENE; $MOTION; %scene = OpLoad %as %v; OpTraceRayMotionNV %scene %uint_1 $RAY %float_0 %payload"
        => &[error("VUID-RuntimeSpirv-OpTraceRayMotionNV-06367")
            .stage("ray generation").at("OpTraceRayMotionNV %19 %uint_1 %uint_255 %uint_0 %uint_0 %uint_0 %15 %float_0 %15 %float_1 %float_0 %2")];

    test nv_mesh_with_too_many_vertices:
        "@MeshNV; mode OutputVertices {257|256}"
        => &[error("VUID-RuntimeSpirv-MeshNV-07113")
            .stage("mesh").at("OpExecutionMode %1 OutputVertices 257")];

    test nv_mesh_with_too_many_primitives:
        "@MeshNV; mode OutputPrimitivesEXT {513|512}"
        => &[error("VUID-RuntimeSpirv-MeshNV-07114")
            .stage("mesh").at("OpExecutionMode %1 OutputPrimitivesEXT 513")];

    test atomic_on_halves_without_its_feature:
        "@device {-shaderFloat16VectorAtomics|}; cap Float16 AtomicFloat16VectorNV;
         ext SPV_NV_shader_atomic_fp16_vector; %p = var Workgroup v2half;
         %old = OpAtomicExchange %v2half %p %uint_2 %uint_0 %null_v2half"
        => &[
            error("VUID-VkShaderModuleCreateInfo-pCode-08740").at("OpCapability AtomicFloat16VectorNV"),
            error("VUID-RuntimeSpirv-shaderFloat16VectorAtomics-09581")
                .at("%13 = OpAtomicExchange %v2half %2 %uint_2 %uint_0 %11"),
        ];

    test shading_rate_with_a_viewport_mask_unsupported:
        "@device VK_NV_viewport_array2 primitiveFragmentShadingRateWithMultipleViewports=false; @Vertex;
         cap FragmentShadingRateKHR ShaderViewportMaskNV;
         ext SPV_KHR_fragment_shading_rate SPV_NV_viewport_array2;
         %r = var Output int, BuiltIn PrimitiveShadingRateKHR; OpStore %r %int_0;
         %m = var Output arr1_int, BuiltIn ViewportMaskNV; {OpStore %m %null_arr1_int|}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-primitiveFragmentShadingRateWithMultipleViewports-04505")
            .stage("vertex").at("OpStore %2 %int_0")];

    const MODEL = "cap Float16 VulkanMemoryModel; OpMemoryModel Logical Vulkan";
    test nv_matrix_in_a_stage_that_lacks_them:
        "{@Vertex|}; $MODEL;
         cap CooperativeMatrixNV; ext SPV_NV_cooperative_matrix;
         %c = OpTypeCooperativeMatrixNV %half %uint_3 %uint_8 %uint_8; %x = OpCopyObject %c %null_c"
        => &[error("VUID-RuntimeSpirv-OpTypeCooperativeMatrixNV-06322")
            .stage("vertex").at("%8 = OpTypeCooperativeMatrixNV %half %uint_3 %uint_8 %uint_8")];

    const MATRIX =
        "@spirv 6; $MODEL; cap CooperativeMatrixKHR; ext SPV_KHR_cooperative_matrix;
         %c = OpTypeCooperativeMatrixKHR %half";
    const SPREAD = "$MATRIX %uint_2 %uint_8 %uint_8 %uint_2; %x = OpCopyObject %c %null_c";
    test workgroup_matrix_without_its_feature:
        "@device {-cooperativeMatrixWorkgroupScope|}; $SPREAD; mode LocalSize 8 1 1"
        => &[error("VUID-RuntimeSpirv-cooperativeMatrixWorkgroupScope-10164")
            .at("%8 = OpTypeCooperativeMatrixKHR %half %uint_2 %uint_8 %uint_8 %uint_2")];

    test matrix_with_too_many_columns:
        "@device cooperativeMatrixFlexibleDimensionsMaxDimension=64; mode LocalSize 8 1 1;
         $MATRIX %uint_3 %uint_8 %uint_{128|64} %uint_2; %x = OpCopyObject %c %null_c"
        => &[error("VUID-RuntimeSpirv-cooperativeMatrixFlexibleDimensionsMaxDimension-10167")
            .at("%10 = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_128 %uint_2")];

    test shared_memory_that_is_reserved_for_matrices:
        "$SPREAD; mode LocalSize 8 1 1;
         %v = var Workgroup arr{6145|6144}_uint"
        => &[error("VUID-RuntimeSpirv-maxComputeSharedMemorySize-10168")
            .at("%9 = OpTypeCooperativeMatrixKHR %half %uint_2 %uint_8 %uint_8 %uint_2")];

    test workgroup_matrix_over_a_partial_subgroup:
        "$SPREAD; mode LocalSize {4 2|8 1} 1"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-module-10169")
            .at("OpExecutionMode %1 LocalSize 4 2 1")];

    test workgroup_matrix_over_three_subgroups:
        "$SPREAD; mode LocalSize 8 {3|4} 1"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-module-10169")
            .at("OpExecutionMode %1 LocalSize 8 3 1")];

    test workgroup_matrix_over_too_many_invocations:
        "$SPREAD; mode LocalSize {512|256} 1 1"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-module-10169")
            .at("OpExecutionMode %1 LocalSize 512 1 1")];

    const VECTORS =
        "$MODEL; cap Int64 CooperativeVectorNV CooperativeVectorTrainingNV; ext SPV_NV_cooperative_vector;
         %halves = OpTypeCooperativeVectorNV %half %uint_4";
    const BUFFER =
        "@bind STORAGE_BUFFER 1 COMPUTE; $VECTORS; %list = OpTypeRuntimeArray %uint, ArrayStride 4;
         %b = struct list, Block, 0: Offset 0; %v = var StorageBuffer b, DescriptorSet 0, Binding 0;
         %p = OpAccessChain %ptr_StorageBuffer_list %v %uint_0";
    const PRODUCT = "$BUFFER; %x = OpCooperativeVectorMatrixMulNV %halves %null_halves %uint_0 %p";
    const OUTER =
        "$BUFFER; OpCooperativeVectorOuterProductAccumulateNV %p %uint_0 %null_halves %null_halves";
    test cooperative_vector_in_a_stage_that_lacks_them:
        "{@Vertex|}; $VECTORS;
         %x = OpCopyObject %halves %null_halves"
        => &[error("VUID-RuntimeSpirv-cooperativeVectorSupportedStages-10091")
            .stage("vertex").at("%7 = OpTypeCooperativeVectorNV %half %uint_4")];

    test cooperative_vector_that_is_too_long:
        "@device maxCooperativeVectorComponents={3|4}; $VECTORS; %x = OpCopyObject %halves %null_halves"
        => &[error("VUID-RuntimeSpirv-maxCooperativeVectorComponents-10094")
            .at("%7 = OpTypeCooperativeVectorNV %half %uint_4")];

    test matrix_of_8_bit_floats_in_rows:
        "$PRODUCT %uint_0 %uint_1000491002 %uint_4 %uint_4 %uint_{0|2} %false %uint_16"
        => &[error("VUID-RuntimeSpirv-OpCooperativeVectorMatrixMulNV-10090")
            .at("%21 = OpCooperativeVectorMatrixMulNV %10 %14 %uint_0 %20 %uint_0 %uint_1000491002 %uint_4 %uint_4 %uint_0 %false %uint_16")];

    test sum_of_halves_unsupported:
        "@device cooperativeVectorTrainingFloat16Accumulation={false|true}; $BUFFER;
         OpCooperativeVectorReduceSumAccumulateNV %p %uint_0 %null_halves"
        => &[error("VUID-RuntimeSpirv-OpCooperativeVectorReduceSumAccumulateNV-10092")
            .at("OpCooperativeVectorReduceSumAccumulateNV %16 %uint_0 %14")];

    test sum_of_integers:
        "$BUFFER; %t = OpTypeCooperativeVectorNV %{int|float} %uint_4;
         OpCooperativeVectorReduceSumAccumulateNV %p %uint_0 %null_t"
        => &[error("VUID-RuntimeSpirv-OpCooperativeVectorReduceSumAccumulateNV-10092")
            .at("OpCooperativeVectorReduceSumAccumulateNV %18 %uint_0 %16")];

    test outer_product_into_floats_unsupported:
        "@device cooperativeVectorTrainingFloat32Accumulation={false|true}; $OUTER %uint_3 %uint_1"
        => &[error("VUID-RuntimeSpirv-OpCooperativeVectorOuterProductAccumulateNV-10093")
            .at("OpCooperativeVectorOuterProductAccumulateNV %18 %uint_0 %14 %14 %uint_3 %uint_1")];

    test outer_product_into_a_layout_for_inference:
        "$OUTER %uint_{2|3} %uint_0"
        => &[error("VUID-RuntimeSpirv-OpCooperativeVectorOuterProductAccumulateNV-10093")
            .at("OpCooperativeVectorOuterProductAccumulateNV %17 %uint_0 %14 %14 %uint_2 %uint_0")];

    test wide_matrix_offset_without_64_bit_indexing:
        "@flags {NONE|64_BIT_INDEXING}; $PRODUCT %uint64_0 %uint_0 %uint_4 %uint_4 %uint_2 %false"
        => &[error("VUID-RuntimeSpirv-OpCooperativeVectorMatrixMulAddNV-11808")
            .at("%22 = OpCooperativeVectorMatrixMulNV %10 %14 %uint_0 %21 %ulong_0 %uint_0 %uint_4 %uint_4 %uint_2 %false")];

    test wide_vector_offset_without_64_bit_indexing:
        "@flags {NONE|64_BIT_INDEXING}; $BUFFER; %x = OpCooperativeVectorLoadNV %halves %p %uint64_0"
        => &[error("VUID-RuntimeSpirv-OpCooperativeVectorLoadNV-11809")
            .at("%18 = OpCooperativeVectorLoadNV %10 %17 %ulong_0")];

    const OLD =
        "$MODEL; cap CooperativeMatrixNV; ext SPV_NV_cooperative_matrix;
         %c = OpTypeCooperativeMatrixNV %half %uint_3 %uint_8 %uint_8";
    test nv_matrix_of_a_size_that_is_not_listed:
        "$OLD; %d = OpTypeCooperativeMatrixNV %half %uint_3 %uint_8 %uint_16;
         %x = OpCopyObject {%d %null_d|%c %null_c}"
        => &[error("VUID-RuntimeSpirv-OpTypeCooperativeMatrixNV-06316")
            .at("%10 = OpTypeCooperativeMatrixNV %half %uint_3 %uint_8 %uint_16")];

    test nv_product_of_types_that_are_not_listed:
        "$OLD; %d = OpTypeCooperativeMatrixNV %float %uint_3 %uint_8 %uint_8;
         %x = OpCooperativeMatrixMulAddNV {%d|%c} %null_c %null_c {%null_d|%null_c}"
        => &[
            error("VUID-RuntimeSpirv-OpTypeCooperativeMatrixNV-06316")
                .at("%10 = OpTypeCooperativeMatrixNV %float %uint_3 %uint_8 %uint_8"),
            error("VUID-RuntimeSpirv-OpTypeCooperativeMatrixMulAddNV-10059")
                .at("%14 = OpCooperativeMatrixMulAddNV %10 %11 %11 %12"),
        ];

    test flexible_matrix_that_is_no_multiple:
        "mode LocalSize 8 1 1; $MATRIX %uint_3 %uint_8 %uint_{12|16} %uint_2; %x = OpCopyObject %c %null_c"
        => &[error("VUID-RuntimeSpirv-cooperativeMatrixFlexibleDimensions-10165")
            .at("%10 = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_12 %uint_2")];

    test flexible_matrix_over_a_workgroup_that_is_not_listed:
        "$SPREAD; mode LocalSize {16|32} 1 1"
        => &[error("VUID-RuntimeSpirv-cooperativeMatrixFlexibleDimensions-10165")
            .at("%8 = OpTypeCooperativeMatrixKHR %half %uint_2 %uint_8 %uint_8 %uint_2")];

    test flexible_product_that_saturates:
        "mode LocalSize 8 1 1; $MATRIX %uint_3 %uint_16 %uint_16 %uint_2;
         %a = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_16 %uint_16 %uint_0;
         %b = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_16 %uint_16 %uint_1;
         %x = OpCooperativeMatrixMulAddKHR %c %null_a %null_b %null_c {SaturatingAccumulationKHR|}"
        => &[error("VUID-RuntimeSpirv-cooperativeMatrixFlexibleDimensions-10166")
            .at("%18 = OpCooperativeMatrixMulAddKHR %9 %14 %15 %16 SaturatingAccumulationKHR")];

    test cooperative_vector_of_a_type_that_is_not_listed:
        "$VECTORS; cap Float64; %t = OpTypeCooperativeVectorNV {%double|%float} %uint_4;
         %x = OpCopyObject %t %null_t"
        => &[error("VUID-RuntimeSpirv-OpTypeCooperativeVector-10095")
            .at("%9 = OpTypeCooperativeVectorNV %double %uint_4")];

    test vector_product_with_a_transposition_that_is_not_listed:
        "$PRODUCT %uint_0 %uint_0 %uint_4 %uint_4 %uint_2 {%true|%false} %uint_16"
        => &[error("VUID-RuntimeSpirv-OpCooperativeVectorMatrixMulNV-10089")
            .at("%21 = OpCooperativeVectorMatrixMulNV %10 %14 %uint_0 %20 %uint_0 %uint_0 %uint_4 %uint_4 %uint_2 %true %uint_16")];
}
