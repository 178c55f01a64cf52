//! Features, narrow storage, atomics, images and memory semantics.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const MODEL = "cap VulkanMemoryModel; OpMemoryModel Logical Vulkan";
    test device_scope_without_its_feature:
        "@device {-vulkanMemoryModelDeviceScope|}; OpMemoryBarrier %uint_1 %uint_72"
        => &[error("VUID-RuntimeSpirv-vulkanMemoryModel-06265").at("OpMemoryBarrier %uint_1 %uint_72")];

    test vulkan_memory_model_without_its_feature:
        "@device {-vulkanMemoryModel|}; $MODEL; OpMemoryBarrier %uint_5 %uint_72"
        => &[
            error("VUID-RuntimeSpirv-vulkanMemoryModel-06266").at("OpMemoryBarrier %uint_5 %uint_72"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08740").at("OpCapability VulkanMemoryModel"),
        ];

    const CLOCK = "cap ShaderClockKHR; ext SPV_KHR_shader_clock; %t = OpReadClockKHR %v2uint";
    test subgroup_clock_without_its_feature:
        "@device {-shaderSubgroupClock|}; $CLOCK %uint_3"
        => &[error("VUID-RuntimeSpirv-shaderSubgroupClock-06267").at("%8 = OpReadClockKHR %v2uint %uint_3")];

    test device_clock_without_its_feature:
        "@device {-shaderDeviceClock|}; $CLOCK %uint_1"
        => &[error("VUID-RuntimeSpirv-shaderDeviceClock-06268").at("%8 = OpReadClockKHR %v2uint %uint_1")];

    test forward_references_in_debug_info_without_their_feature:
        r#"@device {-shaderRelaxedExtendedInstruction|};
         ext SPV_KHR_relaxed_extended_instruction SPV_KHR_non_semantic_info;
         %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"; %name = OpString "node";
         %source = OpExtInst %void %set DebugSource %name;
         %unit = OpExtInst %void %set DebugCompilationUnit %uint_1 %uint_4 %source %uint_2;
         %link = OpExtInstWithForwardRefsKHR %void %set DebugTypePointer %node %uint_7 %uint_0;
         %node = OpExtInst %void %set DebugTypeComposite %name %uint_1 %source %uint_1 %uint_1 %unit %name %uint_0 %uint_3"#
        => &[error("VUID-RuntimeSpirv-shaderRelaxedExtendedInstruction-10773")
            .at("%14 = OpExtInstWithForwardRefsKHR %void %1 DebugTypePointer %15 %uint_7 %uint_0")];

    const FMA = "cap FMAKHR Float16 Float64; ext SPV_KHR_fma; raw FmaKHR";
    test fused_multiply_add_of_halves_without_its_feature:
        "@device {-shaderFmaFloat16|}; $FMA %half %x %half_1 %half_1 %half_1"
        => &[error("VUID-RuntimeSpirv-shaderFmaFloat16-10977").at("%7 = OpFmaKHR %4 %5 %5 %5")];

    test fused_multiply_add_of_floats_without_its_feature:
        "@device {-shaderFmaFloat32|}; $FMA %float %x %float_1 %float_1 %float_1"
        => &[error("VUID-RuntimeSpirv-shaderFmaFloat32-10978").at("%7 = OpFmaKHR %4 %5 %5 %5")];

    test fused_multiply_add_of_doubles_without_its_feature:
        "@device {-shaderFmaFloat64|}; $FMA %double %x %double_1 %double_1 %double_1"
        => &[error("VUID-RuntimeSpirv-shaderFmaFloat64-10979").at("%7 = OpFmaKHR %4 %5 %5 %5")];

    test vector_with_too_many_components:
        "cap LongVectorEXT; ext SPV_EXT_long_vector; %long = OpTypeVector %float {1025|1024}"
        => &[error("VUID-RuntimeSpirv-longVector-12296").at("%5 = OpTypeVector %4 1025")];

    test interpolation_functions_on_a_portability_subset:
        "@device {-shaderSampleRateInterpolationFunctions|}; cap InterpolationFunction"
        => &[error("VUID-RuntimeSpirv-shaderSampleRateInterpolationFunctions-06325")
            .at("OpCapability InterpolationFunction")];

    const EVALUATION = "@Vertex; @TessellationControl; @TessellationEvaluation";
    test isolines_on_a_portability_subset:
        "@device {-tessellationIsolines|}; $EVALUATION; no modes; mode Isolines"
        => &[error("VUID-RuntimeSpirv-tessellationShader-06326")
            .stage("tessellation evaluation").at("OpExecutionMode %1 Isolines")];

    test point_mode_on_a_portability_subset:
        "@device {-tessellationPointMode|}; $EVALUATION; mode PointMode"
        => &[error("VUID-RuntimeSpirv-tessellationShader-06327")
            .stage("tessellation evaluation").at("OpExecutionMode %1 PointMode")];

    const LATE =
        "@device {-shaderEarlyAndLateFragmentTests|}; @Vertex; @Fragment;
         ext SPV_AMD_shader_early_and_late_fragment_tests";
    const STENCIL = "$LATE; cap StencilExportEXT; ext SPV_EXT_shader_stencil_export; mode";
    test early_and_late_tests_without_their_feature:
        "$LATE; mode EarlyAndLateFragmentTestsAMD"
        => &[error("VUID-RuntimeSpirv-shaderEarlyAndLateFragmentTests-06767")
            .stage("fragment").at("OpExecutionMode %1 EarlyAndLateFragmentTestsAMD")];

    test unchanged_front_stencil_mode_without_its_feature:
        "$STENCIL StencilRefUnchangedFrontAMD"
        => &[error("VUID-RuntimeSpirv-shaderEarlyAndLateFragmentTests-06768")
            .stage("fragment").at("OpExecutionMode %1 StencilRefUnchangedFrontAMD")];

    test unchanged_back_stencil_mode_without_its_feature:
        "$STENCIL StencilRefUnchangedBackAMD"
        => &[error("VUID-RuntimeSpirv-shaderEarlyAndLateFragmentTests-06769")
            .stage("fragment").at("OpExecutionMode %1 StencilRefUnchangedBackAMD")];

    test greater_front_stencil_mode_without_its_feature:
        "$STENCIL StencilRefGreaterFrontAMD"
        => &[error("VUID-RuntimeSpirv-shaderEarlyAndLateFragmentTests-06770")
            .stage("fragment").at("OpExecutionMode %1 StencilRefGreaterFrontAMD")];

    test greater_back_stencil_mode_without_its_feature:
        "$STENCIL StencilRefGreaterBackAMD"
        => &[error("VUID-RuntimeSpirv-shaderEarlyAndLateFragmentTests-06771")
            .stage("fragment").at("OpExecutionMode %1 StencilRefGreaterBackAMD")];

    test less_front_stencil_mode_without_its_feature:
        "$STENCIL StencilRefLessFrontAMD"
        => &[error("VUID-RuntimeSpirv-shaderEarlyAndLateFragmentTests-06772")
            .stage("fragment").at("OpExecutionMode %1 StencilRefLessFrontAMD")];

    test less_back_stencil_mode_without_its_feature:
        "$STENCIL StencilRefLessBackAMD"
        => &[error("VUID-RuntimeSpirv-shaderEarlyAndLateFragmentTests-06773")
            .stage("fragment").at("OpExecutionMode %1 StencilRefLessBackAMD")];

    const BOUND = "DescriptorSet 0, Binding 0";
    test wide_array_length_without_64_bit_indexing:
        "@flags {NONE|64_BIT_INDEXING}; @bind STORAGE_BUFFER 1 COMPUTE; cap Int64 Shader64BitIndexingEXT;
         ext SPV_EXT_shader_64bit_indexing; %r = OpTypeRuntimeArray %uint, ArrayStride 4;
         %b = struct r, Block, 0: Offset 0; %v = var StorageBuffer b, $BOUND;
         %n = OpArrayLength %uint64 %v 0"
        => &[error("VUID-RuntimeSpirv-OpArrayLength-11807").at("%11 = OpArrayLength %9 %2 0")];

    const HEAP =
        "cap DescriptorHeapEXT Int64 UntypedPointersKHR;
         ext SPV_EXT_descriptor_heap SPV_KHR_untyped_pointers";
    test wide_descriptor_size_without_64_bit_indexing:
        "$HEAP; %s = OpTypeSampler; raw ConstantSizeOfEXT %uint{64|} %size %s"
        => &[error("VUID-RuntimeSpirv-OpConstantSizeOfEXT-11475").at("%6 = OpConstantSizeOfEXT %5 %4")];

    const AT = "%s = struct d, 0: Offset {16|32}";
    test misaligned_sampler_in_a_heap:
        "$HEAP; %d = OpTypeSampler; $AT"
        => &[error("VUID-RuntimeSpirv-samplerDescriptorAlignment-11476").at("%2 = OpTypeStruct %5")];

    test misaligned_image_in_a_heap:
        "$HEAP; %d = OpTypeImage %float 2D 0 0 0 1 Unknown; $AT"
        => &[error("VUID-RuntimeSpirv-imageDescriptorAlignment-11477").at("%2 = OpTypeStruct %6")];

    test misaligned_buffer_in_a_heap:
        "$HEAP; raw TypeBufferEXT %d !12; $AT"
        => &[error("VUID-RuntimeSpirv-bufferDescriptorAlignment-11478").at("%2 = OpTypeStruct %5")];

    test misaligned_acceleration_structure_in_a_heap:
        "$HEAP; cap RayQueryKHR; ext SPV_KHR_ray_query; %d = OpTypeAccelerationStructureKHR; $AT"
        => &[error("VUID-RuntimeSpirv-bufferDescriptorAlignment-11479").at("%2 = OpTypeStruct %5")];

    // Narrow storage
    const NARROW = "@device -shaderUntypedPointers";
    const BYTES = "cap Int8; %b = struct uint8, Block, 0: Offset 0; %v = var";
    const SHORTS = "cap Int16; %b = struct uint16, Block, 0: Offset 0; %v = var";
    const EXPLICIT = "cap WorkgroupMemoryExplicitLayoutKHR; ext SPV_KHR_workgroup_memory_explicit_layout";
    test bytes_in_a_storage_buffer_without_their_feature:
        "$NARROW {-storageBuffer8BitAccess|}; $BYTES StorageBuffer b, $BOUND"
        => &[error("VUID-RuntimeSpirv-storageBuffer8BitAccess-06328")
            .at("%2 = OpVariable %_ptr_StorageBuffer__struct_3 StorageBuffer")];

    test bytes_in_a_uniform_buffer_without_their_feature:
        "$NARROW {-uniformAndStorageBuffer8BitAccess|}; $BYTES Uniform b, $BOUND"
        => &[error("VUID-RuntimeSpirv-uniformAndStorageBuffer8BitAccess-06329")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test bytes_in_push_constants_without_their_feature:
        "$NARROW {-storagePushConstant8|}; $BYTES PushConstant b"
        => &[error("VUID-RuntimeSpirv-storagePushConstant8-06330")
            .at("%2 = OpVariable %_ptr_PushConstant__struct_3 PushConstant")];

    test bytes_in_a_workgroup_block_without_their_feature:
        "$NARROW {-workgroupMemoryExplicitLayout8BitAccess|}; $EXPLICIT; $BYTES Workgroup b"
        => &[error("VUID-RuntimeSpirv-workgroupMemoryExplicitLayout8BitAccess-10756")
            .at("%2 = OpVariable %_ptr_Workgroup__struct_3 Workgroup")];

    test shorts_in_a_storage_buffer_without_their_feature:
        "$NARROW -storageBuffer8BitAccess {-storageBuffer16BitAccess|}; $SHORTS StorageBuffer b, $BOUND"
        => &[error("VUID-RuntimeSpirv-storageBuffer16BitAccess-11161")
            .at("%2 = OpVariable %_ptr_StorageBuffer__struct_3 StorageBuffer")];

    test shorts_in_a_uniform_buffer_without_their_feature:
        "$NARROW -uniformAndStorageBuffer8BitAccess {-uniformAndStorageBuffer16BitAccess|};
         $SHORTS Uniform b, $BOUND"
        => &[error("VUID-RuntimeSpirv-uniformAndStorageBuffer16BitAccess-06332")
            .at("%2 = OpVariable %_ptr_Uniform__struct_3 Uniform")];

    test shorts_in_push_constants_without_their_feature:
        "$NARROW -storagePushConstant8 {-storagePushConstant16|}; $SHORTS PushConstant b"
        => &[error("VUID-RuntimeSpirv-storagePushConstant16-06333")
            .at("%2 = OpVariable %_ptr_PushConstant__struct_3 PushConstant")];

    test shorts_in_a_workgroup_block_without_their_feature:
        "$NARROW -workgroupMemoryExplicitLayout8BitAccess {-workgroupMemoryExplicitLayout16BitAccess|};
         $EXPLICIT; $SHORTS Workgroup b"
        => &[error("VUID-RuntimeSpirv-workgroupMemoryExplicitLayout16BitAccess-10757")
            .at("%2 = OpVariable %_ptr_Workgroup__struct_3 Workgroup")];

    test byte_as_an_output:
        "@Vertex; cap Int8; %o = var Output uint{8|}, Location 0"
        => &[error("VUID-RuntimeSpirv-None-10980")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output_uchar Output")];

    test half_as_an_output_without_its_feature:
        "@device {-storageInputOutput16|}; @Vertex; cap Float16; %o = var Output half, Location 0"
        => &[error("VUID-RuntimeSpirv-storageInputOutput16-11162")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output_half Output")];

    test unsized_array_in_a_uniform_buffer_without_its_feature:
        "@device {-shaderUniformBufferUnsizedArray|}; %r = OpTypeRuntimeArray %v4uint, ArrayStride 16;
         %b = struct r, Block, 0: Offset 0; %v = var Uniform b, $BOUND"
        => &[error("VUID-RuntimeSpirv-shaderUniformBufferUnsizedArray-11806")
            .at("%2 = OpVariable %_ptr_Uniform__struct_4 Uniform")];

    // Stores
    const LOADED =
        "@bind STORAGE_BUFFER 1 ALL_GRAPHICS; %b = struct uint, Block, 0: Offset 0{|, 0: NonWritable};
         %v = var StorageBuffer b, $BOUND; %x = OpLoad %b %v";
    test writable_buffer_in_a_fragment_shader_without_its_feature:
        "@device -fragmentStoresAndAtomics; @Vertex; @Fragment; $LOADED"
        => &[error("VUID-RuntimeSpirv-NonWritable-06340")
            .stage("fragment").at("%2 = OpVariable %_ptr_StorageBuffer__struct_3 StorageBuffer")];

    test writable_buffer_in_a_vertex_shader_without_its_feature:
        "@device -vertexPipelineStoresAndAtomics; @Vertex; $LOADED"
        => &[error("VUID-RuntimeSpirv-NonWritable-06341")
            .stage("vertex").at("%2 = OpVariable %_ptr_StorageBuffer__struct_3 StorageBuffer")];

    test too_many_fragment_outputs_and_buffers_together:
        "@device maxFragmentCombinedOutputResources={2|3}; @bind STORAGE_BUFFER 1 FRAGMENT; @Vertex;
         @Fragment; %o = var Output arr2_float, Location 0; %b = struct uint, Block, 0: Offset 0;
         %v = var StorageBuffer b, $BOUND; OpStore %v %null_b; OpStore %o %null_arr2_float"
        => &[error("VUID-RuntimeSpirv-Location-06428")
            .stage("fragment").at(r#"OpEntryPoint Fragment %1 "main" %2 %3"#)];

    // Atomics
    const IN_BUFFER =
        "@bind STORAGE_BUFFER 1 COMPUTE; %b = struct T, Block, 0: Offset 0;
         %v = var StorageBuffer b, $BOUND; %p = OpAccessChain %ptr_StorageBuffer_T %v %uint_0";
    const IN_SHARED = "%p = var Workgroup T";
    const IN_IMAGE =
        "@bind STORAGE_IMAGE 1 COMPUTE; %v = var UniformConstant image, $BOUND;
         %p = OpImageTexelPointer %ptr_Image_T %v %null_v2int %uint_0";
    const SWAP = "%old = OpAtomicExchange %T %p %uint_2 %uint_0 %null_T";
    const WIDE = "cap Int64 Int64Atomics; %T = OpTypeInt 64 0";
    const FLOAT = "cap Float16 Float64; %T = OpTypeFloat";
    test wide_atomic_in_a_buffer_without_its_feature:
        "@device {-shaderBufferInt64Atomics|}; $WIDE; $IN_BUFFER; $SWAP"
        => &[error("VUID-RuntimeSpirv-None-06278")
            .at("%15 = OpAtomicExchange %ulong %14 %uint_2 %uint_0 %12")];

    test wide_atomic_in_shared_memory_without_its_feature:
        "@device {-shaderSharedInt64Atomics|}; $WIDE; $IN_SHARED; $SWAP"
        => &[error("VUID-RuntimeSpirv-None-06279")
            .at("%12 = OpAtomicExchange %ulong %2 %uint_2 %uint_0 %10")];

    test wide_atomic_in_an_image_without_its_feature:
        "@device {-shaderImageInt64Atomics|}; $WIDE; cap Int64ImageEXT; ext SPV_EXT_shader_image_int64;
         %image = OpTypeImage %T 2D 0 0 0 2 R64ui; $IN_IMAGE; $SWAP"
        => &[
            error("VUID-RuntimeSpirv-None-06288").at("%18 = OpAtomicExchange %ulong %17 %uint_2 %uint_0 %15"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08740").at("OpCapability Int64ImageEXT"),
        ];

    test float_atomic_in_a_buffer_without_its_feature:
        "@device {-shaderBufferFloat32Atomics|}; $FLOAT 32; $IN_BUFFER; $SWAP"
        => &[error("VUID-RuntimeSpirv-None-06284")
            .at("%15 = OpAtomicExchange %float %14 %uint_2 %uint_0 %12")];

    test float_atomic_add_in_shared_memory_without_its_feature:
        "@device {-shaderSharedFloat32AtomicAdd|}; $FLOAT 32; $IN_SHARED; cap AtomicFloat32AddEXT;
         ext SPV_EXT_shader_atomic_float_add; %old = OpAtomicFAddEXT %T %p %uint_2 %uint_0 %null_T"
        => &[error("VUID-RuntimeSpirv-None-06285").at("%12 = OpAtomicFAddEXT %float %2 %uint_2 %uint_0 %10")];

    test float_atomic_in_an_image_without_its_feature:
        "@device {-shaderImageFloat32Atomics|}; $FLOAT 32; %image = OpTypeImage %T 2D 0 0 0 2 R32f;
         $IN_IMAGE; $SWAP"
        => &[error("VUID-RuntimeSpirv-None-06286")
            .at("%18 = OpAtomicExchange %float %17 %uint_2 %uint_0 %15")];

    test half_atomic_without_any_feature_of_its_width:
        "$FLOAT 16; $IN_SHARED; $SWAP; @device {-shaderSharedFloat16Atomics|};
         @device -shaderBufferFloat16Atomics -shaderBufferFloat16AtomicAdd -shaderBufferFloat16AtomicMinMax;
         @device -shaderSharedFloat16AtomicAdd -shaderSharedFloat16AtomicMinMax"
        => &[
            error("VUID-RuntimeSpirv-None-06285").at("%12 = OpAtomicExchange %half %2 %uint_2 %uint_0 %10"),
            error("VUID-RuntimeSpirv-None-06337").at("%12 = OpAtomicExchange %half %2 %uint_2 %uint_0 %10"),
        ];

    test float_atomic_without_any_feature_of_its_width:
        "$FLOAT 32; $IN_SHARED; $SWAP; @device {-shaderSharedFloat32Atomics|};
         @device -shaderBufferFloat32Atomics -shaderBufferFloat32AtomicAdd -shaderBufferFloat32AtomicMinMax;
         @device -shaderSharedFloat32AtomicAdd -shaderSharedFloat32AtomicMinMax;
         @device -shaderImageFloat32Atomics -shaderImageFloat32AtomicAdd -shaderImageFloat32AtomicMinMax"
        => &[
            error("VUID-RuntimeSpirv-None-06285").at("%12 = OpAtomicExchange %float %2 %uint_2 %uint_0 %10"),
            error("VUID-RuntimeSpirv-None-06338").at("%12 = OpAtomicExchange %float %2 %uint_2 %uint_0 %10"),
        ];

    test double_atomic_without_any_feature_of_its_width:
        "$FLOAT 64; $IN_SHARED; $SWAP; @device {-shaderSharedFloat64Atomics|};
         @device -shaderBufferFloat64Atomics -shaderBufferFloat64AtomicAdd -shaderBufferFloat64AtomicMinMax;
         @device -shaderSharedFloat64AtomicAdd -shaderSharedFloat64AtomicMinMax"
        => &[
            error("VUID-RuntimeSpirv-None-06285").at("%12 = OpAtomicExchange %double %2 %uint_2 %uint_0 %10"),
            error("VUID-RuntimeSpirv-None-06339").at("%12 = OpAtomicExchange %double %2 %uint_2 %uint_0 %10"),
        ];

    // Images
    const IMAGE = "%v = var UniformConstant image, $BOUND";
    test texel_with_fewer_components_than_its_format:
        "@bind STORAGE_IMAGE 1 COMPUTE; %image = OpTypeImage %float 2D 0 0 0 2 Rgba8; $IMAGE;
         %i = OpLoad %image %v; OpImageWrite %i %null_v2int %null_v{3|4}float"
        => &[error("VUID-RuntimeSpirv-OpImageWrite-07112").at("OpImageWrite %14 %10 %12")];

    const OLD = "@device apiVersion=4202496; %image = OpTypeImage %float 2D 0 0 0 2 Unknown";
    test writable_image_without_a_format:
        "$OLD; @device -shaderStorageImageWriteWithoutFormat; $IMAGE{|, NonWritable}"
        => &[error("VUID-RuntimeSpirv-apiVersion-07954")
            .at("%2 = OpVariable %_ptr_UniformConstant_6 UniformConstant")];

    test readable_image_without_a_format:
        "$OLD; @device -shaderStorageImageReadWithoutFormat; $IMAGE{|, NonReadable}"
        => &[error("VUID-RuntimeSpirv-apiVersion-07955")
            .at("%2 = OpVariable %_ptr_UniformConstant_6 UniformConstant")];

    const SUBPASS =
        "@Vertex; @Fragment; cap InputAttachment; %image = OpTypeImage %float SubpassData 0 0 0 2 Unknown";
    test input_attachment_without_an_index:
        "@device -dynamicRenderingLocalRead; $SUBPASS; $IMAGE{|, InputAttachmentIndex 0}"
        => &[error("VUID-RuntimeSpirv-None-09558")
            .stage("fragment").at("%2 = OpVariable %_ptr_UniformConstant_6 UniformConstant")];

    test array_of_input_attachments_without_an_index:
        "$SUBPASS; %v = var UniformConstant arr2_image, $BOUND{|, InputAttachmentIndex 0}"
        => &[error("VUID-RuntimeSpirv-OpTypeImage-09644")
            .stage("fragment").at("%2 = OpVariable %_ptr_UniformConstant__arr_6_uint_2 UniformConstant")];

    test two_input_attachments_with_one_index:
        "@bind INPUT_ATTACHMENT 1 FRAGMENT; @bind INPUT_ATTACHMENT 1 FRAGMENT; $SUBPASS;
         $IMAGE, InputAttachmentIndex 0; %i = OpLoad %image %v;
         %w = var UniformConstant image, DescriptorSet 0, Binding 1, InputAttachmentIndex {0|1};
         %j = OpLoad %image %w"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-08727")
            .stage("fragment").at("%2 = OpVariable %_ptr_UniformConstant_7 UniformConstant")];

    const TEXTURE =
        "@bind COMBINED_IMAGE_SAMPLER 1 COMPUTE; %texture = OpTypeImage %float 2D 0 0 0 1 Unknown;
         %image = OpTypeSampledImage %texture; $IMAGE; %i = OpLoad %image %v";
    const SAMPLE = "$TEXTURE; %x = OpImageSampleExplicitLod %v4float %i %null_v2float !10 %float_0 %offset";
    const GATHER = "$TEXTURE; %x = OpImageGather %v4float %i %null_v2float %uint_0 ConstOffset %offset";
    const LOW = "%offset = OpConstantComposite %v2int %int_0 %int_n{33|32}";
    const HIGH = "%offset = OpConstantComposite %v2int %int_{32|31} %int_0";
    test sample_offset_below_the_limit:
        "$LOW; $SAMPLE"
        => &[error("VUID-RuntimeSpirv-OpImageSample-06435")
            .at("%20 = OpImageSampleExplicitLod %v4float %19 %16 Lod|ConstOffset %float_0 %9")];

    test sample_offset_above_the_limit:
        "$HIGH; $SAMPLE"
        => &[error("VUID-RuntimeSpirv-OpImageSample-06436")
            .at("%20 = OpImageSampleExplicitLod %v4float %19 %16 Lod|ConstOffset %float_0 %9")];

    test gather_offset_below_the_limit:
        "$LOW; $GATHER"
        => &[error("VUID-RuntimeSpirv-OpImage-06376")
            .at("%21 = OpImageGather %v4float %20 %16 %uint_0 ConstOffset %9")];

    test gather_offset_above_the_limit:
        "$HIGH; $GATHER"
        => &[error("VUID-RuntimeSpirv-OpImage-06377")
            .at("%21 = OpImageGather %v4float %20 %16 %uint_0 ConstOffset %9")];

    // Memory semantics: 16 is SequentiallyConsistent, 8 AcquireRelease, 2 Acquire, 256 WorkgroupMemory, 64 UniformMemory
    const COUNTER = "%n = var Workgroup uint";
    const EXCHANGE = "$COUNTER; %x = OpAtomicCompareExchange %uint %n %uint_2";
    test sequentially_consistent_atomic_add:
        "$COUNTER; %x = OpAtomicIAdd %uint %n %uint_2 %uint_{272|264} %uint_1"
        => &[error("VUID-StandaloneSpirv-MemorySemantics-10866")
            .at("%11 = OpAtomicIAdd %uint %2 %uint_2 %uint_272 %uint_1")];

    test sequentially_consistent_atomic_load:
        "$COUNTER; %x = OpAtomicLoad %uint %n %uint_2 %uint_{272|258}"
        => &[error("VUID-StandaloneSpirv-MemorySemantics-10866")
            .at("%10 = OpAtomicLoad %uint %2 %uint_2 %uint_272")];

    test sequentially_consistent_barrier:
        "OpMemoryBarrier %uint_2 %uint_{272|264}"
        => &[error("VUID-StandaloneSpirv-MemorySemantics-10866").at("OpMemoryBarrier %uint_2 %uint_272")];

    test ordered_atomic_without_a_storage_class:
        "$COUNTER; %x = OpAtomicIAdd %uint %n %uint_2 %uint_{8|264} %uint_1"
        => &[error("VUID-StandaloneSpirv-MemorySemantics-10870")
            .at("%11 = OpAtomicIAdd %uint %2 %uint_2 %uint_8 %uint_1")];

    test ordered_barrier_without_a_storage_class:
        "OpMemoryBarrier %uint_2 %uint_{8|264}"
        => &[error("VUID-StandaloneSpirv-MemorySemantics-10870").at("OpMemoryBarrier %uint_2 %uint_8")];

    test relaxed_atomic_with_a_storage_class:
        "$COUNTER; %x = OpAtomicIAdd %uint %n %uint_2 %uint_{256|0} %uint_1"
        => &[error("VUID-StandaloneSpirv-MemorySemantics-10871")
            .at("%11 = OpAtomicIAdd %uint %2 %uint_2 %uint_256 %uint_1")];

    test relaxed_barrier_with_a_storage_class:
        "OpControlBarrier %uint_2 %uint_2 %uint_{256|264}"
        => &[error("VUID-StandaloneSpirv-MemorySemantics-10871")
            .at("OpControlBarrier %uint_2 %uint_2 %uint_256")];

    test exchange_that_fails_with_another_storage_class:
        "$EXCHANGE %uint_264 %uint_{66|258} %uint_1 %uint_0"
        => &[error("VUID-StandaloneSpirv-UnequalMemorySemantics-10877")
            .at("%13 = OpAtomicCompareExchange %uint %2 %uint_2 %uint_264 %uint_66 %uint_1 %uint_0")];

    test exchange_that_makes_visible_only_when_it_fails:
        "cap VulkanMemoryModel; OpMemoryModel Logical Vulkan;
         $EXCHANGE %uint_{264|16648} %uint_16642 %uint_1 %uint_0"
        => &[error("VUID-StandaloneSpirv-UnequalMemorySemantics-10878")
            .at("%13 = OpAtomicCompareExchange %uint %2 %uint_2 %uint_264 %uint_16642 %uint_1 %uint_0")];
}
