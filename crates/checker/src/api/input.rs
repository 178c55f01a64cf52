//! What a caller has checked: code, stages and pipelines.

use std::collections::BTreeMap;
use std::sync::Arc;

use spvguard_calls::pipeline::{Attribute, Binding, Flags, Layout, PushRange, SetLayout, State};
use spvguard_calls::{
    BorrowedCode, Flaw, MAX_CODE_SIZE, MapEntry, ResolvedPipeline, ResolvedStage, Route, StageCode, Supply,
};

/// SPIR-V, as bytes or as words.
pub trait Code {
    /// The words are in this machine's byte order.
    fn to_bytes(&self) -> Vec<u8>;
}

impl Code for [u8] {
    fn to_bytes(&self) -> Vec<u8> {
        self.into()
    }
}

impl Code for [u32] {
    fn to_bytes(&self) -> Vec<u8> {
        spirv::bytes(self)
    }
}

impl<T> Code for Vec<T>
where
    [T]: Code,
{
    fn to_bytes(&self) -> Vec<u8> {
        self[..].to_bytes()
    }
}

impl<T, const N: usize> Code for [T; N]
where
    [T]: Code,
{
    fn to_bytes(&self) -> Vec<u8> {
        self[..].to_bytes()
    }
}

/// Code over the limit is not read, as in a game.
pub(super) fn identify(bytes: &[u8]) -> (spvguard_calls::Code, BorrowedCode<'_>) {
    let flaw =
        Some(bytes.len() as u64).filter(|size| *size > MAX_CODE_SIZE).map(|size| Flaw::TooLarge { size });
    let borrowed = BorrowedCode::new(if flaw.is_some() { &[] } else { bytes });
    (spvguard_calls::Code { hash: borrowed.hash, flaw }, borrowed)
}

/// A bit of `VkShaderStageFlagBits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StageKind(pub u32);

#[allow(missing_docs, reason = "they are named as in Vulkan")]
impl StageKind {
    pub const VERTEX: Self = Self(0x1);
    pub const TESSELLATION_CONTROL: Self = Self(0x2);
    pub const TESSELLATION_EVALUATION: Self = Self(0x4);
    pub const GEOMETRY: Self = Self(0x8);
    pub const FRAGMENT: Self = Self(0x10);
    pub const COMPUTE: Self = Self(0x20);
    pub const TASK: Self = Self(0x40);
    pub const MESH: Self = Self(0x80);
    pub const RAY_GENERATION: Self = Self(0x100);
    pub const ANY_HIT: Self = Self(0x200);
    pub const CLOSEST_HIT: Self = Self(0x400);
    pub const MISS: Self = Self(0x800);
    pub const INTERSECTION: Self = Self(0x1000);
    pub const CALLABLE: Self = Self(0x2000);
}

/// A module in one use, as `VkPipelineShaderStageCreateInfo` describes it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Stage {
    pub(super) code: Vec<u8>,
    pub(super) details: spvguard_calls::Stage,
}

impl Stage {
    /// With the entry point `main`, and each specialization constant at its default.
    pub fn new(kind: StageKind, code: &(impl Code + ?Sized)) -> Self {
        let details = spvguard_calls::Stage {
            kind: spvguard_calls::StageKind(kind.0),
            entry: Some("main".into()),
            supply: Supply { module: true, ..Supply::default() },
            ..Default::default()
        };
        Self { code: code.to_bytes(), details }
    }

    /// The name of the entry point.
    pub fn entry_point(mut self, name: &str) -> Self {
        self.details.entry = Some(name.into());
        self
    }

    /// Gives a constant of 32 bits its value. A Boolean is 0 or 1, and a float its bits.
    pub fn constant(self, id: u32, value: u32) -> Self {
        self.constant_bytes(id, &value.to_ne_bytes())
    }

    /// Gives a constant of any width its value.
    pub fn constant_bytes(mut self, id: u32, value: &[u8]) -> Self {
        let (specialization, size) = (&mut self.details.specialization, value.len() as u64);
        let offset = specialization.data_size as u32;
        specialization.data_size += size;
        let value =
            MapEntry::range(offset, size, specialization.data_size).map(|_| MapEntry::value_of(value));
        specialization.entries.push(MapEntry { constant_id: id, offset, size, value });
        self
    }

