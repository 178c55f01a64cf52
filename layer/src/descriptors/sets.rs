//! Descriptor sets, and the ways in which they are written.

use std::ffi::c_void;

use ash::vk::{self, Handle as _};
use spvguard_calls::Handle;
use spvguard_calls::capture::raw;
use spvguard_check::rules::bound::{Class, Sampler};
use spvguard_os::sync::RwLock;

use super::Descriptors;
use super::layouts::{SetLayout, class_of};
use super::resources::Resource;
use crate::table::Shared;

pub struct Set {
    pub layout: Shared<SetLayout>,
    /// A binding with a variable count may leave it fewer descriptors than its layout has.
    capacity: u32,
    /// It reaches only as far as the last one that was written.
    pub descriptors: RwLock<Vec<Descriptor>>,
}

#[derive(Clone, Default)]
pub struct Descriptor {
    /// `None` until it is written.
    pub class: Option<Class>,
    /// These two are `None` for a null descriptor too.
    pub resource: Option<Shared<Resource>>,
    pub sampler: Option<Shared<Sampler>>,
    /// In bytes, a buffer's range, and what it has from the start of that range to its own end.
    pub range: u32,
    pub room: u32,
}

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// It counts only for push descriptors.
    pub point: vk::PipelineBindPoint,
}

impl Set {
    pub fn new(layout: Shared<SetLayout>, variable_count: u32) -> Self {
        let variable = layout
            .bindings
            .last()
            .filter(|it| it.flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT));
        let capacity = variable
            .map_or(layout.descriptor_count, |it| it.first.saturating_add(it.count.min(variable_count)));
        Self { layout, capacity, descriptors: RwLock::default() }
    }

    /// An update that passes its binding's end goes on in the next binding, and one that passes the set's end stops there.
    fn places(&self, binding: u32, element: u32, count: u32) -> std::ops::Range<usize> {
        let first = self
            .layout
            .binding(binding)
            .filter(|it| it.count > 0)
            .map_or(u32::MAX, |it| it.first.saturating_add(element));
        first.min(self.capacity) as usize..first.saturating_add(count).min(self.capacity) as usize
    }

    fn write(
        &self,
        (binding, element, count): (u32, u32, u32),
        mut descriptor: impl FnMut(usize) -> Descriptor,
    ) {
        let (places, all) = (self.places(binding, element, count), &mut *self.descriptors.write());
        if all.len() < places.end && !places.is_empty() {
            all.reserve_exact(places.end.next_power_of_two().min(self.capacity as usize) - all.len());
            all.resize(places.end, Descriptor::default());
        }
        places.enumerate().for_each(|(rank, place)| all[place] = descriptor(rank));
    }
}

impl Descriptors {
    pub fn add_pool(&self, handle: Handle, _: &vk::DescriptorPoolCreateInfo) {
        self.objects.pools.insert(handle, Default::default());
    }

    pub fn reset_pool(&self, handle: Handle) {
        self.objects
            .pools
            .get(handle)
            .inspect(|it| it.lock().drain().for_each(|set| self.objects.sets.remove(set)));
    }

