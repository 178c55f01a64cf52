//! What is bound at a draw, against what the shaders do with it.
//!
//! The checker works out a stage's [`Needs`] when it is created. The layer follows the descriptors, and applies these rules.

mod needs;
mod reach;
mod views;

use std::fmt;

use spirv::Module;
use spvguard_calls::Route;
use spvguard_calls::sanitizer::Mismatch;

use super::{Fix, Rule, rules};
use crate::{Finding, Seen, Severity};
pub use needs::{Access, Action, Class, ImageAccess, Needs, Place, PushRead, Slot, Texel};
pub use views::{Sampler, View, check_view};

const OTHER_FORMAT: Fix =
    Fix::Change("ask vkGetPhysicalDeviceFormatProperties2, and choose a format that can do it");
const OTHER_WIDTH: Fix = Fix::Change("declare a 64-bit image for a 64-bit format, and only for that");
const MORE_COMPONENTS: Fix = Fix::Change("write a vector of four");
const NORMALIZE: Fix =
    Fix::Change("use normalized coordinates, or an explicit level with no offset on a plain 1D or 2D view");
const LARGER_RANGE: Fix = Fix::Change("bind a larger range, or enable robustBufferAccess");

rules! {
    NOT_BOUND: ["vkCmdDraw-None-08600"], "A shader uses a set that is not bound, or was bound with a layout that is not compatible with its own.",
        "bind the set with the pipeline's own layout, and again after binding an earlier set with another";
    NOT_PUSHED: ["vkCmdDraw-None-08601"],
        "A shader reads push constants that were not pushed. It is a warning with maintenance4, and where others were pushed.",
        "push them with the pipeline's own layout, in each command buffer";
    INVALID: ["vkCmdDraw-None-08114"], "A descriptor was never written, its object is destroyed, or a mutable one has another type.",
        "write the descriptor before the set is bound, and keep its objects alive";
    UNIFORM_RANGE: ["vkCmdDraw-uniformBuffers-06935", "vkCmdDraw-None-08612"], "The bound range of a uniform buffer ends before what the shader reads.", LARGER_RANGE;
    STORAGE_RANGE: ["vkCmdDraw-storageBuffers-06936", "vkCmdDraw-None-08613"], "The bound range of a storage buffer ends before what the shader accesses.", LARGER_RANGE;
    VIEW_TYPE: ["vkCmdDraw-viewType-07752"], "The view's type is not that of the shader's image.", "make a view of the shader's type, or translate the shader for the view's";
    NUMERIC_TYPE: ["vkCmdDraw-format-07753"], "The view's format gives floats, signed or unsigned integers, and the shader's image another of those.",
        "make a view whose format has the shader's numeric type, or translate the shader for the view's";
    MULTISAMPLED: ["RuntimeSpirv-samples-08725"], "A multisampled image is bound where the shader's has one sample.", "resolve the image, or declare it as multisampled";
    SINGLE_SAMPLE: ["RuntimeSpirv-samples-08726"], "An image with one sample is bound where the shader's is multisampled.", "use a variant of the shader for one sample";
    WIDE_IMAGE: ["vkCmdDraw-SampledType-04470"], "An image with a 64-bit format is accessed as 32 bits.", OTHER_WIDTH;
    NARROW_IMAGE: ["vkCmdDraw-SampledType-04471"], "An image with a narrower format is accessed as 64 bits.", OTHER_WIDTH;
    WIDE_TEXELS: ["vkCmdDraw-SampledType-04472"], "A texel buffer with a 64-bit format is accessed as 32 bits.", OTHER_WIDTH;
    NARROW_TEXELS: ["vkCmdDraw-SampledType-04473"], "A texel buffer with a narrower format is accessed as 64 bits.", OTHER_WIDTH;
    STORAGE_FORMAT is Warning: ["SPVGUARD-storage-format"], "A storage image's format in the shader is not the view's. What is read or written is undefined.",
        "declare the view's format in the shader, or none";
    IMAGE_COMPONENTS: ["vkCmdDraw-OpImageWrite-08795"], "A texel with fewer components than the view's format is written.", MORE_COMPONENTS;
    TEXEL_COMPONENTS: ["vkCmdDraw-OpImageWrite-04469"], "A texel with fewer components than the buffer view's format is written.", MORE_COMPONENTS;
    COMPARISON: ["vkCmdDraw-None-06479"], "Depth is compared in a format that cannot do that on this GPU.", "bind a depth format, or compare in the shader";
    LINEAR: ["vkCmdDraw-magFilter-04553"], "A linear filter is used on a format that has none on this GPU.", "use a nearest filter for that format";
    LINEAR_MIPMAPS: ["vkCmdDraw-mipmapMode-04770"], "Levels are blended in a format that has no linear filter on this GPU.", "use the nearest mipmap mode for that format";
    IMAGE_ATOMICS: ["vkCmdDraw-None-02691"], "An atomic is used on an image whose format has none on this GPU.", OTHER_FORMAT;
    TEXEL_ATOMICS: ["vkCmdDraw-None-07888"], "An atomic is used on a texel buffer whose format has none on this GPU.", OTHER_FORMAT;
    IMAGE_WRITE: ["vkCmdDraw-OpTypeImage-07027"], "An image is written without a format in the shader, which the view's format cannot do.", OTHER_FORMAT;
    IMAGE_READ: ["vkCmdDraw-OpTypeImage-07028"], "An image is read without a format in the shader, which the view's format cannot do.", OTHER_FORMAT;
    TEXEL_WRITE: ["vkCmdDraw-OpTypeImage-07029"], "A texel buffer is written without a format in the shader, which the view's format cannot do.", OTHER_FORMAT;
    TEXEL_READ: ["vkCmdDraw-OpTypeImage-07030"], "A texel buffer is read without a format in the shader, which the view's format cannot do.", OTHER_FORMAT;
    SAMPLER_COMPARISON is Warning: ["SPVGUARD-sampler-comparison"], "The instruction compares depth and its sampler does not, or the other way round. The result is undefined.",
        "use a sampler with compareEnable for shadow instructions, and only for those";
    UNNORMALIZED_VIEW: ["vkCmdDraw-None-08609"], "A sampler with unnormalized coordinates is used on a view that is not plain 1D or 2D.", NORMALIZE;
    UNNORMALIZED_INSTRUCTION: ["vkCmdDraw-None-08610"], "A sampler with unnormalized coordinates is used with an implicit level, a comparison or a projection.", NORMALIZE;
    UNNORMALIZED_OFFSET: ["vkCmdDraw-None-08611"], "A sampler with unnormalized coordinates is used with a bias or an offset.", NORMALIZE;
    UNSEEN is Unchecked: ["SPVGUARD-unseen-descriptors"], "Descriptor buffers and heaps are bytes that only the driver can read, so what they bind is not checked.",
        "if the program can, have it use descriptor sets for a run";
}

