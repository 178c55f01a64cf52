//! One create info, in the form that Fossilize's replayer takes.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;
use spvguard_calls::fossilize::{CHAINED, RECORDS, VERSION};
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Chained, Element, Shape, Structure, Value};
use spvguard_calls::{Handle, Object, ObjectKind, ShaderHash};

/// Larger specialization data is only claimed.
const MOST_DATA: u64 = 1 << 20;
const DERIVATIVE: u64 = 0x4;

pub struct Converter<'a> {
    /// Those that are in the archive.
    pub modules: HashSet<ShaderHash>,
    pub held: HashSet<Handle>,
    pub left_out: &'a mut BTreeMap<String, u64>,
}

impl Converter<'_> {
    /// With its tag. `None` for an object that has no record of its own, or cannot have one.
    pub fn record(&mut self, object: &Object) -> Option<(u8, serde_json::Value)> {
        let mut info = object
            .structure()
            .filter(|it| !it.is(&VkShaderModuleCreateInfo) && !it.is(&VkSamplerYcbcrConversionCreateInfo))?;
        let Some(&(tag, member, _)) = RECORDS.iter().find(|it| info.is(it.2)) else {
            self.leave_out(format!("a {}, for which Fossilize has no record", info.definition.name));
            return None;
        };
        let (mut is_whole, mut has_code) = (true, true);
        info.replace_handles(|kind, key| {
            let used = object.uses.iter().find(|it| it.key == key);
            let module = used.and_then(|it| it.module()).map(|it| it.hash.0);
            // Binaries are the only other handles that matter, and the stages then have no code.
            is_whole &= module.is_some()
                || self.held.contains(&key)
                || kind == ObjectKind::Other
                || kind == ObjectKind::YcbcrConversion && used.is_some();
            module.unwrap_or(key)
        });
        let mut dropped = Vec::new();
        info.change_each(&mut |structure| {
            if structure.is(&VkPipelineShaderStageCreateInfo) {
                has_code &= self.name_module(structure);
            }
            inline_conversion(structure, object);
            dropped.extend(drop_what_is_not_taken(structure));
            fill_in(structure);
        });
        if !(is_whole && has_code) {
            let lacks = if is_whole { "the code of a stage" } else { "an object that it refers to" };
            self.leave_out(format!("a {} that lacks {lacks}", info.definition.name));
            return None;
        }
        dropped
            .into_iter()
            .for_each(|name| self.leave_out(format!("{name} in a chain, which Fossilize does not know")));
        self.held.insert(object.key);
        Some((tag, json!({"version": VERSION, member: {format!("{:016x}", object.key): info.to_json()}})))
    }

    fn leave_out(&mut self, what: String) {
        *self.left_out.entry(what).or_default() += 1;
    }

    /// Inline code becomes a module. Gives whether the stage can be replayed.
    fn name_module(&self, stage: &mut Structure) -> bool {
        if let Some(code) = stage.chained(&VkShaderModuleCreateInfo).and_then(Structure::code) {
            *stage.get_mut("module") = Value::Number(code.hash.0);
        }
        let has_data = |it: &Structure| {
            it.number("dataSize") <= MOST_DATA
                && it.list("pMapEntries").is_some()
                && *it.get("pData") != Value::Absent
        };
        self.modules.contains(&ShaderHash(stage.number("module")))
            && stage.text("pName").is_some()
            && stage.parts("pSpecializationInfo").all(has_data)
    }
}

/// Fossilize has a sampler's conversion in its chain, in the place of the handle.
fn inline_conversion(sampler: &mut Structure, owner: &Object) {
    let Some(key) = sampler.chained(&VkSamplerYcbcrConversionInfo).map(|it| it.number("conversion")) else {
        return;
    };
    if let Some(mut conversion) = owner.uses.iter().find(|it| it.key == key).and_then(|it| it.structure()) {
        let own = std::mem::take(&mut conversion.chain);
        sampler.chain.extend([Chained::Known(conversion)].into_iter().chain(own));
    }
}

/// Gives the names of those that may have changed what the driver compiles.
fn drop_what_is_not_taken(structure: &mut Structure) -> Vec<String> {
    let without_effect = [
        &VkShaderModuleCreateInfo,
        &VkSamplerYcbcrConversionInfo,
        &VkDebugUtilsObjectNameInfoEXT,
        &VkPipelineShaderStageModuleIdentifierCreateInfoEXT,
        &VkShaderModuleValidationCacheCreateInfoEXT,
        &VkPipelineBinaryInfoKHR,
    ];
    let dropped = structure
        .chain
        .extract_if(.., |it| !matches!(it, Chained::Known(known) if CHAINED.contains(&known.definition)));
    let names = dropped.filter_map(|it| match it {
        Chained::Unknown(kind) => Some(format!("a structure of type {kind}")),
        Chained::Known(Structure { definition, .. }) => (!definition.is_opaque()
            && !without_effect.contains(&definition))
        .then(|| format!("a {}", definition.name)),
    });
    names.collect()
}

/// The replayer needs a value for some things that the driver ignores.
fn fill_in(structure: &mut Structure) {
    if structure.definition.has("basePipelineIndex") {
        *structure.get_mut("basePipelineHandle") = Value::Number(0);
        *structure.get_mut("basePipelineIndex") = Value::Number(u32::MAX.into());
    }
    if structure.definition.has("basePipelineIndex") || structure.is(&VkPipelineCreateFlags2CreateInfo) {
        *structure.get_mut("flags") = Value::Number(structure.number("flags") & !DERIVATIVE);
    }
    if structure.is(&VkSpecializationInfo) {
        let size = structure.number("dataSize").min(MOST_DATA);
        if let Value::Bytes(data) = structure.get_mut("pData") {
            data.resize(size as usize, 0);
        }
    }
    structure.fill_in_blend_attachments();
    for (member, value) in structure.definition.members.iter().zip(&mut structure.values) {
        if let Shape::Inline(Element::Float) | Shape::Array(Element::Float, _) = member.shape {
            value.items_mut().iter_mut().for_each(make_finite);
        }
    }
}

/// JSON has no other numbers.
fn make_finite(value: &mut Value) {
    let float = f32::from_bits(value.number().unwrap_or(0) as u32);
    let finite = if float.is_nan() { 0.0 } else { float.clamp(f32::MIN, f32::MAX) };
    *value = Value::Number(finite.to_bits().into());
}