    /// Its `VkPipelineShaderStageCreateFlags`, which let the subgroup size vary or require full subgroups.
    pub fn flags(mut self, flags: u32) -> Self {
        use ash::vk::PipelineShaderStageCreateFlags as Bits;
        let (subgroups, flags) = (&mut self.details.subgroups, Bits::from_raw(flags));
        subgroups.may_vary = flags.contains(Bits::ALLOW_VARYING_SUBGROUP_SIZE);
        subgroups.must_be_full = flags.contains(Bits::REQUIRE_FULL_SUBGROUPS);
        self
    }

    /// As `VkPipelineShaderStageRequiredSubgroupSizeCreateInfo` gives it.
    pub fn required_subgroup_size(mut self, size: u32) -> Self {
        self.details.subgroups.required_size = Some(size);
        self
    }

    pub(super) fn route(&self) -> Route {
        match self.details.kind {
            spvguard_calls::StageKind::COMPUTE => Route::Compute,
            kind if kind.0 >= StageKind::RAY_GENERATION.0 => Route::RayTracing,
            _ => Route::Graphics,
        }
    }
}

/// Stages that are compiled together: compute, graphics or ray tracing, by their kinds.
///
/// A part that is not given is not checked. Enums and flags are Vulkan's numbers.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pipeline {
    stages: Vec<Stage>,
    /// The index is the number of the set.
    bindings: BTreeMap<u32, Vec<Binding>>,
    push_ranges: Vec<PushRange>,
    state: State,
}

impl Pipeline {
    /// The stages may come in any order.
    pub fn new(stages: impl IntoIterator<Item = Stage>) -> Self {
        let (bindings, push_ranges, state) = Default::default();
        Self { stages: stages.into_iter().collect(), bindings, push_ranges, state }
    }

    /// Adds a binding to the layout. From the first binding or push constant range on, the layout is checked.
    ///
    /// # Panics
    /// If `set` is over [`Pipeline::LAST_SET`].
    pub fn binding(mut self, set: u32, binding: u32, descriptor_type: i32, count: u32, stages: u32) -> Self {
        assert!(set <= Self::LAST_SET, "set {set} is over {}", Self::LAST_SET);
        self.bindings.entry(set).or_default().push(Binding {
            number: binding,
            kind: descriptor_type,
            count,
            stages,
            converts_ycbcr: false,
        });
        self
    }

    /// The highest set that a layout can have here, which is far above any GPU's.
    pub const LAST_SET: u32 = 1023;

    /// Adds a push constant range to the layout.
    pub fn push_constants(mut self, stages: u32, offset: u32, size: u32) -> Self {
        self.push_ranges.push(PushRange { stages, offset, size });
        self
    }

    /// Adds a vertex attribute. From the first one on, the vertex shader's inputs are checked.
    pub fn vertex_attribute(mut self, location: u32, format: i32) -> Self {
        self.state.attributes.get_or_insert_default().push(Attribute { location, format });
        self
    }

    /// The `VkPrimitiveTopology`.
    pub fn topology(mut self, topology: i32) -> Self {
        self.state.topology = Some(topology);
        self
    }

    pub(super) fn resolve(&self) -> (ResolvedPipeline, Vec<BorrowedCode<'_>>) {
        let stages = self.stages.iter().map(|stage| {
            let (code, borrowed) = identify(&stage.code);
            let (code, details) = (StageCode::OfModule(code), stage.details.clone().into());
            (ResolvedStage::new(stage.route(), code, details, Flags::default()), borrowed)
        });
        let (stages, code) = stages.unzip();
        (
            ResolvedPipeline {
                stages,
                layout: self.layout(),
                state: self.state.clone(),
                ..Default::default()
            },
            code,
        )
    }

    fn layout(&self) -> Option<Arc<Layout>> {
        let count = self.bindings.last_key_value().map_or(0, |last| last.0 + 1);
        let sets = (0..count)
            .map(|set| {
                Some(
                    SetLayout {
                        bindings: self.bindings.get(&set).cloned().unwrap_or_default(),
                        unknown: None,
                    }
                    .into(),
                )
            })
            .collect();
        Some(Layout { sets, push_ranges: self.push_ranges.clone(), unknown: None })
            .filter(|it| *it != Layout::default())
            .map(Arc::new)
    }
}
