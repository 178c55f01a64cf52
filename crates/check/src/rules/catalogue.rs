//! Every rule by its topic, and the rules that we do not check ourselves.

use super::*;

pub const TOPICS: [(&str, &[Rule]); 28] = [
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
    ("Rays", rays::RULES),
    ("Descriptors and push constants", layout::RULES),
    ("Between stages", linking::RULES),
    ("Vertex input", vertex_input::RULES),
    ("Tessellation", tessellation::RULES),
    ("State before rasterization", geometry_state::RULES),
    ("Fragment state", fragment_state::RULES),
];

/// Findings about the checking itself and about the driver.
pub const NOTICES: &[Rule] = limits_of_checking::RULES;

/// Why, and the last numbers of the ids.
pub const LEFT_OUT: [(&str, &[&str]); 7] = [
    (
        "SPIRV-Tools checks it, with options that follow the device",
        &["06981", "06984", "08736", "09221", "10213", "10824", "11165", "12295", "12297"],
    ),
    (
        "It is an umbrella for rules that are checked under their own ids",
        &["00702", "00742", "03426", "04889"],
    ),
    ("It needs the contents of a render pass object", &["01565", "06038", "06050", "06378", "09317"]),
    (
        "It needs the mappings of a descriptor heap",
        &[
            "11292", "11312", "11314", "11315", "11316", "11317", "11318", "11378", "11385", "11387",
            "11388", "11399",
        ],
    ),
    (
        "It needs the GPU's list of NV matrices or cooperative vectors",
        &["06316", "10059", "10089", "10095", "10165", "10166"],
    ),
    ("It needs to know which samplers convert from YCbCr", &["10718", "12205", "12206", "12207"]),
    (
        "It needs every path through the shader, or addresses that it computes",
        &["06685", "06686", "08459", "09190", "10934", "11166"],
    ),
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    TOPICS.iter().flat_map(|topic| topic.1).chain(NOTICES)
}
