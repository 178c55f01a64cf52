//! The stages and the state of a graphics pipeline.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    // Limits of stages
    const TESSELLATION = "@Vertex; @TessellationControl; @TessellationEvaluation";
    test output_array_past_the_last_location:
        "@Vertex; %o = var Output arr4_v4float, Location {29|27}"
        => &[error("VUID-RuntimeSpirv-Location-06272")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output__arr_v4float_uint_4 Output")];

    test double_vector_past_the_last_location:
        "@Vertex; cap Float64; %o = var Output v3double, Location {31|29}"
        => &[error("VUID-RuntimeSpirv-Location-06272")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output_v3double Output")];

    test fragment_output_past_the_last_attachment:
        "@Vertex; @Fragment; %o = var Output v4float, Location {8|7}"
        => &[error("VUID-RuntimeSpirv-Location-06272")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test output_array_that_is_specialized_too_long:
        "@Vertex; %n = OpSpecConstant %uint 99, SpecId 0; %a = OpTypeArray %float %n;
         %o = var Output a, Location 0; @values {33|31}"
        => &[error("VUID-RuntimeSpirv-Location-06272")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output__arr_float_3 Output")];

    test built_ins_count_against_the_output_components:
        "@Vertex; %o = var Output v4float, Location {31|30}; %p = var Output v4float, BuiltIn Position;
         OpStore %p %null_v4float"
        => &[warning("VUID-RuntimeSpirv-Location-06272")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    const DISTANCES = "@Vertex; cap ClipDistance CullDistance";
    test too_many_clip_distances:
        "$DISTANCES; %c = var Output arr{9|8}_float, BuiltIn ClipDistance"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-maxClipDistances-00708")
            .stage("vertex").at("%gl_ClipDistance = OpVariable %_ptr_Output__arr_float_uint_9 Output")];

    test too_many_clip_distances_in_a_shader_object:
        "$DISTANCES; %c = var Output arr{9|8}_float, BuiltIn ClipDistance; @objects NONE"
        => &[error("VUID-VkShaderCreateInfoEXT-pCode-08448")
            .stage("vertex").at("%gl_ClipDistance = OpVariable %_ptr_Output__arr_float_uint_9 Output")];

    test too_many_cull_distances:
        "$DISTANCES; %c = var Output arr{9|8}_float, BuiltIn CullDistance"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-maxCullDistances-00709")
            .stage("vertex").at("%gl_CullDistance = OpVariable %_ptr_Output__arr_float_uint_9 Output")];

    // Compilers declare a cull distance that the shader does not use.
    test too_many_clip_and_cull_distances_together:
        "$DISTANCES;
         %b = struct arr8_float arr1_float, Block, 0: BuiltIn ClipDistance, 1: BuiltIn CullDistance;
         %o = var Output b; %p = OpAccessChain %ptr_Output_float %o %uint_0 %uint_0; OpStore %p %float_1;
         {%q = OpAccessChain %ptr_Output_float %o %uint_1 %uint_0; OpStore %q %float_1|}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-maxCombinedClipAndCullDistances-00710")
            .stage("vertex").at("%2 = OpVariable %_ptr_Output__struct_3 Output")];

    test too_many_sample_mask_words:
        "@Vertex; @Fragment; %m = var Output arr{2|1}_int, BuiltIn SampleMask"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-maxSampleMaskWords-00711")
            .stage("fragment").at("%gl_SampleMask = OpVariable %_ptr_Output__arr_int_uint_2 Output")];

    test patch_with_too_many_vertices:
        "@Vertex; @TessellationControl; mode OutputVertices {33|32}; @TessellationEvaluation"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-00713")
            .stage("tessellation control").at("OpExecutionMode %1 OutputVertices 33")];

    test geometry_shader_with_no_output_vertices:
        "@Vertex; @Geometry; mode OutputVertices {0|1}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-00714")
            .stage("geometry").at("OpExecutionMode %1 OutputVertices 0")];

    test geometry_shader_with_too_many_invocations:
        "@Vertex; @Geometry; mode Invocations {33|32}"
        => &[error("VUID-VkPipelineShaderStageCreateInfo-stage-00715")
            .stage("geometry").at("OpExecutionMode %1 Invocations 33")];

    // Transform feedback
    const XFB = "cap TransformFeedback; mode Xfb";
    const STREAMS = "@Vertex; @Geometry; cap GeometryStreams";
    const CAPTURED = "XfbStride 16, Offset";
    test captured_output_past_the_buffers_data_size:
        "@Vertex; $XFB; %o = var Output v4float, Location 0, XfbBuffer 0, $CAPTURED {500|496}"
        => &[
            error("VUID-RuntimeSpirv-Offset-06308")
                .stage("vertex").at("%2 = OpVariable %_ptr_Output_v4float Output"),
            error("VUID-RuntimeSpirv-XfbBuffer-06309")
                .stage("vertex").at(r#"OpEntryPoint Vertex %1 "main" %2"#),
        ];

    test captured_outputs_past_the_streams_data_size:
        "@Vertex; $XFB; %o = var Output v4float, Location 0, XfbBuffer 0, $CAPTURED 256;
         %p = var Output float, Location 1, XfbBuffer 1, $CAPTURED {240|236}"
        => &[error("VUID-RuntimeSpirv-XfbBuffer-06309")
            .stage("vertex").at(r#"OpEntryPoint Vertex %1 "main" %2 %3"#)];

    test capture_stride_over_the_limit:
        "@Vertex; $XFB; %o = var Output float, Location 0, XfbBuffer 0, Offset 0, XfbStride {516|512}"
        => &[error("VUID-RuntimeSpirv-XfbStride-06313").stage("vertex").at("OpDecorate %2 XfbStride 516")];

    test vertex_emitted_to_a_stream_past_the_last:
        "$STREAMS; OpEmitStreamVertex %uint_{4|3}"
        => &[error("VUID-RuntimeSpirv-OpEmitStreamVertex-06310")
            .stage("geometry").at("OpEmitStreamVertex %uint_4")];

    test output_on_a_stream_past_the_last:
        "$STREAMS; %o = var Output float, Location 0, Stream {4|3}"
        => &[error("VUID-RuntimeSpirv-Stream-06312").stage("geometry").at("OpDecorate %2 Stream 4")];

    test triangles_on_several_streams_unsupported:
        "@device transformFeedbackStreamsLinesTriangles=false; $STREAMS; OpEmitStreamVertex %uint_0;
         OpEmitStreamVertex %uint_{1|0}"
        => &[error("VUID-RuntimeSpirv-transformFeedbackStreamsLinesTriangles-06311")
            .stage("geometry").at("OpEmitStreamVertex %uint_1")];

    test geometry_streams_without_their_feature:
        "@device {-geometryStreams|}; $STREAMS"
        => &[
            error("VUID-VkGraphicsPipelineCreateInfo-geometryStreams-02321")
                .stage("geometry").at("OpCapability GeometryStreams"),
            error("VUID-VkShaderModuleCreateInfo-pCode-08740")
                .stage("geometry").at("OpCapability GeometryStreams"),
        ];

    test capture_in_a_fragment_shader:
        "@Vertex; @Fragment; {$XFB|}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-02318")
            .stage("fragment").at("OpExecutionMode %1 Xfb")];

    test capture_in_a_fragment_library:
        "@Vertex; @Fragment; {$XFB|}; @libraries"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-02318")
            .stage("fragment").at("OpExecutionMode %1 Xfb")];

    test capture_in_two_stages:
        "@Vertex; {$XFB|}; @Geometry; $XFB"
        => &[
            error("VUID-VkGraphicsPipelineCreateInfo-pStages-02317")
                .stage("geometry").at("OpExecutionMode %1 Xfb"),
            error("VUID-VkGraphicsPipelineCreateInfo-pStages-02318")
                .stage("vertex").at("OpExecutionMode %1 Xfb"),
        ];

    test capture_in_a_mesh_shader:
        "@MeshEXT; {$XFB|}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-None-02322")
            .stage("mesh").at("OpExecutionMode %1 Xfb")];

    test capture_in_an_indirect_bindable_pipeline:
        "@flags {INDIRECT_BINDABLE|NONE}; @Vertex; $XFB"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-flags-11001")
            .stage("vertex").at("OpExecutionMode %1 Xfb")];

    test capture_in_an_indirect_bindable_shader_object:
        "@objects {INDIRECT_BINDABLE|NONE}; @Vertex; $XFB"
        => &[error("VUID-VkShaderCreateInfoEXT-flags-11006").stage("vertex").at("OpExecutionMode %1 Xfb")];

    const PLACED =
        "$STREAMS; %o = var Output v4float, BuiltIn Position, Stream 1; OpStore %o %null_v4float";
    test built_in_off_the_rasterized_stream:
        "@stream {2|1}; $PLACED"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-rasterizationStream-02319")
            .stage("geometry").at("%gl_Position = OpVariable %_ptr_Output_v4float Output")];

    test built_in_off_stream_zero:
        "@stream {0|1}; $PLACED"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-rasterizationStream-02320")
            .stage("geometry").at("%gl_Position = OpVariable %_ptr_Output_v4float Output")];

    // Between stages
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

    // Tessellation
    const LINKED = "@objects LINK_STAGE; @TessellationControl";
    test tessellation_without_a_subdivision:
        "$TESSELLATION; {no modes|}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-00732")
            .stage("tessellation evaluation").at(r#"OpEntryPoint TessellationEvaluation %1 "main""#)];

    test tessellation_without_a_patch_size:
        "@Vertex; @TessellationControl; {no modes|}; @TessellationEvaluation"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-00734")
            .stage("tessellation evaluation").at(r#"OpEntryPoint TessellationEvaluation %1 "main""#)];

    test tessellation_stages_with_different_subdivisions:
        "@Vertex; @TessellationControl; mode {Quads|Triangles}; @TessellationEvaluation"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-00733")
            .stage("tessellation evaluation").at("OpExecutionMode %1 Triangles")];

    test tessellation_stages_with_different_patch_sizes:
        "$TESSELLATION; mode OutputVertices {4|3}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-00735")
            .stage("tessellation evaluation").at("OpExecutionMode %1 OutputVertices 4")];

    test evaluation_object_without_a_subdivision:
        "@objects NONE; @TessellationEvaluation; {no modes|}"
        => &[error("VUID-VkShaderCreateInfoEXT-codeType-08872")
            .stage("tessellation evaluation").at(r#"OpEntryPoint TessellationEvaluation %1 "main""#)];

    test control_object_without_a_patch_size:
        "@objects NONE; @TessellationControl; {no modes|}"
        => &[error("VUID-VkShaderCreateInfoEXT-codeType-12226")
            .stage("tessellation control").at(r#"OpEntryPoint TessellationControl %1 "main""#)];

    test evaluation_object_without_a_vertex_order:
        "$LINKED; @TessellationEvaluation; no modes; mode Triangles; mode SpacingEqual;
         {|mode VertexOrderCw}"
        => &[error("VUID-vkCreateShadersEXT-pCreateInfos-12224")
            .stage("tessellation evaluation").at(r#"OpEntryPoint TessellationEvaluation %1 "main""#)];

    test evaluation_object_without_a_spacing:
        "$LINKED; @TessellationEvaluation; no modes; mode Triangles; mode VertexOrderCw;
         {|mode SpacingEqual}"
        => &[error("VUID-vkCreateShadersEXT-pCreateInfos-12225")
            .stage("tessellation evaluation").at(r#"OpEntryPoint TessellationEvaluation %1 "main""#)];

    test linked_objects_with_different_subdivisions:
        "$LINKED; mode {Quads|Triangles}; @TessellationEvaluation"
        => &[error("VUID-vkCreateShadersEXT-pCreateInfos-08867")
            .stage("tessellation evaluation").at("OpExecutionMode %1 Triangles")];

    test linked_objects_with_different_vertex_orders:
        "$LINKED; mode VertexOrder{Ccw|Cw}; @TessellationEvaluation"
        => &[error("VUID-vkCreateShadersEXT-pCreateInfos-08868")
            .stage("tessellation evaluation").at("OpExecutionMode %1 VertexOrderCw")];

    test linked_objects_with_different_spacings:
        "$LINKED; mode Spacing{FractionalOdd|Equal}; @TessellationEvaluation"
        => &[error("VUID-vkCreateShadersEXT-pCreateInfos-08870")
            .stage("tessellation evaluation").at("OpExecutionMode %1 SpacingEqual")];

    // State before rasterization.
    const SIZE = "%s = var Output float, BuiltIn PointSize";
    const WRITE = "OpStore %s %float_1";
    const POINTS =
        "@Vertex; @Geometry; no modes; mode Triangles; mode OutputPoints; mode OutputVertices 1;
         mode Invocations 1; $SIZE; OpEmitVertex";
    test lines_into_a_geometry_shader_for_triangles:
        "@topology {LINE_LIST|TRIANGLE_STRIP}; @Vertex; @Geometry"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-00738")
            .stage("geometry").at("OpExecutionMode %1 Triangles")];

    const RESTRICTED = "@device -VK_EXT_extended_dynamic_state3";
    test dynamic_lines_into_a_geometry_shader_for_triangles:
        "$RESTRICTED; @state dynamic-topology; @topology {LINE_LIST|TRIANGLE_LIST_WITH_ADJACENCY}; @Vertex;
         @Geometry"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-00738")
            .stage("geometry").at("OpExecutionMode %1 Triangles")];

    test dynamic_points_without_a_point_size:
        "$RESTRICTED -maintenance5; @state dynamic-topology; @topology POINT_LIST; @Vertex; $SIZE;
         {|$WRITE}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-topology-08773")
            .stage("vertex").at(r#"OpEntryPoint Vertex %1 "main" %gl_PointSize"#)];

    test dynamic_points_and_restart_without_a_point_size:
        "$RESTRICTED -maintenance5; @state dynamic-topology dynamic-restart; @topology POINT_LIST; @Vertex;
         $SIZE; {|$WRITE}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-topology-08773")
            .stage("vertex").at(r#"OpEntryPoint Vertex %1 "main" %gl_PointSize"#)];

    test only_a_restricted_dynamic_topology_needs_a_point_size:
        "@device -maintenance5 dynamicPrimitiveTopologyUnrestricted={false|true}; @state dynamic-topology;
         @topology POINT_LIST; @Vertex"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-topology-08773")
            .stage("vertex").at(r#"OpEntryPoint Vertex %1 "main""#)];

    test isolines_into_a_geometry_shader_for_triangles:
        "$TESSELLATION; no modes; mode {Isolines|Quads}; @Geometry"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-00739")
            .stage("geometry").at("OpExecutionMode %1 Triangles")];

    test points_without_a_point_size:
        "@device -maintenance5; @topology POINT_LIST; @Vertex; $SIZE; {|$WRITE}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-topology-08773")
            .stage("vertex").at(r#"OpEntryPoint Vertex %1 "main" %gl_PointSize"#)];

    test tessellated_points_without_a_point_size:
        "@device -maintenance5; $TESSELLATION; mode PointMode; $SIZE; {|$WRITE}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-TessellationEvaluation-07723")
            .stage("tessellation evaluation").at(r#"OpEntryPoint TessellationEvaluation %1 "main" %gl_PointSize"#)];

    test geometry_points_without_a_point_size:
        "@device -maintenance5; $POINTS; {|$WRITE}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-shaderTessellationAndGeometryPointSize-08776")
            .stage("geometry").at(r#"OpEntryPoint Geometry %1 "main" %gl_PointSize"#)];

    test tessellated_point_size_without_its_feature:
        "@device -shaderTessellationAndGeometryPointSize; $TESSELLATION; mode PointMode; $SIZE; {$WRITE|}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-TessellationEvaluation-07724")
            .stage("tessellation evaluation").at("OpStore %gl_PointSize %float_1")];

    test geometry_point_size_without_its_feature:
        "@device -shaderTessellationAndGeometryPointSize; $POINTS; {$WRITE|}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-Geometry-07726")
            .stage("geometry").at("OpStore %gl_PointSize %float_1")];

    const RATE =
        "@Vertex; cap FragmentShadingRateKHR; ext SPV_KHR_fragment_shading_rate;
         %r = var Output int, BuiltIn PrimitiveShadingRateKHR; OpStore %r %int_0";
    const ONE_VIEWPORT = "@device primitiveFragmentShadingRateWithMultipleViewports=false";
    test shading_rate_with_several_viewports_unsupported:
        "$ONE_VIEWPORT; {@state viewports|}; $RATE"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-primitiveFragmentShadingRateWithMultipleViewports-04503")
            .stage("vertex").at("OpStore %2 %int_0")];

    test shading_rate_with_a_viewport_index_unsupported:
        "$ONE_VIEWPORT; $RATE; cap ShaderViewportIndex; %v = var Output int, BuiltIn ViewportIndex;
         {OpStore %v %int_0|}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-primitiveFragmentShadingRateWithMultipleViewports-04504")
            .stage("vertex").at("OpStore %2 %int_0")];

    test shading_rate_with_an_external_format:
        "@rendering 1 0; {@state external|}; $RATE"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-externalFormatResolve-09308")
            .stage("vertex").at("OpStore %2 %int_0")];

    test layer_input_with_multiview:
        "@rendering 0 {3|0}; @Vertex; @Fragment; cap Geometry; %l = var Input int, BuiltIn Layer, Flat"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06059")
            .stage("fragment").at("%gl_Layer = OpVariable %_ptr_Input_int Input")];

    test layer_output_with_multiview:
        "@rendering 0 {3|0}; @Vertex; cap ShaderLayer; %l = var Output int, BuiltIn Layer;
         OpStore %l %int_0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06059")
            .stage("vertex").at("%gl_Layer = OpVariable %_ptr_Output_int Output")];

    // Fragment state
    const FRAGMENT = "@Vertex; @Fragment";
    const TILE =
        "$FRAGMENT; cap TileImageDepthReadAccessEXT TileImageStencilReadAccessEXT;
         ext SPV_EXT_shader_tile_image";
    const EARLY = "@rendering 0 0; $TILE; mode EarlyFragmentTests";
    const SUBPASS =
        "$FRAGMENT; cap InputAttachment; %t = OpTypeImage %float SubpassData 0 0 0 2 Unknown;
         @bind INPUT_ATTACHMENT 1 FRAGMENT;
         %v = var UniformConstant t, DescriptorSet 0, Binding 0, InputAttachmentIndex 1; %x = OpLoad %t %v";
    test fully_covered_with_post_depth_coverage_unsupported:
        "@device conservativeRasterizationPostDepthCoverage={false|true}; $FRAGMENT;
         cap FragmentFullyCoveredEXT SampleMaskPostDepthCoverage;
         ext SPV_EXT_fragment_fully_covered SPV_KHR_post_depth_coverage; mode EarlyFragmentTests;
         mode PostDepthCoverage; %c = var Input bool, BuiltIn FullyCoveredEXT"
        => &[error("VUID-FullyCoveredEXT-conservativeRasterizationPostDepthCoverage-04235")
            .stage("fragment").at("OpExecutionMode %1 PostDepthCoverage")];

    test alpha_to_coverage_without_an_alpha_output:
        "@state alpha; $FRAGMENT; %o = var Output v{3|4}float, Location 0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-alphaToCoverageEnable-08891")
            .stage("fragment").at(r#"OpEntryPoint Fragment %1 "main" %2"#)];

    test interpolation_at_a_sample_with_custom_locations:
        r#"{@state sample-locations|}; @Vertex; %o = var Output float, Location 0; $READ float, Location 0;
         cap InterpolationFunction; %glsl = OpExtInstImport "GLSL.std.450";
         %x = OpExtInst %float %glsl InterpolateAtSample %i %int_0"#
        => &[error("VUID-VkGraphicsPipelineCreateInfo-sampleLocationsEnable-01524")
            .stage("fragment").at("%11 = OpExtInst %float %1 InterpolateAtSample %3 %int_0")];

    test tile_read_with_partial_sample_shading:
        "{@state some-samples|}; $EARLY; %d = OpDepthAttachmentReadEXT %float"
        => &[error("VUID-RuntimeSpirv-minSampleShading-08732")
            .stage("fragment").at("%6 = OpDepthAttachmentReadEXT %float")];

    test early_tests_with_ordered_depth_access:
        "{@state ordered|}; @rendering 0 0; $FRAGMENT; mode EarlyFragmentTests"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-flags-06591")
            .stage("fragment").at("OpExecutionMode %1 EarlyFragmentTests")];

    test early_depth_tile_read_with_depth_writes:
        "{@state depth-writes|}; $EARLY; %d = OpDepthAttachmentReadEXT %float"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-08711")
            .stage("fragment").at("%6 = OpDepthAttachmentReadEXT %float")];

    test early_stencil_tile_read_with_stencil_writes:
        "{@state stencil-writes|}; $EARLY; %d = OpStencilAttachmentReadEXT %uint"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-08712")
            .stage("fragment").at("%6 = OpStencilAttachmentReadEXT %uint")];

    test tile_image_in_a_render_pass:
        "{|@rendering 0 0}; $TILE"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-08710")
            .stage("fragment").at("OpCapability TileImageDepthReadAccessEXT")];

    test input_attachment_in_dynamic_rendering_without_its_feature:
        "@device {-dynamicRenderingLocalRead|}; @rendering 2 0; $SUBPASS"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06061")
            .stage("fragment").at("OpCapability InputAttachment")];

    test input_attachment_past_the_color_attachments:
        "@rendering {1|2} 0; $SUBPASS"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-09652")
            .stage("fragment").at("%2 = OpVariable %_ptr_UniformConstant_6 UniformConstant")];

    test remapped_input_attachment_may_have_any_index:
        "@rendering 1 0; {|@state remapped}; $SUBPASS"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-09652")
            .stage("fragment").at("%2 = OpVariable %_ptr_UniformConstant_6 UniformConstant")];

    test remapped_input_attachment_may_have_any_index_across_libraries:
        "@rendering 1 0; {|@state remapped}; $SUBPASS; @libraries"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-09652")
            .stage("fragment").at("%2 = OpVariable %_ptr_UniformConstant_6 UniformConstant")];

    test depth_output_with_an_external_format:
        "@rendering 1 0; {@state external|}; $FRAGMENT; mode DepthReplacing"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-externalFormatResolve-09310")
            .stage("fragment").at("OpExecutionMode %1 DepthReplacing")];
}