/// Takes a broken rule, with the words that follow the descriptor's set and binding.
pub type Report<'a> = dyn FnMut(&'static Rule, fmt::Arguments) + 'a;

/// A bit that no other rule of this file has.
pub fn bit_of(rule: &Rule) -> u32 {
    const { assert!(RULES.len() <= u32::BITS as usize) };
    RULES.iter().position(|it| it.ids == rule.ids).map_or(0, |at| 1 << at)
}

/// The rule's id for this command.
pub fn id_at(rule: &Rule, command: &str, is_shader_object: bool) -> String {
    let ids = Vec::from_iter(rule.full_ids());
    ids[if is_shader_object { ids.len() - 1 } else { 0 }].replace("vkCmdDraw", command)
}

pub fn finding(module: &Module, mismatch: &Mismatch) -> Option<Finding> {
    let (rule, Mismatch { id, message, doubt, bound, position, .. }) =
        (RULES.iter().find(|it| it.has_id(&mismatch.id))?, mismatch.clone());
    let mut finding = Finding { id, ..rule.finding(Route::Module, message) };
    if let Some(doubt) = doubt {
        (finding.severity, finding.message) =
            (finding.severity.max(Severity::Warning), format!("{}; {doubt}", finding.message));
    }
    finding.at(*module.instructions.get(mismatch.instruction as usize)?);
    finding.seen = Some(Seen { values: bound, position, ..Seen::default() });
    Some(finding)
}
