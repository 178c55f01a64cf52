//! A pipeline layout with what an entry point declares.

use spvguard_check::stage::descriptor_type;
use std::collections::{BTreeMap, BTreeSet};

use ash::vk::DescriptorType as Kind;
use serde_json::{Value as Json, json};
use spirv::{Footprints, StorageClass};
use spvguard_calls::model::structures::*;

use super::{Objects, Shader, chained};
use crate::Result;

/// More than one, since a driver may compile an array of one without its index.
const UNSIZED_ARRAY: u64 = 4;
/// Far above any GPU's. It keeps a wild number from sizing a list.
const MOST_SETS: u32 = 1024;

/// Several variables may share one.
#[derive(Default)]
struct Binding {
    kinds: BTreeSet<Kind>,
    count: u64,
}

/// Gives its handle.
pub(super) fn create(shader: &Shader, objects: &mut Objects) -> Result<Json> {
    let Shader { module, usage, constants, kind: stage, .. } = shader;
    let mut sets = BTreeMap::<u32, BTreeMap<u32, Binding>>::new();
    for variable in &usage.variables {
        let Some(((set, number), kind)) = module.binding(variable).zip(descriptor_type(module, variable))
        else {
            continue;
        };
        let lengths = variable.holds.into_iter().flat_map(|it| module.array_levels(it));
        let lengths =
            lengths.map(|it| it.1.and_then(|length| constants.unsigned(length)).unwrap_or(UNSIZED_ARRAY));
        let binding = sets.entry(set).or_default().entry(number).or_default();
        binding.kinds.insert(kind);
        binding.count = binding.count.max(lengths.fold(1, u64::saturating_mul));
    }
    let count = sets.last_key_value().map_or(0, |last| last.0.saturating_add(1));
    if count > MOST_SETS {
        return Err(format!("no GPU has {count} descriptor sets"));
    }
    let sets = (0..count).map(|set| {
        objects
            .add(&VkDescriptorSetLayoutCreateInfo, set_layout(sets.remove(&set).unwrap_or_default(), stage.0))
    });
    let sets = Json::from_iter(sets);

    let footprints = Footprints::measure(module, constants);
    let blocks = usage.variables_in(StorageClass::PushConstant).filter_map(|it| footprints.bounds(it.holds?));
    let size = blocks.map(|it| it.most.clamp(1, 1 << 31).next_multiple_of(4)).max();
    let ranges = Json::from_iter(size.map(|size| json!({"stageFlags": stage.0, "size": size})));
    Ok(objects.add(&VkPipelineLayoutCreateInfo, json!({"setLayouts": sets, "pushConstantRanges": ranges})))
}

fn set_layout(bindings: BTreeMap<u32, Binding>, stages: u32) -> Json {
    let (mut all, mut mutable) = (Vec::new(), Vec::new());
    for (number, Binding { kinds, count }) in bindings {
        let fits_combined =
            |it: &Kind| [Kind::SAMPLER, Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER].contains(it);
        let kind = match Vec::from_iter(&kinds)[..] {
            [only] => *only,
            _ if kinds.iter().all(fits_combined) => Kind::COMBINED_IMAGE_SAMPLER,
            _ => Kind::MUTABLE_EXT,
        };
        mutable
            .push(Vec::from_iter(kinds.iter().filter(|_| kind == Kind::MUTABLE_EXT).map(|it| it.as_raw())));
        all.push(json!({"binding": number, "descriptorType": kind.as_raw(), "descriptorCount": count.min(u32::MAX.into()), "stageFlags": stages}));
    }
    let lists = mutable.iter().any(|it| !it.is_empty()).then(|| {
        chained(&VkMutableDescriptorTypeCreateInfoEXT, json!({"mutableDescriptorTypeLists": mutable}))
    });
    json!({"bindings": all, "pNext": Json::from_iter(lists)})
}
