//! A scene's samplers, heap mappings and data graph.

use ash::vk;
use serde_json::{Value, json};
use spvguard_calls::model::Pointers;
use spvguard_calls::model::structures::*;

use super::Scene;
use crate::gpu::infos::{chained, handle, pointers};
use crate::gpu::{Gpu, Stage};

impl Scene {
    fn sampler(&self, gpu: &Gpu) -> Value {
        let format = vk::Format::G8_B8R8_2PLANE_420_UNORM.as_raw();
        let conversion = self.each("ycbcr").map(|_| {
            let made: vk::SamplerYcbcrConversion =
                gpu.create(&VkSamplerYcbcrConversionCreateInfo, json!({"format": format}));
            chained(&VkSamplerYcbcrConversionInfo, json!({"conversion": handle(made)}))
        });
        let clamped = vk::SamplerAddressMode::CLAMP_TO_EDGE.as_raw();
        json!({"addressModeU": clamped, "addressModeV": clamped, "addressModeW": clamped, "pNext": Value::from_iter(conversion)})
    }

    /// Enough for any binding, where the scene has immutable ones.
    pub(super) fn samplers(&self, gpu: &Gpu) -> Vec<vk::Sampler> {
        self.each("ycbcr")
            .take(1)
            .flat_map(|_| [gpu.create(&VkSamplerCreateInfo, self.sampler(gpu)); 8])
            .collect()
    }

    /// A source is the name of its member of `VkDescriptorMappingSourceDataEXT`.
    pub(super) fn mappings(&self, gpu: &Gpu) -> Option<Pointers> {
        let mappings = self.each("mapping").map(|words| {
            let number = |at: usize| words.get(at).map_or(0, |it| it.parse::<u32>().unwrap());
            let source = &VkDescriptorMappingSourceDataEXT.members[VkDescriptorMappingSourceDataEXT.place_of(&words[1])];
            let sampler = self.has("state", "embedded").then(|| self.sampler(gpu));
            let data = if source.name.ends_with("Offset") && source.name != "constantOffset" { number(2).into() } else { json!({"embeddedSampler": sampler}) };
            json!({
                "firstBinding": number(0), "bindingCount": 1, "resourceMask": self.number("resources").unwrap_or(0x7fff_ffff),
                "source": source.selection, "sourceData": {source.name: data},
            })
        });
        let mappings = Some(mappings.collect::<Vec<_>>()).filter(|it| !it.is_empty())?;
        Some(pointers(&VkShaderDescriptorSetAndBindingMappingInfoEXT, &json!({"mappings": mappings}), &[]))
    }

    pub(super) fn data_graph(&self, gpu: &Gpu, stage: &Stage) {
        let described = |statement, key: &str| -> Value {
            let each = self.each(statement).enumerate().map(|(index, words)| {
                let dimensions: Vec<u64> = words.iter().map(|it| it.parse().unwrap()).collect();
                let tensor = json!({"format": vk::Format::R32_UINT.as_raw(), "dimensions": dimensions});
                json!({key: index, "pNext": [chained(&VkTensorDescriptionARM, tensor)]})
            });
            each.collect()
        };
        let shader = json!({
            "module": handle(stage.info.module),
            "name": if self.has("quirk", "misnamed") { "other" } else { "main" },
            "constants": described("constant", "id"),
        });
        let info = json!({
            "layout": handle(gpu.layout),
            "resourceInfos": described("tensor", "binding"),
            "pNext": [chained(&VkDataGraphPipelineShaderModuleCreateInfoARM, shader)],
        });
        gpu.create::<vk::Pipeline>(&VkDataGraphPipelineCreateInfoARM, info);
    }
}
