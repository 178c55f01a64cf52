//! A pipeline for a module that has none: a layout from its declarations, and the state and stages that it needs.

mod graphics;
mod layout;
mod partners;
mod varyings;

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk::{self, RayTracingShaderGroupTypeKHR as Group, ShaderStageFlags as Kind};
use serde_json::{Value as Json, json};
use spirv::{Capability, Constants, EntryPoint, Module, Usage};
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Definition, Structure, Value};
use spvguard_calls::{
    BorrowedCode, CodeReader, Command, Handle, Object, ShaderHash, Stage, StageKind, WholeCall, values,
};
use spvguard_check::stage::{specialized_constants, stage_of};

use crate::Result;

pub struct MadeUp {
    pub call: WholeCall,
    /// The module's, and that of the stages beside it.
    pub code: HashMap<ShaderHash, CodeReader>,
}

/// The entry point that the pipeline is for.
struct Shader<'a> {
    module: &'a Module<'a>,
    entry: EntryPoint<'a>,
    usage: Usage<'a>,
    constants: Constants<'a>,
    kind: StageKind,
}

/// What the pipeline refers to. Create infos are written in Fossilize's JSON.
#[derive(Default)]
struct Objects {
    all: HashMap<Handle, Arc<Object>>,
    code: HashMap<ShaderHash, CodeReader>,
}

impl MadeUp {
    /// Each entry point, with its constants at their defaults.
    pub fn stages_of(code: &[u8]) -> Vec<Stage> {
        let stage =
            |it: EntryPoint| Stage { kind: stage_of(it.model), entry: Some(it.name), ..Stage::default() };
        Module::read(&spirv::words(code)).entry_points().map(stage).collect()
    }

    /// Fails with the reason that there can be none.
    pub fn new(code: BorrowedCode, stage: &Stage) -> Result<Self> {
        let words = spirv::words(code.bytes);
        let (module, kind) = (&Module::read(&words), stage.kind);
        let entry = module
            .entry_points()
            .find(|it| stage_of(it.model) == kind && stage.entry.as_ref() == Some(&it.name));
        let entry =
            entry.filter(|_| kind.is_known()).ok_or("it has no entry point that a pipeline could take")?;
        let constants = specialized_constants(module, Some(&stage.specialization));
        let shader = Shader { module, usage: module.usage(&entry), entry, constants, kind };

        let mut objects = Objects::default();
        let mut stages = vec![objects.stage(code, stage)];
        for (kind, words) in partners::of(&shader)? {
            stages.push(objects.stage(
                BorrowedCode::new(&spirv::bytes(&words)),
                &Stage { kind, entry: Some("main".into()), ..Stage::default() },
            ));
        }
        let (command, definition, mut info) = match kind {
            StageKind::COMPUTE => {
                (Command::CreateComputePipelines, &VkComputePipelineCreateInfo, json!({"stage": stages[0]}))
            }
            _ if StageKind::GRAPHICS.contains(&kind) => (
                Command::CreateGraphicsPipelines,
                &VkGraphicsPipelineCreateInfo,
                graphics::create_info(&shader, stages, &mut objects)?,
            ),
            _ => (
                Command::CreateRayTracingPipelinesKHR,
                &VkRayTracingPipelineCreateInfoKHR,
                ray_tracing(stages),
            ),
        };
        if module.declaration(Capability::DescriptorHeapEXT).is_some() {
            info["pNext"] = json!([chained(
                &VkPipelineCreateFlags2CreateInfo,
                json!({"flags": values::PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT})
            )]);
        } else {
            info["layout"] = layout::create(&shader, &mut objects)?;
        }
        let mut info = structure(definition, &info);
        // The module's own stage is the first.
        let own = info.get_mut(if kind == StageKind::COMPUTE { "stage" } else { "pStages" });
        if let Value::Structure(own) = &mut own.items_mut()[0] {
            *own.get_mut("pSpecializationInfo") = specialization(stage);
        }
        Ok(Self { call: WholeCall { command, objects: vec![objects.insert(info)] }, code: objects.code })
    }
}

