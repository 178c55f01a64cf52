//! Set layouts and pipeline layouts, and which of them are compatible.

use std::hash::{BuildHasher, Hash};

use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Type, Handle as _};
use spvguard_calls::Handle;
use spvguard_calls::capture::raw;
use spvguard_check::rules::bound::{Class, Sampler};

use super::Descriptors;
use crate::table::Shared;

pub struct SetLayout {
    /// By their numbers. Those without descriptors are left out.
    pub bindings: Vec<Binding>,
    pub descriptor_count: u32,
    pub offset_count: u32,
    /// It is the same for layouts that are identically defined.
    pub identity: u64,
    /// Its descriptors are in a buffer, or its bindings repeat for each stage.
    pub is_unseen: bool,
}

pub struct Binding {
    pub number: u32,
    pub kind: Type,
    pub flags: Flags,
    /// An inline uniform block has no descriptor that we follow.
    pub count: u32,
    /// The place of its first descriptor among those of the set.
    pub first: u32,
    /// The place of its first dynamic offset.
    pub first_offset: Option<u32>,
    pub immutable_samplers: Vec<Option<Shared<Sampler>>>,
}

pub struct Layout {
    pub sets: Vec<LayoutSet>,
    /// It is the same for identical ranges.
    pub push_ranges: u64,
}

pub struct LayoutSet {
    /// A library may leave a set open.
    pub layout: Option<Shared<SetLayout>>,
    /// It stands for this set, those before it and the push constant ranges. Independent sets have none.
    pub compatibility: Option<u64>,
}

impl SetLayout {
    pub fn binding(&self, number: u32) -> Option<&Binding> {
        self.bindings.binary_search_by_key(&number, |it| it.number).ok().map(|at| &self.bindings[at])
    }
}

pub fn are_compatible(first: Option<u64>, second: Option<u64>) -> bool {
    first.zip(second).is_none_or(|(first, second)| first == second)
}

pub fn class_of(kind: Type) -> Class {
    match kind {
        Type::SAMPLER => Class::Sampler,
        Type::COMBINED_IMAGE_SAMPLER => Class::Combined,
        Type::SAMPLED_IMAGE => Class::SampledImage,
        Type::STORAGE_IMAGE => Class::StorageImage,
        Type::UNIFORM_TEXEL_BUFFER => Class::UniformTexels,
        Type::STORAGE_TEXEL_BUFFER => Class::StorageTexels,
        Type::UNIFORM_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC => Class::UniformBuffer,
        Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC => Class::StorageBuffer,
        Type::INPUT_ATTACHMENT => Class::InputAttachment,
        _ => Class::Other,
    }
}

fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

impl Descriptors {
    /// # Safety
    /// Valid usage.
    pub unsafe fn add_set_layout(&self, handle: Handle, info: &vk::DescriptorSetLayoutCreateInfo) {
        // SAFETY: the caller's promise.
        let (given, flags) = unsafe {
            let flags = raw::find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
            (
                raw::items(info.p_bindings, info.binding_count),
                flags.map_or(&[][..], |it| raw::items(it.p_binding_flags, it.binding_count)),
            )
        };
        let with_flags = given.iter().zip(flags.iter().copied().chain(std::iter::repeat(Flags::empty())));
        let mut given = Vec::from_iter(with_flags.filter(|it| it.0.descriptor_count > 0));
        given.sort_by_key(|it| it.0.binding);
        let unseen = vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT
            | vk::DescriptorSetLayoutCreateFlags::PER_STAGE_NV;
        // Immutable samplers are left out, since two handles may stand for equal ones.
        let identity = hash(Vec::from_iter(given.iter().map(|(it, flags)| {
            (it.binding, it.descriptor_type, it.descriptor_count, it.stage_flags, flags)
        })));
        let mut layout = SetLayout {
            bindings: Vec::new(),
            descriptor_count: 0,
            offset_count: 0,
            identity,
            is_unseen: info.flags.intersects(unseen),
        };
        for (given, flags) in given {
            let kind = given.descriptor_type;
            let count = if kind == Type::INLINE_UNIFORM_BLOCK { 0 } else { given.descriptor_count };
            let has_samplers = matches!(class_of(kind), Class::Sampler | Class::Combined);
            // SAFETY: the caller's promise. For other types the pointer is ignored.
            let samplers =
                unsafe { raw::items(given.p_immutable_samplers, if has_samplers { count } else { 0 }) };
            let first_offset = [Type::UNIFORM_BUFFER_DYNAMIC, Type::STORAGE_BUFFER_DYNAMIC]
                .contains(&kind)
                .then_some(layout.offset_count);
            let immutable_samplers =
                samplers.iter().map(|it| self.objects.samplers.get(it.as_raw())).collect();
            layout.bindings.push(Binding {
                number: given.binding,
                kind,
                flags,
                count,
                first: layout.descriptor_count,
                first_offset,
                immutable_samplers,
            });
            layout.descriptor_count = layout.descriptor_count.saturating_add(count);
            layout.offset_count = layout.offset_count.saturating_add(first_offset.map_or(0, |_| count));
        }
        self.objects.set_layouts.insert(handle, layout);
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn add_layout(&self, handle: Handle, info: &vk::PipelineLayoutCreateInfo) {
        // SAFETY: the caller's promise.
        let (sets, ranges) = unsafe {
            (
                raw::items(info.p_set_layouts, info.set_layout_count),
                raw::items(info.p_push_constant_ranges, info.push_constant_range_count),
            )
        };
        let are_independent = info.flags.contains(vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT);
        self.objects.layouts.insert(handle, self.layout(sets, ranges, are_independent));
    }

    pub(super) fn layout(
        &self,
        sets: &[vk::DescriptorSetLayout],
        ranges: &[vk::PushConstantRange],
        are_independent: bool,
    ) -> Layout {
        let push_ranges =
            ranges.iter().map(|it| hash((it.stage_flags, it.offset, it.size))).fold(0, u64::wrapping_add);
        let mut compatibility = (!are_independent).then_some(push_ranges);
        let sets = sets.iter().map(|handle| {
            let layout = self.objects.set_layouts.get(handle.as_raw());
            compatibility =
                compatibility.zip(layout.as_ref()).map(|(before, own)| hash((before, own.identity)));
            LayoutSet { layout, compatibility }
        });
        Layout { sets: sets.collect(), push_ranges }
    }
}
