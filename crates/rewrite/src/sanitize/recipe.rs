//! All that a stage's sanitized code depends on, beside its module. Stages with equal recipes share that code.

use serde::{Deserialize, Serialize};
use spirv::{ExecutionModel, Id, Module, StorageClass};
use spvguard_calls::device::{ApiVersion, Feature, Property};
use spvguard_calls::pipeline::{Flags, Layout};
use spvguard_calls::sanitizer::{Kind, Options};
use spvguard_calls::{Device, ShaderHash, Specialization, Stage, StageKind};
use spvguard_check::rules::{self, WorkgroupRoom};

#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    pub(super) options: Options,
    pub(super) shader: ShaderHash,
    pub(super) stage: StageKind,
    /// The index of the `OpEntryPoint`.
    pub(super) entry: usize,
    pub(super) is_robust: Robustness,
    pub(super) has_null_descriptors: bool,
    /// The layout's count for each array of descriptors that the module declares without a length.
    pub(super) descriptor_counts: Vec<(Id, u32)>,
    /// The pipeline is known not to turn alpha into coverage, so the depth test may come before the shader.
    pub(super) allows_early_tests: bool,
    pub(super) has_ballots: bool,
    pub(super) has_subgroup_arithmetic: bool,
    /// These two are there only where a check needs shared memory.
    pub(super) workgroup: Option<WorkgroupRoom>,
    pub(super) specialization: Specialization,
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
    pub lacks_alpha_to_coverage: bool,
}

impl Recipe {
    /// Fails with the reason why the stage cannot be sanitized.
    pub fn new(
        shader: ShaderHash,
        module: &Module,
        stage: &Stage,
        around: &Surroundings,
        options: &Options,
    ) -> Result<Self, String> {
        let Surroundings { device, flags, .. } = around;
        let entry =
            rules::entry_point(module, stage).ok_or("it has no entry point of a stage that we know")?;
        if matches!(entry.model, ExecutionModel::TaskNV | ExecutionModel::MeshNV) {
            return Err("it is a shader of VK_NV_mesh_shader".into());
        }
        let has_buffers = device.has(Feature::robustBufferAccess);
        let has_images = device.has(Feature::robustImageAccess) || device.has(Feature::robustImageAccess2);
        let [uniform_buffers, storage_buffers, images] = flags.robustness;
        let has_subgroups = |bit| {
            device.api_version >= ApiVersion::new(1, 1)
                && device.has_flag(Property::subgroupSupportedOperations, bit) == Some(true)
                && !device.excludes_stage(Property::subgroupSupportedStages, stage.kind)
        };
        let has_shared = module.variables().any(|it| it.class == StorageClass::Workgroup);
        let needs_shared =
            [Kind::Uninitialized, Kind::Uniformity, Kind::Races].iter().any(|it| options.kinds.contains(it))
                && (has_shared || module.all(spirv::Op::ControlBarrier).next().is_some());
        Ok(Self {
            options: options.clone(),
            shader,
            stage: stage.kind,
            entry: entry.declaration.index,
            is_robust: Robustness {
                uniform_buffers: uniform_buffers.unwrap_or(has_buffers),
                // An index of 64 bits may pass every length that 32 bits can hold.
                storage_buffers: storage_buffers.unwrap_or(has_buffers) || has_wide_indexes(module, flags),
                images: images.unwrap_or(has_images),
            },
            has_null_descriptors: device.has(Feature::nullDescriptor),
            descriptor_counts: around.layout.map(|it| descriptor_counts(module, it)).unwrap_or_default(),
            allows_early_tests: around.lacks_alpha_to_coverage && stage.kind == StageKind::FRAGMENT,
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

    pub(super) fn checks(&self, kind: Kind) -> bool {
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
