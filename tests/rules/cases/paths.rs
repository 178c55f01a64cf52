//! Outputs that must be written on every path, and untyped pointers.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const FLAG =
        "%flag = var Input float, Location 0; %f = OpLoad %float %flag;
         %c = OpFOrdLessThan %bool %f %float_0";
    const PIXEL = "@Vertex; %o = var Output float, Location 0; OpStore %o %float_0; @Fragment; $FLAG";
    const DEPTH = "$PIXEL; mode DepthReplacing; %v = var Output float, BuiltIn FragDepth";
    const IF = "OpSelectionMerge %end None; OpBranchConditional %c %then %else; %then = OpLabel";
    const ELSE = "OpBranch %end; %else = OpLabel";
    const END = "OpBranch %end; %end = OpLabel";
    const WRITE = "OpStore %v %float_1";
    test depth_written_on_one_side:
        "$DEPTH; $IF; $WRITE; $ELSE; {|$WRITE}; $END"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-06685")
            .stage("fragment").at("OpBranchConditional %14 %16 %17")];

    test depth_written_on_one_side_of_a_shader_object:
        "@objects NONE; $DEPTH; {|$WRITE}; $IF; $WRITE; $ELSE; $END"
        => &[error("VUID-VkShaderCreateInfoEXT-pCode-08459")
            .stage("fragment").at("OpBranchConditional %14 %16 %17")];

    test depth_need_not_be_written_before_a_discard:
        "$DEPTH; $IF; {OpReturn|OpKill}; %else = OpLabel; $END; $WRITE"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-06685")
            .stage("fragment").at("OpBranchConditional %14 %16 %17")];

    test depth_written_under_two_conditions_may_be_whole:
        "$DEPTH; $IF; $WRITE; $ELSE; $END; %d = OpLogicalNot %bool %c; OpSelectionMerge %last None;
         OpBranchConditional %d %other %last; %other = OpLabel; {|$WRITE}; OpBranch %last; %last = OpLabel"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-06685")
            .stage("fragment").at("OpBranchConditional %14 %16 %17")];

    test depth_under_a_specialized_condition:
        "$DEPTH; %s = OpSpecConstantTrue %bool, SpecId 0; @values {1|0}; %both = OpLogicalAnd %bool %s %c;
         OpSelectionMerge %end None; OpBranchConditional %both %then %end; %then = OpLabel; $WRITE; $END"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-06685")
            .stage("fragment").at("OpBranchConditional %16 %18 %17")];

    test stencil_written_on_one_side:
        "$PIXEL; cap StencilExportEXT; ext SPV_EXT_shader_stencil_export; mode StencilRefReplacingEXT;
         %v = var Output int, BuiltIn FragStencilRefEXT; $IF; OpStore %v %int_1; $ELSE;
         {|OpStore %v %int_0}; $END"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-06686")
            .stage("fragment").at("OpBranchConditional %15 %17 %18")];

    test point_size_written_on_one_side:
        "@device {|-maintenance5}; @attribute R32_SFLOAT; @Vertex; $FLAG;
         %v = var Output float, BuiltIn PointSize; $IF; $WRITE; $ELSE; $END"
        => &[error("VUID-RuntimeSpirv-maintenance5-09190")
            .stage("vertex").at("OpBranchConditional %14 %16 %17")];

    test point_size_written_for_one_vertex:
        "@Vertex; @Geometry; cap GeometryPointSize; %v = var Output float, BuiltIn PointSize; $WRITE;
         OpEmitVertex; {|$WRITE}; OpEmitVertex"
        => &[error("VUID-RuntimeSpirv-maintenance5-10934").stage("geometry").at("OpEmitVertex")];

    test misaligned_access_through_an_untyped_pointer:
        "@bind STORAGE_BUFFER 1 COMPUTE; cap UntypedPointersKHR Int64; ext SPV_KHR_untyped_pointers;
         %any = OpTypeUntypedPointerKHR StorageBuffer;
         %b = struct uint uint uint, Block, 0: Offset 0, 1: Offset 4, 2: Offset 8;
         %v = var StorageBuffer b, DescriptorSet 0, Binding 0;
         %p = OpUntypedAccessChainKHR %any %b %v %uint_{1|2}; %x = OpLoad %uint64 %p"
        => &[error("VUID-RuntimeSpirv-OpTypeUntypedPointerKHR-11166").at("%13 = OpLoad %ulong %12")];
}
