//! Complaints of SPIRV-Tools v2025.3 that v2026.4 no longer makes, from the history between the two.
//!
//! Most of these messages are still right for some modules. So a remedy first looks for what made
//! the message wrong, and gives a copy without just that. If there is none, the complaint stands.
//!
//! v2026.4 also passes a few modules that the specification forbids, such as a struct that is not
//! aligned to its largest vector under relaxed layout. Those complaints are not listed.

mod entry_points;
mod instructions;
mod interfaces;
mod undecided;

use super::{Complaint, Version};
use spirv::Edited;
use spirv::{Capability, Editor, Instruction, Module};

const FIRST_WITH_ALL_FIXES: Version = Version(2026, 4);

pub(super) enum Remedy<'m> {
    /// The module is valid if each of these is.
    Copies(Box<dyn Iterator<Item = Edited> + 'm>),
    /// No copy can take its place, so this validator cannot judge a module with what is named.
    Unchecked(&'static str),
}

/// `None` where the complaint stands.
type Remedied<'m> = Option<Remedy<'m>>;

#[derive(Clone, Copy)]
struct Case<'m, 'c> {
    module: &'m Module<'m>,
    text: &'c str,
    place: Option<Instruction<'m>>,
}

/// Words of which a message has one, and its remedy.
type Row = (&'static [&'static str], for<'m> fn(Case<'m, '_>) -> Remedied<'m>);

const WITHDRAWN: &[Row] = &[
    (&["is not a signed integer scalar"], interfaces::unsigned_mesh_built_ins),
    (
        &[
            "EXT decoration must be used with the Output",
            "must match the value specified by OutputPrimitivesEXT",
            "either a boolean or an array of booleans",
            "not found as interface variable of any meshEXT",
            "must also be decorated with the PerPrimitiveEXT",
        ],
        entry_points::each_alone,
    ),
    (&["conflicting output location"], interfaces::each_stream_alone),
    (&["conflicting output location", "conflicting input location"], interfaces::huge_locations),
    (&["must be OpTypeInt with width 32 and signedness 0"], instructions::wide_array_lengths),
    (&["is not a 32 bit integer"], instructions::wide_cooperative_vector_offsets),
    (&["OpControlBarrier-10609"], instructions::ignored_barrier_semantics),
    (&["InputAttachmentArrayDynamicIndexing is not allowed"], instructions::core_attachment_indexing),
    (&["must not have a product of zero"], instructions::overridden_local_size),
    (&["Derivative instructions require DerivativeGroup"], instructions::derivatives_without_a_group),
    (&["component width must be 32 bits", "GLSL.std.450 InterpolateAt"], instructions::half_floats_of_amd),
    (&["Invalid use of function result id"], instructions::decorated_functions),
    (&["must be a memory object declaration"], instructions::in_bounds_chains),
    (
        &["requires the Int64 capability", "Int64ImageEXT is required when using Sampled Type"],
        instructions::wide_images,
    ),
    (&["Invalid explicit layout decorations"], instructions::pointer_strides),
    (&["ExtInst doesn't support"], instructions::other_floats_in_other_sets),
    (&["must be decorated with BufferBlock"], undecided::unsized_uniform_arrays),
    (&["Invalid storage class for pointer operand"], undecided::pointer_arguments),
    (&["Hit Object must be a memory object declaration"], undecided::hit_objects),
    (&["Expected Coordinate to be"], undecided::image_coordinates),
    (&["must have a Base whose type is decorated with ArrayStride"], undecided::untyped_pointer_chains),
    (&["layout rules"], undecided::row_major_behind_an_array),
    (
        &["must have the same scope", "must have Use", "component types mismatch"],
        undecided::cooperative_matrices,
    ),
    (&["Target of NonWritable decoration", "Expected Coordinates to be an array"], undecided::tensors),
    (&["Invalid extended instruction import 'Arm."], undecided::graph_instruction_sets),
    (&["expected no more operands", "has not been defined"], undecided::non_semantic_operands),
];

/// Debug info is taken out whatever is said of it, so these are only spared their warning.
const ON_DEBUG_INFO: [&str; 5] = [
    "must be a result id of OpVariable or OpConstant",
    "Component Count must be OpConstant",
    "is not a valid debug type",
    "expected no more operands",
    "must appear in a block",
];

/// For fuzzing, which has no validator to say them.
pub fn withdrawn_phrases() -> impl Iterator<Item = &'static str> {
    WITHDRAWN.iter().flat_map(|row| row.0).copied()
}

pub(super) fn remedy<'m>(
    module: &'m Module<'m>,
    complaint: &Complaint,
    version: Option<Version>,
) -> Remedied<'m> {
    if version >= Some(FIRST_WITH_ALL_FIXES) {
        return None;
    }
    // Its grammar has graphs, and its checks do not.
    if version <= Some(Version::BUILT_IN) && module.declaration(Capability::GraphARM).is_some() {
        return Some(Remedy::Unchecked("a graph"));
    }
    let case = Case { module, text: &complaint.text, place: complaint.place_in(module) };
    WITHDRAWN
        .iter()
        .filter(|row| row.0.iter().any(|words| case.text.contains(words)))
        .find_map(|row| row.1(case))
}

pub(super) fn may_be_wrong_about_debug_info(complaint: &Complaint, version: Option<Version>) -> bool {
    let has = |words: &str| complaint.text.contains(words);
    let is_forward_reference = has("has not been defined") && has("OpExtInstWithForwardRefsKHR");
    version < Some(FIRST_WITH_ALL_FIXES) && (is_forward_reference || ON_DEBUG_INFO.into_iter().any(has))
}

impl<'m> Case<'m, '_> {
    /// `change` is called for each instruction.
    fn changing(self, change: impl FnMut(&mut Editor<'m>, Instruction<'m>)) -> Remedied<'m> {
        self.with_copy(self.module.each_edited(change))
    }

    fn with_copy(self, copy: Edited) -> Remedied<'m> {
        (copy.words != self.module.words).then(|| Remedy::Copies(Box::new(std::iter::once(copy))))
    }

    fn declares(self, extension: &str) -> bool {
        self.module.all(spirv::Op::Extension).any(|it| it.text(0) == extension)
    }
}
