//! The corpus's modules that have specialization constants, each in pipelines with different values.

use std::collections::{HashMap, HashSet};
use std::{ptr, slice};

use ash::vk::{self, Handle};
use spvguard_calls::model::structures::*;
use spvguard_calls::model::{Definition, Pointers, Structure};
use spvguard_calls::{MapEntry, ShaderHash, Stage, with_all_they_use};
use spvguard_replay::MadeUp;
use spvguard_tests::gpu::Gpu;
use spvguard_tests::samples;

use crate::Corpus;

pub const MOST_VARIANTS: u64 = 10;
/// In a prepared create info, it stands for each copy of its family's module.
const OWN_MODULE: u64 = u64::MAX;

pub struct Family {
    pub code: Vec<u8>,
    /// A pipeline for each set of values. They differ in nothing else.
    pipelines: Vec<Structure>,
    /// Layouts and modules, by their keys.
    objects: Vec<(u64, Structure)>,
    made_up: MadeUp,
}

impl Family {
    pub fn all_in(corpus: &Corpus) -> Vec<Self> {
        corpus.iter().filter_map(|words| Self::new(spirv::bytes(words))).collect()
    }

    fn new(code: Vec<u8>) -> Option<Self> {
        let stage = MadeUp::stages_of(&code).into_iter().next()?;
        let variant = |number: u64| {
            let mut specialization = samples::specialization(&code, |_| number);
            specialization.entries.first()?;
            // An engine gives one map to all its shaders. It also keeps variants apart that have only Booleans.
            let offset = specialization.data_size as u32;
            specialization.entries.push(MapEntry {
                constant_id: u32::MAX,
                offset,
                size: 4,
                value: Some(number),
            });
            specialization.data_size += 4;
            MadeUp::new(spvguard_calls::BorrowedCode::new(&code), &Stage { specialization, ..stage.clone() })
                .ok()
        };
        let mut variants: Vec<_> = (1..=MOST_VARIANTS).map(variant).collect::<Option<_>>()?;
        let pipelines = variants.iter().flat_map(|it| it.call.objects[0].structure()).collect();
        let made_up = variants.pop()?;
        let used = with_all_they_use(&made_up.call.objects[0].uses, &mut HashSet::new());
        let objects = used.iter().flat_map(|it| Some((it.key, it.structure()?))).collect();
        Some(Self { code, pipelines, objects, made_up })
    }

    /// `made` has the layouts and partner stages so far, which families share.
    fn prepare(&self, gpu: &Gpu, variants: usize, made: &mut HashMap<u64, u64>) -> Vec<Prepared> {
        let prepare = |info: &Structure, made: &HashMap<u64, u64>| {
            let mut info = info.clone();
            info.replace_handles(|_, key| made[&key]);
            Prepared(info.definition, Pointers::new(&info, &|hash| self.made_up.code[&hash]().ok()))
        };
        for (key, info) in &self.objects {
            if info.all_code().iter().any(|it| it.hash == ShaderHash::of(&self.code)) {
                made.insert(*key, OWN_MODULE);
            } else if !made.contains_key(key) {
                let Prepared(definition, pointers) = prepare(info, made);
                made.insert(*key, gpu.create_from::<vk::Pipeline>(definition, pointers.as_ptr()).as_raw());
            }
        }
        self.pipelines.iter().take(variants).map(|info| prepare(info, made)).collect()
    }
}

/// A create info that is built once. Building each anew would take longer than a layer does, and blur its figure.
struct Prepared(&'static Definition, Pointers);

impl Prepared {
    fn create_pipeline(&self, gpu: &Gpu, module: vk::ShaderModule) {
        let Self(definition, pointers) = self;
        let create = |info| assert!(!gpu.create_from::<vk::Pipeline>(definition, info).is_null());
        let with_module = |stage: &vk::PipelineShaderStageCreateInfo<'static>| {
            if stage.module.as_raw() == OWN_MODULE { stage.module(module) } else { *stage }
        };
        // SAFETY: the create info is of the kind that its definition says, and has as many stages as it counts.
        unsafe {
            let stages = |first, count| {
                Vec::from_iter(slice::from_raw_parts(first, count as usize).iter().map(with_module))
            };
            if **definition == VkComputePipelineCreateInfo {
                let info: vk::ComputePipelineCreateInfo = *pointers.as_ptr().cast();
                create(ptr::from_ref(&info.stage(with_module(&info.stage))).cast());
            } else if **definition == VkGraphicsPipelineCreateInfo {
                let info: vk::GraphicsPipelineCreateInfo = *pointers.as_ptr().cast();
                create(ptr::from_ref(&info.stages(&stages(info.p_stages, info.stage_count))).cast());
            } else {
                assert_eq!(**definition, VkRayTracingPipelineCreateInfoKHR);
                let info: vk::RayTracingPipelineCreateInfoKHR = *pointers.as_ptr().cast();
                create(ptr::from_ref(&info.stages(&stages(info.p_stages, info.stage_count))).cast());
            }
        }
    }
}

/// That many modules, about as many from each family. Their create infos are in the processor's cache, as a game's are.
pub fn create(gpu: &Gpu, families: &[Family], modules: usize, variants: usize) {
    let mut made = HashMap::new();
    for (number, family) in families.iter().enumerate().take(modules) {
        let (mut code, pipelines) = (family.code.clone(), family.prepare(gpu, variants, &mut made));
        for copy in 0..(modules - number).div_ceil(families.len()) {
            samples::renumber(&mut code, copy as u16);
            let module = gpu.module(&code).unwrap();
            pipelines.iter().for_each(|it| it.create_pipeline(gpu, module));
            gpu.destroy_module(module);
        }
    }
}
