//! Ray tracing.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    // Ray flags: 1 opaque, 2 not opaque, 16 cull back faces, 256 skip triangles, 512 skip boxes.
    const SCENE =
        "cap RayTraversalPrimitiveCullingKHR; %as = OpTypeAccelerationStructureKHR;
         %v = var UniformConstant as, DescriptorSet 0, Binding 0; %scene = OpLoad %as %v";
    const RAY = "%null_v3float %float_0 %null_v3float %float_1";
    const TABLE = "%uint_255 %uint_0 %uint_0 %uint_0";
    const GENERATE =
        "@bind ACCELERATION_STRUCTURE_KHR 1 RAYGEN_KHR; @RayGenerationKHR;
         %payload = var RayPayloadKHR uint";
    const TRACE = "$GENERATE; $SCENE; OpTraceRayKHR %scene";
    const REST = "$TABLE $RAY %payload";
    test ray_that_skips_triangles_and_boxes:
        "$TRACE %uint_{768|256} $REST"
        => &[error("VUID-RuntimeSpirv-OpTraceRayKHR-06552")
            .stage("ray generation").at("OpTraceRayKHR %19 %uint_768 %uint_255 %uint_0 %uint_0 %uint_0 %15 %float_0 %15 %float_1 %2")];

    test ray_that_skips_and_culls_triangles:
        "$TRACE %uint_{272|16} $REST"
        => &[error("VUID-RuntimeSpirv-OpTraceRayKHR-06892")
            .stage("ray generation").at("OpTraceRayKHR %19 %uint_272 %uint_255 %uint_0 %uint_0 %uint_0 %15 %float_0 %15 %float_1 %2")];

    test ray_that_is_opaque_and_not:
        "$TRACE %uint_{3|1} $REST"
        => &[error("VUID-RuntimeSpirv-OpTraceRayKHR-06893")
            .stage("ray generation").at("OpTraceRayKHR %19 %uint_3 %uint_255 %uint_0 %uint_0 %uint_0 %15 %float_0 %15 %float_1 %2")];

    test ray_that_skips_triangles_where_the_pipeline_skips_boxes:
        "@flags {SKIP_AABBS|SKIP_TRIANGLES}; $TRACE %uint_256 $REST"
        => &[error("VUID-RuntimeSpirv-OpTraceRayKHR-06553")
            .stage("ray generation").at("OpTraceRayKHR %19 %uint_256 %uint_255 %uint_0 %uint_0 %uint_0 %15 %float_0 %15 %float_1 %2")];

    test ray_that_skips_boxes_where_the_pipeline_skips_triangles:
        "@flags {SKIP_TRIANGLES|SKIP_AABBS}; $TRACE %uint_512 $REST"
        => &[error("VUID-RuntimeSpirv-OpTraceRayKHR-06554")
            .stage("ray generation").at("OpTraceRayKHR %19 %uint_512 %uint_255 %uint_0 %uint_0 %uint_0 %15 %float_0 %15 %float_1 %2")];

    const QUERY =
        "@bind ACCELERATION_STRUCTURE_KHR 1 COMPUTE; cap RayQueryKHR; ext SPV_KHR_ray_query;
         %rq = OpTypeRayQueryKHR; %q = var Function rq; $SCENE; OpRayQueryInitializeKHR %q %scene";
    test query_that_skips_triangles_and_boxes:
        "$QUERY %uint_{768|256} %uint_255 $RAY"
        => &[error("VUID-RuntimeSpirv-OpRayQueryInitializeKHR-06889")
            .at("OpRayQueryInitializeKHR %18 %19 %uint_768 %uint_255 %14 %float_0 %14 %float_1")];

    test query_that_skips_and_culls_triangles:
        "$QUERY %uint_{272|16} %uint_255 $RAY"
        => &[error("VUID-RuntimeSpirv-OpRayQueryInitializeKHR-06890")
            .at("OpRayQueryInitializeKHR %18 %19 %uint_272 %uint_255 %14 %float_0 %14 %float_1")];

    test query_that_is_opaque_and_not:
        "$QUERY %uint_{3|1} %uint_255 $RAY"
        => &[error("VUID-RuntimeSpirv-OpRayQueryInitializeKHR-06891")
            .at("OpRayQueryInitializeKHR %18 %19 %uint_3 %uint_255 %14 %float_0 %14 %float_1")];

    const OBJECT =
        "$GENERATE; cap ShaderInvocationReorderEXT; ext SPV_EXT_shader_invocation_reorder;
         raw TypeHitObjectEXT %hit; %h = var Function hit; $SCENE; raw HitObjectTraceRay";
    test hit_object_that_skips_triangles_and_boxes:
        "$OBJECTEXT %h %scene %uint_{768|256} $REST"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayEXT-11883")
            .stage("ray generation").at("OpHitObjectTraceRayEXT %21 %22 %12 %13 %14 %14 %14 %17 %18 %17 %19 %2")];

    test hit_object_that_skips_and_culls_triangles:
        "$OBJECTEXT %h %scene %uint_{272|16} $REST"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayEXT-11884")
            .stage("ray generation").at("OpHitObjectTraceRayEXT %21 %22 %12 %13 %14 %14 %14 %17 %18 %17 %19 %2")];

    test hit_object_that_is_opaque_and_not:
        "$OBJECTEXT %h %scene %uint_{3|1} $REST"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayEXT-11885")
            .stage("ray generation").at("OpHitObjectTraceRayEXT %21 %22 %12 %13 %14 %14 %14 %17 %18 %17 %19 %2")];

    test hit_object_that_skips_triangles_where_the_pipeline_skips_boxes:
        "@flags {SKIP_AABBS|SKIP_TRIANGLES}; $OBJECTEXT %h %scene %uint_256 $REST"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayEXT-11886")
            .stage("ray generation").at("OpHitObjectTraceRayEXT %21 %22 %12 %13 %14 %14 %14 %17 %18 %17 %19 %2")];

    test hit_object_that_skips_boxes_where_the_pipeline_skips_triangles:
        "@flags {SKIP_TRIANGLES|SKIP_AABBS}; $OBJECTEXT %h %scene %uint_512 $REST"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayEXT-11887")
            .stage("ray generation").at("OpHitObjectTraceRayEXT %21 %22 %12 %13 %14 %14 %14 %17 %18 %17 %19 %2")];

    test motion_in_a_pipeline_that_does_not_allow_it:
        "@flags {NONE|ALLOW_MOTION}; $OBJECTMotionEXT %h %scene %uint_1 $TABLE $RAY %float_0 %payload;
         cap RayTracingMotionBlurNV; ext SPV_NV_ray_tracing_motion_blur"
        => &[error("VUID-RuntimeSpirv-OpHitObjectTraceRayMotionEXT-11877")
            .stage("ray generation").at("OpHitObjectTraceRayMotionEXT %21 %22 %12 %13 %14 %14 %14 %17 %18 %17 %19 %18 %2")];

    test hit_kind_over_127:
        "@RayGenerationKHR; @IntersectionKHR; %x = OpReportIntersectionKHR %bool %float_1 %uint_{128|127}"
        => &[error("VUID-RuntimeSpirv-OpReportIntersectionKHR-06998")
            .stage("intersection").at("%10 = OpReportIntersectionKHR %bool %float_1 %uint_128")];
}
