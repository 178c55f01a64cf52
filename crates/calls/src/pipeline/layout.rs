//! Descriptor sets and push constants.

use std::fmt;
use std::sync::Arc;

use ash::vk;
use serde::{Deserialize, Serialize};

use super::Unknown;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// `None` for a set that is not known. One that is left open has no bindings.
    pub sets: Vec<Option<Arc<SetLayout>>>,
    pub push_ranges: Vec<PushRange>,
    pub unknown: Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SetLayout {
    pub bindings: Vec<Binding>,
    pub unknown: Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub number: u32,
    /// A `VkDescriptorType`.
    pub kind: i32,
    pub count: u32,
    pub stages: u32,
    /// Each descriptor has an immutable sampler that converts from YCbCr.
    pub converts_ycbcr: bool,
}

/// Part of the journal's version 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PushRange {
    pub stages: u32,
    pub offset: u32,
    pub size: u32,
}

impl Layout {
    /// `None` for a set that is not known.
    pub fn bindings(&self, set: u32) -> Option<&[Binding]> {
        self.sets.get(set as usize).map_or(Some(&[]), |it| Some(&it.as_ref()?.bindings))
    }
}

fn stage_names(stages: u32) -> String {
    match vk::ShaderStageFlags::from_raw(stages) {
        vk::ShaderStageFlags::ALL => "all stages".into(),
        none if none.is_empty() => "no stage".into(),
        some => format!("{some:?}"),
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { number, count, .. } = self;
        let (kind, stages) = (vk::DescriptorType::from_raw(self.kind), stage_names(self.stages));
        let samplers = if self.converts_ycbcr { ", with samplers that convert from YCbCr" } else { "" };
        write!(f, "binding {number}: {count} x {kind:?} for {stages}{samplers}")
    }
}

impl fmt::Display for PushRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { offset, size, stages } = *self;
        write!(f, "push constant range: {size} bytes from {offset}, for {}", stage_names(stages))
    }
}
