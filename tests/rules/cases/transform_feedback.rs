//! Transform feedback and its streams.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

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
}
