//! Layouts and their samplers.

use std::sync::Arc;

use super::{Meaning, Uses};
use crate::model::Structure;
use crate::model::structures::{VkSamplerYcbcrConversionCreateInfo, VkSamplerYcbcrConversionInfo};
use crate::pipeline::{Binding, Layout, PushRange, SetLayout};

/// Fossilize puts the conversion itself into the sampler's chain.
pub fn converts_ycbcr(sampler: &Structure) -> bool {
    sampler.chained(&VkSamplerYcbcrConversionInfo).is_some_and(|it| it.is_set("conversion"))
        || sampler.chained(&VkSamplerYcbcrConversionCreateInfo).is_some()
}

pub fn set_layout(info: &Structure, uses: Uses) -> SetLayout {
    let converts = |key| matches!(uses.get(key), Meaning::Sampler { converts_ycbcr: true });
    let bindings = info.parts("pBindings").map(|it| Binding {
        number: it.word("binding"),
        kind: it.enumerant("descriptorType"),
        count: it.word("descriptorCount"),
        stages: it.word("stageFlags"),
        converts_ycbcr: it.numbers("pImmutableSamplers").map(converts).min() == Some(true),
    });
    SetLayout { bindings: bindings.collect(), unknown: info.unknown_in_chain() }
}

/// `info` is a pipeline layout's or a shader object's.
pub fn layout(info: &Structure, uses: Uses) -> Layout {
    // A library may leave a set open, but only one that its own stages do not use.
    let set = |key| if key == 0 { Some(Arc::default()) } else { uses.get(key).set_layout() };
    let range = |it: &Structure| PushRange {
        stages: it.word("stageFlags"),
        offset: it.word("offset"),
        size: it.word("size"),
    };
    Layout {
        sets: info.numbers("pSetLayouts").map(set).collect(),
        push_ranges: info.parts("pPushConstantRanges").map(range).collect(),
        unknown: info.unknown_in_chain(),
    }
}