    pub fn remove_pool(&self, handle: Handle) {
        self.reset_pool(handle);
        self.objects.pools.remove(handle);
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn add_sets(
        &self,
        handles: &[vk::DescriptorSet],
        info: &vk::DescriptorSetAllocateInfo,
    ) -> Option<()> {
        // SAFETY: the caller's promise.
        let (layouts, counts) = unsafe {
            let counts = raw::find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
            (
                raw::items(info.p_set_layouts, info.descriptor_set_count),
                counts.map_or(&[][..], |it| raw::items(it.p_descriptor_counts, it.descriptor_set_count)),
            )
        };
        let pool = self.objects.pools.get(info.descriptor_pool.as_raw())?;
        for (at, (handle, layout)) in handles.iter().zip(layouts).enumerate() {
            if let Some(layout) =
                self.objects.set_layouts.get(layout.as_raw()).filter(|_| pool.lock().insert(handle.as_raw()))
            {
                self.objects
                    .sets
                    .insert(handle.as_raw(), Set::new(layout, counts.get(at).copied().unwrap_or(0)));
            }
        }
        Some(())
    }

    pub fn remove_sets(&self, pool: Handle, handles: &[vk::DescriptorSet]) {
        let Some(pool) = self.objects.pools.get(pool) else { return };
        handles
            .iter()
            .map(|it| it.as_raw())
            .filter(|it| pool.lock().remove(it))
            .for_each(|it| self.objects.sets.remove(it));
    }

    /// # Safety
    /// Valid usage.
    pub unsafe fn add_template(&self, handle: Handle, info: &vk::DescriptorUpdateTemplateCreateInfo) {
        // SAFETY: the caller's promise.
        let entries =
            unsafe { raw::items(info.p_descriptor_update_entries, info.descriptor_update_entry_count) }
                .into();
        self.objects.templates.insert(handle, Template { entries, point: info.pipeline_bind_point });
    }

    /// # Safety
    /// The pointers are those of valid usage. The handles may be any.
    pub unsafe fn update(&self, writes: &[vk::WriteDescriptorSet], copies: &[vk::CopyDescriptorSet]) {
        for of_set in writes.chunk_by(|a, b| a.dst_set == b.dst_set) {
            // SAFETY: the caller's promise.
            self.objects
                .sets
                .get(of_set[0].dst_set.as_raw())
                .inspect(|set| unsafe { self.apply_writes(set, of_set) });
        }
        for copy in copies {
            let source = self.objects.sets.get(copy.src_set.as_raw()).map(|set| {
                let (places, all) = (
                    set.places(copy.src_binding, copy.src_array_element, copy.descriptor_count),
                    set.descriptors.read(),
                );
                all[places.start.min(all.len())..places.end.min(all.len())].to_vec()
            });
            let unknown = || Descriptor { class: Some(Class::Other), ..Descriptor::default() };
            let copied =
                |rank| source.as_ref().map_or_else(unknown, |all| all.get(rank).cloned().unwrap_or_default());
            self.objects.sets.get(copy.dst_set.as_raw()).inspect(|it| {
                it.write((copy.dst_binding, copy.dst_array_element, copy.descriptor_count), copied)
            });
        }
    }

    /// # Safety
    /// As for `update`.
    pub unsafe fn update_with_template(&self, set: Handle, template: Handle, data: *const c_void) {
        if let Some((set, template)) = self.objects.sets.get(set).zip(self.objects.templates.get(template)) {
            // SAFETY: the caller's promise.
            unsafe { self.apply_template(&set, &template, data) }
        }
    }

    /// # Safety
    /// As for `update`.
    pub(super) unsafe fn apply_writes(&self, set: &Set, writes: &[vk::WriteDescriptorSet]) {
        for write in writes {
            let class = class_of(write.descriptor_type);
            let (start, stride): (*const c_void, _) = match class {
                Class::UniformBuffer | Class::StorageBuffer => {
                    (write.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>())
                }
                Class::UniformTexels | Class::StorageTexels => {
                    (write.p_texel_buffer_view.cast(), size_of::<vk::BufferView>())
                }
                _ => (write.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
            };
            // SAFETY: the caller's promise, by which that array has the write's count.
            let read = |rank| unsafe { self.descriptor(class, start, rank * stride) };
            set.write((write.dst_binding, write.dst_array_element, write.descriptor_count), read);
        }
    }

    /// # Safety
    /// As for `update`.
    pub(super) unsafe fn apply_template(&self, set: &Set, template: &Template, data: *const c_void) {
        for entry in &template.entries {
            // SAFETY: the caller's promise, by which the data has what each entry says.
            let read = |rank| unsafe {
                self.descriptor(class_of(entry.descriptor_type), data, entry.offset + rank * entry.stride)
            };
            set.write((entry.dst_binding, entry.dst_array_element, entry.descriptor_count), read);
        }
    }

    /// # Safety
    /// `start` is null, or has the structure for that class at the offset. For `Class::Other` it is not read.
    unsafe fn descriptor(&self, class: Class, start: *const c_void, offset: usize) -> Descriptor {
        let (objects, source, empty) = (
            &self.objects,
            start.wrapping_byte_add(offset),
            Descriptor { class: Some(class), ..Descriptor::default() },
        );
        // SAFETY: the caller's promise.
        unsafe {
            match class {
                _ if class == Class::Other || start.is_null() => empty,
                Class::UniformTexels | Class::StorageTexels => Descriptor {
                    resource: objects.buffer_views.get(source.cast::<Handle>().read_unaligned()),
                    ..empty
                },
                Class::UniformBuffer | Class::StorageBuffer => {
                    let info = source.cast::<vk::DescriptorBufferInfo>().read_unaligned();
                    let resource = objects.buffers.get(info.buffer.as_raw());
                    let size = if let Some(Resource::Buffer { size }) = resource.as_ref().map(|it| &***it) {
                        *size
                    } else {
                        u64::MAX
                    };
                    let [range, room] = [info.range, size.saturating_sub(info.offset)]
                        .map(|it| it.try_into().unwrap_or(u32::MAX));
                    Descriptor { resource, range, room, ..empty }
                }
                _ => {
                    // A program need not write the members that the type ignores, so only the others are read.
                    let info = source.cast::<vk::DescriptorImageInfo>();
                    let view =
                        || objects.image_views.get((&raw const (*info).image_view).read_unaligned().as_raw());
                    let sampler =
                        || objects.samplers.get((&raw const (*info).sampler).read_unaligned().as_raw());
                    Descriptor {
                        resource: (class != Class::Sampler).then(view).flatten(),
                        sampler: class.serves(Class::Sampler).then(sampler).flatten(),
                        ..empty
                    }
                }
            }
        }
    }
}
