//! The corpus's modules that have specialization constants, each in pipelines with different values.

use std::collections::{HashMap, HashSet};

use ash::vk::{self, Handle};
use spvguard_calls::model::{Pointers, Structure};
use spvguard_calls::{MapEntry, ShaderHash, Stage, with_all_they_use};
use spvguard_check::spirv;
use spvguard_replay::MadeUp;
use spvguard_tests::gpu::Gpu;
use spvguard_tests::samples;

use crate::Corpus;

pub const MOST_VARIANTS: u64 = 10;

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
            MadeUp::new(&code, &Stage { specialization, ..stage.clone() }).ok()
        };
        let mut variants: Vec<_> = (1..=MOST_VARIANTS).map(variant).collect::<Option<_>>()?;
        let pipelines = variants.iter().flat_map(|it| it.call.objects[0].structure()).collect();
        let made_up = variants.pop()?;
        let used = with_all_they_use(&made_up.call.objects[0].uses, &mut HashSet::new());
        let objects = used.iter().flat_map(|it| Some((it.key, it.structure()?))).collect();
        Some(Self { code, pipelines, objects, made_up })
    }

    /// `copy` makes it another module. `made` has the layouts and partner stages so far, which families share.
    pub fn create(&self, gpu: &Gpu, copy: u16, variants: usize, made: &mut HashMap<u64, u64>) {
        let (own, mut code) = (ShaderHash::of(&self.code), self.code.clone());
        samples::renumber(&mut code, copy);
        let create = |info: &Structure, made: &HashMap<u64, u64>| {
            let mut info = info.clone();
            info.replace_handles(|_, key| made[&key]);
            let pointers = Pointers::new(&info, &|hash| self.made_up.code[&hash]().ok());
            gpu.create_from::<vk::Pipeline>(info.definition, pointers.as_ptr()).as_raw()
        };
        let module = gpu.module(&code).unwrap();
        for (key, info) in &self.objects {
            if info.all_code().iter().any(|it| it.hash == own) {
                made.insert(*key, module.as_raw());
            } else if !made.contains_key(key) {
                made.insert(*key, create(info, made));
            }
        }
        self.pipelines.iter().take(variants).for_each(|info| assert_ne!(create(info, made), 0));
        gpu.destroy_module(module);
    }
}

/// That many modules, in turn from each family.
pub fn create(gpu: &Gpu, families: &[Family], modules: usize, variants: usize) {
    let mut made = HashMap::new();
    for (number, family) in families.iter().cycle().take(modules).enumerate() {
        family.create(gpu, (number / families.len()) as u16, variants, &mut made);
    }
}
