//! What only the built-in validator complains of is no error, and hides none.
//! Each case's second reading is valid and refused by it. The first is invalid, and must stay an error.

use std::fs;
use std::process::Command;

use spvguard_check::validator::{Library, Options, Response, Validator, Validity, Version, verdict};
use spvguard_tests::case::Case;
use spvguard_tests::shell::Said;
use spvguard_tests::{cases, machine};

use Outcome::{Unchecked, Valid};

const TARGET: [&str; 2] = ["--target-env", "vulkan1.3"];

struct BuiltIn;

impl Validator for BuiltIn {
    type Failure = String;

    fn version(&self) -> Option<Version> {
        Some(Version::BUILT_IN)
    }

    fn run(&mut self, words: &[u32]) -> Result<Response, String> {
        Library::built_in()
            .validate(words, &Options::default().with_arguments(&TARGET.map(String::from)).unwrap())
    }

    fn is_crash(_: &String) -> bool {
        false
    }
}

/// What the built-in validator's refusal of a valid module must come to.
enum Outcome {
    Valid,
    Unchecked,
}

fn assert_withdrawn(case: &Case<Outcome>) {
    let [faulty, correct] = case.twins().map(|it| spirv::words(&it.stages[0].code));
    assert!(BuiltIn.run(&correct).unwrap().complaint.is_some(), "the built-in validator takes it as it is");
    let [faulty, correct] = [faulty, correct].map(|words| verdict(&words, &mut BuiltIn).unwrap().validity);
    assert!(matches!(faulty, Validity::Invalid(_)), "{faulty:?}");
    assert!(
        matches!((&correct, &case.expected), (Validity::Valid, Valid) | (Validity::TooNew(_), Unchecked)),
        "{correct:?}"
    );
}

