//! For each bug, a valid shader with its pattern, and a near twin without it.

use spvguard_tests::case::Case;
use spvguard_tests::cases;

cases! {
    expect &str, by super::assert_bug;

    const GLSL = "%glsl = OpExtInstImport \"GLSL.std.450\"";
    const BOUND = "DescriptorSet 0, Binding 0";
    const INDEX = "%i = OpIAdd %uint %uint_1 %uint_1";
    const END = "OpReturn; OpFunctionEnd";

    test long_array:
        "@Vertex; %v = var Private arr{19|18}_v4float; %p = OpAccessChain %ptr_Private_float %v %uint_2 %uint_0; OpStore %p %float_1"
        => "adreno-partial-write-to-long-array";
    test last_component_of_long_array:
        "@Vertex; %v = var Private arr20_v4float; %p = OpAccessChain %ptr_Private_float %v %uint_2 %uint_{2|3}; OpStore %p %float_1"
        => "adreno-partial-write-to-long-array";
    test vector_nclamp:
        "$GLSL; %x = OpExtInst %v3float %glsl {NClamp|FClamp} %null_v3float %null_v3float %null_v3float"
        => "adreno-vector-nclamp";
    test matrix_passed_on:
        "%m = OpTypeMatrix %v4float 4; %takes = OpTypeFunction %void %m; %a = OpFunctionCall %void %outer %null_m
         %outer = OpFunction %void None %takes; %p = OpFunctionParameter %m; %l1 = OpLabel
         %b = OpFunctionCall %void %inner {%p|%null_m}; $END
         %inner = OpFunction %void None %takes; %q = OpFunctionParameter %m; %l2 = OpLabel; $END"
        => "adreno-matrix-passed-on";
    test chain_through_matrix:
        "%m = OpTypeMatrix %v4float 4; %v = var Private arr2_m; %p = OpAccessChain %ptr_Private_m %v %uint_1
         %q = OpAccessChain %ptr_Private_v4float {%p|%v %uint_1} %uint_2"
        => "adreno-chain-through-matrix";
    test component_of_large_uniform:
        "%a = OpTypeArray %v4uint %uint_{500|16}, ArrayStride 16; %b = struct a, Block, 0: Offset 0; %v = var Uniform b, $BOUND
         $INDEX; %p = OpAccessChain %ptr_Uniform_uint %v %uint_0 %i %i; %x = OpLoad %uint %p"
        => "adreno-component-of-large-uniform";
    test image_array_argument:
        "%image = OpTypeImage %float 2D 0 0 0 1 Unknown; %takes = OpTypeFunction %void %ptr_UniformConstant_{arr2_|}image
         %f = OpFunction %void None %takes; %p = OpFunctionParameter %ptr_UniformConstant_{arr2_|}image; %l = OpLabel; $END"
        => "adreno-image-array-argument";
    test dref_lod_of_a_cube:
        "%image = OpTypeImage %float {Cube|2D} 1 0 0 1 Unknown; %s = OpTypeSampledImage %image; %v = var UniformConstant s, $BOUND
         %l = OpLoad %s %v; %x = OpImageSampleDrefExplicitLod %float %l %null_v3float %float_0 Lod %float_0"
        => "adreno-dref-lod-not-2d";
    test copy_logical:
        "%a = OpTypeArray %uint %uint_2; %b = OpTypeArray %uint %uint_2; %s = struct a float; %t = struct b float
         %x = {OpCopyLogical %t|OpCopyObject %s} %null_s"
        => "adreno-copy-logical";
    test identity_bitcast: "%x = OpBitcast %{float|uint} %float_1" => "adreno-identity-bitcast";
    test entry_points_of_one_stage:
        "OpEntryPoint {GLCompute %main|Vertex %f} \"other\"; %f = OpFunction %void None %main_type; %l = OpLabel; $END"
        => "adreno-entry-points-of-one-stage";
    test specialized_uniform_array:
        "%n = Op{Spec|}Constant %uint 4; %a = OpTypeArray %v4uint %n, ArrayStride 16; %b = struct a, Block, 0: Offset 0
         %v = var Uniform b, $BOUND"
        => "adreno-specialized-uniform-array";
    test bare_position_input:
        "@Geometry; {%v = var Input arr3_v4float, BuiltIn Position|%b = struct v4float, Block, 0: BuiltIn Position; %v = var Input arr3_b}"
        => "adreno-bare-position-input";
    test indexed_subgroup_mask:
        "cap GroupNonUniformBallot; %v = var Input v4uint, BuiltIn SubgroupLtMask; %mask = OpLoad %v4uint %v; $INDEX
         %x = OpVectorExtractDynamic %uint {%mask|%null_v4uint} %i"
        => "adreno-indexed-subgroup-mask";
    test three_row_matrix:
        "%m = OpTypeMatrix %v{3|4}float 4; %b = struct m, Block, 0: Offset 0, 0: ColMajor, 0: MatrixStride 16; %v = var Uniform b, $BOUND"
        => "adreno-three-row-uniform-matrix";

    test nested_min_max:
        "cap GroupNonUniformArithmetic; %a = OpGroupNonUniformUMin %uint %uint_3 {Reduce|InclusiveScan} %uint_1
         %b = OpGroupNonUniformUMax %uint %uint_3 Reduce %a"
        => "amd-nested-subgroup-min-max";
    test two_bytes:
        "cap Int8 Int16; %x = OpBitcast {%v2int8 %int16_1|%v4int8 %int_1}" => "amd-bitcast-to-two-bytes";
    test struct_output:
        "@Fragment; %s = struct v4float; %v = var Output {s|v4float}, Location 0" => "amd-struct-fragment-output";
    test primitive_shading_rate:
        "@Vertex; @device maxImageDimension1D=32768; cap FragmentShadingRateKHR; ext SPV_KHR_fragment_shading_rate
         %v = var Output int, {BuiltIn PrimitiveShadingRateKHR|Location 0}"
        => "radv-primitive-shading-rate";
    test negation: "%x = {OpFNegate %v2float %null_v2float|OpSNegate %int %int_1}" => "radv-negate-and-abs";
    test absolute_value: "$GLSL; %x = OpExtInst %float %glsl {FAbs|Floor} %float_1" => "radv-negate-and-abs";

    test saturated_halves:
        "cap Float16 UniformAndStorageBuffer16BitAccess; $GLSL; %b = struct v2half, Block, 0: Offset 0; %v = var Uniform b, $BOUND
         %p = OpAccessChain %ptr_Uniform_v2half %v %uint_0; %l = OpLoad %v2half %p
         %high = OpConstantComposite %v2half %half_1 %half_{1|2}; %x = OpExtInst %v2half %glsl NClamp %l %null_v2half %high"
        => "anv-saturate-half-vector";
    test nested_switch:
        "OpSelectionMerge %end None; OpSwitch %uint_1 %end 1 %case; %case = OpLabel
         OpSelectionMerge %merge None; {OpSwitch %uint_2 %merge 2 %inner|OpBranchConditional %true %inner %merge}
         %inner = OpLabel; OpBranch %merge; %merge = OpLabel; OpBranch %end; %end = OpLabel"
        => "anv-nested-switch";
    test clamp: "$GLSL; %x = OpExtInst %int %glsl {SClamp %int_1|SMax} %int_2 %int_3" => "intel-windows-clamp";

    test select_by_scalar:
        "%x = OpSelect %v2uint {%true|%null_v2bool} %null_v2uint %null_v2uint" => "mali-select-by-scalar";
    test pack: "$GLSL; %x = OpExtInst %int %glsl {PackSnorm4x8 %null_v4float|PackSnorm2x16 %null_v2float}" => "mali-pack-4x8";
    test unpack: "$GLSL; %x = OpExtInst {%v4float %glsl UnpackUnorm4x8|%v2float %glsl UnpackUnorm2x16} %int_1" => "mali-pack-4x8";
    test fetch_from_parameter:
        "%image = OpTypeImage %float 2D 0 0 0 1 Unknown; %v = var UniformConstant image, $BOUND
         %takes = OpTypeFunction %void %ptr_UniformConstant_image
         %f = OpFunction %void None %takes; %p = OpFunctionParameter %ptr_UniformConstant_image; %l = OpLabel
         %loaded = OpLoad %image {%p|%v}; %x = OpImageFetch %v4float %loaded %null_v2int; $END"
        => "mali-fetch-from-parameter";
    const MATRICES =
        "cap CooperativeMatrixKHR VulkanMemoryModel Float16; ext SPV_KHR_cooperative_matrix; OpMemoryModel Logical Vulkan
         %m = OpTypeCooperativeMatrixKHR %half %uint_3 %uint_8 %uint_8 %uint_0; %v = var Workgroup arr64_{uint|half}
         %p = OpAccessChain %ptr_Workgroup_{uint|half} %v %uint_0";
    test stride_of_a_load:
        "$MATRICES; %x = OpCooperativeMatrixLoadKHR %m %p %uint_0 %uint_8" => "mali-cooperative-matrix-stride";
    test stride_of_a_store:
        "$MATRICES; OpCooperativeMatrixStoreKHR %p %null_m %uint_0 %uint_8" => "mali-cooperative-matrix-stride";
    test shared_initializer: "%v = var Workgroup uint {%null_uint|}" => "mali-powervr-shared-initializer";
    test vector_and:
        "%a = OpIAdd %v2int %null_v2int %null_v2int; %x = OpBitwiseAnd %v2uint %a {%null_v2uint|%a}" => "mali-vector-and";

    test helper_invocation:
        "@Fragment; @device vendorID=4098; %v = var Input bool, BuiltIn {HelperInvocation|FrontFacing}; %x = OpLoad %bool %v"
        => "moltenvk-amd-helper-invocation";
    test early_tests_with_discard:
        "@Fragment; @device vendorID=4203; mode EarlyFragmentTests; cap DemoteToHelperInvocation
         ext SPV_EXT_demote_to_helper_invocation; {OpDemoteToHelperInvocation|}"
        => "moltenvk-apple-early-tests-with-discard";

    test mixed_precision:
        "%a = OpFAdd %float %float_1 %float_1, RelaxedPrecision; %b = OpFAdd %float %a %a{|, RelaxedPrecision}
         %x = OpSelect %float %true %a %b"
        => "nvidia-select-mixed-precision";
    test half_float_controls: "cap Float16 DenormPreserve; mode DenormPreserve {16|32}" => "nvidia-half-float-controls";
    test unsigned_to_float: "%x = OpConvert{U|S}ToF %float %uint_1" => "nvidia-unsigned-to-float";
    test spirv_1_4: "@spirv {4|3}" => "nvidia-spirv-1-4";

    test wide_switch:
        "OpSelectionMerge %end None; OpSwitch %int_1 %end 0 %end {-1|1000} %end; %end = OpLabel" => "powervr-wide-switch";

    test shared_atomic_store:
        "%v = var Workgroup uint; {OpAtomicStore|%x = OpAtomicIAdd %uint} %v %uint_2 %uint_0 %uint_1"
        => "xclipse-shared-atomic-store";
    test unsigned_equals_zero: "$INDEX; %x = OpIEqual %bool %uint_{0|1} %i" => "xclipse-unsigned-equals-zero";
}
