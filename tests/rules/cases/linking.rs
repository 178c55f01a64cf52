//! What a stage takes from the one before it, or from the vertex attributes.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const READ = "@Fragment; %i = var Input";
    test input_without_an_output:
        "@Vertex; %o = var Output v4float, Location {1|0}; $READ v4float, Location 0"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-08743")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_v4float Input")];

    test input_with_more_components_than_its_output:
        "@Vertex; %o = var Output v{3|4}float, Location 0; $READ v4float, Location 0"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-08743")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_v4float Input")];

    test input_without_an_output_across_libraries:
        "@Vertex; %o = var Output v4float, Location {1|0}; $READ v4float, Location 0; @libraries"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-08743")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_v4float Input")];

    test input_without_an_output_across_shader_objects:
        "@Vertex; %o = var Output v4float, Location {1|0}; $READ v4float, Location 0; @objects LINK_STAGE"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-08743")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_v4float Input")];

    test only_linked_shader_objects_must_match:
        "@Vertex; $READ v4float, Location 0; @objects {LINK_STAGE|NONE}"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-08743")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_v4float Input")];

    test discarded_fragment_stage_need_not_match:
        "@Vertex; $READ v4float, Location 0; {|@state discard}"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-08743")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_v4float Input")];

    test geometry_input_without_a_block_member:
        "@Vertex; %b = struct float v2float, Block, 0: Location 3, 1: Location {5|4}; %o = var Output b;
         @Geometry; %i = var Input arr3_v2float, Location 4"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-08743")
            .stage("geometry").at("%2 = OpVariable %_ptr_Input__arr_v2float_uint_3 Input")];

    test input_of_another_type_than_its_output:
        "@Vertex; %o = var Output {uint|float}, Location 0, Component 1;
         $READ float, Location 0, Component 1"
        => &[error("VUID-RuntimeSpirv-OpEntryPoint-07754")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_float Input")];

    test longer_output_vector_without_maintenance4:
        "@device {-maintenance4|}; @Vertex; %o = var Output v4float, Location 0; $READ v3float, Location 0"
        => &[error("VUID-RuntimeSpirv-maintenance4-06817")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_v3float Input")];

    test patch_input_from_a_per_vertex_output:
        "@Vertex; @TessellationControl; %o = var Output {arr3_float|float, Patch}, Location 0;
         @TessellationEvaluation; %i = var Input float, Location 0, Patch"
        => &[warning("VUID-RuntimeSpirv-OpVariable-08746")
            .stage("tessellation evaluation").at("%2 = OpVariable %_ptr_Input_float Input")];

    test per_vertex_input_from_a_per_primitive_output:
        "@MeshEXT; %o = var Output arr1_float, Location 0, PerPrimitiveEXT;
         $READ float, Location 0{|, PerPrimitiveEXT}; cap MeshShadingEXT; ext SPV_EXT_mesh_shader"
        => &[error("VUID-RuntimeSpirv-OpVariable-08746")
            .stage("fragment").at("%2 = OpVariable %_ptr_Input_float Input")];

    test built_in_blocks_with_different_members:
        "@Vertex; %b = struct v4float float, Block, 0: BuiltIn Position, 1: BuiltIn PointSize;
         %o = var Output b; @Geometry;
         %b = struct v4float{| float}, Block, 0: BuiltIn Position{|, 1: BuiltIn PointSize};
         %i = var Input arr3_b"
        => &[error("VUID-RuntimeSpirv-OpVariable-08746")
            .stage("geometry").at("%2 = OpVariable %_ptr_Input__arr__struct_3_uint_3 Input")];

    const READ_ID = "$READ int, BuiltIn PrimitiveId, Flat; cap Geometry; %x = OpLoad %int %i";
    test primitive_id_that_the_geometry_shader_does_not_write:
        "@Vertex; @Geometry; %o = var Output int, BuiltIn PrimitiveId; {|OpStore %o %int_0}; $READ_ID"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-00740")
            .stage("fragment").at("%8 = OpLoad %int %gl_PrimitiveID")];

    test primitive_id_that_the_mesh_shader_does_not_write:
        "@MeshEXT; %o = var Output arr1_int, BuiltIn PrimitiveId, PerPrimitiveEXT;
         {|OpStore %o %null_arr1_int}; $READ_ID"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-PrimitiveId-06264")
            .stage("fragment").at("%8 = OpLoad %int %gl_PrimitiveID")];

    const INPUT = "@Vertex; cap Float64; %i = var Input";
    test vertex_input_without_an_attribute:
        "@device -maintenance9 -vertexAttributeRobustness; {|@attribute R32_SFLOAT};
         $INPUT float, Location 0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-Input-07904")
            .stage("vertex").at("%2 = OpVariable %_ptr_Input_float Input")];

    test float_input_from_an_integer_attribute:
        "@attribute {R32_UINT|R32_SFLOAT}; $INPUT float, Location 0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-Input-08733")
            .stage("vertex").at("%2 = OpVariable %_ptr_Input_float Input")];

    test float_input_from_an_integer_attribute_across_libraries:
        "@attribute {R32_UINT|R32_SFLOAT}; $INPUT float, Location 0; @Fragment; @libraries"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-Input-08733")
            .stage("vertex").at("%2 = OpVariable %_ptr_Input_float Input")];

    test float_input_from_a_double_attribute:
        "@attribute {R64_SFLOAT|R32_SFLOAT}; $INPUT float, Location 0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pVertexInputState-08929")
            .stage("vertex").at("%2 = OpVariable %_ptr_Input_float Input")];

    test double_input_from_a_float_attribute:
        "@attribute {R32_SFLOAT|R64_SFLOAT}; $INPUT double, Location 0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pVertexInputState-08930")
            .stage("vertex").at("%2 = OpVariable %_ptr_Input_double Input")];

    test double_input_with_more_components_than_its_attribute:
        "@attribute {R64_SFLOAT|R64G64_SFLOAT}; $INPUT v2double, Location 0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pVertexInputState-09198")
            .stage("vertex").at("%2 = OpVariable %_ptr_Input_v2double Input")];
}
