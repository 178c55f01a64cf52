//! Whether the bytes are a SPIR-V module at all.

use spvguard_calls::text::Count;
use spvguard_calls::{Flaw, MAX_CODE_SIZE, Route};

use super::limits_of_checking::TOO_LARGE;
use super::{Findings, ModuleView, rules};
use spirv::{Capability, HEADER_WORDS, MAGIC, Module, Op};

rules! {
    POINTER: ["VkShaderModuleCreateInfo-pCode-parameter", "VkShaderCreateInfoEXT-pCode-parameter"],
        "The pointer to the code is null.",
        "check that the shader was loaded or compiled before this call";
    ALIGNED: ["VkShaderModuleCreateInfo-pCode-parameter", "VkShaderCreateInfoEXT-pCode-08493"],
        "The code does not start on a word boundary.",
        "keep the code in an array of uint32_t";
    NOT_EMPTY: ["VkShaderModuleCreateInfo-codeSize-01085", "VkShaderCreateInfoEXT-codeSize-arraylength"],
        "The code is empty.",
        "check that the shader was loaded or compiled before this call";
    WHOLE_WORDS: ["VkShaderModuleCreateInfo-codeSize-08735", "VkShaderCreateInfoEXT-codeSize-08735"],
        "The size of the code is not a multiple of 4.",
        "give codeSize in bytes, not words, and read the file in binary mode";
    IS_SPIRV: ["VkShaderModuleCreateInfo-pCode-07912", "VkShaderCreateInfoEXT-pCode-08736"],
        "The code does not begin with the SPIR-V magic word.",
        "pass compiled SPIR-V, from its first byte, in this machine's byte order";
    VALID: ["VkShaderModuleCreateInfo-pCode-08737", "VkShaderCreateInfoEXT-pCode-08737"],
        "The module is not valid SPIR-V for this Vulkan version, and no more specific id says why.",
        "check that the whole module is passed, and run spirv-val on the compiler's output";
    DECLARES_SHADER: ["VkShaderModuleCreateInfo-pCode-08738", "VkShaderCreateInfoEXT-pCode-08738"],
        "The module is no shader: it lacks the Shader capability.",
        "compile it for Vulkan, not for OpenCL";
    DEBUG_INFO is Warning: ["SPVGUARD-debug-info"],
        "The validator finds fault with the module's NonSemantic debug info, which changes nothing that runs. The rest is validated without it.",
        "report it to the compiler's authors; a debugger may show wrong lines, and a build without debug info is not affected";
    GLSL is Unchecked: ["SPVGUARD-glsl"],
        "The code is GLSL text for VK_NV_glsl_shader, which only the driver can judge.",
        "compile it to SPIR-V to have it checked";
}

pub(super) fn check(bytes: usize, flaw: Option<Flaw>, view: &ModuleView, findings: &mut Findings) {
    let size = Count(bytes as u64);
    if flaw == Some(Flaw::Misaligned) {
        findings.add(&ALIGNED, "pCode is not aligned to 4 bytes");
    }
    match (flaw, view.module.words.first().copied()) {
        (Some(Flaw::Null), _) => _ = findings.add(&POINTER, "pCode is null"),
        (Some(Flaw::TooLarge { size }), _) => {
            findings.add(
                &TOO_LARGE,
                format!("the code has {} bytes; we read up to {}", Count(size), Count(MAX_CODE_SIZE)),
            );
        }
        _ if bytes == 0 => _ = findings.add(&NOT_EMPTY, "codeSize is 0"),
        (_, Some(MAGIC)) => {
            if !bytes.is_multiple_of(4) {
                findings.add(&WHOLE_WORDS, format!("codeSize is {size}, which is not a multiple of 4"));
            }
            check_instructions(view.module, findings);
        }
        (_, Some(word)) if word == MAGIC.swap_bytes() => {
            _ = findings.add(&IS_SPIRV, "the code is in the other byte order")
        }
        _ if findings.route == Route::Module && view.device.has_extension("VK_NV_glsl_shader") => {
            findings.add(&GLSL, "the code is not SPIR-V, so the driver takes it as GLSL");
        }
        (_, Some(word)) => {
            findings.add(
                &IS_SPIRV,
                format!("the code begins with {word:#010x}, not with the magic word {MAGIC:#010x}"),
            );
        }
        (_, None) => _ = findings.add(&WHOLE_WORDS, format!("codeSize is {size}, which is less than a word")),
    }
}

fn check_instructions(module: &Module, findings: &mut Findings) {
    if module.words.len() < HEADER_WORDS {
        findings.add(&VALID, "the module is cut off inside its header");
    } else if let Some(offset) = module.broken_at {
        let (op, count) = (Op(module.words[offset] & 0xffff), module.words[offset] >> 16);
        let left = module.words.len() - offset;
        let finding = findings.add(
            &VALID,
            match count {
                0 => format!("the instruction at word {offset} has a word count of 0"),
                _ => format!(
                    "the module is cut off: Op{op} at word {offset} takes {count} words, and {left} are left"
                ),
            },
        );
        if let Some(last) = module.instructions.last() {
            finding.label(*last, "the last whole instruction");
        }
    } else if let Some(kernel) = module.declaration(Capability::Kernel) {
        // Nearly every other capability implies Shader, so only a kernel is certain to lack it.
        if module.declaration(Capability::Shader).is_none() {
            findings.add(&DECLARES_SHADER, "the module declares Kernel and not Shader").at(kernel);
        }
    }
}
