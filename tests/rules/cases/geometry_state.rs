//! Tessellation, and the other state before rasterization.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const TESSELLATION = "@Vertex; @TessellationControl; @TessellationEvaluation";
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
}
