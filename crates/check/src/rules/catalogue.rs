//! Every rule by its topic, and the rules that we do not check ourselves.

use super::*;
use spirv::{Capability, bytes};

pub const TOPICS: [(&str, &[Rule]); 45] = [
    ("Code", code::RULES),
    ("Capabilities and extensions", capabilities::RULES),
    ("Stages", stage_setup::RULES),
    ("Specialization", specialization::RULES),
    ("Workgroup size", workgroup_size::RULES),
    ("Shared memory and payloads", shared_memory::RULES),
    ("Features", features::RULES),
    ("Storage", storage::RULES),
    ("Atomics", atomics::RULES),
    ("Memory semantics", memory_semantics::RULES),
    ("Images", images::RULES),
    ("Float controls", float_controls::RULES),
    ("Subgroups", subgroups::RULES),
    ("Stage limits", stage_limits::RULES),
    ("Transform feedback", transform_feedback::RULES),
    ("Task and mesh shaders", mesh::RULES),
    ("Cooperative matrices", cooperative::RULES),
    ("NV cooperative matrices", cooperative_nv::RULES),
    ("Cooperative vectors", cooperative_vectors::RULES),
    ("Tensors", tensors::RULES),
    ("Tile shading and image processing", tile_shading::RULES),
    ("Data graphs", data_graph::RULES),
    ("Execution graphs", execution_graph::RULES),
    ("Rays", rays::RULES),
    ("Descriptors and push constants", layout::RULES),
    ("Descriptor heaps", heap::RULES),
    ("YCbCr samplers", ycbcr::RULES),
    ("Between stages", linking::RULES),
    ("Vertex input", vertex_input::RULES),
    ("Tessellation", tessellation::RULES),
    ("State before rasterization", geometry_state::RULES),
    ("Fragment state", fragment_state::RULES),
    ("Attachments", attachments::RULES),
    ("Writes on every path", every_path::RULES),
    ("Untyped pointers", untyped_pointers::RULES),
    ("Hazards: descriptor indexes", hazards::non_uniform::RULES),
    ("Hazards: barriers", hazards::barriers::RULES),
    ("Hazards: values that nothing writes", hazards::unwritten::RULES),
    ("Hazards: outputs that nothing writes", hazards::outputs::RULES),
    ("Hazards: outputs on some paths", hazards::some_paths::RULES),
    ("Hazards: numbers out of range", hazards::ranges::RULES),
    ("Hazards: loops", hazards::loops::RULES),
    ("Hazards: shared memory", hazards::races::RULES),
    ("Hazards: the size of a subgroup", hazards::wide_subgroups::RULES),
    ("Hazards: derivatives", hazards::derivatives::RULES),
];

/// What the sanitizer finds while a shader runs.
pub const RUNNING: &[Rule] = super::running::RULES;

/// What it finds in the descriptors that are bound.
pub const BOUND: &[Rule] = super::bound::RULES;

/// Findings about the checking itself and about the driver.
pub const NOTICES: &[Rule] = limits_of_checking::RULES;

/// Rules that have no check of ours under their own id.
pub struct LeftOut {
    pub why: &'static str,
    /// The last numbers of the ids.
    pub numbers: &'static [&'static str],
    /// Whether a module is one that they hold for. `None` for rules that are checked in another way.
    pub applies: Option<fn(&Module) -> bool>,
}

pub const LEFT_OUT: [LeftOut; 4] = [
    LeftOut {
        why: "SPIRV-Tools checks it, with options that follow the device",
        numbers: &["06981", "06984", "08736", "09221", "10213", "10824", "11165", "12295", "12297"],
        applies: None,
    },
    LeftOut {
        why: "It is an umbrella for rules that are checked under their own ids",
        numbers: &["00702", "00742", "03426", "04889"],
        applies: None,
    },
    LeftOut {
        why: "It needs the structures of VK_AMDX_shader_enqueue, which is provisional: they may change under the same types, \
            so they are not read. That holds for the layout rules of execution graph pipelines too",
        numbers: &[
            "09129", "09130", "09136", "09139", "09193", "09194", "09195", "09196", "09197", "10184", "10187",
        ],
        applies: Some(|module| module.declaration(Capability::ShaderEnqueueAMDX).is_some()),
    },
    LeftOut {
        why: "It needs a GLSL compiler, for source text under VK_NV_glsl_shader",
        numbers: &["01379"],
        applies: Some(|module| {
            module.instructions.is_empty() && bytes(module.words).windows(8).any(|it| it == b"#version")
        }),
    },
];

/// A sentence for each group of rules that holds for the module, and is not checked.
pub fn left_out_for(module: &Module) -> Vec<String> {
    let applying = LEFT_OUT.iter().filter(|it| it.applies.is_some_and(|applies| applies(module)));
    applying.map(|it| format!("not checked against {}. {}.", it.numbers.join(", "), it.why)).collect()
}

pub fn all() -> impl Iterator<Item = &'static Rule> {
    TOPICS.iter().flat_map(|topic| topic.1).chain(RUNNING).chain(BOUND).chain(NOTICES).chain(driver_bugs())
}

/// What others report of drivers, on valid code.
pub fn driver_bugs() -> impl Iterator<Item = &'static Rule> {
    driver_bugs::all().map(|bug| &bug.rule)
}

/// The warnings that `hazards::Search` can give.
pub(super) fn hazards() -> impl Iterator<Item = &'static Rule> {
    TOPICS.iter().filter(|topic| topic.0.starts_with("Hazards")).flat_map(|topic| topic.1)
}
