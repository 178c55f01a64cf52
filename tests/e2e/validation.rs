//! Faults are found against the real device, and their correct twins pass.

use crate::prelude::*;

fn assert_found(setup: &str, model: &str, text: &str, id: &str, words: &str) {
    let Some(setup) = on_lavapipe(setup) else { return };
    let [faulty, correct] = twins(text).map(|text| shader(model, &text));
    let run = modules(&Game::new().mode("refuse"), &setup, &[&faulty, &correct]);
    assert_eq!(run.ids(&faulty), [id], "{}", run.stderr());
    assert!(run.reasons(&faulty).contains(words), "{}", run.stderr());
    assert_eq!((run.findings().len(), run.counts(["modules", "offenders"])), (1, [2, 1]), "{}", run.stderr());
}

#[test]
fn a_member_chosen_by_its_byte_offset() {
    let text =
        "%s = struct v4float uint; %v = var Private s; %m = OpAccessChain %ptr_Private_uint %v %uint_{16|1}";
    assert_found("", "GLCompute", text, "08737", "is out of bounds");
}

#[test]
fn a_physical_access_without_alignment() {
    let text = "cap PhysicalStorageBufferAddresses; OpMemoryModel PhysicalStorageBuffer64 GLSL450
        %p = OpBitcast %ptr_PhysicalStorageBuffer_uint %null_v2uint; %x = OpLoad %uint %p {|Aligned 4}";
    assert_found("bufferDeviceAddress", "GLCompute", text, "04708", "Aligned");
}

#[test]
fn a_variable_outside_the_first_block() {
    let text = "{|%v = var Function uint}; OpBranch %next; %next = OpLabel; {%v = var Function uint|}";
    assert_found("", "GLCompute", text, "08737", "first block");
}

#[test]
fn a_bool_stored_into_a_uint() {
    assert_found(
        "",
        "GLCompute",
        "%v = var Function uint; OpStore %v {%true|%uint_1}",
        "08737",
        "does not match",
    );
}

#[test]
fn layout_faults_in_task_and_mesh_shaders() {
    const MESH: &str = "1.3 VK_EXT_mesh_shader meshShader taskShader";
    for model in ["TaskEXT", "MeshEXT"] {
        let twice =
            "%b = struct uint, Block{, Block|}, 0: Offset 0; %v = var Uniform b, DescriptorSet 0, Binding 0";
        assert_found(MESH, model, twice, "08737", "multiple times");
        assert_found(
            MESH,
            model,
            "%a = OpTypeArray %uint %uint_4{, ArrayStride 4|}; %v = var Private a",
            "10684",
            "layout",
        );
    }
}

/// The shader fails on the first set-up, and passes with `more`.
fn assert_option(base: &str, more: &str, option: &str, code: &[u8]) {
    let (Some(off), Some(on)) = (on_lavapipe(base), on_lavapipe(&format!("{base} {more}"))) else { return };
    let game = Game::new().mode("refuse").set("SPVGUARD_DUMP", "all");
    let command =
        |run: &Run| run.reasons(code).lines().find(|it| it.starts_with("spirv-val")).unwrap().to_owned();
    let run = modules(&game, &off, &[code]);
    assert_eq!(run.counts(["offenders"]), [1], "{}", run.stderr());
    assert!(!command(&run).contains(option), "{}", run.reasons(code));
    let run = modules(&game, &on, &[code]);
    assert_eq!(run.ids(code), NONE, "{}", run.stderr());
    assert!(command(&run).contains(option));
}

fn uniform_block(members: &str) -> String {
    format!("%b = struct {members}, Block; %v = var Uniform b, DescriptorSet 0, Binding 0")
}

#[test]
fn option_relaxed_block_layout() {
    let code =
        shader_of_version((1, 0), "GLCompute", &uniform_block("float v3float, 0: Offset 0, 1: Offset 4"));
    assert_option("1.0", "VK_KHR_relaxed_block_layout", "--relax-block-layout", &code);
}

#[test]
fn option_uniform_buffer_standard_layout() {
    let code = compute(&format!(
        "%a = OpTypeArray %float %uint_2, ArrayStride 4; {}",
        uniform_block("a, 0: Offset 0")
    ));
    assert_option("1.2", "uniformBufferStandardLayout", "--uniform-buffer-standard-layout", &code);
}

#[test]
fn option_scalar_block_layout() {
    let code = compute(&uniform_block("float v4float, 0: Offset 0, 1: Offset 4"));
    assert_option("1.2", "scalarBlockLayout", "--scalar-block-layout", &code);
}

#[test]
fn option_workgroup_scalar_block_layout() {
    let code = compute(
        "cap WorkgroupMemoryExplicitLayoutKHR; ext SPV_KHR_workgroup_memory_explicit_layout
         %b = struct float v4float, Block, 0: Offset 0, 1: Offset 4; %v = var Workgroup b",
    );
    let base = "VK_KHR_workgroup_memory_explicit_layout workgroupMemoryExplicitLayout";
    assert_option(
        base,
        "workgroupMemoryExplicitLayoutScalarBlockLayout",
        "--workgroup-scalar-block-layout",
        &code,
    );
}