impl Objects {
    /// Gives its handle.
    fn add(&mut self, definition: &'static Definition, members: Json) -> Json {
        handle(&self.insert(structure(definition, &members)))
    }

    fn insert(&mut self, info: Structure) -> Arc<Object> {
        let object = Object::new(info, &mut |_, key| self.all.get(&key).cloned());
        self.all.entry(object.key).or_insert(object).clone()
    }

    fn stage(&mut self, code: BorrowedCode, Stage { kind, entry, subgroups, .. }: &Stage) -> Json {
        use vk::PipelineShaderStageCreateFlags as Flags;
        let copy = code.bytes.to_vec();
        self.code.insert(code.hash, Arc::new(move || Ok(copy.clone())));
        let module = Object::of_module(code);
        let flags = [
            (subgroups.may_vary, Flags::ALLOW_VARYING_SUBGROUP_SIZE),
            (subgroups.must_be_full, Flags::REQUIRE_FULL_SUBGROUPS),
        ];
        let flags: u32 = flags.iter().filter(|it| it.0).map(|it| it.1.as_raw()).sum();
        let size = subgroups.required_size.map(|it| {
            chained(&VkPipelineShaderStageRequiredSubgroupSizeCreateInfo, json!({"requiredSubgroupSize": it}))
        });
        let stage = json!({"stage": kind.0, "flags": flags, "module": handle(&module), "name": entry, "pNext": Json::from_iter(size)});
        self.all.insert(module.key, module);
        stage
    }
}

fn structure(definition: &'static Definition, members: &Json) -> Structure {
    Structure::from_json(definition, members).expect("what we make up is well formed")
}

fn handle(object: &Object) -> Json {
    format!("{:x}", object.key).into()
}

fn chained(definition: &Definition, mut members: Json) -> Json {
    members["sType"] = definition.structure_type.into();
    members
}

fn specialization(stage: &Stage) -> Value {
    let (mut data, mut entries) = (Vec::new(), Vec::new());
    for entry in &stage.specialization.entries {
        if let Some(bytes) =
            entry.value.map(u64::to_le_bytes).as_ref().and_then(|it| it.get(..entry.size as usize))
        {
            entries.push(json!({"constantID": entry.constant_id, "offset": data.len(), "size": entry.size}));
            data.extend(bytes);
        }
    }
    let mut info = structure(&VkSpecializationInfo, &json!({"mapEntries": entries, "dataSize": data.len()}));
    *info.get_mut("pData") = Value::Bytes(data);
    if entries.is_empty() { Value::Absent } else { Value::Structure(info) }
}

/// With a group for each stage.
fn ray_tracing(stages: Vec<Json>) -> Json {
    let groups = stages.iter().enumerate().map(|(index, stage)| {
        let (kind, member) = match Kind::from_raw(stage["stage"].as_u64().unwrap_or(0) as u32) {
            Kind::CLOSEST_HIT_KHR => (Group::TRIANGLES_HIT_GROUP, "closestHitShader"),
            Kind::ANY_HIT_KHR => (Group::TRIANGLES_HIT_GROUP, "anyHitShader"),
            Kind::INTERSECTION_KHR => (Group::PROCEDURAL_HIT_GROUP, "intersectionShader"),
            _ => (Group::GENERAL, "generalShader"),
        };
        let mut group = json!({"type": kind.as_raw()});
        for name in ["generalShader", "closestHitShader", "anyHitShader", "intersectionShader"] {
            group[name] = if name == member { index.into() } else { vk::SHADER_UNUSED_KHR.into() };
        }
        group
    });
    json!({"groups": Json::from_iter(groups), "stages": stages, "maxPipelineRayRecursionDepth": 1})
}