#[test]
fn a_current_validator_agrees_with_the_cases() {
    let Some(carried) = machine::carried_validator() else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut failures = String::new();
    for case in CASES {
        for (scene, code) in case.twins().iter().zip([1, 0]) {
            fs::write(&file, &scene.stages[0].code).unwrap();
            let said = Said::by(Command::new(carried.join("bin/spirv-val")).args(TARGET).arg(file.path()));
            failures.extend(
                (said.code != Some(code))
                    .then(|| format!("{}\n  wanted {code}: {}\n", case.name, said.stderr)),
            );
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

cases! {
    expect Outcome, by assert_withdrawn;

    const MESH =
        "@MeshEXT; %indices = var Output arr1_v3uint, BuiltIn PrimitiveTriangleIndicesEXT;
         %first = OpAccessChain %ptr_Output_v3uint %indices %uint_0";
    const SECOND =
        "%second = OpFunction %void None %main_type; %in_second = OpLabel; OpReturn; OpFunctionEnd";
    const FRAGMENT =
        r#"OpEntryPoint Fragment %second "main"; OpExecutionMode %second OriginUpperLeft; $SECOND"#;
    const OTHER_MESH =
        r#"OpEntryPoint MeshEXT %second "other"; OpExecutionMode %second LocalSize 1 1 1;
         OpExecutionMode %second OutputVertices 3; OpExecutionMode %second OutputTrianglesEXT"#;
    const MODES = "no modes; mode LocalSize 1 1 1; mode OutputVertices 3; mode OutputPrimitivesEXT 1";
    const WITH_MESH = "cap MeshShadingEXT; ext SPV_EXT_mesh_shader";
    test triangle_indices_beside_a_fragment_entry_point:
        "$MESH; $MODES; mode {OutputLinesEXT|OutputTrianglesEXT}; $FRAGMENT"
        => Valid;

    test triangle_indices_beside_another_mesh_entry_point:
        "$MESH; mode OutputPrimitivesEXT {2|1}; $OTHER_MESH; OpExecutionMode %second OutputPrimitivesEXT 7;
         $SECOND"
        => Valid;

    test line_indices_beside_a_fragment_entry_point:
        "@MeshEXT; $MODES; mode {OutputPoints|OutputLinesEXT};
         %i = var Output arr1_v2uint, BuiltIn PrimitiveLineIndicesEXT;
         %p = OpAccessChain %ptr_Output_v2uint %i %uint_0; $FRAGMENT"
        => Valid;

    test primitive_id_with_the_mesh_capability:
        "@Fragment; $WITH_MESH; %id = var Input {float|int}, BuiltIn PrimitiveId, Flat;
         %x = OpLoad %{float|int} %id"
        => Valid;

    test layer_in_a_vertex_shader_with_the_mesh_capability:
        "@Vertex; $WITH_MESH; cap ShaderLayer; %b = struct {float|int}, Block, 0: BuiltIn Layer;
         %o = var Output b; %p = OpAccessChain %ptr_Output_{float|int} %o %uint_0"
        => Valid;

    test per_primitive_primitive_id:
        "@MeshEXT; %id = var Output arr1_uint, BuiltIn PrimitiveId{|, PerPrimitiveEXT};
         %p = OpAccessChain %ptr_Output_uint %id %uint_0"
        => Valid;

    test per_primitive_block_beside_a_fragment_entry_point:
        "@MeshEXT; cap ShaderLayer;
         %b = struct uint uint, Block, 0: BuiltIn Layer, 1: BuiltIn PrimitiveId, 0: PerPrimitiveEXT, 1: PerPrimitiveEXT;
         %o = var Output arr{2|1}_b; %p = OpAccessChain %ptr_Output_uint %o %uint_0 %uint_0; $FRAGMENT"
        => Valid;

    // What is checked after built-ins is not hidden by them.
    test built_ins_hide_nothing_that_is_checked_after_them:
        "$MESH; $FRAGMENT; cap Geometry; {OpEmitVertex|}"
        => Valid;

    const STREAMS = "@Geometry; cap GeometryStreams; %a = var Output float, Location 0, Stream 1";
    test one_location_on_two_streams:
        "$STREAMS; %b = var Output float, Location 0, Stream {1|2}"
        => Valid;

    test block_location_on_another_stream:
        "$STREAMS; %s = struct float, Block, 0: Location 0; %b = var Output s;
         {%c = var Output float, Location 0, Stream 0|}"
        => Valid;

    test location_whose_component_index_rolls_over:
        "@Vertex; %a = var Input float, Location 0; %b = var Input float, Location 1073741824;
         {%c = var Input float, Location 0|}"
        => Valid;

    const BUFFER =
        "%list = OpTypeRuntimeArray %uint, ArrayStride 4; %b = struct list, Block, 0: Offset 0;
         %v = var StorageBuffer b, DescriptorSet 0, Binding 0";
    const UNTYPED =
        "cap UntypedPointersKHR; ext SPV_KHR_untyped_pointers;
         %untyped = OpTypeUntypedPointerKHR StorageBuffer";
    test wide_array_length:
        "cap Int64; $BUFFER; %n = OpArrayLength %uint64 %v {1|0}"
        => Valid;

    test wide_untyped_array_length:
        "cap Int64; $UNTYPED; $BUFFER; %u = OpUntypedAccessChainKHR %untyped %b %v;
         %n = OpUntypedArrayLengthKHR %{int64|uint64} %b %u 0"
        => Valid;

    test wide_offset_of_a_cooperative_vector:
        "cap Int64 Float16 CooperativeVectorNV CooperativeVectorTrainingNV; ext SPV_NV_cooperative_vector;
         $BUFFER; %t = OpTypeCooperativeVectorNV %half %uint_4;
         %p = OpAccessChain %ptr_StorageBuffer_list %v %uint_0;
         OpCooperativeVectorReduceSumAccumulateNV %p {%float_0|%uint64_0} %null_t"
        => Valid;

    test barrier_on_subgroup_memory:
        "OpControlBarrier %uint_2 %uint_2 %uint_{256|128}"
        => Valid;

    test dynamic_indexing_capability_in_core:
        "@spirv {4|5}; cap InputAttachmentArrayDynamicIndexing"
        => Valid;

    test empty_local_size_under_a_built_in:
        "mode LocalSize 0 1 1;
         %size = OpConstantComposite %v3uint %uint_1 %uint_1 %uint_1{|, BuiltIn WorkgroupSize}"
        => Valid;

    test compute_derivatives_by_the_nv_extension:
        "cap ComputeDerivativeGroupQuadsKHR; ext SPV_{KHR|NV}_compute_shader_derivatives;
         %x = OpDPdx %float %float_1"
        => Valid;

    test derivative_of_a_half:
        "@Fragment; cap Float16; {|ext SPV_AMD_gpu_shader_half_float}; %x = OpDPdx %half %null_half"
        => Valid;

    test interpolation_at_an_offset_of_halves:
        r#"@Fragment; cap Float16 InterpolationFunction; {|ext SPV_AMD_gpu_shader_half_float};
         %glsl = OpExtInstImport "GLSL.std.450"; %i = var Input float, Location 0;
         %x = OpExtInst %float %glsl InterpolateAtOffset %i %null_v2half"#
        => Valid;

    test string_decoration_on_a_function:
        r#"OpDecorateString %main UserSemantic "x"; {%x = OpCopyObject %uint %main|}"#
        => Valid;

    test in_bounds_chain_to_a_ray_query:
        "cap RayQueryKHR; ext SPV_KHR_ray_query; %query = OpTypeRayQueryKHR; %all = var Private arr2_query;
         %p = OpInBoundsAccessChain %ptr_Private_query %all %uint_0;
         {%q = OpCopyObject %ptr_Private_query %p|}; OpRayQueryTerminateKHR {%q|%p}"
        => Valid;

    test wide_integers_by_the_image_capability:
        "{|cap Int64ImageEXT; ext SPV_EXT_shader_image_int64}; %x = OpIAdd %uint64 %uint64_1 %uint64_1"
        => Valid;

    test wide_sampled_type_without_a_format:
        "cap Int64; %image = OpTypeImage %uint64 2D 0 0 0 1 {R64ui|Unknown}"
        => Valid;

    test stride_on_a_workgroup_pointer:
        "cap VariablePointers; %a = OpTypeArray %uint %uint_2{, ArrayStride 4|}; %v = var Workgroup a;
         OpDecorate %ptr_Workgroup_a ArrayStride 8"
        => Valid;

    test bfloat16_in_a_vendor_instruction:
        r#"cap BFloat16TypeKHR; ext SPV_KHR_bfloat16 SPV_AMD_shader_trinary_minmax;
         %brain = OpTypeFloat 16 BFloat16KHR;
         %set = OpExtInstImport "{GLSL.std.450|SPV_AMD_shader_trinary_minmax}";
         %x = OpExtInst %brain %set {FClamp|FMin3AMD} %null_brain %null_brain %null_brain"#
        => Valid;

    const CALLED =
        "%called = OpFunction %void None %signature;
         %parameter = OpFunctionParameter %ptr_{PushConstant|ShaderRecordBufferKHR}_b; %in_called = OpLabel;
         OpReturn; OpFunctionEnd";
    const IMAGE =
        "%image = OpTypeImage %float 2D 0 0 0 2 Rgba8;
         %v = var UniformConstant image, DescriptorSet 0, Binding 0; %loaded = OpLoad %image %v";
    const MATRICES =
        "cap CooperativeMatrixKHR CooperativeMatrixConversionsNV VulkanMemoryModel;
         ext SPV_KHR_cooperative_matrix SPV_NV_cooperative_matrix2; OpMemoryModel Logical Vulkan";
    test unsized_array_in_a_uniform_block:
        "%list = OpTypeRuntimeArray %v4float, ArrayStride 16; %b = struct list, Block, 0: Offset 0;
         %v = var {PushConstant|Uniform} b{|, DescriptorSet 0, Binding 0}"
        => Unchecked;

    test shader_record_pointer_as_an_argument:
        "@MissKHR; %b = struct uint, Block, 0: Offset 0; %v = var {PushConstant|ShaderRecordBufferKHR} b;
         %signature = OpTypeFunction %void %ptr_{PushConstant|ShaderRecordBufferKHR}_b;
         %x = OpFunctionCall %void %called %v; $CALLED"
        => Unchecked;

    test copied_pointer_to_a_hit_object:
        "@RayGenerationKHR; cap ShaderInvocationReorderNV; ext SPV_NV_shader_invocation_reorder;
         %hit = OpTypeHitObjectNV; %h = var Private {uint|hit}; {|%c = OpCopyObject %ptr_Private_hit %h};
         OpHitObjectRecordEmptyNV {%h|%c}"
        => Unchecked;

    test image_read_with_float_coordinates:
        "cap Float16; $IMAGE; %x = OpImageRead %v4float %loaded %null_v2{half|float}"
        => Unchecked;

    // The old validator takes the id of the vector's component, here 2, for a storage class.
    test untyped_pointer_chain_on_a_vector:
        r#"@spirv 3; OpName %uint "second"; cap VariablePointers; $UNTYPED;
         OpDecorate %untyped ArrayStride 16; $BUFFER; %u = OpUntypedAccessChainKHR %untyped %b %v;
         %next = OpUntypedPtrAccessChainKHR %untyped %v4uint {%uint_0|%u} %uint_1"#
        => Unchecked;

    test row_major_matrix_in_an_array:
        "cap PhysicalStorageBufferAddresses; OpMemoryModel PhysicalStorageBuffer64 GLSL450;
         %m = OpTypeMatrix %v4float 2;
         %s = struct m, 0: Offset 0, 0: {ColMajor|RowMajor}, 0: MatrixStride {16|8};
         %a = OpTypeArray %s %uint_2, ArrayStride 40;
         %p = OpBitcast %ptr_PhysicalStorageBuffer_a %null_v2uint; %x = OpLoad %a %p Aligned 16"
        => Unchecked;

    test matrix_conversion_that_changes_the_sign:
        "$MATRICES; %from = OpTypeCooperativeMatrixKHR %uint %uint_3 %uint_8 %uint_8 %uint_2;
         %to = OpTypeCooperativeMatrixKHR %{float|int} %uint_3 %uint_8 %uint_8 %uint_0;
         %x = OpCooperativeMatrixConvertNV %to %null_from"
        => Unchecked;

    test tensor_that_is_not_writable:
        "cap TensorsARM; ext SPV_ARM_tensors; %t = {OpTypeSampler|OpTypeTensorARM %uint %uint_1};
         %v = var UniformConstant t, DescriptorSet 0, Binding 0, NonWritable"
        => Unchecked;

    test forward_reference_in_another_instruction_set:
        r#"ext SPV_KHR_non_semantic_info SPV_KHR_relaxed_extended_instruction;
         %set = OpExtInstImport "NonSemantic.Other";
         %a = OpExtInstWithForwardRefsKHR %void %set 1 {%nothing|%b}; %b = OpExtInst %void %set 2"#
        => Unchecked;
}