#[test]
fn option_local_size_id() {
    let code = compute("mode LocalSizeId %uint_1 %uint_1 %uint_1");
    assert_option("1.2", "VK_KHR_maintenance4 maintenance4", "--allow-localsizeid", &code);
}

#[test]
fn option_offset_texture_operand() {
    let code = compute(
        "cap ImageGatherExtended; %image = OpTypeImage %float 2D 0 0 0 1 Unknown
         %v = var UniformConstant image, DescriptorSet 0, Binding 0; %loaded = OpLoad %image %v
         %texel = OpImageFetch %v4float %loaded %null_v2int Offset %null_v2int",
    );
    assert_option(
        "shaderImageGatherExtended",
        "VK_KHR_maintenance8 maintenance8",
        "--allow-offset-texture-operand",
        &code,
    );
}

#[test]
fn option_bitwise_of_other_widths() {
    let code = compute("cap Int64; %count = OpBitCount %uint %uint64_1");
    assert_option("shaderInt64", "VK_KHR_maintenance9 maintenance9", "--allow-vulkan-32-bit-bitwise", &code);
}

#[test]
fn each_vulkan_version_takes_its_spirv_and_no_newer() {
    for (setup, minor) in [
        ("1.0", 0),
        ("1.1", 3),
        ("1.1 VK_KHR_shader_float_controls VK_KHR_spirv_1_4", 4),
        ("1.2", 5),
        ("1.3", 6),
    ] {
        let Some(setup) = on_lavapipe(setup) else { return };
        let [taken, newer] = [minor, minor + 1].map(|minor| shader_of_version((1, minor), "GLCompute", ""));
        let run = modules(&Game::new().mode("refuse"), &setup, &[&taken, &newer]);
        assert_eq!((run.ids(&taken).len(), run.ids(&newer)), (0, vec!["08737".into()]), "{}", run.stderr());
    }
}

#[test]
fn sm_built_ins_are_32_bit_integer_inputs_of_any_stage() {
    const MODELS: &str = "Vertex TessellationControl TessellationEvaluation Geometry Fragment GLCompute TaskEXT MeshEXT \
        TaskNV MeshNV RayGenerationKHR AnyHitKHR ClosestHitKHR MissKHR IntersectionKHR CallableKHR";
    let (mut correct, mut faulty) = (Vec::new(), Vec::new());
    for model in MODELS.split_whitespace() {
        for built_in in ["SMCountNV", "SMIDNV", "WarpsPerSMNV", "WarpIDNV"] {
            let flat = if model == "Fragment" { ", Flat" } else { "" };
            let declared = |class: &str, of: &str| {
                let needs = "cap ShaderSMBuiltinsNV Int64; ext SPV_NV_shader_sm_builtins";
                shader(
                    model,
                    &format!(
                        "{needs}; %v = var {class} {of}, BuiltIn {built_in}{flat}; %x = OpLoad %{of} %v"
                    ),
                )
            };
            correct.extend(["uint", "int"].map(|of| declared("Input", of)));
            faulty.extend([
                declared("Output", "uint"),
                declared("Input", "float"),
                declared("Input", "v2uint"),
                declared("Input", "uint64"),
            ]);
        }
    }
    let others = "VK_NV_shader_sm_builtins shaderInt64 geometryShader tessellationShader VK_EXT_mesh_shader meshShader taskShader \
        VK_NV_mesh_shader meshShaderNV taskShaderNV VK_KHR_ray_tracing_pipeline rayTracingPipeline vulkanMemoryModel";
    let setup = Setup::new(&format!("{others} shaderSMBuiltins"));
    assert_eq!(modules(&fake(), &setup, &correct).findings(), NONE);
    assert_eq!(modules(&fake(), &setup, &faulty).counts(["offenders"]), [faulty.len() as u64]);
    let without_feature = modules(&fake(), &Setup::new(others), &correct);
    assert!(correct.iter().all(|code| without_feature.ids(code) == ["08740"]));
}

#[test]
fn what_stricter_readers_choke_on_passes() {
    let features =
        "runtimeDescriptorArray shaderStorageBufferArrayNonUniformIndexing VK_KHR_shader_non_semantic_info";
    let Some(setup) = on_lavapipe(features) else { return };
    let codes = [
        "%file = OpString \"a.comp\"; OpSource GLSL 450 %file; OpLine %file 3 1; %x = OpIAdd %uint %uint_1 %uint_1; OpNoLine",
        "cap RuntimeDescriptorArray ShaderNonUniform StorageBufferArrayNonUniformIndexing
         %b = struct uint, Block, 0: Offset 0; %v = var StorageBuffer rt_b, DescriptorSet 0, Binding 0
         %i = OpCopyObject %uint %uint_1, NonUniform
         %p = OpAccessChain %ptr_StorageBuffer_uint %v %i %uint_0, NonUniform; %x = OpLoad %uint %p",
        "%r = OpFunctionCall %void %later; %later = OpFunction %void None %main_type; %l = OpLabel; OpReturn; OpFunctionEnd",
        "ext SPV_KHR_non_semantic_info; %set = OpExtInstImport \"NonSemantic.Unheard.Of\"; %x = OpExtInst %void %set 99 %uint_1",
    ];
    let run = modules(&Game::new(), &setup, &codes.map(compute));
    assert_eq!((run.findings(), run.counts(["modules"])), (vec![], [4]));
}
