//! A stage's code, entry point, specialization and heap mappings.

use std::sync::Arc;

use ash::vk::PipelineShaderStageCreateFlags as StageFlags;

use super::layout::converts_ycbcr;
use super::{Meaning, Uses};
use crate::model::structures::VkPipelineRobustnessCreateInfo;
use crate::model::structures::*;
use crate::model::{Structure, Value};
use crate::pipeline::{Flags, Heap, Mapping, MappingSource};
use crate::{MapEntry, ResolvedStage, Route, Specialization, Stage, StageCode, StageKind, Subgroups, Supply};

/// What the stages of one create info share.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub route: Route,
    pub flags: Flags,
    pub uses_heap: bool,
    pub has_binaries: bool,
    pub uses: Uses<'a>,
}

impl Owner<'_> {
    pub fn pipeline_stage(&self, info: &Structure) -> ResolvedStage {
        let kind = StageKind(info.word("stage"));
        if self.has_binaries {
            return self.without_code(kind, Supply { binary: true, ..Supply::default() });
        }
        let inline = info.chained(&VkShaderModuleCreateInfo);
        let identifier = info.chained(&VkPipelineShaderStageModuleIdentifierCreateInfoEXT);
        let identifier = identifier.is_some_and(|it| it.is_set("identifierSize"));
        // An unknown structure may bring the code.
        let module =
            info.is_set("module") || inline.is_none() && !identifier && info.unknown_in_chain().is_some();
        let supply = Supply { module, inline: inline.is_some(), identifier, ..Supply::default() };
        if identifier && !module {
            return self.without_code(kind, supply);
        }
        let flags = StageFlags::from_raw(info.word("flags"));
        let subgroups = Subgroups {
            may_vary: flags.contains(StageFlags::ALLOW_VARYING_SUBGROUP_SIZE),
            must_be_full: flags.contains(StageFlags::REQUIRE_FULL_SUBGROUPS),
            required_size: None,
        };
        self.with_code(
            info,
            self.code(info, supply, inline),
            Stage { kind, subgroups, supply, ..Stage::default() },
        )
    }

    pub fn code(&self, info: &Structure, supply: Supply, inline: Option<&Structure>) -> StageCode {
        match self.uses.get(info.number("module")) {
            Meaning::Module(code) => StageCode::OfModule(*code),
            _ if supply.module => StageCode::UnknownModule,
            _ => inline.and_then(Structure::code).map_or(StageCode::Missing, StageCode::Inline),
        }
    }

    /// Completes `stage` with what every kind of create info spells alike.
    pub fn with_code(&self, info: &Structure, code: StageCode, mut stage: Stage) -> ResolvedStage {
        stage.entry = info.text("pName").map(String::from);
        stage.specialization = info.part("pSpecializationInfo").map(specialization).unwrap_or_default();
        let required = info.chained(&VkPipelineShaderStageRequiredSubgroupSizeCreateInfo);
        stage.subgroups.required_size = required.map(|it| it.word("requiredSubgroupSize"));
        let name = info.chained(&VkDebugUtilsObjectNameInfoEXT).and_then(|it| it.text("pObjectName"));
        ResolvedStage {
            name: name.map(String::from),
            heap: self.heap(info),
            flags: Flags { robustness: robustness(info).unwrap_or(self.flags.robustness), ..self.flags },
            ..ResolvedStage::new(self.route, code, stage.into(), self.flags)
        }
    }

    /// A stage with an identifier or a binary in place of code.
    pub fn without_code(&self, kind: StageKind, supply: Supply) -> ResolvedStage {
        let code = if supply.binary { StageCode::Binary } else { StageCode::Identifier };
        ResolvedStage::new(self.route, code, Stage { kind, supply, ..Stage::default() }.into(), self.flags)
    }

    fn heap(&self, info: &Structure) -> Option<Arc<Heap>> {
        let given = info.chained(&VkShaderDescriptorSetAndBindingMappingInfoEXT);
        let mappings: Vec<_> = given.into_iter().flat_map(|it| it.parts("pMappings")).map(mapping).collect();
        (self.uses_heap || !mappings.is_empty())
            .then(|| Heap { is_used: self.uses_heap, mappings, unknown: info.unknown_anywhere() }.into())
    }
}

/// A stage's own structure takes the place of its pipeline's.
pub fn robustness(info: &Structure) -> Option<[Option<bool>; 3]> {
    // The behaviours of buffers and of images agree on these two.
    const DEFAULT: i32 = ash::vk::PipelineRobustnessBufferBehaviorEXT::DEVICE_DEFAULT.as_raw();
    const DISABLED: i32 = ash::vk::PipelineRobustnessBufferBehaviorEXT::DISABLED.as_raw();
    let given = info.chained(&VkPipelineRobustnessCreateInfo)?;
    Some(
        ["uniformBuffers", "storageBuffers", "images"]
            .map(|it| given.enumerant(it))
            .map(|it| (it != DEFAULT).then_some(it != DISABLED)),
    )
}

fn specialization(info: &Structure) -> Specialization {
    let data_size = info.number("dataSize");
    let data = if let Value::Bytes(data) = info.get("pData") { Some(data) } else { None };
    let entries = info.parts("pMapEntries").map(|entry| {
        let (offset, size) = (entry.word("offset"), entry.number("size"));
        let range = MapEntry::range(offset, size, data_size);
        let bytes = range.and_then(|it| data?.get(it.start as usize..it.end as usize));
        MapEntry { constant_id: entry.word("constantID"), offset, size, value: bytes.map(MapEntry::value_of) }
    });
    Specialization {
        entries: entries.collect(),
        data_size,
        lacks_entries: info.list("pMapEntries").is_none(),
        lacks_data: data.is_none(),
    }
}

fn mapping(info: &Structure) -> Mapping {
    let members =
        info.part("sourceData").into_iter().flat_map(|it| it.definition.members.iter().zip(&it.values));
    let chosen = members.into_iter().find(|it| it.0.selection == info.number("source"));
    let (name, data) = chosen.map_or(("", &Value::Absent), |it| (it.0.name, it.1));
    let offset = data.number().unwrap_or(0) as u32;
    let descriptor = data.structure().filter(|it| it.definition.has("pEmbeddedSampler"));
    let sampler = descriptor.and_then(|it| it.part("pEmbeddedSampler"));
    Mapping {
        set: info.word("descriptorSet"),
        first_binding: info.word("firstBinding"),
        binding_count: info.word("bindingCount"),
        resources: info.word("resourceMask"),
        source: match name {
            "heapData" => MappingSource::HeapData,
            "pushDataOffset" => MappingSource::PushData(offset),
            "shaderRecordDataOffset" => MappingSource::ShaderRecordData(offset),
            "pushAddressOffset" => MappingSource::PushAddress,
            "shaderRecordAddressOffset" => MappingSource::ShaderRecordAddress,
            "indirectAddress" => MappingSource::IndirectAddress,
            _ if descriptor.is_some() => MappingSource::Descriptor(info.word("source")),
            _ => MappingSource::Other,
        },
        has_embedded_sampler: sampler.is_some(),
        converts_ycbcr: sampler.is_some_and(converts_ycbcr),
    }
}
