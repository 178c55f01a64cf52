//! Valid code with an undefined result, in the shapes of generators that emit SSA. `program/hazards` has GLSL's.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const BUFFER =
        "%block = struct uint uint, Block, 0: Offset 0, 1: Offset 4;
         %buffer = var StorageBuffer block, DescriptorSet 0, Binding 0;
         %word = OpAccessChain %ptr_StorageBuffer_uint %buffer %uint_0; %data = OpLoad %uint %word";
    const DATA = "@bind STORAGE_BUFFER 1 COMPUTE; $BUFFER";
    const KEEP = "OpStore %word %result";
    const ID = "%local = var Input uint, BuiltIn LocalInvocationIndex; %id = OpLoad %uint %local";
    const IF = "OpSelectionMerge %end None; OpBranchConditional %c %then %end; %then = OpLabel";
    const END = "OpBranch %end; %end = OpLabel";
    const BARRIER = "OpControlBarrier %uint_2 %uint_2 %uint_264";
    const IMAGES =
        "cap ShaderNonUniform SampledImageArrayNonUniformIndexing;
         %image = OpTypeImage %float 2D 0 0 0 1 Unknown; %sampler = OpTypeSampler;
         %sampled = OpTypeSampledImage %image";
    const SAMPLE =
        "%texel = OpImageSampleExplicitLod %v4float %both %null_v2float Lod %float_0;
         %red = OpCompositeExtract %float %texel 0; %result = OpConvertFToU %uint %red; $KEEP";
    const TEXTURES =
        "$DATA; mode LocalSize 64 1 1; $ID; @bind SAMPLED_IMAGE 4 COMPUTE; @bind SAMPLER 1 COMPUTE; $IMAGES;
         %maps = var UniformConstant arr4_image, DescriptorSet 0, Binding 1;
         %filter = var UniformConstant sampler, DescriptorSet 0, Binding 2; %s = OpLoad %sampler %filter";
    test non_uniform_that_stops_at_the_image:
        "$TEXTURES; %index = OpBitwiseAnd %uint %id %uint_3, NonUniform;
         %slot = OpAccessChain %ptr_UniformConstant_image %maps %index, NonUniform;
         %map = OpLoad %image %slot, NonUniform; %both = OpSampledImage %sampled %map %s{|, NonUniform}; $SAMPLE"
        => &[warning("SPVGUARD-lost-non-uniform")
            .at("%37 = OpImageSampleExplicitLod %v4float %36 %29 Lod %float_0")];

    const BUFFERS =
        "@bind STORAGE_BUFFER 4 COMPUTE; mode LocalSize 4 1 1; $ID;
         cap ShaderNonUniform StorageBufferArrayNonUniformIndexing; %block = struct uint, Block, 0: Offset 0;
         %buffers = var StorageBuffer arr4_block, DescriptorSet 0, Binding 0";
    test non_uniform_that_stops_at_a_buffer_in_a_chain_of_two:
        "$BUFFERS; %index = OpCopyObject %uint %id, NonUniform;
         %one = OpAccessChain %ptr_StorageBuffer_block %buffers %index, NonUniform;
         %word = OpAccessChain %ptr_StorageBuffer_uint %one %uint_0{|, NonUniform}; OpStore %word %id"
        => &[warning("SPVGUARD-lost-non-uniform").at("OpStore %19 %18")];

    test non_uniform_on_the_loaded_value_in_place_of_the_pointer:
        "$BUFFERS; %index = OpCopyObject %uint %id, NonUniform;
         %word = OpAccessChain %ptr_StorageBuffer_uint %buffers %index %uint_0{|, NonUniform};
         %result = OpLoad %uint %word, NonUniform; %first = OpAccessChain %ptr_StorageBuffer_uint %buffers %uint_0 %uint_0;
         OpStore %first %result"
        => &[warning("SPVGUARD-lost-non-uniform").at("%6 = OpLoad %uint %18")];

    test descriptor_by_the_local_id:
        "@hazards all; $BUFFERS; %word = OpAccessChain %ptr_StorageBuffer_uint %buffers %id %uint_0{|, NonUniform};
         OpStore %word %id"
        => &[warning("SPVGUARD-missing-non-uniform").at("OpStore %16 %15")];

    test descriptor_by_a_varying_that_is_not_one_value_for_a_draw:
        "@hazards all; @colors R8G8B8A8_UNORM; @bind UNIFORM_BUFFER 4 FRAGMENT; @Vertex; cap DrawParameters;
         %which = var Input uint, BuiltIn {InstanceIndex|DrawIndex}; %i = OpLoad %uint %which;
         %out = var Output uint, Location 0; OpStore %out %i; $POSITION; OpStore %position %null_v4float;
         @Fragment; %in = var Input uint, Location 0, Flat; %color = var Output v4float, Location 0;
         %block = struct v4float, Block, 0: Offset 0; %all = var Uniform arr4_block, DescriptorSet 0, Binding 0;
         %i = OpLoad %uint %in; %p = OpAccessChain %ptr_Uniform_v4float %all %i %uint_0; %c = OpLoad %v4float %p;
         OpStore %color %c"
        => &[warning("SPVGUARD-missing-non-uniform").stage("fragment").at("%21 = OpLoad %v4float %20")];

    test barrier_for_the_first_invocations:
        "mode LocalSize {64|32} 1 1; $ID; %c = OpULessThan %bool %id %uint_32; $IF; $BARRIER; $END"
        => &[warning("SPVGUARD-missed-barrier").at("OpControlBarrier %uint_2 %uint_2 %uint_264")];

    test barrier_under_a_specialized_bound:
        "mode LocalSize 64 1 1; $ID; %n = OpSpecConstant %uint 8, SpecId 0; @values {48|64};
         %c = OpULessThan %bool %id %n; $IF; $BARRIER; $END"
        => &[warning("SPVGUARD-missed-barrier").at("OpControlBarrier %uint_2 %uint_2 %uint_264")];

    test barrier_in_a_loop_whose_last_round_is_short:
        "mode LocalSize 64 1 1; $ID; OpBranch %head; %head = OpLabel; %i = OpPhi %uint %id %start %next %body;
         %c = OpULessThan %bool %i %uint_{200|256}; OpLoopMerge %end %body None; OpBranchConditional %c %body %end;
         %body = OpLabel; $BARRIER; %next = OpIAdd %uint %i %uint_64; OpBranch %head; %end = OpLabel"
        => &[warning("SPVGUARD-missed-barrier").at("OpControlBarrier %uint_2 %uint_2 %uint_264")];

    test barrier_under_a_bound_from_memory:
        "@hazards all; $DATA; mode LocalSize 64 1 1; $ID; %c = OpULessThan %bool {%id|%uint_1} %data; $IF; $BARRIER; $END"
        => &[warning("SPVGUARD-divergent-barrier").at("OpControlBarrier %uint_2 %uint_2 %uint_264")];

    const PIXEL =
        "@colors R8G8B8A8_UNORM; @Vertex; @Fragment; %color = var Output v4float, Location 0;
         %coord = var Input v4float, BuiltIn FragCoord; %at = OpLoad %v4float %coord;
         %x = OpCompositeExtract %float %at 0; %c = OpFOrdLessThan %bool %x %float_9";
    const DERIVE = "%slope = OpDPdx %v4float %at; OpStore %color %slope";
    test derivative_under_a_branch_on_the_pixel:
        "@hazards all; $PIXEL; OpStore %color %at; $IF; {$DERIVE|}; $END; {|$DERIVE}"
        => &[warning("SPVGUARD-divergent-derivative").stage("fragment").at("%18 = OpDPdx %v4float %13")];

    test derivative_after_a_kill:
        "@hazards all; $PIXEL; cap DemoteToHelperInvocation; ext SPV_EXT_demote_to_helper_invocation; $IF;
         {OpKill; %end = OpLabel|OpDemoteToHelperInvocation; $END}; $DERIVE"
        => &[warning("SPVGUARD-divergent-derivative").stage("fragment").at("%18 = OpDPdx %v4float %13")];

    test private_variable_without_an_initializer:
        "$DATA; %v = var Private uint {|%uint_0}; %old = OpLoad %uint %v; %result = OpIAdd %uint %old %data; $KEEP"
        => &[warning("SPVGUARD-never-written").at("OpStore %13 %16")];

    test shared_memory_that_nobody_writes:
        "$DATA; %v = var Workgroup arr8_uint; %p = OpAccessChain %ptr_Workgroup_uint %v %data;
         %result = OpLoad %uint %p; $KEEP; {|OpStore %p %data}"
        => &[warning("SPVGUARD-never-written").at("OpStore %16 %19")];

    test undefined_sum_in_a_phi:
        "$DATA; %none = OpUndef %uint; OpBranch %head; %head = OpLabel;
         %sum = OpPhi %uint {%none|%uint_0} %start %result %head; %result = OpIAdd %uint %sum %data;
         %next = OpLoad %uint %word; %c = OpULessThan %bool %next %uint_9; OpLoopMerge %end %head None;
         OpBranchConditional %c %head %end; %end = OpLabel; $KEEP"
        => &[warning("SPVGUARD-never-written").at("OpStore %13 %18")];

    test component_that_no_insertion_fills:
        "$DATA; %none = OpUndef %v2uint; %half = OpCompositeInsert %v2uint %data %none 0;
         %part = OpCompositeExtract %uint %half {1|0}; %result = OpIMul %uint %part %data; $KEEP"
        => &[warning("SPVGUARD-never-written").at("OpStore %12 %17")];

    test undefined_input_of_a_phi_is_free_beside_a_value:
        "$DATA; %none = OpUndef %uint; %c = OpULessThan %bool %data %uint_9; $IF; $END;
         %either = OpPhi %uint %none %start {%none|%data} %then; %result = OpIAdd %uint %either %data; $KEEP"
        => &[warning("SPVGUARD-never-written").at("OpStore %13 %20")];

    test vector_that_is_loaded_to_insert_a_component:
        "$DATA; %v = var Private v2uint; %old = OpLoad %v2uint %v; %new = OpCompositeInsert %v2uint %data %old {0|1};
         OpStore %v %new; %p = OpAccessChain %ptr_Private_uint %v %uint_1; %result = OpLoad %uint %p; $KEEP"
        => &[warning("SPVGUARD-never-written").at("OpStore %16 %21")];

    test alpha_that_is_stored_back_unwritten_matters_to_blending:
        "@colors R8G8B8A8_UNORM; {@blend SRC_ALPHA ZERO|}; @Vertex; @Fragment; %color = var Output v4float, Location 0;
         %old = OpLoad %v4float %color; %new = OpVectorShuffle %v4float %old %null_v3float 4 5 6 3; OpStore %color %new"
        => &[warning("SPVGUARD-never-written").stage("fragment").at("OpStore %2 %12")];

    test undefined_output_is_free_where_it_is_only_converted:
        "@colors R8G8B8A8_UNORM; @Vertex; @Fragment; cap Float16; %color = var Output v4float, Location 0;
         %none = OpUndef %v4half; %sum = {OpFAdd %v4half %none|OpCopyObject %v4half} %none;
         %wide = OpFConvert %v4float %sum; OpStore %color %wide"
        => &[warning("SPVGUARD-never-written").stage("fragment").at("OpStore %2 %13")];

    const VARYING =
        "@colors R8G8B8A8_UNORM; @Vertex; %out = var Output v2float, Location 0;
         %first = OpAccessChain %ptr_Output_float %out %uint_0; OpStore %first %float_1";
    test input_component_that_the_vertex_stage_leaves_out:
        "$VARYING; @Fragment; %in = var Input v2float, Location 0; %color = var Output v4float, Location 0;
         %uv = OpLoad %v2float %in; %all = OpVectorShuffle %v4float %uv %uv 0 0 0 {1|0}; OpStore %color %all"
        => &[warning("SPVGUARD-input-never-written").stage("fragment").at("OpStore %3 %13")];

    test input_component_that_a_library_leaves_out:
        "@libraries; $VARYING; @Fragment; %in = var Input v2float, Location 0; %color = var Output v4float, Location 0;
         %uv = OpLoad %v2float %in; %all = OpVectorShuffle %v4float %uv %uv 0 0 0 {1|0}; OpStore %color %all"
        => &[warning("SPVGUARD-input-never-written").stage("fragment").at("OpStore %3 %13")];

    const POSITION = "%position = var Output v4float, BuiltIn Position";
    const CLIP = "cap ClipDistance; $POSITION; OpStore %position %null_v4float; %clip = var Output arr2_float";
    test clip_distances_that_nothing_writes:
        "@Vertex; $CLIP {|%null_arr2_float}, BuiltIn ClipDistance; @Fragment"
        => &[warning("SPVGUARD-output-never-written").stage("vertex").at("%gl_ClipDistance = OpVariable %_ptr_Output__arr_float_uint_2 Output")];

    test position_that_is_forgotten:
        "@Vertex; %index = var Input uint, BuiltIn VertexIndex; %i = OpLoad %uint %index; %out = var Output uint, Location 0;
         OpStore %out %i; {|$POSITION; OpStore %position %null_v4float};
         @Fragment"
        => &[warning("SPVGUARD-output-never-written").stage("vertex").at("OpEntryPoint Vertex %1 \"main\" %gl_VertexIndex %3")];

    test position_in_part_is_free_before_a_geometry_shader:
        "@Vertex; $POSITION; %x = OpAccessChain %ptr_Output_float %position %uint_0; OpStore %x %float_1; {|@Geometry}; @Fragment"
        => &[warning("SPVGUARD-output-never-written").stage("vertex").at("%gl_Position = OpVariable %_ptr_Output_v4float Output")];

    test inner_level_that_the_domain_needs:
        "@topology PATCH_LIST; @Vertex; @TessellationControl; %outer = var Output arr4_float, BuiltIn TessLevelOuter, Patch;
         OpStore %outer %null_arr4_float; @TessellationEvaluation; no modes; mode {Quads|Isolines}; mode SpacingEqual;
         mode VertexOrderCw; @Fragment"
        => &[warning("SPVGUARD-output-never-written").stage("tessellation evaluation").at("OpEntryPoint TessellationEvaluation %1 \"main\"")];

    const RED =
        "@Vertex; @Fragment; %color = var Output v4float, Location 0;
         %red = OpAccessChain %ptr_Output_float %color %uint_0; OpStore %red %float_1";
    test channel_that_the_attachment_takes:
        "@colors {R8G8B8A8_UNORM|R8_UNORM}; $RED"
        => &[warning("SPVGUARD-output-never-written").stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test alpha_that_is_declared_and_that_only_blending_reads:
        "@colors R8G8B8A8_UNORM; @mask 1; @blend {SRC_ALPHA|ONE} ONE; $RED"
        => &[warning("SPVGUARD-blend-source").stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test alpha_that_only_coverage_reads:
        "@colors R8_UNORM; {@state alpha|}; $RED"
        => &[warning("SPVGUARD-output-never-written").stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test varying_that_only_the_first_vertex_has:
        "@colors R8G8B8A8_UNORM; @Vertex; @Geometry; $POSITION; %out = var Output v4float, Location 0; OpStore %out %null_v4float;
         OpStore %position %null_v4float; OpEmitVertex; OpStore %position %null_v4float; OpEmitVertex;
         @Fragment; %in = var Input v4float, Location 0{|, Flat}; %color = var Output v4float, Location 0;
         %all = OpLoad %v4float %in;  %x = OpCompositeExtract %float %all 0;
         %grey = OpCompositeConstruct %v4float %x %x %x %x; OpStore %color %grey"
        => &[warning("SPVGUARD-input-never-written").stage("fragment").at("OpStore %3 %13")];

    test color_on_one_side_of_a_branch:
        "@hazards all; $PIXEL; {|OpStore %color %null_v4float}; $IF; OpStore %color %at; $END"
        => &[warning("SPVGUARD-output-on-some-paths").stage("fragment").at("OpBranchConditional %15 %17 %16")];

    const COUNT =
        "%n = OpSpecConstant %uint 1, SpecId 0; OpBranch %head; %head = OpLabel; %i = OpPhi %uint %uint_0 %start %next %body";
    const WHILE = "OpLoopMerge %end %body None; OpBranchConditional %c %body %end; %body = OpLabel";
    test counter_with_a_specialized_bound:
        "$DATA; @values {5|4}; %v = var Private arr4_uint; $COUNT; %c = OpULessThan %bool %i %n; $WHILE;
         %p = OpAccessChain %ptr_Private_uint %v %i; OpStore %p %data; %next = OpIAdd %uint %i %uint_1; OpBranch %head; %end = OpLabel"
        => &[warning("SPVGUARD-index-range").at("%27 = OpAccessChain %_ptr_Private_uint %3 %22")];

    test step_that_is_specialized_to_zero:
        "@values {0|2}; $COUNT; %c = OpULessThan %bool %i %uint_9; $WHILE; %next = OpIAdd %uint %i %n; OpBranch %head; %end = OpLabel"
        => &[warning("SPVGUARD-endless-loop").at("OpBranchConditional %14 %13 %15")];

    test neighbour_at_a_specialized_distance:
        "$DATA; mode LocalSize 64 1 1; $ID; %n = OpSpecConstant %uint 0, SpecId 0; @values {1|0}; %v = var Workgroup arr64_uint;
         %own = OpAccessChain %ptr_Workgroup_uint %v %id; OpStore %own %data; %other = OpBitwiseXor %uint %id %n;
         %p = OpAccessChain %ptr_Workgroup_uint %v %other; %result = OpLoad %uint %p; $KEEP"
        => &[warning("SPVGUARD-shared-race").at("%25 = OpLoad %uint %24")];

    test first_word_of_a_ballot_without_a_required_size:
        "@hazards all; @device subgroupSize=64 minSubgroupSize=32 maxSubgroupSize=64; {|@size 32}; $DATA; mode LocalSize 64 1 1;
         cap GroupNonUniformBallot; %mask = OpGroupNonUniformBallot %v4uint %uint_3 %true;
         %result = OpCompositeExtract %uint %mask 0; $KEEP"
        => &[warning("SPVGUARD-assumed-subgroup-size").at("%17 = OpGroupNonUniformBallot %v4uint %uint_3 %true")];

    test shift_by_the_width:
        "$DATA; %result = OpShiftLeftLogical %uint %data %uint_{32|31}; $KEEP"
        => &[warning("SPVGUARD-shift-range").at("%14 = OpShiftLeftLogical %uint %13 %uint_32")];

    test shift_by_a_specialized_count:
        "$DATA; %n = OpSpecConstant %uint 40, SpecId 0; @values {33|1};
         %result = OpShiftRightLogical %uint %data %n; $KEEP"
        => &[warning("SPVGUARD-shift-range").at("%14 = OpShiftRightLogical %uint %13 %4")];

    test bit_field_past_the_width:
        "$DATA; %result = OpBitFieldInsert %uint %data %data %uint_30 %uint_{3|2}; $KEEP"
        => &[warning("SPVGUARD-bit-field-range").at("%15 = OpBitFieldInsert %uint %14 %14 %uint_30 %uint_3")];

    test index_past_an_array:
        "$DATA; %v = var Private arr4_uint %null_arr4_uint; %p = OpAccessChain %ptr_Private_uint %v %uint_{4|3};
         %result = OpLoad %uint %p; $KEEP"
        => &[warning("SPVGUARD-index-range").at("%19 = OpAccessChain %_ptr_Private_uint %3 %uint_4")];

    test dynamic_index_past_a_vector:
        "$DATA; %pair = OpCompositeConstruct %v2uint %data %data; %i = OpIAdd %uint %uint_1 %uint_{1|0};
         %result = OpVectorExtractDynamic %uint %pair %i; $KEEP"
        => &[warning("SPVGUARD-index-range").at("%17 = OpVectorExtractDynamic %uint %15 %16")];

    test division_by_zero:
        "$DATA; %result = OpUMod %uint %data %uint_{0|7}; $KEEP"
        => &[warning("SPVGUARD-divisor-range").at("%13 = OpUMod %uint %12 %uint_0")];

    test lowest_integer_by_minus_one:
        "$DATA; %q = OpSDiv %int %int_n214748364{8|7} %int_n1; %result = OpBitcast %uint %q; $KEEP"
        => &[warning("SPVGUARD-divisor-range").at("%16 = OpSDiv %int %int_n2147483648 %int_n1")];

    test remainder_by_a_negative_number:
        "@device {-maintenance8|}; $DATA; %result = OpSMod %uint %data %int_n3; $KEEP"
        => &[warning("SPVGUARD-negative-remainder").at("%15 = OpSMod %uint %14 %int_n3")];

    const CLUSTER = "$DATA; cap GroupNonUniformClustered; %result = OpGroupNonUniformIAdd %uint %uint_3 ClusteredReduce %data";
    test cluster_larger_than_any_subgroup:
        "$CLUSTER %uint_{256|4}; $KEEP"
        => &[warning("SPVGUARD-cluster-size")
            .at("%15 = OpGroupNonUniformIAdd %uint %uint_3 ClusteredReduce %14 %uint_256")];

    test cluster_that_is_specialized_to_no_power_of_two:
        "%n = OpSpecConstant %uint 1, SpecId 0; @values {3|4}; $CLUSTER %n; $KEEP"
        => &[warning("SPVGUARD-cluster-size")
            .at("%15 = OpGroupNonUniformIAdd %uint %uint_3 ClusteredReduce %14 %3")];
}
