//! Render passes, and the attachments that a fragment shader reads and writes.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const FRAGMENT = "@Vertex; @Fragment";
    const INPUT = "$FRAGMENT; cap InputAttachment; @bind INPUT_ATTACHMENT 2 FRAGMENT";
    const BOUND = "DescriptorSet 0, Binding 0, InputAttachmentIndex";
    const READ =
        "$INPUT; %t = OpTypeImage %float SubpassData 0 0 0 2 Unknown; %l = OpLoad %t %v;
         %x = OpImageRead %v4float %l %null_v2int; %v = var UniformConstant t, $BOUND";
    const RGBA = "R8G8B8A8_UNORM";
    test read_of_an_unused_input_attachment:
        "@inputs $RGBA UNDEFINED; $READ {1|0}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06038")
            .stage("fragment").at("%14 = OpImageRead %v4float %13 %10")];

    test read_of_an_unused_input_attachment_in_the_second_version:
        "@state pass2; @inputs $RGBA UNDEFINED; $READ {1|0}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06038")
            .stage("fragment").at("%14 = OpImageRead %v4float %13 %10")];

    test read_of_an_unused_input_attachment_in_a_library:
        "@libraries; @inputs $RGBA UNDEFINED; $READ {1|0}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06038")
            .stage("fragment").at("%14 = OpImageRead %v4float %13 %10")];

    test read_past_the_input_attachments:
        "@inputs $RGBA; $READ {1|0}"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06038")
            .stage("fragment").at("%14 = OpImageRead %v4float %13 %10")];

    test read_of_an_unused_element_of_input_attachments:
        "@inputs $RGBA UNDEFINED; $INPUT; %t = OpTypeImage %float SubpassData 0 0 0 2 Unknown;
         %v = var UniformConstant arr2_t, $BOUND 0;
         %p = OpAccessChain %ptr_UniformConstant_t %v %uint_{1|0}; %l = OpLoad %t %p;
         %x = OpImageRead %v4float %l %null_v2int"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06038")
            .stage("fragment").at("%20 = OpImageRead %v4float %19 %16")];

    test depth_read_from_the_stencil_aspect:
        "@inputs D32_SFLOAT_S8_UINT; @aspect {4|2}; $READ 0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-01565")
            .stage("fragment").at("%14 = OpImageRead %v4float %13 %10")];

    test depth_read_from_the_stencil_aspect_in_the_second_version:
        "@state pass2; @inputs D32_SFLOAT_S8_UINT; @aspect {4|6}; $READ 0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-pStages-01565")
            .stage("fragment").at("%14 = OpImageRead %v4float %13 %10")];

    const LAYER = "@Vertex; cap ShaderLayer; %l = var Output int, BuiltIn Layer; OpStore %l %int_0";
    test layer_in_a_multiview_subpass:
        "@views {3|0}; $LAYER"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06050")
            .stage("vertex").at("%gl_Layer = OpVariable %_ptr_Output_int Output")];

    test layer_in_a_multiview_subpass_of_the_second_version:
        "@state pass2; @views {3|0}; $LAYER"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-renderPass-06050")
            .stage("vertex").at("%gl_Layer = OpVariable %_ptr_Output_int Output")];

    test sample_rate_shading_in_a_fragment_region:
        "{@state region|}; $FRAGMENT; cap SampleRateShading"
        => &[error("VUID-RuntimeSpirv-SampleRateShading-06378")
            .stage("fragment").at("OpCapability SampleRateShading")];

    test shading_rate_in_a_subpass_with_an_external_format:
        "@colors $RGBA; @state pass2 {external|}; @Vertex; cap FragmentShadingRateKHR;
         ext SPV_KHR_fragment_shading_rate; %r = var Output int, BuiltIn PrimitiveShadingRateKHR;
         OpStore %r %int_0"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-externalFormatResolve-09317")
            .stage("vertex").at("OpStore %2 %int_0")];

    const EARLY = "$FRAGMENT; mode EarlyFragmentTests";
    test early_tests_with_ordered_depth_in_a_render_pass:
        "@state depth {ordered|}; $EARLY"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-flags-06591")
            .stage("fragment").at("OpExecutionMode %1 EarlyFragmentTests")];

    test early_tests_with_ordered_depth_in_a_library:
        "@rendering 0 0; @libraries; {@state ordered|}; $EARLY"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-flags-06591")
            .stage("fragment").at("OpExecutionMode %1 EarlyFragmentTests")];

    test early_tests_with_ordered_depth_only_with_such_an_attachment:
        "@state ordered {depth|}; $EARLY"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-flags-06591")
            .stage("fragment").at("OpExecutionMode %1 EarlyFragmentTests")];

    const FLOATS = "$FRAGMENT; %o = var Output v4float, Location 0; OpStore %o %null_v4float";
    const UINT = "R16G16B16A16_UINT";
    test float_output_into_integers:
        "@colors {$UINT|$RGBA}; $FLOATS"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test float_output_into_integers_with_dynamic_rendering:
        "@rendering 1 0; @colors {$UINT|$RGBA}; $FLOATS"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test float_output_into_integers_across_libraries:
        "@libraries; @rendering 1 0; @colors {$UINT|$RGBA}; $FLOATS"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test signed_output_into_unsigned:
        "@colors R32_{U|S}INT; $FRAGMENT; %o = var Output int, Location 0; OpStore %o %int_0"
        => &[warning("SPVGUARD-output-type").stage("fragment").at("%2 = OpVariable %_ptr_Output_int Output")];

    test output_type_of_an_unused_attachment_is_free:
        "@colors {$UINT|UNDEFINED} $UINT; $FLOATS"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test output_type_under_an_empty_write_mask_is_free:
        "@colors $UINT; @mask {1|0}; $FLOATS"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test output_type_with_writes_turned_off_is_free:
        "@colors $UINT; {|@state writes-off}; $FLOATS"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test output_type_under_a_dynamic_write_mask_is_free:
        "@colors $UINT; {|@state dynamic-mask}; $FLOATS"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test output_type_follows_remapped_locations:
        "@rendering 2 0; @colors $RGBA $UINT; @locations {1 0|0 1}; $FLOATS"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test output_type_of_channels_that_the_format_lacks_is_free:
        "@colors R32_UINT; $FRAGMENT; %o = var Output float, Location 0, Component {0|1};
         OpStore %o %float_0"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_float Output")];

    test output_type_of_what_is_never_written_is_free:
        "@colors $UINT; @mask 8; $FRAGMENT; %o = var Output v4float, Location 0; {OpStore %o %null_v4float|}"
        => &[warning("SPVGUARD-output-type")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    const SECOND = "%s = var Output v4float, Location 0, Index 1; OpStore %s %null_v4float";
    const DUAL = "@colors $RGBA; @blend ONE SRC1_COLOR; $FLOATS";
    const OPAQUE = "$FRAGMENT; %o = var Output v3float, Location 0; OpStore %o %null_v3float";
    test blending_with_a_second_source_that_is_missing:
        "$DUAL; {|$SECOND}"
        => &[warning("SPVGUARD-blend-source")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test blending_with_a_second_source_across_libraries:
        "$DUAL; @libraries; @rendering 1 0; {|$SECOND}"
        => &[warning("SPVGUARD-blend-source")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test blending_that_is_dynamic_reads_nothing_for_certain:
        "$DUAL; {|@state dynamic-blend}"
        => &[warning("SPVGUARD-blend-source")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test a_logic_operation_takes_the_place_of_blending:
        "$DUAL; {|@state logic}"
        => &[warning("SPVGUARD-blend-source")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v4float Output")];

    test blending_by_an_alpha_that_is_missing:
        "@colors $RGBA; @mask 7; @blend {SRC_ALPHA|ONE} ONE; $OPAQUE"
        => &[warning("SPVGUARD-blend-source")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v3float Output")];

    test blending_of_a_channel_that_the_format_lacks_reads_nothing:
        "@colors {$RGBA|B10G11R11_UFLOAT_PACK32}; @blend ONE ONE; $OPAQUE"
        => &[warning("SPVGUARD-blend-source")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v3float Output")];

    test blending_that_keeps_the_old_alpha_reads_none:
        "@colors $RGBA; @blend ONE ONE {ONE|ZERO} ONE; $OPAQUE"
        => &[warning("SPVGUARD-blend-source")
            .stage("fragment").at("%2 = OpVariable %_ptr_Output_v3float Output")];

    test capture_in_an_nv_indirect_bindable_pipeline:
        "@flags {INDIRECT_BINDABLE_NV|NONE}; @Vertex; cap TransformFeedback; mode Xfb"
        => &[error("VUID-VkGraphicsPipelineCreateInfo-flags-02966")
            .stage("vertex").at("OpExecutionMode %1 Xfb")];
}
