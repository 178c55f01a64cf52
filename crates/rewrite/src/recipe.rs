//! All that a stage's new code depends on, beside its module. Stages with equal recipes share that code.

use serde::{Deserialize, Serialize};
use spirv::{ExecutionModel, Id, Module, StorageClass};
use spvguard_calls::device::{ApiVersion, Feature, Property};
use spvguard_calls::pipeline::{Flags, Layout};
use spvguard_calls::rewrites::Rewrite;
use spvguard_calls::sanitizer::{Kind, Options};
use spvguard_calls::{Device, ShaderHash, Specialization, Stage, StageKind};
use spvguard_check::rules::{self, WorkgroupRoom};
use std::collections::BTreeSet;

#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    pub(crate) options: Options,
    pub(crate) rewrites: BTreeSet<Rewrite>,
    /// The names of the driver's bugs, where their workarounds are asked for.
    pub(crate) workarounds: Vec<String>,
    /// Why a rewrite that was asked for is not in `rewrites`.
    pub(crate) not_rewritten: Option<String>,
    pub(crate) shader: ShaderHash,
    pub(crate) stage: StageKind,
    /// The index of the `OpEntryPoint`.
    pub(crate) entry: usize,
    pub(crate) is_robust: Robustness,
    pub(crate) has_null_descriptors: bool,
    /// The layout's count for each array of descriptors that the module declares without a length.
    pub(crate) descriptor_counts: Vec<(Id, u32)>,
    /// The pipeline is known not to turn alpha into coverage, so the depth test may come before the shader.
    pub(crate) allows_early_tests: bool,
    pub(crate) has_ballots: bool,
    pub(crate) has_subgroup_arithmetic: bool,
    /// These two are there only where a pass needs shared memory.
    pub(crate) workgroup: Option<WorkgroupRoom>,
    pub(crate) specialization: Specialization,
}

/// Which accesses out of range are defined.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Robustness {
    pub uniform_buffers: bool,
    pub storage_buffers: bool,
    pub images: bool,
}

/// What is known of the device and the pipeline around a stage.
pub struct Surroundings<'a> {
    pub device: &'a Device,
    pub flags: Flags,
    pub layout: Option<&'a Layout>,
    pub allows_early_tests: bool,
}

impl Recipe {
    /// Fails with the reason why the stage cannot be changed.
    pub fn new(
        shader: ShaderHash,
        module: &Module,
        stage: &Stage,
        around: &Surroundings,
        options: &Options,
        rewrites: &BTreeSet<Rewrite>,
    ) -> Result<Self, String> {
        let Surroundings { device, flags, .. } = around;
        let entry =
            rules::entry_point(module, stage).ok_or("it has no entry point of a stage that we know")?;
        if matches!(entry.model, ExecutionModel::TaskNV | ExecutionModel::MeshNV) {
            return Err("it is a shader of VK_NV_mesh_shader".into());
        }
        let [uniform_buffers, storage_buffers, images] = flags.robustness_on(device);
        let has_subgroups = |bit| {
            device.api_version >= ApiVersion::new(1, 1)
                && device.has_flag(Property::subgroupSupportedOperations, bit) == Some(true)
                && !device.excludes_stage(Property::subgroupSupportedStages, stage.kind)
        };
        let has_shared = module.variables().any(|it| it.class == StorageClass::Workgroup);
        let needs_shared =
            [Kind::Uninitialized, Kind::Uniformity, Kind::Races].iter().any(|it| options.kinds.contains(it))
                && (has_shared || module.all(spirv::Op::ControlBarrier).next().is_some())
                || has_shared && rewrites.contains(&Rewrite::ZeroInit);
        let (is_hidden, mut rewrites) = (rewrites.contains(&Rewrite::Hide), rewrites.clone());
        let has_non_uniform =
            device.api_version >= ApiVersion::new(1, 2) || device.has_extension("VK_EXT_descriptor_indexing");
        let has_arrays = || {
            module
                .variables()
                .any(|it| module.binding(&it).is_some() && it.holds != module.resource_type(&it))
        };
        let not_rewritten = (!has_non_uniform && rewrites.remove(&Rewrite::NonUniform) && has_arrays())
            .then(|| "non-uniform needs a program with Vulkan 1.2 or VK_EXT_descriptor_indexing".into());
        Ok(Self {
            workarounds: if rewrites.contains(&Rewrite::DriverWorkarounds) {
                crate::workarounds::names_for(device)
            } else {
                Vec::new()
            },
            rewrites,
            not_rewritten,
            // A hidden stage runs none of its code.
            options: if is_hidden { Options::default() } else { options.clone() },
            shader,
            stage: stage.kind,
            entry: entry.declaration.index,
            is_robust: Robustness {
                uniform_buffers,
                // An index of 64 bits may pass every length that 32 bits can hold.
                storage_buffers: storage_buffers || has_wide_indexes(module, flags),
                images,
            },
            has_null_descriptors: device.has(Feature::nullDescriptor),
            descriptor_counts: around.layout.map(|it| descriptor_counts(module, it)).unwrap_or_default(),
            allows_early_tests: around.allows_early_tests && stage.kind == StageKind::FRAGMENT,
            has_ballots: has_subgroups("VK_SUBGROUP_FEATURE_BALLOT_BIT"),
            has_subgroup_arithmetic: has_subgroups("VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"),
            workgroup: needs_shared.then(|| rules::workgroup_room(module, stage, device)).flatten(),
            specialization: if needs_shared {
                stage.specialization.clone()
            } else {
                Specialization::default()
            },
        })
    }

    pub(crate) fn checks(&self, kind: Kind) -> bool {
        self.options.kinds.contains(&kind)
    }
}

fn has_wide_indexes(module: &Module, flags: &Flags) -> bool {
    flags.indexes_with_64_bits || module.declaration(spirv::Capability::Shader64BitIndexingEXT).is_some()
}

fn descriptor_counts(module: &Module, layout: &Layout) -> Vec<(Id, u32)> {
    let unsized_arrays = module.variables().filter(|it| {
        it.holds.is_some_and(|holds| matches!(module.array_levels(holds).next(), Some((_, None))))
    });
    let with_count = |variable: spirv::Variable| {
        let (set, number) = module.binding(&variable)?;
        Some((variable.id, layout.bindings(set)?.iter().find(|it| it.number == number)?.count))
    };
    unsized_arrays.filter_map(with_count).collect()
}
