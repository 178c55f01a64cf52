//! Where a stage finds its descriptors under `VK_EXT_descriptor_heap`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Unknown;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heap {
    /// The stage has no layout, so each of its bindings needs a mapping.
    pub is_used: bool,
    pub mappings: Vec<Mapping>,
    pub unknown: Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mapping {
    pub set: u32,
    pub first_binding: u32,
    pub binding_count: u32,
    /// The mapping's `VkSpirvResourceTypeFlagsEXT`.
    pub resources: u32,
    pub source: MappingSource,
    pub has_embedded_sampler: bool,
    pub converts_ycbcr: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MappingSource {
    /// A descriptor in a heap, with the `VkDescriptorMappingSourceEXT` that says how its place is found.
    Descriptor(u32),
    HeapData,
    /// The number is the offset into the push data.
    PushData(u32),
    ShaderRecordData(u32),
    PushAddress,
    ShaderRecordAddress,
    IndirectAddress,
    /// Newer than our tables.
    Other,
}

impl fmt::Display for Mapping {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { set, first_binding, binding_count, resources, .. } = self;
        write!(
            f,
            "mapping: set {set}, {binding_count} from binding {first_binding}, resourceMask {resources:#x}, to "
        )?;
        match self.source {
            MappingSource::Descriptor(_) if self.has_embedded_sampler => {
                f.write_str("the heap, with an embedded sampler")
            }
            MappingSource::Descriptor(_) => f.write_str("the heap"),
            MappingSource::HeapData => f.write_str("data in the heap"),
            MappingSource::PushData(offset) => write!(f, "push data at {offset}"),
            MappingSource::ShaderRecordData(offset) => write!(f, "shader record data at {offset}"),
            MappingSource::PushAddress => f.write_str("an address in push data"),
            MappingSource::ShaderRecordAddress => f.write_str("an address in the shader record"),
            MappingSource::IndirectAddress => f.write_str("an indirect address"),
            MappingSource::Other => f.write_str("a source that we do not know"),
        }
    }
}
