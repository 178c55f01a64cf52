//! Float controls.

use super::*;

cases! {
    expect &[Expected], by crate::in_process::assert_findings;

    test preserved_signed_zeros_of_halves_unsupported:
        "@device shaderSignedZeroInfNanPreserveFloat16={false|true}; cap SignedZeroInfNanPreserve;
         mode SignedZeroInfNanPreserve 16"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat16-06293")
            .at("OpExecutionMode %1 SignedZeroInfNanPreserve 16")];

    test preserved_signed_zeros_of_floats_unsupported:
        "@device shaderSignedZeroInfNanPreserveFloat32={false|true}; cap SignedZeroInfNanPreserve;
         mode SignedZeroInfNanPreserve 32"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat32-06294")
            .at("OpExecutionMode %1 SignedZeroInfNanPreserve 32")];

    test preserved_signed_zeros_of_doubles_unsupported:
        "@device shaderSignedZeroInfNanPreserveFloat64={false|true}; cap SignedZeroInfNanPreserve;
         mode SignedZeroInfNanPreserve 64"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat64-06295")
            .at("OpExecutionMode %1 SignedZeroInfNanPreserve 64")];

    test preserved_denormals_of_halves_unsupported:
        "@device shaderDenormPreserveFloat16={false|true}; cap DenormPreserve; mode DenormPreserve 16"
        => &[error("VUID-RuntimeSpirv-shaderDenormPreserveFloat16-06296")
            .at("OpExecutionMode %1 DenormPreserve 16")];

    test preserved_denormals_of_floats_unsupported:
        "@device shaderDenormPreserveFloat32={false|true}; cap DenormPreserve; mode DenormPreserve 32"
        => &[error("VUID-RuntimeSpirv-shaderDenormPreserveFloat32-06297")
            .at("OpExecutionMode %1 DenormPreserve 32")];

    test preserved_denormals_of_doubles_unsupported:
        "@device shaderDenormPreserveFloat64={false|true}; cap DenormPreserve; mode DenormPreserve 64"
        => &[error("VUID-RuntimeSpirv-shaderDenormPreserveFloat64-06298")
            .at("OpExecutionMode %1 DenormPreserve 64")];

    test flushed_denormals_of_halves_unsupported:
        "@device shaderDenormFlushToZeroFloat16={false|true}; cap DenormFlushToZero;
         mode DenormFlushToZero 16"
        => &[error("VUID-RuntimeSpirv-shaderDenormFlushToZeroFloat16-06299")
            .at("OpExecutionMode %1 DenormFlushToZero 16")];

    test flushed_denormals_of_floats_unsupported:
        "@device shaderDenormFlushToZeroFloat32={false|true}; cap DenormFlushToZero;
         mode DenormFlushToZero 32"
        => &[error("VUID-RuntimeSpirv-shaderDenormFlushToZeroFloat32-06300")
            .at("OpExecutionMode %1 DenormFlushToZero 32")];

    test flushed_denormals_of_doubles_unsupported:
        "@device shaderDenormFlushToZeroFloat64={false|true}; cap DenormFlushToZero;
         mode DenormFlushToZero 64"
        => &[error("VUID-RuntimeSpirv-shaderDenormFlushToZeroFloat64-06301")
            .at("OpExecutionMode %1 DenormFlushToZero 64")];

    test rounding_halves_to_even_unsupported:
        "@device shaderRoundingModeRTEFloat16={false|true}; cap RoundingModeRTE; mode RoundingModeRTE 16"
        => &[error("VUID-RuntimeSpirv-shaderRoundingModeRTEFloat16-06302")
            .at("OpExecutionMode %1 RoundingModeRTE 16")];

    test rounding_floats_to_even_unsupported:
        "@device shaderRoundingModeRTEFloat32={false|true}; cap RoundingModeRTE; mode RoundingModeRTE 32"
        => &[error("VUID-RuntimeSpirv-shaderRoundingModeRTEFloat32-06303")
            .at("OpExecutionMode %1 RoundingModeRTE 32")];

    test rounding_doubles_to_even_unsupported:
        "@device shaderRoundingModeRTEFloat64={false|true}; cap RoundingModeRTE; mode RoundingModeRTE 64"
        => &[error("VUID-RuntimeSpirv-shaderRoundingModeRTEFloat64-06304")
            .at("OpExecutionMode %1 RoundingModeRTE 64")];

    test rounding_halves_to_zero_unsupported:
        "@device shaderRoundingModeRTZFloat16={false|true}; cap RoundingModeRTZ; mode RoundingModeRTZ 16"
        => &[error("VUID-RuntimeSpirv-shaderRoundingModeRTZFloat16-06305")
            .at("OpExecutionMode %1 RoundingModeRTZ 16")];

    test rounding_floats_to_zero_unsupported:
        "@device shaderRoundingModeRTZFloat32={false|true}; cap RoundingModeRTZ; mode RoundingModeRTZ 32"
        => &[error("VUID-RuntimeSpirv-shaderRoundingModeRTZFloat32-06306")
            .at("OpExecutionMode %1 RoundingModeRTZ 32")];

    test rounding_doubles_to_zero_unsupported:
        "@device shaderRoundingModeRTZFloat64={false|true}; cap RoundingModeRTZ; mode RoundingModeRTZ 64"
        => &[error("VUID-RuntimeSpirv-shaderRoundingModeRTZFloat64-06307")
            .at("OpExecutionMode %1 RoundingModeRTZ 64")];

    const PAIRED = r#""VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY""#;
    const TIED = r#""VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE""#;
    const DENORMALS =
        "cap DenormPreserve DenormFlushToZero; mode DenormPreserve 16; @device denormBehaviorIndependence";
    const ROUNDING =
        "cap RoundingModeRTE RoundingModeRTZ; mode RoundingModeRTE 16; @device roundingModeIndependence";
    test mixed_denormal_modes_where_only_floats_are_independent:
        "$DENORMALS=$PAIRED; mode DenormFlushToZero {64|32}"
        => &[error("VUID-RuntimeSpirv-denormBehaviorIndependence-06289")
            .at("OpExecutionMode %1 DenormPreserve 16")];

    test mixed_denormal_modes_where_no_width_is_independent:
        "$DENORMALS=$TIED; mode Denorm{FlushToZero|Preserve} 32"
        => &[error("VUID-RuntimeSpirv-denormBehaviorIndependence-06290")
            .at("OpExecutionMode %1 DenormPreserve 16")];

    test mixed_rounding_modes_where_only_floats_are_independent:
        "$ROUNDING=$PAIRED; mode RoundingModeRTZ {64|32}"
        => &[error("VUID-RuntimeSpirv-roundingModeIndependence-06291")
            .at("OpExecutionMode %1 RoundingModeRTE 16")];

    test mixed_rounding_modes_where_no_width_is_independent:
        "$ROUNDING=$TIED; mode RoundingModeRT{Z|E} 32"
        => &[error("VUID-RuntimeSpirv-roundingModeIndependence-06292")
            .at("OpExecutionMode %1 RoundingModeRTE 16")];

    const LAX =
        "cap FloatControls2 Float16 Float64; ext SPV_KHR_float_controls2;
         @device shaderSignedZeroInfNanPreserveFloat";
    test strict_default_math_of_halves_unsupported:
        "$LAX16=false; mode FPFastMathDefault %half %uint_{3|7}"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat16-09559")
            .at("OpExecutionModeId %1 FPFastMathDefault %half %uint_3")];

    test strict_instruction_on_halves_unsupported:
        "$LAX16=false; %x = OpFOrdEqual %bool %half_1 %half_1, FPFastMathMode !{3|7}"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat16-09560")
            .at("%2 = OpFOrdEqual %bool %half_0x1p_0 %half_0x1p_0")];

    test strict_default_math_of_floats_unsupported:
        "$LAX32=false; mode FPFastMathDefault %float %uint_{3|7}"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat32-09561")
            .at("OpExecutionModeId %1 FPFastMathDefault %float %uint_3")];

    test strict_instruction_on_floats_unsupported:
        "$LAX32=false; %x = OpFOrdEqual %bool %float_1 %float_1, FPFastMathMode !{3|7}"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat32-09562")
            .at("%2 = OpFOrdEqual %bool %float_1 %float_1")];

    test strict_default_math_of_doubles_unsupported:
        "$LAX64=false; mode FPFastMathDefault %double %uint_{3|7}"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat64-09563")
            .at("OpExecutionModeId %1 FPFastMathDefault %double %uint_3")];

    test strict_instruction_on_doubles_unsupported:
        "$LAX64=false; %x = OpFOrdEqual %bool %double_1 %double_1, FPFastMathMode !{3|7}"
        => &[error("VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat64-09564")
            .at("%2 = OpFOrdEqual %bool %double_1 %double_1")];
}
