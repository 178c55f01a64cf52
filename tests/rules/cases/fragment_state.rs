//! A fragment stage and its pipeline's state.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    const READ = "@Fragment; %i = var Input";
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
        "@state alpha; $FRAGMENT; %o = var Output v{3|4}float, Location 0; OpStore %o %null_v{3|4}float"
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
